#!/usr/bin/env bash
# AArch64 binaries are read on any host, with the sampler's tables and with perf's files.  Another
# build is refused, and so is one for the other processor.
. "$ROOT/testsuite/collect/collect.bash"
. "$ROOT/testsuite/aarch64/aarch64.bash"

is_refused() {
    expect_failure 1 "$3" staleprof convert "$1" --binary="$2" -o out
    [ ! -e out ] || fail "an output was written for $2"
}

# overlap PROFILE PROFILE: of edges, in percent
overlap() {
    staleprof overlap --json "$1" "$2" | jq -e .edge_overlap
}

source=$ROOT/testsuite/plugin/programs/stack-machine.c
flags=(-g -DROUNDS=1500000 --param=case-values-threshold=4 '-Wl,-q')
mkdir rebuilt x86
arm_cc -O2 "${flags[@]}" "$ARM_PLUGIN" "$source" -o app
arm_cc -O1 "${flags[@]}" "$ARM_PLUGIN" "$source" -o rebuilt/app
"$CC" -O2 "${flags[@]}" "$PLUGIN" "$source" -o x86/app
arm_record app.afdo ./app >/dev/null
staleprof show app.afdo >shown
expect_match shown '(100|9[0-9])\.[0-9]+% .* run '
arm_cc -O2 "${flags[@]}" "$ARM_PLUGIN" "$ARG-profile=app.afdo" "$source" -o optimised
staleprof report --min-match=99 optimised >/dev/null

# perf.data with branch records, as a machine with BRBE writes it.  The file has no build ids.
staleprof convert app.afdo --binary=app --format=autofdo-text -o traces
"$BUILD/testsuite/formats/make_perf_data" file 3000 traces /bin/app 0xaaaab0000000 0 0x10000 >arm.data
staleprof convert arm.data --binary=app -o perf.afdo
expect_true "$(overlap app.afdo perf.afdo) > 80"
is_refused arm.data rebuilt/app 'only [0-9]+% of the samples agree with the code of rebuilt/app'
is_refused arm.data x86/app '0% of the samples'
cp app renamed
staleprof convert arm.data --binary=renamed -o renamed.afdo
expect_equal "$(overlap perf.afdo renamed.afdo)" 100

# Plain samples, one for each instruction of "run".  Any aligned address would fit, so they prove
# nothing about a file of another name.
{
    echo 'PERF_RECORD_MMAP2 1/1: [0xaaaab0000000(0x10000) @ 0 08:01 1 0]: r-xp /bin/app'
    "${ARM_BINUTILS}objdump" --disassemble=run app |
        awk '/^ +[0-9a-f]+:/ { print "    aaaab000" substr("0000", length($1)) substr($1, 1, length($1) - 1) }'
} >plain.perf
staleprof convert plain.perf --binary=app -o plain.afdo
staleprof show plain.afdo >shown
expect_match shown '100\.00% .* run '
is_refused plain.perf renamed '0% of the samples are in renamed'
is_refused plain.perf x86/app 'it is for x86-64, but they were recorded on another processor'

"$CC" -O2 "${flags[@]}" -UROUNDS -DROUNDS=50 "$source" -o x86/app
trace x86.perf x86/app >/dev/null
is_refused x86.perf app 'it is for AArch64, but they were recorded on another processor'
is_refused app.afdo rebuilt/app '0% of the samples .* build id'

# BOLT gives a function the hashes that we do, but for the strict field of each block.
need_programs perf2bolt-22
arm_cc -O2 -fno-jump-tables -Wl,-q "$PROGRAMS/releases.c" -o releases
"${ARM_BINUTILS}objdump" -d releases | awk '$3 ~ /^bl?$/ { print "B", $1, $4, 1, 0 }' | tr -d : >calls.preagg
convert calls.preagg releases yaml ours.yaml
perf2bolt-22 releases --pa -p calls.preagg -o theirs.fdata -w theirs.yaml >log 2>&1
fingerprints theirs.yaml >theirs
expect_true "$(wc -l <theirs) > 10"
expect_empty "$(fingerprints ours.yaml | comm -13 - theirs)"
