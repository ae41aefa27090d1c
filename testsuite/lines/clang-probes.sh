#!/usr/bin/env bash
# A profile of clang's probes gives hotness and call counts, and the plugin says so.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

cat >probes.prof <<'END'
scan:3000000:1000000
 1: 1000000
 2: 100000
 3: 900000
 7: 100000 seldom:100000
 8: 900000 often:900000
 !CFGChecksum: 281547593931412
churn:90000000:10
 1: 10
 2: 90000000
 !CFGChecksum: 72617220756
END
expect_share new.c probes.prof scan tenth 'nine tenths' 10 0.1
expect_match dump 'function hotness and call counts only'
"$CC" -O2 "$PLUGIN" "$ARG-profile=probes.prof" new.c -o app 2>log
staleprof report --json app >app.json
expect_field churn reason clang_probes
# Its ten entries do not show that it is hot, so they are raised until they do.
expect_true "$(field churn entry_count) >= 100000 * 1024"
"$CC" -O2 "$PLUGIN" "$ARG-profile=probes.prof" -c new.c 2>log
objdump -t new.o >symbols
expect_match symbols '\.text\.hot.* churn$'
