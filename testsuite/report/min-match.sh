#!/usr/bin/env bash
# --min-match fails a build whose profile has rotted.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

staleprof report --min-match=75 app >text
expect_failure 1 'app: 8[0-9.]+% of the samples matched, less than the 95% asked for' \
    staleprof report --min-match=95% app
cmp stdout text

fit fresh old.afdo "$SOURCE"
staleprof report --min-match=100 fresh >text
expect_match text 'no need to record again'

for wrong in '' 101 -1 nan 1e1 9.9.9 50x; do
    expect_failure 2 'from 0 to 100' staleprof report --min-match="$wrong" app
done
