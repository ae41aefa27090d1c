#!/usr/bin/env bash
# Packed relative relocations, a pointer at an odd address and an image base that is not zero.
. "$ROOT/testsuite/rewrite/rewrite.bash"

check() {
    local output=$1
    shift
    "$CC" "${OBJECTS[@]}" "$@" -Wl,-q -o "$output"
    readelf -SW "$output" >sections
    grep -q '\.relr\.dyn' sections || skip "the linker cannot pack relocations"
    shuffle "$output"
    expect_left_alone label_differences threaded_differences
}

compile_control -O2 -fPIC
check app -pie -Wl,-z,pack-relative-relocs
check libapp.so -shared -Wl,-z,pack-relative-relocs,-Ttext-segment=0x40000000
check app -pie -Wl,-z,pack-relative-relocs,-z,now,-Ttext-segment=0x200000
