# shellcheck shell=bash disable=SC2016
# A confined bash reads this in place of ~/.bashrc. The mark comes last, since a theme may set PS1 before each prompt.

# shellcheck source=/dev/null
[ ! -e ~/.bashrc ] || . ~/.bashrc

PROMPT_COMMAND+=$'\n''[[ $PS1 == *"(askfirst) "* ]] || PS1="(askfirst) $PS1"'
