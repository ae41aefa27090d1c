#!/usr/bin/env bash
# "overlap" tells like profiles from unlike ones, across releases and formats.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

# figure KEY ARGUMENT...
figure() {
    staleprof overlap --json "${@:2}" | jq -r ".$1"
}

printf 'f:100:1\n 1: 75\n 2: 25\n' >first
printf 'f:10:1\n 1: 5\n 2: 3\ng:2:1\n 1: 2\n' >second
staleprof overlap first second >shown
expect_match shown '^block overlap: +75\.00%'
expect_match shown '^function overlap: +80\.00%'
expect_match shown '100\.00% +80\.00% +75\.00% +f$'
staleprof overlap --json first second | jq -e 'has("edge_overlap") and .edge_overlap == null'
staleprof convert first --format=afdo-v1 -o first.v1
expect_equal "$(figure block_overlap second first.v1)" 75

printf '1 f 0 1 g 0 0 9\n1 f 4 1 f 8 0 1\n' >a.fdata
printf '1 f 0 1 g 0 0 5\n1 f 4 1 f 9 0 5\n' >b.fdata
expect_equal "$(figure edge_overlap a.fdata b.fdata)" 50
expect_failure 1 'first and a.fdata: they do not both count' staleprof overlap first a.fdata
expect_failure 2 'give two profiles' staleprof overlap first

record_ledger old 1 "$PLUGIN"
record_ledger new 2 "$PLUGIN"
record_run other.afdo ./old 1
expect_equal "$(figure level old.afdo new.afdo)" probes
expect_equal "$(figure edge_overlap old.afdo old.afdo)" 100
expect_true "$(figure edge_overlap old.afdo new.afdo) > 80"
expect_true "$(figure edge_overlap old.afdo other.afdo) < 60"
staleprof convert old.afdo --format=preagg -o old.preagg
expect_equal "$(figure edge_overlap old.afdo old.preagg)" 100
expect_failure 1 'different binaries' staleprof overlap --level=addresses old.afdo new.afdo
