/* Keeps a burst from faulting or waiting in the program's name. */
#ifndef SP_SAMPLER_GUARD_H
#define SP_SAMPLER_GUARD_H

#include "sampler/emulator/memory.h"
#include "sampler/system.h"

enum sp_guard_outcome {
    SP_GUARD_FINISHED,
    SP_GUARD_FAILED,  /* a fault stopped the work, or it could not be guarded */
    SP_GUARD_STALLED, /* some of the work was stopped while it waited for a page */
};

/* The signals that a fault raises, as a mask. */
#define SP_FAULT_SIGNALS (sp_signal_bit(SIGSEGV) | sp_signal_bit(SIGBUS) | sp_signal_bit(SIGILL))

/* Calls WORK so that a fault or a stall takes the escape of MEMORY.  All signals must be blocked,
 * and the handlers of faults and of SP_TIMER_SIGNAL must be ours. */
enum sp_guard_outcome sp_guard_call(struct sp_memory *memory, void (*work)(void *), void *argument);

/* Those handlers call this first.  True if it has dealt with the signal; it may not return. */
bool sp_guard_intercept(int signal, const siginfo_t *details, const ucontext_t *context);

/* The pages of this process that a burst may read under the guard.  Ask anew for each burst. */
sp_page_source *sp_guard_page_source(void);

#endif
