# zstd: the unit tests of its two fuzzers, and some rounds of each.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

PROGRAM=zstd
PREPARE='source=../objects/source
    cc -w -I $source/lib -I $source/lib/common -I $source/lib/compress -I $source/programs -c \
        $source/programs/datagen.c $source/programs/util.c $source/programs/timefn.c \
        $source/tests/fuzzer.c $source/tests/zstreamtest.c $source/tests/seqgen.c \
        $source/tests/external_matchfinder.c
    for test in fuzzer zstreamtest; do
        cc $test.o datagen.o util.o timefn.o seqgen.o external_matchfinder.o ../objects/*.o -o $test
    done'

suite() {
    local test
    for test in fuzzer zstreamtest; do
        if "./$test" -v -s1 -i30 --no-big-tests; then
            echo "PASS $test"
        else
            echo "FAIL $test"
        fi
    done
}

# A fuzzer stops at the first test that fails.
verdicts() {
    sed -nE 's/^(test *[0-9]+) : .*OK.*/PASS \1/p; s/.*((PASS|FAIL) (fuzzer|zstreamtest))$/\1/p'
}
