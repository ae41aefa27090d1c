# PCRE2: all its tests of the 8-bit library, also under its JIT compiler.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

SOURCE=pcre2
BUILD_COMMAND='./configure --disable-shared --enable-jit CFLAGS= && make pcre2test'
BINARY=pcre2test
TRAIN='./pcre2test -q -t 40 testdata/testinput4 >/dev/null'

suite() {
    local number
    for number in $(seq 0 27); do
        if ./RunTest "$number" >log; then
            ! grep -q OK log || echo "PASS $number"
        else
            cat log && echo "FAIL $number"
        fi
    done
}

verdicts() {
    cat
}
