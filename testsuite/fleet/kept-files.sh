#!/usr/bin/env bash
# A table with dated samples and a pause, and a profile with a command and callers, stay readable.
. "$ROOT/testsuite/fleet/fleet.bash"

DATA=$ROOT/testsuite/fleet/data

mkdir samples
gzip -dc "$DATA/bursts-2-dated.gz" >samples/bursts
expect_equal "$(staleprof sampler status samples)" 'paused, 2 samples'
staleprof convert samples --since=@1798531460 -o p.afdo
expect_equal "$(query '.releases[0] | [.samples, .time]' p.afdo)" '[1,1798531461]'

staleprof merge --raw "$DATA/version-2-raw.afdo" -o p.afdo
expect_equal "$(query '[.releases[].objects[].addresses.callers | values] | add' p.afdo)" 3
expect_equal "$(query '[.releases[] | .commands[], .versions[]]' p.afdo)" \
    '["staleprof record --raw -q --overhead=25 -o one.raw -- host/ledger","staleprof 0.1.0"]'
