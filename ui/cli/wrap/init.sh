# shellcheck shell=sh
# Makes the names that `askfirst wrap` lists start their agents confined. For bash, zsh and, through .profile, sh.

_askfirst_wrappers=$HOME/.local/share/askfirst/wrap/bin

# Scripts and programs such as env and timeout go by PATH. Inside a run, a wrapper starts the real program.
_askfirst_put_first() {
    [ -d "$_askfirst_wrappers" ] || return 0
    case $PATH in
        "$_askfirst_wrappers":*) return 0 ;;
    esac

    _askfirst_rest=:$PATH:
    case $_askfirst_rest in
        *:"$_askfirst_wrappers":*)
            _askfirst_rest=${_askfirst_rest%%:"$_askfirst_wrappers":*}:${_askfirst_rest#*:"$_askfirst_wrappers":}
            ;;
    esac
    PATH=$_askfirst_wrappers${_askfirst_rest%:}
    export PATH
    unset _askfirst_rest
}

# A function holds even when nvm or the like has just put its own folder first on PATH, or HOME is changed for one
# command. A shell that inherits the function lacks the variable.
_askfirst_define() {
    eval "function $1 {
        local _askfirst_folder=\"\${_askfirst_wrappers:-\$HOME/.local/share/askfirst/wrap/bin}\"
        if [ -x \"\$_askfirst_folder/$1\" ]; then
            \"\$_askfirst_folder/$1\" \"\$@\"
        else
            command $1 \"\$@\"
        fi
    }"
}

# An alias that has the bare name leads to the function. One that names a path or a package would go around it.
_askfirst_drop_alias() {
    _askfirst_alias=$(alias "$1" 2> /dev/null) || return 0
    case " ${_askfirst_alias#*=} " in
        */"$1"[\ \'\"]*) unalias "$1" ;;
        *[\ \'\\]"$1"[\ \']*) ;;
        *) unalias "$1" ;;
    esac
    unset _askfirst_alias
}

_askfirst_define_all() {
    [ -z "${ZSH_VERSION-}" ] || setopt local_options null_glob
    for _askfirst_wrapper in "$_askfirst_wrappers"/*; do
        [ -x "$_askfirst_wrapper" ] || continue
        _askfirst_drop_alias "${_askfirst_wrapper##*/}"
        _askfirst_define "${_askfirst_wrapper##*/}"
    done
    unset _askfirst_wrapper
}

# Installers add their lines after this file's, and PATH changes while a shell lives. The next hook gets the status too.
_askfirst_before_prompt() {
    set -- $?
    _askfirst_put_first
    if [ -z "${_askfirst_has_prompted-}" ]; then
        _askfirst_has_prompted=yes
        _askfirst_define_all
    fi
    return "$1"
}

_askfirst_put_first
if [ -n "${ZSH_VERSION-}" ]; then
    _askfirst_define_all
    eval 'precmd_functions=(${precmd_functions:#_askfirst_before_prompt} _askfirst_before_prompt)'
elif [ -n "${BASH_VERSION-}" ] && [ "${-#*i}" != "$-" ]; then
    _askfirst_define_all

    # A shell that inherits an exported PROMPT_COMMAND may not have the function.
    case ${PROMPT_COMMAND-} in
        *_askfirst_before_prompt*) ;;
        *) PROMPT_COMMAND="${PROMPT_COMMAND:+$PROMPT_COMMAND
}\${_askfirst_wrappers:+_askfirst_before_prompt}" ;;
    esac
fi
