/* Control groups, of either version. */
#ifndef SP_ATTACH_CGROUP_H
#define SP_ATTACH_CGROUP_H

#include "attach/procfs.h"
#include "base/error.h"

/* The directory of the group NAME, which the caller frees.  NAME is that directory, the end of its
 * path, such as a unit of systemd, or the id of a container. */
char *sp_cgroup_find(const char *name, struct sp_error *error);

/* Adds the processes of the group in DIRECTORY, and of all groups below it. */
void sp_cgroup_list(const char *directory, sp_task_ids *processes);

#endif
