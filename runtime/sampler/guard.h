/* Keeps the faults of a burst from the program, and our handlers out of the program's sight. */
#ifndef SP_SAMPLER_GUARD_H
#define SP_SAMPLER_GUARD_H

#include "sampler/machine.h"
#include "sampler/system.h"

/* Puts our handler in front of the program's for each signal that a burst can raise. */
void sp_guard_start(void);

/* In the child of a fork. */
void sp_guard_restart(void);

/* Makes HANDLER that of SP_TIMER_SIGNAL. */
void sp_guard_catch_timer(void (*handler)(int, siginfo_t *, void *));

/* Calls WORK so that a fault stops MACHINE.  All other signals must be blocked; BLOCKED tells
 * which faults are, too.  False if WORK was stopped or could not be guarded. */
bool sp_guard_call(struct sp_machine *machine, uint64_t blocked, void (*work)(void *),
                   void *argument);

/* The signals that a fault raises, as a mask. */
uint64_t sp_guard_signals(void);

#endif
