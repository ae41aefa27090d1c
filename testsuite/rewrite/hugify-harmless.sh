#!/usr/bin/env bash
# Asking for huge pages disturbs nothing: not where the kernel refuses, nor registers, constructors
# or threads that already run the code.
. "$ROOT/testsuite/rewrite/hugify.bash"

"$CC" main.o pages.o -Wl,-q -o app
hugify app
expect_pages 'small file' h app.new
for denied in cm cx cr; do
    expect_pages '(small|huge) file' "$denied" app.new
done

# The kernel starts a program with all registers zero.
[ "$PROCESSOR" != x86_64 ] || assemble start <<'END'
    begin _start
    .irp register, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    or %\register, %rax
    .endr
    xor %edi, %edi
    test %rax, %rax
    cmovz (%rsp), %rdi
    mov exit_call(%rip), %eax
    syscall
    ud2
    end _start
    .data
exit_call:
    .long 60
END
[ "$PROCESSOR" != aarch64 ] || assemble start <<'END'
    begin _start
    .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 30
    orr x0, x0, x\number
    .endr
    ldr x1, [sp]
    cmp x0, 0
    csel x0, x1, xzr, eq
    adrp x8, exit_call
    ldr w8, [x8, :lo12:exit_call]
    svc 0
    udf 0
    end _start
    .data
    .balign 4
exit_call:
    .long 93
END
# A long note makes room for another program header.
"$CC" -nostdlib -static start.o "-Wl,-q,--build-id=0x$(printf %0128d 1)" -o bare
hugify bare
for denied in - c h cm cx cr; do
    status=0
    ./deny "$denied" ./bare.new two three || status=$?
    expect_equal "$status" 3
done

# The threads start before the library that they run is initialised.
cat >threads.c <<'END'
#include <pthread.h>
unsigned churn(unsigned turns);
static _Atomic int started;
static void *spin(void *unused)
{
    unsigned sum = churn(1000);
    for (started++; churn(1000) == sum;) {}
    __builtin_trap();
}
__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    for (int number = 0; number < 2; number++)
        pthread_create(&thread, 0, spin, 0);
    while (started < 2) {}
}
END
cat >first.c <<'END'
#include <stdio.h>
void first(int count, char **arguments) { fprintf(stderr, "first %d %s\n", count, arguments[1]); }
END
"$CC" -O2 -fPIC -shared -pthread threads.c -o libthreads.so
"$CC" -O2 -fPIC -shared pages.o first.c -Wl,-q,-init=first,--no-as-needed ./libthreads.so -o libapp.so
hugify libapp.so
for _ in {1..10}; do
    expect_pages 'huge copy' c libapp.so.new
    expect_match pages '^first 2 ./libapp.so.new$'
done

# No code can go behind data of this size.
echo 'char vast[3UL << 30];' >vast.c
model=medium
[ "$PROCESSOR" = x86_64 ] || model=small
"$CC" -mcmodel=$model main.o pages.o vast.c -Wl,-q -o vast
staleprof rewrite vast -o vast.new --function-order=<(echo main) --hugify 2>messages
expect_match messages 'gets no huge pages.*after all its data'

for precaution in hugifier-code hugifier-call; do
    expect_failure 1 'would have a wrong routine for huge pages' env FORGET=$precaution \
        "$BUILD/testsuite/rewrite/forgetful" rewrite app -o wrong --random=1 --hugify
done
