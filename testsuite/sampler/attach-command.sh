#!/usr/bin/env bash
# record attaches by itself to static and musl programs, wherever they start, and counts none twice.
. "$ROOT/testsuite/sampler/attach.bash"

ulimit -c 0
build plain -o static -static
build plain -o dynamic
while read -r ending status; do
    expect_failure "$status" 'attached: [0-9]+ stops' \
        staleprof record --overhead=50 -o p.afdo -- ./static 150 "$ending"
    expect_known_work p.afdo /static
    expect_equal "$(query p.afdo .counts)" traced
done <<'END'
_exit 7
crash 139
END
expect_failure 1 'no samples: .*more to do' staleprof record --overhead=0.01 -o p.afdo -- ./static 0

staleprof record --overhead=50 -o p.afdo -- ./dynamic 100 2>summary
expect_no_match summary attached
# shellcheck disable=SC2016 # the inner shell expands this
staleprof record --overhead=50 --method=attach -o p.afdo -- \
    sh -c './dynamic 150; echo "preloaded: ${LD_PRELOAD:-nothing}"' >output
expect_match output 'preloaded: nothing'
expect_known_work p.afdo /dynamic

# The child of a static program, which gets no library as it gets no environment.
cat >starter.c <<'END'
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **arguments)
{
    usleep(200000);
    return fork() ? wait(NULL) < 0 : execve(arguments[1], arguments + 1, arguments + count);
}
END
"$CC" -static starter.c -o starter
staleprof record --overhead=50 -o p.afdo -- ./starter ./dynamic 150
expect_known_work p.afdo /dynamic

# The C library's string functions need the vector registers and the thread pointer.
build strings -fno-builtin -static
staleprof record --overhead=50 -o p.afdo -- ./strings 80000
expect_true "$(query p.afdo '.input["bursts of full length"] / .samples') > 0.9"

need_programs musl-gcc
musl-gcc -O2 -g "$PROGRAMS/plain.c" -o musl
printf '#!/bin/sh\n./musl 150\n./dynamic 150\nexec ./static 150\n' >script
chmod +x script
./script >expected
staleprof record --overhead=50 -o p.afdo -- ./script >actual
cmp expected actual
for name in musl dynamic static; do
    expect_known_work p.afdo /$name
done
