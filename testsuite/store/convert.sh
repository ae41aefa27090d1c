#!/usr/bin/env bash
# "convert" joins addresses to a binary, under its own options and those of the tools it replaces.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

record_ledger ledger 1 -g -no-pie
staleprof convert ledger.afdo --format=preagg -o branches
# The recording names its binary, which gives the file offsets.
staleprof convert ledger.afdo --format=autofdo-text -o offsets
staleprof convert ledger.afdo --format=llvm-unsymbolized -o unsymbolized

staleprof convert branches --binary=ledger --format=llvm-text -o expected
expect_match expected '^deposit:[1-9]'
for input in offsets unsymbolized; do
    staleprof convert "$input" --binary=ledger --format=llvm-text -o text
    cmp text expected
done

for output in - /dev/stdout; do
    echo '# kept' >text
    staleprof convert expected --format=llvm-text -o "$output" >>text
    diff text <(echo '# kept' && cat expected)
done

staleprof convert --binary=ledger --profile=offsets --profiler=text --gcov=two.afdo --gcov_version=1
staleprof convert -binary ledger -profile=offsets -use_lbr=true -gcov one.afdo -gcov_version=1
cmp one.afdo two.afdo
expect_equal "$(od -An -tu4 -j4 -N4 one.afdo | xargs)" 1
staleprof show --function=never_called one.afdo >shown
expect_match shown 'on the symbol list'

staleprof convert ledger --pa -p branches -o out.fdata -w out.yaml
expect_equal "$(query .format out.fdata) $(query .format out.yaml)" 'fdata yaml'
staleprof convert ledger -p branches -profile-format=yaml -o alone.yaml
cmp out.yaml alone.yaml

STALEPROF_DIR=$PWD/samples STALEPROF_OVERHEAD=25 LD_PRELOAD=$BUILD/libstaleprof-sampler.so ./ledger
staleprof convert samples --binary=ledger --format=llvm-text -o text
expect_match text '^deposit:[1-9]'

"$CC" -O1 -g -DRELEASE=2 ledger.c -o wrong
expect_failure 1 '0% of the samples' staleprof convert ledger.afdo --binary=wrong -o out
expect_failure 1 '[0-9]+% of the samples' staleprof convert branches --binary=wrong -o out
expect_failure 1 'with --binary' staleprof convert branches --format=afdo-v2 -o out
expect_failure 1 'counts only source' staleprof convert expected --format=fdata -o out
expect_failure 1 'ledger: .*ELF file' staleprof convert ledger -o out
expect_failure 2 "no AutoFDO version '4'" staleprof convert expected --gcov-version=4 -o out
expect_failure 2 "unknown option '--frob'" staleprof convert expected --frob -o out
[ ! -e out ]

staleprof convert branches -o machine.afdo 2>notes
expect_match notes 'counts only machine code'
expect_failure 1 'staleprof convert machine.afdo --binary' \
    "$CC" -O2 -c "$PLUGIN" "$ARG-profile=machine.afdo" ledger.c
