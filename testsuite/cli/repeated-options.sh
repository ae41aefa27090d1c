#!/usr/bin/env bash
# No command lets a second value of an option silently replace the first.
. "$ROOT/testsuite/common.bash"

# These collect their values.
LISTS=' binary prof-sym-list funcs funcs-file skip-funcs skip-funcs-file function-order debug-dir files-from record:pid '

# Two values that the option would accept by themselves.
values_for() {
    case $1 in
    format) echo yaml fdata ;;
    pid) echo 5000001 5000002 ;; # above what Linux gives out
    follow) echo all none ;;
    timing) echo together apart ;;
    level) echo lines code ;;
    method) echo perf attach ;;
    decay) echo 0.5 0.25 ;;
    max-size) echo 100K 200K ;;
    since | until) echo 1h 2h ;;
    reorder-blocks) echo none ext-tsp ;;
    reorder-functions) echo none cdsort ;;
    plt) echo none hot ;;
    padding) echo on off ;;
    split-functions) echo 0 1 ;;
    *) echo 2 3 ;;
    esac
}

touch 2 3
checked=0
for command in $(staleprof --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do
    staleprof "$command" --help | sed -nE 's/^ +(-., )?--([a-z-]+)=.*/\2/p' >options
    while read -r option; do
        [[ $LISTS != *" $option "* && $LISTS != *" $command:$option "* ]] || continue
        read -r first second < <(values_for "$option")
        expect_failure 2 "$option is given twice" \
            staleprof "$command" "--$option=$first" "--$option=$second" </dev/null
        checked=$((checked + 1))
    done <options
done
expect_true "$checked >= 25"

printf 'main:10:1\n 1: 10\n' >lines.txt
expect_failure 2 'output is given twice' staleprof convert lines.txt -o one --gcov=other
staleprof convert lines.txt -o one --output=one

# Nor does another spelling of the option.
expect_failure 2 'use_lbr=true contradicts -nl' staleprof convert lines.txt -o one -nl --use_lbr=true
expect_failure 2 'cannot write yaml' staleprof convert lines.txt -o one --skip-symbolization --format=yaml
expect_failure 2 'no-lbr is given twice' staleprof rewrite -nl --no-lbr=0
