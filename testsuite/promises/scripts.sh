#!/usr/bin/env bash
# A script and a C program written for a release still work, and the JSON has the keys that it had.
. "$ROOT/testsuite/promises/promises.bash"
need_programs jq

for kept in "$ROOT"/testsuite/promises/*/kept; do
    release=${kept%/*}
    mkdir "${release##*/}"
    cd "${release##*/}"
    "$release/script"
    expect_match "$kept/keys" '^report.json matched_percent number$'
    expect_empty "$(list_keys | comm -13 - "$kept/keys")"

    # The program is built with its own header, as an object from that time was, and with today's.
    build_client "$release"
    mv client client-then
    mkdir today
    cp "$release/client.c" "$ROOT/include/staleprof.h" today
    build_client today
    for profile in old.afdo as-llvm-text as-fdata plain.afdo; do
        expect_same_output ./client-then $profile merged.afdo -- ./client $profile merged.afdo
        staleprof merge 2,$profile -o - | cmp - merged.afdo
    done
    cd ..
done
