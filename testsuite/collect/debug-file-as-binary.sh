#!/usr/bin/env bash
# A debug file may stand for its program, whether or not that can still be found.
. "$ROOT/testsuite/collect/collect.bash"

mkdir installed symbols
for linker in bfd lld; do
    have_program "ld.$linker" || continue
    "$CC" -O2 -g -fuse-ld=$linker -Wl,--build-id "$PROGRAMS/loops.c" -o installed/app
    objcopy --only-keep-debug installed/app symbols/app.debug
    strip installed/app
    trace app.perf installed/app
    convert app.perf symbols/app.debug llvm-text found.text
    flatten found.text >found.lines
    expect_loops found.lines
    expect_no_match stderr 'only a debug file'

    # From here on, the recording is as if from another machine.
    id=$(readelf -n installed/app | sed -n 's/.*Build ID: //p')
    mv installed/app copy
    convert app.perf symbols/app.debug llvm-text by-name.text
    cp symbols/app.debug symbols/apple.debug
    expect_failure 1 'name the recorded binary' staleprof convert app.perf --binary=symbols/apple.debug -o none
    sed -i -E "/\/app$/s/(@ [0-9a-fx]+)[^]]*/\1 <$id>/" app.perf
    staleprof convert app.perf --binary=copy --debug-binary=symbols/app.debug --format=text -o pair.text
    cmp found.text pair.text
    convert app.perf symbols/app.debug llvm-text alone.text
    expect_match stderr 'only a debug file, and its program was not found'
    cmp alone.text by-name.text
    flatten alone.text >alone.lines
    expect_match alone.lines '^loop:3>middle:2>leaf:2 200$'
    expect_failure 1 'a debug file has no machine code' \
        staleprof convert app.perf --binary=symbols/app.debug --format=yaml -o none
done
