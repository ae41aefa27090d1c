/* The alternate signal stacks of a thread: the program's, and ours. */
#ifndef SP_SAMPLER_STACKS_H
#define SP_SAMPLER_STACKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* Gives the calling thread our stack.  Signals must be blocked. */
void sp_stacks_enter(void *stack, size_t size);

/* Takes it away.  False if the thread is running on it. */
bool sp_stacks_leave(void);

/* Whether the next function has work to do for the signal that has saved CONTEXT. */
bool sp_stacks_need_change(const ucontext_t *context);

/* Sees to it that the program's handler runs on the program's stack and the timer's on ours.
 * Returns how far the frame has moved.  Signals must be blocked. */
intptr_t sp_stacks_prepare(ucontext_t *context);

#endif
