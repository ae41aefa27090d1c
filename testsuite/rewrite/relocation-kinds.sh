#!/usr/bin/env bash
# Each relocation is read, or what it may name stays in place.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its compiler flags"

# retype FILE SECTION: gives the section a type that nobody knows
retype() {
    local number start
    number=$(readelf -SW "$1" | sed -n "s/^ *\[ *\([0-9]*\)\] $2 .*/\1/p")
    start=$(readelf -h "$1" | awk '/Start of section headers/ { print $5 }')
    printf '\x77\x77\x00\x60' | dd of="$1" bs=1 seek=$((start + 64 * number + 4)) conv=notrunc status=none
}

"$CC" -O2 -fno-pie -no-pie "$PROGRAMS/calls.c" -Wl,-q -o app
retype app .rela.rodata
shuffle app
expect_match messages 'relocations in section .rela.rodata cannot be read'
expect_equal "$(address_of app.new grow)" "$(address_of app grow)"
expect_caught app unread 'relocations that could not be read'

"$CC" -O2 -fPIE -pie "$PROGRAMS/calls.c" -Wl,-q -o app
retype app .rela.dyn
expect_failure 1 'section .rela.dyn holds dynamic relocations in an unknown form.*link with' \
    staleprof rewrite app -o refused --random=1

"$CC" -O2 -fno-pic -mcmodel=large -c "$PROGRAMS/calls.c"
for flags in -pie '-pie -Wl,-q'; do
    read -ra words <<<"$flags"
    "$CC" calls.o "${words[@]}" -Wl,-z,notext -o app
    shuffle app
    expect_pinned 'an unsupported relocation' main
done
cat >pointer.c <<'END'
#include <stdio.h>
int next(int value) { return value + 1; }
int (*volatile pointer)(int);
int main(void) { pointer = next; return printf("%d\n", pointer(1)) < 0; }
END
"$CC" -O2 -fno-pic -mcmodel=large -pie pointer.c -Wl,-q,-z,notext -o app
shuffle app
expect_pinned 'named by' next
expect_mended app text-relocations 'a relocation without its counterpart'

echo 'int main() { try { throw 0; } catch (int status) { return status; } }' >throws.cc
"$CXX" -fno-pic -mcmodel=large -pie throws.cc -Wl,-q,-z,notext -o app
expect_failure 1 'the dynamic linker writes to section .eh_frame.*-fPIC' \
    staleprof rewrite app -o refused --random=1

need_programs clang-19 ld.lld-22
for flags in '-fPIE -pie' '-fno-pie -no-pie'; do
    read -ra words <<<"$flags"
    clang-19 -O2 -Wa,--crel,--allow-experimental-crel "${words[@]}" \
        --ld-path="$(command -v ld.lld-22)" "$PROGRAMS/calls.c" -Wl,-q -o app
    expect_match <(readelf -SW app) '\.crel\.'
    shuffle app
    expect_rewritten halve grow flip apply main
    expect_different "$(address_of app.new grow)" "$(address_of app grow)"
    expect_no_match <(readelf -SW app.new) '\.crel\.'
done
expect_mended app constants 'a relocation without its counterpart'
