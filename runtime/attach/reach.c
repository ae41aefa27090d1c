#include "attach/reach.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "attach/procfs.h"
#include "attach/task_clock.h"
#include "base/memory.h"
#include "io/file.h"

enum verdict {
    UNTRIED,
    WORKS,
    FAILS
};

static enum sp_program_kind kind_by_interpreter(int descriptor, Elf *elf)
{
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(elf, number, &segment); number++) {
        if (segment.p_type != PT_INTERP)
            continue;
        char name[256] = "";
        if (pread(descriptor, name, sizeof name - 1, (off_t)segment.p_offset) < 0)
            return SP_PROGRAM_UNKNOWN;
        return strstr(name, "ld-musl") ? SP_PROGRAM_MUSL : SP_PROGRAM_GLIBC;
    }
    return SP_PROGRAM_STATIC;
}

/* Reads only the headers, as every program of a build passes through here.  NAME is the file's. */
static enum sp_program_kind kind_of(int descriptor, const char *name)
{
    if (descriptor < 0)
        return SP_PROGRAM_UNKNOWN;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    enum sp_program_kind kind;
    if (!gelf_getehdr(elf, &header))
        kind = SP_PROGRAM_UNKNOWN;
    else if (sp_arch_of(&header) != sp_arch_of_sampler())
        kind = SP_PROGRAM_FOREIGN;
    else if (name && strncmp(sp_file_base_name(name), "ld-linux", strlen("ld-linux")) == 0)
        kind = SP_PROGRAM_GLIBC; /* the dynamic linker, run as a command */
    else
        kind = kind_by_interpreter(descriptor, elf);
    elf_end(elf);
    close(descriptor);
    return kind;
}

enum sp_program_kind sp_reach_kind_of_file(const char *path)
{
    return kind_of(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), path);
}

enum sp_program_kind sp_reach_kind_of_task(pid_t id)
{
    char *name = sp_procfs_program(id);
    enum sp_program_kind kind = kind_of(sp_procfs_open(id, "exe", O_RDONLY), name);
    free(name);
    return kind;
}

static bool works_in_child(bool (*trial)(void), enum verdict *verdict)
{
    if (*verdict != UNTRIED)
        return *verdict == WORKS;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(!trial());
    }
    int status = 1;
    if (child > 0)
        waitpid(child, &status, 0);
    *verdict = status == 0 ? WORKS : FAILS;
    return *verdict == WORKS;
}

/* Yields the error number.  The kernel allows this on the same terms as tracing. */
static int try_reading(pid_t thread)
{
    char byte;
    struct iovec here = {&byte, 1};
    struct iovec there = {NULL, 1};
    return process_vm_readv(thread, &here, 1, &there, 1, 0) < 0 && errno != EFAULT ? errno : 0;
}

static bool try_tracing(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        char byte;
        close(ends[1]);
        _exit(read(ends[0], &byte, 1) != 0);
    }
    bool works = child > 0 && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0 && !try_reading(child);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return works;
}

static bool try_task_clock(void)
{
    return sp_task_clock_open(getpid()) >= 0;
}

bool sp_reach_may_trace(struct sp_error *error)
{
    static enum verdict verdict;
    return works_in_child(try_tracing, &verdict) ||
           SP_FAIL(error,
                   "ptrace is not allowed here; run as root or with CAP_SYS_PTRACE, outside "
                   "any tracer or seccomp filter, and with kernel.yama.ptrace_scope below 3");
}

bool sp_reach_has_task_clock(void)
{
    static enum verdict verdict;
    return works_in_child(try_task_clock, &verdict);
}

static bool check_rights(pid_t thread, const struct sp_task_status *status, struct sp_error *error)
{
    int cause = try_reading(thread);
    if (cause == ESRCH)
        return SP_FAIL(error, "it is ending, or is a thread of the kernel; name a running program");
    if (cause && status->user != getuid())
        return SP_FAIL(error,
                       "no permission to trace it, as it belongs to user %u; run record as that "
                       "user, as root, or with CAP_SYS_PTRACE",
                       status->user);
    return !cause ||
           SP_FAIL(error,
                   "no permission to trace it; run record as root or with CAP_SYS_PTRACE, or "
                   "set kernel.yama.ptrace_scope to 0 unless the program has privileges");
}

static bool check_tracer(const struct sp_task_status *status, struct sp_error *error)
{
    struct sp_task_status tracer;
    if (!status->tracer || !sp_procfs_status(status->tracer, &tracer) || tracer.process == getpid())
        return true;
    return SP_FAIL(error, "it is already traced by process %d (%s); detach or end that first",
                   tracer.process, tracer.name);
}

static bool check_processor(pid_t thread, struct sp_error *error)
{
    return sp_reach_kind_of_task(thread) != SP_PROGRAM_FOREIGN ||
           SP_FAIL(error, "it is for another architecture than the sampler; record it with perf");
}

bool sp_reach_check(pid_t process, struct sp_error *error)
{
    struct sp_task_status status;
    pid_t thread = sp_procfs_live_thread(process);
    if (!thread || !sp_procfs_status(thread, &status))
        return SP_FAIL(error,
                       "process %d: it has ended, or there is none; check the number, or start a "
                       "short program with 'staleprof record -- COMMAND'",
                       process);
    if (check_rights(thread, &status, error) && check_tracer(&status, error) &&
        check_processor(thread, error) && sp_reach_may_trace(error))
        return true;
    sp_error_prefix(error, "process %d (%s)", process, status.name);
    return false;
}
