#!/usr/bin/env bash
# The timer's statistics are right on known times, and the harness hands it commands unchanged.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/bench/harness.bash"

expect_equal "$(printf '1.1 1\n2.2 2\n1.1 1\n' | bench_summarize)" "10.00 10.00 10.00"
read -r speedup _ < <(printf '1.1 1\n9 1\n1.1 1\n0.5 1\n1.1 1\n' | bench_summarize)
expect_equal "$speedup" 10.00

# Link orders count alike, however many rounds they have, and the interval spans them.
expect_equal "$(printf '1.21 1\n\n1 1\n1 1\n1 1\n\n' | bench_summarize)" "10.00 0.00 21.00"

expect_failure 1 'no rounds' bench_summarize
echo '1 0' | expect_failure 1 'two positive times' bench_summarize

odd=$'it\'s "$odd"\n*\\'
bench_time together 3 true "$(bench_quote touch "$odd")" >rounds
expect_equal "$(grep -cE '^[0-9.]+ [0-9.]+$' rounds) $(wc -l <rounds)" "3 4"
[ -e "$odd" ] || fail "the command was not run as given"
