#!/bin/bash
# usage: askfirst-complete WORD...
# Completes the last of the words after "askfirst", for every shell. Commands and options come from --help.
# It prints lines of CANDIDATE<tab>DESCRIPTION, or one of ":files", ":folders" and ":command N", where the Nth word
# begins another program's command line. In --option=VALUE it completes the value.

askfirst='@bindir@/askfirst'
words=("$@")
current=${words[-1]}

offer() {
    printf '%s\n' "$@"
}

# The first column of a table, described by the rest.
offer_ids() {
    "$askfirst" "$@" | sed -E '1d; s/ +/\t/; s/  +/ /g'
}

offer_profiles() {
    local folders folder file
    IFS=: read -ra folders <<< "${XDG_CONFIG_HOME:-$HOME/.config}:${XDG_CONFIG_DIRS:-/etc/xdg}"
    for folder in "${folders[@]/%//askfirst}" '@datadir@/askfirst/profiles'; do
        for file in "$folder"/*.ini; do
            file=${file##*/}
            [ "$file" = '*.ini' ] || offer "${file%.ini}"
        done
    done
}

# Takes the name that --help gives a value or an operand.
offer_values() {
    case $command:$1 in
        *:PATH | *:FILE) offer :files ;;
        *:DIR) offer :folders ;;
        *:TARGET) [[ ${operands[-1]} != @(read|write|exec|socket|device|mask) ]] || offer :files ;;
        *:SCOPE) offer once run project always ;;
        *:WHERE) offer auto terminal desktop ;;
        *:VERDICT) offer allow deny ;;
        *:WHEN) offer today yesterday ;;
        *:EVENT) sed -n 's/.*=EVENT *Only one of //p' <<< "$help" | tr -s ', ' '\n' ;;
        *:KIND)
            offer read write exec net listen socket device mask secret-read secret ssh sign
            [ "$command" != why ] || offer env
            [ "$command" != log ] || offer url
            ;;
        allow:ID)
            offer_ids pending
            offer_ids pending --missed
            ;;
        *:ID) offer_ids pending ;;
        *:GRANT-ID) offer_ids grants ;;
        *:CHECKPOINT) offer_ids checkpoints ;;
        stop:RUN | checkpoint:RUN) offer_ids ps ;;
        # A run's ID is never encrypted, so there is no call to wait for a keyring.
        *:RUN) DBUS_SESSION_BUS_ADDRESS=disabled: "$askfirst" log --event start --last 20 --json | grep -oP '"run": ?"\K[^"]+' ;;
        wrap:AGENT) grep -lsx 'commands = true' '@datadir@'/askfirst/profiles/*.ini | sed 's|.*/||; s|\.ini$||' ;;
        unwrap:AGENT) offer_ids wrap ;;
        *:AGENT) "$askfirst" grants --json | grep -oP '"agent": ?"\K[^"]+' | sort -u ;;
    esac
}

offer_option_values() {
    case $1 in
        --agent) offer_values AGENT ;;
        --profile) offer_profiles | sort -u ;;
        --env) compgen -e ;;
        *) [[ $help =~ " $1="([A-Z]+) ]] && offer_values "${BASH_REMATCH[1]}" ;;
    esac
}

offer_operand() {
    local names index=${#operands[@]}
    read -ra names < <(sed -n '2s/.*\[OPTION[^]]*\]//p' <<< "$help")
    [[ $index -lt ${#names[@]} || ${names[*]} != *…* ]] || index=-1
    offer_values "${names[index]//[^[:upper:]-]/}"
}

exec 2> /dev/null
if [ $# -eq 1 ]; then
    [[ $current == -* ]] && name='--[a-z]+' || name='[a-z]+'
    "$askfirst" --help | sed -nE "s/^  ($name)  +/\1\t/p"
    exit
fi

command=$1
help=$("$askfirst" "$command" --help) || exit
operands=() options_ended=
for ((i = 1; i < $# - 1; i++)); do
    if [[ $options_ended || ${words[i]} != -* ]]; then
        [ "$command" != run ] || break
        operands+=("${words[i]}")
    elif [ "${words[i]}" = -- ]; then
        options_ended=yes
    elif [[ $help == *" ${words[i]}="* ]] && ((++i == $# - 1)); then
        offer_option_values "${words[i - 1]}"
        exit
    fi
done

if [[ $command == run && ($options_ended || ${words[i]} != -*) ]]; then
    offer ":command $((i + 1))"
elif [[ $options_ended || $current != -* ]]; then
    offer_operand
elif [[ $current == *=* ]]; then
    offer_option_values "${current%%=*}"
else
    sed -nE 's/^  (-h, )?(--[a-z-]+)[^ ]* +/\2\t/p' <<< "$help"
fi
