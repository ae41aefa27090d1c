#!/usr/bin/env bash
# Without a profile the plugin adds its map, and changes neither code nor line table.
. "$ROOT/testsuite/plugin/plugin.bash"

compare() {
    "$@" -c -o plain.o
    "$@" -c "$PLUGIN" -o probed.o
    echo "$*"
    expect_same_output code_of plain.o -- code_of probed.o
    cmp <(objdump --dwarf=rawline plain.o | tail -n +4) <(objdump --dwarf=rawline probed.o | tail -n +4)
    readelf -SW probed.o >sections
    expect_match sections '\.debug\.staleprof'
}

for flags in '-O0 -g' -O1 -O2 '-O2 -g' '-O3 -g -fPIC -ffunction-sections' -Os '-Og -g'; do
    read -ra words <<<"$flags"
    compare "$CC" "${words[@]}" "$PROGRAMS/machine.c"
    compare "$CXX" "${words[@]}" "$PROGRAMS/figures.cc"
done

for level in -O0 -Og; do
    "$CXX" "$level" -flto "$PROGRAMS/figures.cc" -o plain
    "$CXX" "$level" -flto "$PLUGIN" "$PROGRAMS/figures.cc" -o probed
    echo "$level -flto"
    expect_same_output code_of plain -- code_of probed
done

# GCC's own profile is none of the plugin's business, however it gets in.
"$CC" -O2 -fprofile-generate -c "$PROGRAMS/machine.c" -o machine.o
"$CC" -fprofile-generate machine.o -o instrumented
./instrumented >instrumented.out
for flags in -fprofile-use -fbranch-probabilities '-fprofile-use -flto'; do
    read -ra words <<<"$flags"
    "$CC" -O2 "${words[@]}" -c "$PROGRAMS/machine.c" -o machine.o
    "$CC" -O2 machine.o -o plain
    "$CC" -O2 "${words[@]}" "$PLUGIN" -c "$PROGRAMS/machine.c" -o machine.o
    "$CC" -O2 "$PLUGIN" machine.o -o probed
    echo "$flags"
    expect_same_output code_of plain -- code_of probed
done
