# Sourced by every test script, which starts in an empty scratch directory.
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
set -eEuo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

export LC_ALL=C
PATH=$BUILD:$PATH
SAMPLES=$ROOT/../shared/samples
PLUGIN=-fplugin=$BUILD/staleprof.so
ARG=-fplugin-arg-staleprof

fail() {
    echo "failed: $*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

need_programs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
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
    [ -e "$1" ] || fail "no file $1"
    if grep -E -- "$2" "$1" >&2; then
        fail "'$2' in $1"
    fi
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# expect_true EXPRESSION, in awk's arithmetic, which has fractions
expect_true() {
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
