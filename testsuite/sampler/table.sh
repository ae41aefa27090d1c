#!/usr/bin/env bash
# The table of each version stays readable, damage to it is found, and it never grows.
. "$ROOT/testsuite/sampler/sampler.bash"

# poke OFFSET BYTES
poke() {
    printf '%b' "$2" | dd of=samples/bursts bs=1 seek="$1" conv=notrunc status=none
}

restore() {
    gzip -dc "$ROOT/testsuite/sampler/bursts-1.gz" >samples/bursts
}

mkdir samples
gzip -dc "$ROOT/testsuite/sampler/bursts-2.gz" >samples/bursts
staleprof convert samples -o p.afdo
expect_equal "$(query p.afdo '[.samples, .objects[0].name] | @tsv')" $'4\t.../choices'
expect_equal "$(query p.afdo '.objects[0].addresses.branches')" 2
restore
staleprof convert samples -o p.afdo
expect_equal "$(query p.afdo '[.samples, .objects[0].name] | @tsv')" $'6\t.../plain'
expect_equal "$(query p.afdo '.objects[0].addresses.branches')" 6

# A slot that was half written is passed over.
poke $(($(stat -c %s samples/bursts) - 2000)) '\xff'
staleprof convert samples -o p.afdo 2>summary
expect_equal "$(query p.afdo .samples)" 5
expect_match summary '1 samples were lost'

truncate -s -1 samples/bursts
expect_failure 1 'samples/bursts: offset [0-9]+: .*record again' staleprof convert samples -o p.afdo
restore
poke 8 '\x03'
expect_failure 1 'the table has version 3, not 1 to 2' staleprof convert samples -o p.afdo
poke 0 x
expect_failure 1 'not a table of the sampler' staleprof convert samples -o p.afdo

# As if twice the capacity had been offered: about every second burst now finds a place.
build plain
rm samples/bursts
sample=(env STALEPROF_DIR="$PWD/samples" STALEPROF_OVERHEAD=100 LD_PRELOAD="$SAMPLER")
"${sample[@]}" ./plain 0
size=$(stat -c %s samples/bursts)
poke 24 '\x00\x00\x02'
while offered=$(($(od -An -tu8 -j24 -N8 samples/bursts) - 0x20000)) && [ $offered -lt 400 ]; do
    "${sample[@]}" ./plain 50
done
expect_equal "$(stat -c %s samples/bursts)" "$size"
staleprof convert samples --binary=plain -o p.afdo
kept=$(query p.afdo .samples)
expect_true "$kept > 0.35 * $offered && $kept < 0.65 * $offered"
expect_known_work p.afdo

# A service's directory outlives an upgrade, and then holds slots of both versions.
restore
truncate -s "$size" samples/bursts
"${sample[@]}" ./plain 50
staleprof convert samples -o p.afdo 2>summary
expect_match summary ' 6 samples .* /plain: the file is gone'
expect_true "$(query p.afdo .samples) > 6"
