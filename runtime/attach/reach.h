/* What can be sampled from outside: the kinds of programs, and our rights. */
#ifndef SP_ATTACH_REACH_H
#define SP_ATTACH_REACH_H

#include <sys/types.h>

#include "base/error.h"

enum sp_program_kind {
    SP_PROGRAM_UNKNOWN, /* a script, or a file that cannot be read */
    SP_PROGRAM_FOREIGN, /* of another processor than the sampler's */
    SP_PROGRAM_STATIC,
    SP_PROGRAM_MUSL,
    SP_PROGRAM_GLIBC
};

enum sp_program_kind sp_reach_kind_of_file(const char *path);
enum sp_program_kind sp_reach_kind_of_task(pid_t id);

/* Whether this system lets us trace our own children, and open a task clock.  Each is tried once,
 * in a child, since a seccomp filter may answer by killing. */
bool sp_reach_may_trace(struct sp_error *error);
bool sp_reach_has_task_clock(void);

/* Whether PROCESS can be sampled now. */
bool sp_reach_check(pid_t process, struct sp_error *error);

#endif
