#!/usr/bin/env bash
# record --pid follows several processes, their threads, children, daemons and new programs.
. "$ROOT/testsuite/sampler/attach.bash"

for name in first second child replacement; do
    build plain -o $name -Wl,--build-id=uuid
done

# Two processes, of which one has a child already; the recording ends with them.
serve ./first 150 serve
mkfifo go
sh -c 'sh -c "read -r _ <go; ./child 150; exec ./second 150"; exec ./replacement 150' \
    >/dev/null 3>&- &
start_recording --pid=$served,$!
echo >&3
echo >go
stop_serving
finish_recording
expect_match summary 'all processes have ended'
expect_equal "$(query p.afdo .counts)" traced
for name in first second child replacement; do
    expect_known_work p.afdo /$name
done

# Each step waits for a line.  Only the last does any work.
cat >steps.c <<'END'
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#include "work.h"
static void *run(void *unused) { print_work(150); return unused; }
static void *replace(void *unused) { execl("./child", "child", "150", unused); return unused; }
int main(int count, char **arguments)
{
    pthread_t thread;
    puts("ready");
    fflush(stdout);
    getchar();
    if (strcmp(arguments[1], "daemon") == 0 && daemon(1, 1) == 0)
        run(NULL);
    if (strcmp(arguments[1], "library") == 0) {
        int (*other)(int, char **) = dlsym(dlopen("./library.so", RTLD_NOW), "main");
        other(2, (char *[]){"", "150"});
    }
    if (strcmp(arguments[1], "thread") == 0 || strcmp(arguments[1], "exec") == 0)
        pthread_create(&thread, NULL, *arguments[1] == 't' ? run : replace, NULL);
    pthread_exit(NULL);
}
END
"$CC" -O2 -g -I"$PROGRAMS" steps.c -o steps -pthread
build plain -o library.so -shared -fPIC -fno-semantic-interposition
while read -r step object; do
    serve ./steps "$step"
    start_recording --pid=$served
    stop_serving
    finish_recording
    expect_known_work p.afdo "$object"
done <<'END'
thread /steps
exec /child
daemon /steps
library /library.so
END
