#!/usr/bin/env bash
# The relocations that gold keeps are wrong in places, and lld leaves one without its symbol.
. "$ROOT/testsuite/aarch64/rewrite.bash"

need_programs "${ARM_BINUTILS}ld.gold"

cat >main.c <<'EOF'
#include <stdio.h>
int (*choose(int))(int);
int twice(int value) { return value > 3 ? 2 * value : value - 7; }
static int half(int value) { return value / 2; }
static void *resolve(void) { return half; }
int indirect(int) __attribute__((ifunc("resolve")));
int main(int count, char **words)
{
    int (*volatile pointer)(int) = indirect;
    return printf("%d %d %d\n", choose(count)(5), indirect(6), pointer(2)) < 0;
}
EOF
# Only a relocation shows what this names, and gold misplaces those of the last object.
cat >last.S <<'EOF'
#include "macros.inc"
begin choose
    ldr x0, =twice
    ret
    .ltorg
end choose
EOF
arm_cc -O2 -fno-pie -I "$ROOT/testsuite/aarch64/programs" -c main.c last.S

arm_cc -no-pie -fuse-ld=gold main.o last.o -Wl,-q -o app
shuffle app 1 2
expect_match messages 'gold keeps wrong relocations for AArch64.*link with bfd or lld'
expect_equal "$(address_of app.new twice)" "$(address_of app twice)"

# The page of an ifunc's entry in the PLT is also that of its resolver.
arm_cc -no-pie main.o last.o -Wl,-q -o app
shuffle app 1
expect_different "$(address_of app.new twice)" "$(address_of app twice)"

# A static program registers its unwind tables, which move.
arm_cxx -O2 -std=c++14 -w -c "$PROGRAMS/throw.cc"
arm_cc -O2 -c "$PROGRAMS/main.c" -o caller.o
arm_cxx "${LLD[@]}" -static caller.o throw.o -pthread -Wl,-q -o app
shuffle app 1
expect_different "$(address_of app.new __EH_FRAME_BEGIN__)" "$(address_of app __EH_FRAME_BEGIN__)"
