#!/usr/bin/env bash
# A binary that was built when outcomes had version 1 can still be reported on.
# data/version-1.map is the probe map of the program that report.bash builds.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

echo 'int main(void) { return 0; }' | "$CC" -xc - -o app
objcopy --add-section .debug.staleprof="$ROOT/testsuite/report/data/version-1.map" app
staleprof report --json app >app.json
expect_equal "$(jq -r .verdict app.json)" aging
expect_field 'digit_sum(unsigned int)' old_name 'digits(unsigned int)'
expect_calls 'digit_sum(unsigned int)' 10000
expect_field 'idle(unsigned int)' treatment cold
expect_field 'removed(unsigned int)' treatment gone
