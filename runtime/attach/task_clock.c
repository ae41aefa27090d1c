#include "attach/task_clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(const struct perf_event_attr *attributes, pid_t thread)
{
    return (int)syscall(SYS_perf_event_open, attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int sp_task_clock_open(pid_t thread)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = INT32_MAX,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        /* A signal that the old program caught would kill the new one.  We swallow it while we
         * live, but if we are killed the tracing can end before the clock does. */
        .remove_on_exec = true,
    };
    int clock = open_event(&attributes, thread);
    if (clock < 0 && errno == EINVAL) { /* before Linux 5.13 */
        attributes.remove_on_exec = false;
        clock = open_event(&attributes, thread);
    }
    if (clock >= 0)
        fcntl(clock, F_SETFL, O_ASYNC);
    return clock;
}

static bool set(int clock, uint64_t delay, struct f_owner_ex receiver, int signal)
{
    return fcntl(clock, F_SETOWN_EX, &receiver) == 0 && fcntl(clock, F_SETSIG, signal) == 0 &&
           ioctl(clock, PERF_EVENT_IOC_PERIOD, &delay) == 0 &&
           ioctl(clock, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

bool sp_task_clock_tick(int clock, uint64_t delay)
{
    return set(clock, delay, (struct f_owner_ex){F_OWNER_PID, getpid()}, SP_TICK_SIGNAL);
}

bool sp_task_clock_strike(int clock, uint64_t delay, pid_t thread, int signal)
{
    return set(clock, delay, (struct f_owner_ex){F_OWNER_TID, thread}, signal);
}

/* No capability will do, nor the root of a container's user namespace.  Only the machine's own root
 * owns the files of /proc. */
bool sp_task_clock_may_strike(uid_t user)
{
    struct stat status;
    return getuid() == user ||
           (geteuid() == 0 && stat("/proc/version", &status) == 0 && status.st_uid == 0);
}

bool sp_task_clock_has_stopped(const siginfo_t *details)
{
    return details->si_code == POLL_HUP;
}

int sp_task_clock_of(const siginfo_t *details)
{
    bool may_be_ours = details->si_signo != SIGCHLD &&
                       (details->si_code == POLL_HUP || details->si_code == POLL_IN);
    return may_be_ours ? details->si_fd : -1;
}
