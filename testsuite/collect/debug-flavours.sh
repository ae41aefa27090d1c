#!/usr/bin/env bash
# However the debug information is made and packed, the counts by line are the same.
. "$ROOT/testsuite/collect/collect.bash"

check() {
    trace_lines "$1"
    expect_loops "$1.lines"
}

"$CC" -O2 -g "$PROGRAMS/loops.c" -o plain
check plain
for packing in zlib zlib-gnu zstd; do
    objcopy --compress-debug-sections="$packing" plain "$packing"
    check "$packing"
    cmp plain.text "$packing.text"
done

"$CC" -O2 -g -flto "$PROGRAMS/loops.c" -o lto
check lto
"$CC" -O2 -g -gsplit-dwarf "$PROGRAMS/loops.c" -o split
check split
"$CC" -O2 -g -gdwarf64 "$PROGRAMS/loops.c" -o wide
check wide
"$CC" -O2 -g -ffunction-sections -Wl,--gc-sections "$PROGRAMS/loops.c" -o collected
check collected

# A damaged stream is an error that names the section.
offset=$(readelf -SW zstd | awk '/ \.debug_info/ { sub(/.*PROGBITS +[0-9a-f]+ /, ""); print $1 }')
printf 'damage' | dd of=zstd bs=1 seek=$((0x$offset + 24)) conv=notrunc status=none
expect_failure 1 'zstd: section .debug_info is damaged' \
    staleprof convert zstd.perf --binary=zstd -o out.afdo

need_programs clang-19
clang-19 -O2 -g -fdebug-info-for-profiling "$PROGRAMS/loops.c" -o clang
check clang
