#!/usr/bin/env bash
# A file that has nothing to report is refused, with the remedy.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

expect_failure 2 'name one program' staleprof report
expect_failure 2 'unknown option' staleprof report --frob app
expect_failure 1 'missing' staleprof report missing
expect_failure 1 'old.afdo: .*ELF' staleprof report old.afdo
expect_failure 1 'old: .*without a profile; compile it with' staleprof report old
strip app -o stripped
expect_failure 1 'stripped: .*no probe map; .*debug file' staleprof report stripped
