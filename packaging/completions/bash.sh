# shellcheck shell=bash
# Completion of askfirst, for bash-completion.

_askfirst() {
    # shellcheck disable=SC2034 # _init_completion sets all four.
    local cur prev words cword lines line
    _init_completion -n =:@ || return
    mapfile -t lines < <('@helperdir@/askfirst-complete' "${words[@]:1:cword-1}" "$cur")
    [[ $cur != --*=* ]] || cur=${cur#*=}

    case ${lines[0]-} in
        :files) _filedir ;;
        :folders) _filedir -d ;;
        :command*)
            # The offset is into COMP_WORDS, where bash has also split at = and :.
            local before offset=0
            printf -v before %s "${words[@]:0:${lines[0]#* }}"
            while [[ $before && $offset -lt $COMP_CWORD ]]; do
                before=${before#"${COMP_WORDS[offset++]}"}
            done
            _command_offset "$offset"
            ;;
        *)
            for line in "${lines[@]}"; do
                [[ $line != "$cur"* ]] || COMPREPLY+=("${line%%$'\t'*}")
            done
            ;;
    esac
} && complete -F _askfirst askfirst
