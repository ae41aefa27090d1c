#!/usr/bin/env bash
# The timer's statistics are right on known times, and a failing command is never timed.
. "$ROOT/testsuite/common.bash"

timer=$BUILD/testsuite/bench/timer

expect_equal "$(printf '1.1 1\n2.2 2\n1.1 1\n' | "$timer" summarize)" "10.00 10.00 10.00"
read -r speedup _ < <(printf '1.1 1\n9 1\n1.1 1\n0.5 1\n1.1 1\n' | "$timer" summarize)
expect_equal "$speedup" 10.00

# Link orders count alike, however many rounds they have, and the interval spans them.
expect_equal "$(printf '1.21 1\n\n1 1\n1 1\n1 1\n\n' | "$timer" summarize)" "10.00 0.00 21.00"

expect_failure 1 'no rounds' "$timer" summarize
echo '1 0' | expect_failure 1 'two positive times' "$timer" summarize
expect_failure 1 'false: the command failed' "$timer" together 1 true --versus false
expect_failure 2 'Usage' "$timer" together 1 true true
expect_failure 1 'number of rounds' "$timer" apart many true --versus true

"$timer" together 3 echo one --versus echo two >rounds
expect_equal "$(grep -cE '^[0-9.]+ [0-9.]+$' rounds) $(wc -l <rounds)" "3 4"
