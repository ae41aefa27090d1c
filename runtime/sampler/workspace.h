/* The memory in which bursts run.  There are as many workspaces as threads have been in a burst at
 * once, up to a limit; so memory does not grow with the number of threads. */
#ifndef SP_SAMPLER_WORKSPACE_H
#define SP_SAMPLER_WORKSPACE_H

#include "sampler/burst.h"

struct sp_workspace {
    bool is_busy;
    struct sp_burst *burst; /* also the top of a stack */
    struct sp_window window;
};

/* Null if there is none to be had.  Needs little stack. */
struct sp_workspace *sp_workspace_claim(void);
void sp_workspace_destroy(struct sp_workspace *workspace);

/* In the child of a fork. */
void sp_workspace_restart(void);

#endif
