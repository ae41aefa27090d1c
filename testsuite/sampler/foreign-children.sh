#!/usr/bin/env bash
# A child that cannot be sampled runs as it would alone, and says nothing about the sampler.
. "$ROOT/testsuite/sampler/sampler.bash"

# expect_untouched COMMAND
expect_untouched() {
    local script="./plain 50; $1 2>&1; echo \$?"
    sh -c "$script" >expected
    staleprof record --overhead=50 -o p.afdo -- sh -c "$script" >actual
    cmp expected actual
    expect_known_work p.afdo /plain
}

build plain

# A script may expand the variable in the sampler's path.
# shellcheck disable=SC2016 # the inner shell expands this
staleprof record --overhead=50 -o p.afdo -- sh -c 'eval "LD_PRELOAD=$LD_PRELOAD"; ./plain 50'
expect_known_work p.afdo /plain

if have_program valgrind; then
    expect_untouched 'valgrind -q --tool=none ./plain 20'
fi

need_programs musl-gcc
cat >child.c <<'END'
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static char room[65536];
static void handle(int number) { printf("signal %d\n", number); }
static void *sleep_on(void *unused) { pause(); return unused; }
int main(void)
{
    pthread_t thread;
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    signal(SIGBUS, handle);
    return raise(SIGSEGV) || raise(SIGBUS) || pthread_create(&thread, NULL, sleep_on, NULL) ||
           pthread_cancel(thread) || pthread_join(thread, NULL);
}
END
musl-gcc child.c -o musl
expect_untouched ./musl
# A service names the library itself, and then musl loads it.
STALEPROF_DIR=$PWD/samples LD_PRELOAD=$SAMPLER ./musl >actual 2>&1
expect_equal "$(cat actual)" "$(./musl)"
[ ! -e samples ]

if [ "$PROCESSOR" = aarch64 ]; then
    libraries=/usr/arm-linux-gnueabihf/lib
    narrow="$libraries/ld-linux-armhf.so.3 $libraries/libc.so.6"
    $narrow >/dev/null || skip "32-bit programs do not run here"
    expect_untouched "$narrow"
    exit
fi
# shellcheck disable=SC2016 # the dollars are the assembler's
echo '.globl _start; _start: mov $1, %eax; mov $5, %ebx; int $0x80' | as --32 -o narrow.o
ld -m elf_i386 -pie -dynamic-linker /lib/ld-linux.so.2 narrow.o -o narrow
./narrow || [ $? -eq 5 ] || skip "32-bit programs do not run here"
expect_untouched ./narrow
