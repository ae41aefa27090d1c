/* Stops a thread of another process in its own code, for a moment and unnoticed.  All calls of a
 * turn must come from one thread of ours, which must then exit. */
#ifndef SP_ATTACH_TRACER_H
#define SP_ATTACH_TRACER_H

#include "attach/family.h"

/* Must be blocked in all our threads. */
#define SP_WATCHDOG_SIGNAL SIGURG

enum sp_hold_role {
    SP_HOLD_GUARD,      /* traced only to hide what tracing does */
    SP_HOLD_AIMED,      /* its clock is about to send it a signal */
    SP_HOLD_INTERRUPTED /* it is about to stop without one */
};

/* A thread that we trace. */
struct sp_hold {
    pid_t thread;
    pid_t process;
    enum sp_hold_role role;
    bool was_aimed;
    int signal; /* that its clock sends */
    bool is_stopped;
    int own_signal; /* that it has stopped with, and must get */
};

struct sp_tracer_calls {
    /* THREAD has stopped for its sample. */
    void (*take_sample)(void *owner, struct sp_member_thread *thread);
    /* It was aimed at, but has gone without. */
    void (*miss)(void *owner, struct sp_member_thread *thread);
    void *owner;
};

/* Starts zeroed but for the first two members. */
struct sp_tracer {
    struct sp_family *family;
    struct sp_tracer_calls calls;
    SP_ARRAY(struct sp_hold) holds;
    bool must_let_go;
    bool has_watchdog;
    timer_t watchdog;
};

/* THREAD, whose clock has fired, is to stop after LEAD nanoseconds.  False if it will not. */
bool sp_tracer_aim(struct sp_tracer *tracer, struct sp_member_thread *thread, uint64_t lead);

bool sp_tracer_is_aiming(const struct sp_tracer *tracer, pid_t thread);

/* Stops waiting for a signal from the thread's clock, which has been closed. */
void sp_tracer_cancel_strike(struct sp_tracer *tracer, pid_t thread);

/* Deals with all threads that have stopped, of which SIGCHLD tells. */
void sp_tracer_serve(struct sp_tracer *tracer);

/* Whether threads are traced to no purpose, which only the end of the turn can mend. */
bool sp_tracer_wants_to_let_go(const struct sp_tracer *tracer);

/* Makes it safe to exit. */
void sp_tracer_end_turn(struct sp_tracer *tracer);

void sp_tracer_destroy(struct sp_tracer *tracer);

#endif
