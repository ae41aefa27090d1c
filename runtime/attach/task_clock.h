/* A perf event that sends one signal when another thread has used so much CPU time.  It fires only
 * while the thread runs its own code.  It ends with its descriptor, and so with us; and silently at
 * exec(). */
#ifndef SP_ATTACH_TASK_CLOCK_H
#define SP_ATTACH_TASK_CLOCK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define SP_TICK_SIGNAL SIGRTMAX

/* A descriptor, or -1. */
int sp_task_clock_open(pid_t thread);

/* Sends us SP_TICK_SIGNAL after DELAY nanoseconds.  A clock that was set must have fired. */
bool sp_task_clock_tick(int clock, uint64_t delay);

/* The same, but the clock's THREAD gets SIGNAL. */
bool sp_task_clock_strike(int clock, uint64_t delay, pid_t thread, int signal);

/* Whether that reaches a thread of USER.  If not, the kernel drops the signal without a word. */
bool sp_task_clock_may_strike(uid_t user);

/* The clock that has sent a signal, or -1. */
int sp_task_clock_of(const siginfo_t *details);

/* Whether it has stopped with that signal.  One that was set too early fires again. */
bool sp_task_clock_has_stopped(const siginfo_t *details);

#endif
