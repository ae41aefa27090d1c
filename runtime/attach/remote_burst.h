/* Runs the library's burst ahead of a stopped thread of another process. */
#ifndef SP_ATTACH_REMOTE_BURST_H
#define SP_ATTACH_REMOTE_BURST_H

#include "attach/remote_space.h"

struct sp_remote_burst;

/* Opens the table in DIRECTORY.  There can be only one. */
struct sp_remote_burst *sp_remote_burst_new(const char *directory, struct sp_error *error);
void sp_remote_burst_free(struct sp_remote_burst *remote);

/* Counts a process that is new, and reads its address space if that is due.  THREAD may run. */
void sp_remote_burst_prepare(struct sp_remote_burst *remote, struct sp_remote_space *space,
                             pid_t thread);

/* Fills up to PARTS slots, which stand for INTERVAL nanoseconds.  False if it fills none. */
bool sp_remote_burst_take(struct sp_remote_burst *remote, struct sp_remote_space *space,
                          pid_t thread, unsigned parts, uint32_t interval);

/* Adds to the table's totals: the program's own time that a timer has covered, and our COST. */
void sp_remote_burst_account(struct sp_remote_burst *remote, enum sp_timer_kind timer,
                             uint64_t covered, uint64_t cost);

const struct sp_object_registry *sp_remote_burst_objects(const struct sp_remote_burst *remote);

#endif
