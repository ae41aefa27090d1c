# The benchmark's cache: one directory for each step, named after all that the step was given.
# Several runs may share it; a lock makes the second wait for the first.
# shellcheck shell=bash

bench_digest() {
    sha256sum | cut -c 1-16
}

# A file named by an absolute path, alone or after "=", counts by its content.
bench_key() {
    local word path
    for word; do
        path=${word#*=}
        if [[ $path == /* && -f $path ]]; then
            word=${word%"$path"}$(bench_digest <"$path")
        fi
        printf '%s\0' "$word"
    done | bench_digest
}

# The step gets a shell of its own, because "set -e" is void in any subshell of a condition.
bench_run_step() {
    local TIMEFORMAT='%U %S'
    {
        time bash -c "set -euo pipefail; shopt -s inherit_errexit; $(declare -f); \"\$@\"" \
            bench "$@" >step.log 2>&1 </dev/null
    } 2>step.cpu
}

# bench_cached LABEL FUNCTION ARGUMENT...: runs the function once in an empty directory, and prints
# that directory.  The function sees only its arguments and exported variables.  Its output is
# kept in step.log, and its user and system time in step.cpu.
bench_cached() (
    label=$1
    shift
    directory=$BENCH_CACHE/$label-$(bench_key "$@")
    mkdir -p "$BENCH_CACHE/locks"
    exec 9>"$BENCH_CACHE/locks/${directory##*/}"
    flock 9
    if [ ! -e "$directory/step.done" ]; then
        bench_say "making ${directory##*/}"
        rm -rf "$directory"
        mkdir "$directory" && cd "$directory" || exit
        if ! bench_run_step "$@" 9>&-; then
            tail -n 20 step.log >&2
            bench_die "failed to make $label; see $directory/step.log"
        fi
        touch step.done
    fi
    echo "$directory"
)
