#!/usr/bin/env bash
# Every parser survives its seeds and some hundred mutations of each, under ASan and UBSan.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/fuzz/seeds.bash"

make_seeds
for source in "$ROOT"/testsuite/fuzz/*.c; do
    target=$(basename "$source" .c)
    "$BUILD/sanitized/testsuite/fuzz/$target.mutated" 300 "seeds/$target"/* ||
        fail "$target, on the input in $PWD/last-input"
done
