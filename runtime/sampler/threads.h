/* Gives every thread a timer, and a stack on which to take its signal. */
#ifndef SP_SAMPLER_THREADS_H
#define SP_SAMPLER_THREADS_H

#include "sampler/timer.h"

/* Starts sampling if the environment asks for it; only the first call does anything.  This is the
 * library's constructor, but that of another library may create threads before it has run. */
void sp_sampler_start(void);

/* Makes the timer's signal ours, which the guard needs as well. */
void sp_threads_catch_timer(void);

/* Starts sampling the calling thread and all later ones, by calls of SAMPLE in a signal handler. */
void sp_threads_start(void (*sample)(struct sp_timer *, const siginfo_t *, ucontext_t *));

/* In the child of a fork, which has no timer. */
void sp_threads_restart(void);

#endif
