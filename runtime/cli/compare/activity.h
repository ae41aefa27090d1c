/* How many threads of a command want a core.  Unlike the ratio of CPU time to elapsed time, this
 * does not depend on what else the machine is doing. */
#ifndef SP_CLI_COMPARE_ACTIVITY_H
#define SP_CLI_COMPARE_ACTIVITY_H

#include <stdint.h>
#include <sys/types.h>

struct sp_activity {
    uint64_t looks;
    uint64_t idle_looks;    /* those that found no thread ready to run */
    uint64_t ready_threads; /* summed over all looks */
};

/* Adds one look at PROCESS and its descendants. */
void sp_activity_look(struct sp_activity *activity, pid_t process);

/* Both are zero for a run that was too short to tell. */
double sp_activity_cores(const struct sp_activity *activity);
double sp_activity_waiting_share(const struct sp_activity *activity);

#endif
