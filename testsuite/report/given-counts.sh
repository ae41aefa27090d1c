#!/usr/bin/env bash
# The counts that the plugin gave can be shown, compared and converted, from the binary.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

fit fresh old.afdo "$SOURCE"
expect_overlap 99.999 fresh old.afdo
staleprof show fresh >text
expect_match text 'counts given by the plugin'
staleprof convert fresh -o given.afdo
expect_overlap 99.999 given.afdo old.afdo
expect_failure 1 'old: .*without a profile' staleprof show old
