# Bash completion for staleprof.  Commands and options are read from its own --help.
# shellcheck shell=bash

_staleprof_words() {
    if [ "$COMP_CWORD" -eq 1 ]; then
        "$1" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
        printf '%s\n' --help --version
    else
        "$1" "${COMP_WORDS[1]}" --help | grep '^ ' | grep -oE -- '--[a-z][a-z_-]*=?' | sort -u
    fi 2>/dev/null
}

_staleprof() {
    local current=$2 previous=$3
    COMPREPLY=()
    if [ "$previous" = -- ] && [ "${COMP_WORDS[1]}" = record ]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    elif [ "$COMP_CWORD" -eq 1 ] || [[ $current == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(_staleprof_words "$1")" -- "$current")
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -o default -F _staleprof staleprof
