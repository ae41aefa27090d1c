/* Every way to start a process.  Most of the work is the children's. */
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static char *child_command[] = {"./processes", "child", NULL};

static void child(void)
{
    print_work(20);
}

static void wait_for(pid_t process)
{
    int status;
    CHECK(waitpid(process, &status, 0) == process && status == 0);
}

static void by_fork(void)
{
    for (int round = 0; round < 5; round++) {
        pid_t process = fork();
        if (process == 0) {
            child();
            _exit(0);
        }
        wait_for(process);
    }
}

static void ignore(int signal)
{
    (void)signal;
}

/* The child resets handlers in memory that it shares with its parent, as Python's does. */
static void by_vfork(void)
{
    signal(SIGSEGV, ignore);
    for (volatile int round = 0; round < 5; round++) {
        pid_t process = vfork();
        if (process == 0) {
            signal(SIGSEGV, SIG_DFL);
            execv(child_command[0], child_command);
            _exit(1);
        }
        wait_for(process);
    }
    CHECK(signal(SIGSEGV, SIG_DFL) == ignore);
}

static void by_spawn(void)
{
    for (int round = 0; round < 5; round++) {
        pid_t process;
        CHECK(posix_spawn(&process, child_command[0], NULL, NULL, child_command, environ) == 0);
        wait_for(process);
    }
}

/* No signal may be left over for the next program, which here has no handler for it. */
static void by_exec(void)
{
    for (int round = 0; round < 100; round++) {
        pid_t process = fork();
        if (process == 0) {
            work(1, MILLISECOND + round * 1000);
            execve(child_command[0], (char *[]){"processes", "idle", NULL}, (char *[]){NULL});
            _exit(1);
        }
        wait_for(process);
    }
    execv(child_command[0], child_command);
}

static void idle(void)
{
}

static int keep_memory(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return (int)syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* Nor may a timer, though the old memory lives on, as it does while ps is reading of it. */
static void by_exec_from_shared_memory(void)
{
    static _Alignas(16) char stack[1 << 16];
    CHECK(clone(keep_memory, stack + sizeof stack, CLONE_VM, NULL) > 0);
    print_work(100);
    execve(child_command[0], child_command, (char *[]){NULL});
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"child", child},
                                                {"idle", idle},
                                                {"fork", by_fork},
                                                {"vfork", by_vfork},
                                                {"spawn", by_spawn},
                                                {"exec", by_exec},
                                                {"shared", by_exec_from_shared_memory},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
