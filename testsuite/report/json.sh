#!/usr/bin/env bash
# The JSON adds up, and its keys are documented.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

expect_field 'unsigned int collatz<long>(long)' symbol _Z7collatzIlEjT_
expect_field 'removed(unsigned int)' treatment gone
expect_field main file "$SOURCE"
for sum in '[.function_methods[].samples_percent]' '[.block_methods[].samples_percent]' \
    '[.functions[].samples_percent]' '[.matched_percent, .functions[].lost_percent]'; do
    expect_true "($(jq "$sum | add" app.json) - 100) ^ 2 < 1e-6"
done
expect_equal "$(jq '[.treatments[]] | add' app.json)" "$(jq '.functions | length' app.json)"

jq -r '[.. | objects | keys[]] + [.verdict] + [.functions[].reason | strings] | unique[]' app.json |
    while read -r key; do
        expect_match "$ROOT/doc/report.md" "\`$key\`"
    done
