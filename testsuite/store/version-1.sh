#!/usr/bin/env bash
# A profile of format version 1, kept in the tree, stays readable by the commands and the plugin.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

kept=$ROOT/testsuite/store/data/version-1.afdo
expect_equal "$(query '[.releases[] | .weight, (.objects[] | .symbols, .probes.samples, .lines.line_count,
    .code.edge_count, .offsets.record_count, .addresses.branch_count) | values]' "$kept")" \
    '[0.5,2,30,1,7,226008,65768,59092,1,0,74602]'

cp "$LEDGER" ledger.c
"$CC" -O2 -DRELEASE=2 "$PLUGIN" "$ARG-profile=$kept" ledger.c -o ledger
staleprof report --min-match=80 ledger
