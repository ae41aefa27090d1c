#!/usr/bin/env bash
# Functions keep their distances where the program counts from one to another.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its assembly"

assemble runs <<'END'
    .macro member name, value, size=6
    begin \name
    mov $\value, %eax
    .fill \size - 6, 1, 0xf8
    ret
    end \name
    .endm

    .macro described name, value, size=6
    .p2align 4
    .cfi_startproc
    member \name, \value, \size
    .cfi_endproc
    .endm

    described fence1, 0, 20
    .p2align 4
    .globl blob
blob:
    member builtin0, 1, 9
    member builtin1, 2, 14
    member builtin2, 3, 7
    described fence2, 0, 21

    described stub0, 10
    described stub1, 11
    described stub2, 12
    described fence3, 0, 22
    described fence4, 0, 40

    described stored0, 20
    described stored1, 21, 9
    described stored2, 22
    described fence5, 0, 23

    .globl guarded_begin, guarded_end
    .p2align 4
guarded_begin:
    described guarded0, 30, 7
    described guarded1, 31, 30
    described guarded2, 32, 50
    described guarded3, 33, 9
guarded_end:
    described fence6, 0, 24
    described free_to_move, 40, 70
END
cat >main.c <<'END'
#include <stdio.h>
typedef int routine(void);
routine fence1, fence2, fence3, fence4, fence5, fence6, builtin2, stub0, stub1, stub2, stored0,
    guarded0, guarded1, guarded2, guarded3, free_to_move;
extern char blob[], guarded_begin[], guarded_end[];
routine *volatile first_stored = stored0;
routine *volatile guarded[] = {guarded0, guarded1, guarded2, guarded3, free_to_move};
volatile int offsets[] = {0, 9, 23};
__attribute__((noipa)) int call_stub(long number) { return ((routine *)((char *)stub0 + 16 * number))(); }
__attribute__((noipa)) int call_builtin(int number) { return ((routine *)(blob + offsets[number]))(); }
int main(void)
{
    for (int number = 0; number < 3; number++)
        printf("%d %d %d\n", call_builtin(number), call_stub(number),
               ((routine *)((char *)first_stored + 16 * number))());
    for (int number = 0; number < 5; number++)
        printf("%d", (char *)guarded[number] >= guarded_begin && (char *)guarded[number] < guarded_end);
    printf("\n%d\n", builtin2() + stub1() + stub2());
    return fence1() + fence2() + fence3() + fence4() + fence5() + fence6();
}
END
for flags in '-fno-pie -no-pie' -pie; do
    read -ra words <<<"$flags"
    "$CC" -O2 main.c runs.o "${words[@]}" -Wl,-q -o app
    shuffle app
    expect_pinned 'one of several' builtin1 builtin2 stub1 stub2 stored1 stored2 guarded2
    expect_rewritten main fence1 fence4 free_to_move
done
"$CC" -O2 main.c runs.o -o app
shuffle app
expect_pinned 'one of several' builtin1 builtin2
expect_caught app marks 'other bytes under a symbol that is no function'

need_programs clang-19 ld.lld-22
clang-19 -O2 -flto -fvisibility=hidden -fsanitize=cfi-icall -fno-sanitize-ignorelist \
    --ld-path="$(command -v ld.lld-22)" -Wl,-q "$PROGRAMS/calls.c" -o app
shuffle app
expect_rewritten apply grow.cfi
expect_mended app 'runs claims' 'a broken row of jumps'

clang-19 -O2 -flto -fPIC -shared -fsanitize=cfi-icall -fsanitize-cfi-cross-dso -fno-sanitize-ignorelist \
    --ld-path="$(command -v ld.lld-22)" -Wl,-q "$PROGRAMS/calls.c" -o libcalls.so
staleprof rewrite libcalls.so -o libnew.so --random=1
expect_equal "$(address_of libnew.so __cfi_check)" "$(address_of libcalls.so __cfi_check)"
