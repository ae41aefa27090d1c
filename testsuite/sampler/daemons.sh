#!/usr/bin/env bash
# record follows a service that its command leaves running, and tells of what it does not wait for.
. "$ROOT/testsuite/sampler/attach.bash"

cat >service.c <<'END'
#include <unistd.h>
#include "work.h"
int main(int count, char **arguments)
{
    if (strcmp(arguments[1], "daemon") == 0)
        CHECK(daemon(1, 1) == 0);
    if (strcmp(arguments[1], "fork") == 0 && fork() != 0)
        return 0;
    if (strcmp(arguments[1], "twice") == 0 && (fork() != 0 || setsid() < 0 || fork() != 0))
        return 0;
    if (strcmp(arguments[1], "often") == 0) {
        for (int round = 0; round < 600; round++)
            if (fork() != 0)
                return 0;
    }
    usleep(300000);
    print_work(150);
    /* With a further argument, it stays until that pipe is written to. */
    return count > 2 && fgetc(fopen(arguments[2], "r")) == EOF;
}
END
"$CC" -O2 -g -I"$PROGRAMS" service.c -o service
"$CC" -O2 -g -I"$PROGRAMS" service.c -o static-service -static

while read -r command; do
    rm -f p.afdo
    eval "staleprof record --overhead=50 -o p.afdo -- $command" </dev/null 2>summary ||
        fail "$command: $(cat summary)"
    expect_match summary 'still running in the background; recording until it ends'
    expect_known_work p.afdo service
done <<'END'
./service daemon
./service fork
./static-service twice
./service often
sh -c './service stay &'
sh -c 'setsid sh -c "sleep 0.3; ./service stay; :" &'
END

# Ctrl-C and --duration end the recording, and the service goes on.
mkfifo leave output
staleprof record --overhead=50 -o p.afdo -- ./service daemon leave >output 2>summary &
read -r _ <output
kill -INT $!
wait $!
expect_match summary 'service\) is still running in the background; it goes on unrecorded$'
expect_known_work p.afdo
echo >leave
staleprof record -o p.afdo --duration=0.2 -- ./service daemon leave 2>summary || true
expect_match summary 'it goes on unrecorded$'
echo >leave

# A shell's background job is not taken for a service, unless asked.
script='./service stay; (sleep 0.5; ./static-service stay) &'
staleprof record --overhead=50 -o p.afdo -- sh -c "$script" 2>summary | cat
expect_match summary 'unrecorded; --follow=all would wait for it'
staleprof record --overhead=50 --follow=all -o p.afdo -- sh -c "$script"
expect_known_work p.afdo /static-service
expect_failure 1 'no samples' \
    staleprof record --overhead=0.01 --follow=none -o p.afdo -- ./service daemon leave
echo >leave

# Nor is a child that record has from the shell that became it.
sh -c 'cat leave & exec staleprof record --overhead=50 -o p.afdo -- ./service stay' 2>summary
expect_no_match summary 'still running'
echo >leave
