#!/usr/bin/env bash
# Raw recordings of a stripped binary are joined by build id, through a directory.
. "$ROOT/testsuite/fleet/fleet.bash"

ship_ledger
staleprof record --raw -q --overhead=25 -o one.raw -- host/ledger
sample_into samples host/ledger 1
staleprof record -q --overhead=25 -o stripped.afdo -- host/ledger
staleprof convert --raw samples -o two.raw 2>notes
expect_no_match notes 'with --binary'
rm -r host ledger
expect_equal "$(query '[.releases[].objects[] | .code, .lines, .probes] | unique' one.raw)" '[null]'
expect_true "$(wc -c <one.raw) < 4000"

# Both workloads, as one recording
for command in convert merge; do
    staleprof $command --debug-dir=archive one.raw two.raw -o joined.afdo
    probed_functions joined.afdo >functions
    expect_match functions '^deposit .*mix settle withdraw$'
    expect_equal "$(query '.releases | length' joined.afdo)" 1
    for input in samples stripped.afdo; do
        STALEPROF_DEBUG_PATH=archive staleprof $command $input -o joined.afdo
        probed_functions joined.afdo >functions
        expect_match functions 'mix settle'
    done
done
staleprof convert --debug-dir=archive one.raw --format=llvm-text -o joined.txt
expect_match joined.txt '^settle:[1-9]'
staleprof convert --debug-dir=archive --binary=archive/bin/ledger one.raw -o joined.afdo
"$CC" -O2 -DRELEASE=2 "$PLUGIN" "$ARG-profile=joined.afdo" ledger.c -o built
staleprof report --min-match=80 built

# Joining on the way does not make the grouping matter.
export STALEPROF_DEBUG_PATH=archive
staleprof merge one.raw two.raw stripped.afdo samples -o flat.afdo
staleprof merge samples one.raw -o part.afdo
staleprof merge stripped.afdo part.afdo two.raw -o tree.afdo
cmp flat.afdo tree.afdo
unset STALEPROF_DEBUG_PATH

# What is missing is named once, and nothing is lost by trying.
staleprof merge --debug-dir=archive/debug/ --raw one.raw one.raw -o twice.raw
mkdir empty
staleprof merge --debug-dir=empty one.raw one.raw -o tried.raw 2>notes
expect_equal "$(grep -c 'ledger: found no file with build id [0-9a-f]*; ' notes)" 1
expect_match notes 'tried.raw counts only the machine code of .../ledger'
staleprof merge samples -o tried.afdo 2>notes
expect_match notes 'only the machine code of .../ledger'
cmp twice.raw tried.raw
staleprof convert --debug-dir=archive/bin one.raw -o tried.afdo 2>notes
expect_match notes 'ledger: found the binary .* but neither a probe map nor debug info'
expect_failure 1 'absent: cannot read.*--debug-dir' staleprof merge --debug-dir=absent one.raw -o out
