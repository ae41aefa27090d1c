#!/usr/bin/env bash
# "merge" weighs its inputs, keeps releases apart, ages them out, and ignores their order.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

record_ledger old 1 "$PLUGIN"
record_run other.afdo ./old 1
sleep 1 # recordings are dated in seconds
record_ledger new 2 "$PLUGIN"
write_text text

staleprof merge old.afdo other.afdo 2.5,new.afdo 0.25,text -o first.afdo
staleprof merge 0.25,text other.afdo 2.5,new.afdo old.afdo -o second.afdo
cmp first.afdo second.afdo
expect_equal "$(query '[.releases[].weight]' first.afdo)" '[0.25,1,2.5]'
sum="$(query '.releases[0].samples' old.afdo) + $(query '.releases[0].samples' other.afdo)"
expect_true "$(query '.releases[1].samples' first.afdo) == $sum"

# Both workloads reach the compiler, though the newest release ran only one.
"$CC" -O2 -DRELEASE=2 "$PLUGIN" "$ARG-profile=first.afdo" ledger.c -o built
expect_same_output ./built 1 -- ./new 1
staleprof overlap --json built other.afdo >both
"$CC" -O2 -DRELEASE=2 "$PLUGIN" "$ARG-profile=new.afdo" ledger.c -o built
staleprof overlap --json built other.afdo >one
expect_true "$(jq .edge_overlap both) > $(jq .edge_overlap one) + 5"

staleprof merge --keep=2 --decay=0.5 first.afdo -o first.afdo 2>notes
expect_match notes 'aged out 1 of 3 releases'
expect_equal "$(query '[.releases[].weight]' first.afdo)" '[0.5,2.5]'

# A format for one program gets the newest.
staleprof merge old.afdo new.afdo --format=afdo-v2 -o both.v2 2>notes
expect_match notes 'dropped 1 older release'
staleprof convert new.afdo --format=afdo-v2 -o new.v2
cmp both.v2 new.v2
staleprof merge 2,new.afdo --format=yaml -o weighted.yaml
expect_match weighted.yaml 'name: +"settle"'
