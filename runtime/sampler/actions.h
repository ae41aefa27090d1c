/* Puts our handlers before the program's, and keeps them out of its sight. */
#ifndef SP_SAMPLER_ACTIONS_H
#define SP_SAMPLER_ACTIONS_H

#include "sampler/system.h"

/* Takes over the signals that a burst can raise, and the handlers that use an alternate stack. */
void sp_actions_start(void);

/* In the child of a fork. */
void sp_actions_restart(void);

/* Makes HANDLER that of SP_TIMER_SIGNAL.  It runs with all signals blocked. */
void sp_actions_catch_timer(sp_handler *handler);

/* Whether faults still come to us.  A system call of the program's own can change that. */
bool sp_actions_catch_faults(void);

/* How sp_enter_handler() goes on. */
struct sp_launch {
    sp_handler *handler;
    intptr_t distance; /* that the frame has moved */
    uint64_t release;  /* signals to unblock */
};

/* KERNEL_CONTEXT is where the context lies if the kernel has called sp_enter_handler(). */
void sp_actions_plan(int signal, siginfo_t *details, ucontext_t *context,
                     const void *kernel_context, struct sp_launch *launch);

#endif
