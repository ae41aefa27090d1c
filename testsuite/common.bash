# Sourced by every test script, which starts in an empty scratch directory.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
set -eEuo pipefail
shopt -s inherit_errexit
trap 'on_error $? "${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND"' ERR

export LC_ALL=C
# No test asks a server that it has not started.
export DEBUGINFOD_URLS=
PATH=$BUILD:$PATH
SAMPLES=$ROOT/../shared/samples
PLUGIN=-fplugin=$BUILD/staleprof.so
ARG=-fplugin-arg-staleprof
PROCESSOR=$(uname -m)

# The shell drops the status of <(...), and of $(...) in an argument, so two commands that failed
# would compare equal.  A subshell that fails therefore ends the whole script.
fail() {
    echo "failed: $*" >&2
    [ $BASHPID -eq $$ ] || kill $$
    exit 1
}

# on_error STATUS PLACE.  In a subshell, SIGPIPE only says that the reader has seen enough.
on_error() {
    [ $BASHPID -eq $$ ] || [ "$1" -ne 141 ] || exit 141
    fail "status $1 at $2"
}

# skip REASON: ends the test, as this machine cannot run the rest of it
skip() {
    echo "$*"
    exit 77
}

# skip_part REASON: the test goes on without a part, and the runner tells so
skip_part() {
    echo "skipped a part: $*" >&2
}

# need_x86 WHAT: for a test that cannot run on another processor
need_x86() {
    [ "$PROCESSOR" = x86_64 ] || skip "needs x86-64: $*"
}

# have_x86 WHAT: the condition for a part of a test
have_x86() {
    [ "$PROCESSOR" = x86_64 ] && return
    skip_part "needs x86-64: $*"
    return 1
}

need_programs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# have_program PROGRAM: the condition for a part of a test
have_program() {
    command -v "$1" >/dev/null && return
    skip_part "$1 is not installed"
    return 1
}

have_samples() {
    [ -d "$SAMPLES" ] && return
    skip_part "the conformance samples are not beside the checkout"
    return 1
}

need_samples() {
    [ -d "$SAMPLES" ] || skip "the conformance samples are not beside the checkout"
}

# expect_match FILE REGEX
expect_match() {
    grep -qE -- "$2" "$1" || fail "no '$2' in $1: $(head -n 20 "$1")"
}

# expect_no_match FILE REGEX
expect_no_match() {
    local status=0
    grep -E -- "$2" "$1" >&2 || status=$?
    [ $status -ne 0 ] || fail "'$2' in $1"
    [ $status -eq 1 ] || fail "cannot search $1 for '$2'"
}

# expect_equal ACTUAL EXPECTED.  Nothing, or jq's null, is what two failed look-ups agree on.
expect_equal() {
    [ $# -eq 2 ] || fail "expect_equal takes two values, not: $*"
    [ "$1" = "$2" ] || fail "got '$1', expected '$2'"
    [[ $1 == *[![:space:]]* && $1 != null ]] || fail "both values are missing: '$1'"
}

# expect_different VALUE VALUE
expect_different() {
    [[ -n $1 && -n $2 && $1 != null && $2 != null ]] || fail "a value is missing: '$1', '$2'"
    [ "$1" != "$2" ] || fail "both values are '$1'"
}

# expect_empty TEXT
expect_empty() {
    [ -z "$1" ] || fail "got '$1', expected nothing"
}

# expect_same_output COMMAND... -- COMMAND...: both succeed and print the same, which is not nothing
expect_same_output() {
    local first=()
    while [ "$1" != -- ]; do
        first+=("$1")
        shift
    done
    "${first[@]}" >first-output
    "${@:2}" >second-output
    [ -s first-output ] || fail "no output from ${first[*]}"
    diff first-output second-output >&2 || fail "the output of ${first[*]} is not that of ${*:2}"
}

# expect_true COMPARISON, in awk's arithmetic, which has fractions.  Only numbers are taken, with
# spaces around each operator: awk would read null as 0, and "5 >  + 2" as if nothing were missing.
expect_true() {
    local operand='\(*-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?\)*'
    local operator='([-+*/^<>]|[<>=!]=|&&|\|\|)'
    [[ $1 =~ ^$operand(\ $operator\ $operand)+$ && $1 == *[\<\>=]* ]] ||
        fail "not a comparison of numbers: $1"
    awk "BEGIN { exit !($1) }" || fail "not true: $1"
}

# expect_failure STATUS REGEX COMMAND...: the command exits so, and says so in the file "stderr"
expect_failure() {
    local expected=$1 pattern=$2 status=0
    shift 2
    "$@" >stdout 2>stderr || status=$?
    [ "$status" -eq "$expected" ] || fail "status $status, not $expected, from $*: $(cat stderr)"
    expect_match stderr "$pattern"
}
