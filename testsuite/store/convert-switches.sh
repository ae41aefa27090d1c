#!/usr/bin/env bash
# The switches of create_gcov and perf2bolt do their work, in each spelling that those tools take.
. "$ROOT/testsuite/store/store.bash"

record_ledger ledger 1 -g
to_fdata() {
    staleprof convert "$1" -p ledger.afdo -o out.fdata "${@:2}"
}

to_fdata ledger
mv out.fdata traced.fdata
expect_no_match traced.fdata '^no_lbr'
for option in --no-lbr -nl -ba=1 --basic-events=true --use_lbr=false -nouse_lbr; do
    to_fdata ledger "$option"
    expect_match out.fdata '^no_lbr'
    expect_match out.fdata '^1 deposit(/1)? [0-9a-f]+ [1-9][0-9]*$'
done
to_fdata ledger -nl=0 --use_lbr=True -v=1 -v 2 --strict=false --show-density -alsologtostderr \
    --sample_threshold_frac=0 --itrace=i100usl --parse-mem-profile=0
cmp out.fdata traced.fdata
expect_failure 2 "'-nl=maybe' must be true or false" to_fdata ledger -nl=maybe

# The same code under another build id, and other code.
mkdir relinked changed
objcopy --dump-section .note.gnu.build-id=note ledger copy
{ head -c 16 note && tail -c +17 note | tr '\0-\377' '\1-\377\0'; } >other-note
objcopy --update-section .note.gnu.build-id=other-note ledger relinked/ledger
"$CC" -O0 -g -DRELEASE=2 ledger.c -o changed/ledger
expect_failure 1 'it has build id' to_fdata relinked/ledger
expect_failure 1 'it has build id' to_fdata relinked/ledger --ignore-build-id=0
for option in --ignore-build-id -ignore_build_id=true; do
    to_fdata relinked/ledger "$option"
    cmp out.fdata traced.fdata
done
expect_failure 1 'agree with the code' to_fdata changed/ledger --ignore-build-id

for version in 1:1 0x1:1 0x2:2 0x3430372A:875575082; do
    staleprof convert --binary=ledger --profile=ledger.afdo --gcov=out.afdo "--gcov_version=${version%:*}"
    expect_equal "$(od -An -tu4 -j4 -N4 out.afdo | xargs)" "${version#*:}"
done
expect_failure 2 'no AutoFDO version' staleprof convert ledger.afdo -o out --gcov_version=0x100000001
