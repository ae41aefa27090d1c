#include "attach/precedence.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/parameters.h"

/* A short slice needs no privilege, and since Linux 6.12 lets a thread that wakes go first. */
static void set_scheduling(int niceness, unsigned slice)
{
    setpriority(PRIO_PROCESS, 0, niceness);
    struct sched_attr attributes = {.size = sizeof attributes,
                                    .sched_flags = SCHED_FLAG_KEEP_POLICY,
                                    .sched_nice = getpriority(PRIO_PROCESS, 0),
                                    .sched_runtime = slice};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void sp_precedence_take(struct sp_precedence *precedence)
{
    if (precedence->is_taken)
        return;
    *precedence = (struct sp_precedence){true, getpriority(PRIO_PROCESS, 0)};
    set_scheduling(SP_TRACER_NICENESS, SP_SCHEDULER_SLICE);
}

void sp_precedence_give_back(struct sp_precedence *precedence)
{
    if (precedence->is_taken)
        set_scheduling(precedence->old_niceness, 0);
    precedence->is_taken = false;
}
