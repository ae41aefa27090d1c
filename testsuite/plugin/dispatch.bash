# What the tests of switches share.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "the names of its instructions"

MACHINE=$PROGRAMS/stack-machine.c

# count_in ELF FUNCTION REGEX: how many instructions match
count_in() {
    body_of "$1" "$2" | awk -v pattern="$3" '$0 ~ pattern { count++ } END { print count + 0 }'
}

indirect_jumps() {
    count_in "$1" "$2" 'jmp +[*]'
}

# check_under_flags PROFILE COMPILER ARGUMENT...: the program prints what a plain build does, when it is
# given an argument, whatever else the command line says
check_under_flags() {
    local profile=$1 flags
    shift
    "$@" -O2 -o plain
    ./plain 7 >plain.out
    for flags in '-O3 -g -fcompare-debug' '-fno-pic -no-pie' '-fPIC -fcf-protection' -flto \
        '-fcf-protection -mcet-switch' '-fno-jump-tables' '-fexceptions -fnon-call-exceptions' \
        '-fcf-protection=none -mindirect-branch=thunk-inline -fjump-tables' -Os; do
        # shellcheck disable=SC2086 # several flags
        "$@" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=$profile" $flags -o flagged
        ./flagged 7 | cmp - plain.out
    done
}
