#!/usr/bin/env bash
# Branch stacks give the same counts from a file, from a pipe and from perf script's text.
. "$ROOT/testsuite/formats/formats.bash"

make_perf_data() {
    "$BUILD/testsuite/formats/make_perf_data" "$1" "$2" "$SEEDS/autofdo-text/traced" /bin/app \
        0x555000000000 0x1000 0x1000
}

make_perf_data file 2000 >lbr.data
in_format autofdo-text lbr.data >expected
expect_match expected '^1000-1010:[1-9]'
in_format autofdo-text <(make_perf_data pipe 2000) | diff - expected

# Memory does not grow with the input: these are 160 MB.
(
    ulimit -v 60000
    staleprof show <(make_perf_data pipe 200000) >shown
)
expect_match shown '200,?000'

need_programs perf
for fields in ip,brstack pid,ip,sym,dso,brstack; do
    perf script -i lbr.data -F "$fields" --show-mmap-events >script.txt
    in_format autofdo-text script.txt | diff - expected
done
