# For tests that build old.c or new.c, two releases of one program, with a profile by line.
# shellcheck shell=bash
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cp "$ROOT/testsuite/lines/programs/tokens.c" new.c
cp "$ROOT/testsuite/lines/programs/tokens.prof" tokens.prof
grep -v '/\* new \*/$' new.c >old.c

# expect_share SOURCE PROFILE FUNCTION MARK OTHER_MARK PERCENT TOLERANCE: of the first of two arms
expect_share() {
    local first second
    dump "$3" "$2" "$1"
    first=$(count_at "$1" "$4")
    second=$(count_at "$1" "$5")
    expect_true "$first + $second > 0"
    expect_true "(100 * $first / ($first + $second) - $6) ^ 2 <= $7 ^ 2"
}

# expect_shares SOURCE PROFILE TOLERANCE: at a branch between calls, at one in an inlined function,
# and at one in a function without calls
expect_shares() {
    expect_share "$1" "$2" scan tenth 'nine tenths' 10 "$3"
    expect_share "$1" "$2" weigh quarter 'three quarters' 25 "$3"
    expect_share "$1" "$2" churn eighth 'seven eighths' 12.5 "$3"
}
