#!/usr/bin/env bash
# Stock GCC takes a recording as an AutoFDO profile, and finds its counts and inline trees.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

record_ledger ledger 1 "$PLUGIN"
# The rare branch of mix(), which is inlined in settle().
rare=$(query '[.releases[0].objects[].function.probes[].contexts[].blocks[].count] | min' \
    ledger.afdo --function=mix)
expect_true "$rare > 10"

# check_compiler COMPILER VERSION
check_compiler() {
    staleprof convert ledger.afdo --gcov-version="$2" -o stock.afdo
    "$1" -O2 -g -S -fauto-profile=stock.afdo -fdump-ipa-afdo=dump ledger.c 2>messages
    expect_empty "$(cat messages)"
    sed -n '/^\(unsigned int \)\?settle (/,/^}/p' dump >settle
    expect_match settle "\[count: $rare\]"
    expect_match settle 'Indirect call .*[1-9][0-9]{2,}'
}

case $("$CC" -dumpversion) in
11*) check_compiler "$CC" 1 ;;
1[2-5]*) check_compiler "$CC" 2 ;;
*) check_compiler "$CC" 3 ;;
esac
if have_program gcc-11; then
    check_compiler gcc-11 1
fi

staleprof convert ledger.afdo --format=llvm-text -o text 2>notes
expect_match notes 'dropped .*probes'
sed -n '/^settle:/,/^[a-z]/p' text >settle
expect_match settle '^ [0-9]+: mix:[1-9]'
expect_match settle '^ [0-9.]+: [0-9]+ deposit:[1-9]'
