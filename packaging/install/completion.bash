# Bash completion for each program of the suite, under whose name this file is installed. It asks
# the program's --help, and leaves all that is no command or option to the shell's file names.

_cbm_complete() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 help choices
    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return 0
    if [[ $help == *$'\nCommands:\n'* ]]; then
        if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
            choices=$(sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p' <<<"$help")
        elif ((COMP_CWORD > 1)); then
            help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
        fi
    fi
    if [[ $word == -* && $previous != = ]]; then
        choices=$({ sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help" && echo --help; } | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _cbm_complete "${BASH_SOURCE[0]##*/}"
