/* Running the command that is being recorded. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/record/record.h"
#include "io/file.h"

enum {
    CANNOT_RUN = 126,
    KILLED = 128
};

static sigset_t held_signals;

/* What the command is to inherit. */
static sigset_t original_mask;
static struct sigaction original_child_action;

char *sp_child_find(const char *name)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? sp_memory_format("%s", name) : NULL;
    const char *rest = getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin";
    for (;; rest++) {
        int length = (int)strcspn(rest, ":");
        char *path = sp_memory_format("%.*s%s%s", length, rest, length ? "/" : "", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
        rest += length;
        if (!*rest)
            return NULL;
    }
}

void sp_child_hold_signals(void)
{
    static const int harmless[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGURG};
    sigfillset(&held_signals);
    for (size_t number = 0; number < SP_COUNT_OF(harmless); number++)
        sigdelset(&held_signals, harmless[number]);
    sigprocmask(SIG_BLOCK, &held_signals, &original_mask);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

static _Noreturn void become(char *const *command, bool is_quiet)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    int nothing = is_quiet ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    for (int descriptor = 0; nothing >= 0 && descriptor <= STDERR_FILENO; descriptor++)
        dup2(nothing, descriptor);
    execvp(command[0], command);
    int cause = errno;
    sp_cli_say("%s: cannot run: %s; %s", command[0], strerror(cause), sp_file_remedy(cause));
    _exit(cause == ENOENT ? SP_RECORD_NOT_FOUND : CANNOT_RUN);
}

static bool is_meant_for(pid_t child, const siginfo_t *details)
{
    int signal = details->si_signo;
    if (signal == SIGCHLD)
        return false;
    if (details->si_code <= 0)
        return details->si_pid != child && details->si_pid != getpid();
    /* What comes from the terminal reaches the command by itself.  An alarm that was set before we
     * started does not. */
    return signal == SIGALRM;
}

int sp_child_next_signal(struct sp_attacher *attacher, siginfo_t *details)
{
    return sp_attacher_wait(attacher, &held_signals, details);
}

pid_t sp_child_start(char *const *command, bool is_quiet)
{
    pid_t child = fork();
    if (child == 0)
        become(command, is_quiet);
    if (child < 0)
        sp_cli_say("%s: cannot run: %s; check the limit on processes", command[0], strerror(errno));
    return child;
}

static bool has_ended(pid_t child, int *status)
{
    for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;) {
        if (ended == child)
            return true;
    }
    return false;
}

int sp_child_wait(pid_t child, struct sp_attacher *attacher, bool *was_asked_to_end)
{
    if (child < 0)
        return CANNOT_RUN;
    int status;
    while (!has_ended(child, &status)) {
        siginfo_t details;
        int signal = sp_child_next_signal(attacher, &details);
        if (signal && is_meant_for(child, &details))
            kill(child, signal);
        if (was_asked_to_end && (signal == SIGINT || signal == SIGTERM || signal == SIGQUIT))
            *was_asked_to_end = true;
    }
    return WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}
