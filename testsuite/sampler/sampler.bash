# What the sampler's tests share.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
. "$ROOT/testsuite/common.bash"
need_programs jq

PROGRAMS=$ROOT/testsuite/sampler/programs
SAMPLER=$BUILD/libstaleprof-sampler.so
export TMPDIR=$PWD

# build NAME [FLAG]...  Binding at start spares small stacks the dynamic linker's frames.
build() {
    "$CC" -O2 -g -D_GNU_SOURCE -Wl,-z,now "$PROGRAMS/$1.c" -o "$1" -pthread -lm "${@:2}"
}

# query PROFILE FILTER: applies jq's filter to the release
query() {
    staleprof show --json --all "$1" | jq -r ".releases[0] | $2"
}

# entries PROFILE FUNCTION [OBJECT]: how often it was entered, in objects whose name ends so
entries() {
    query "$1" "[.objects[] | select(.name | endswith(\"${3:-}\")) | .hottest[] |
        select(.name == \"$2\") | .entries] | add // 0"
}

# expect_known_work PROFILE [OBJECT]: the profile of work.h is right
expect_known_work() {
    local often seldom
    often=$(entries "$1" often "${2:-}")
    seldom=$(entries "$1" seldom "${2:-}")
    expect_true "$seldom > 200 && $often > 2.8 * $seldom && $often < 3.2 * $seldom"
}

# expect_unchanged PROGRAM [ARGUMENT]...: sampled at a high rate into p.afdo, it prints what it
# prints alone, and its profile is right
expect_unchanged() {
    echo "running $*"
    "$@" >expected
    staleprof record --overhead=50 --binary="$1" -o p.afdo -- "$@" >actual 2>summary ||
        fail "status $? from $*: $(cat summary)"
    cmp expected actual
    expect_known_work p.afdo
}
