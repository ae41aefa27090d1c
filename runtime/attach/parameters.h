/* The constants of sampling from outside.  All are guesses. */
#ifndef SP_ATTACH_PARAMETERS_H
#define SP_ATTACH_PARAMETERS_H

/* Times, in nanoseconds. */
enum {
    /* What a burst is taken to cost until some have been timed.  Measured on Lua. */
    SP_FIRST_REMOTE_BURST_COST = 300000,
    /* From a tick to its signal, in the thread's CPU time.  Within that the thread could block the
     * signal.  It varies, so as not to favour the code just after a wait. */
    SP_LEAST_LEAD = 10000,
    SP_MOST_LEAD = 200000,
    /* A thread that falls asleep within the lead stays traced to the end of the turn. */
    SP_LONGEST_TURN = 50000000,
    SP_LONGEST_SETTLING = 100000000, /* for the stops that are under way when a turn ends */
    SP_SETTLING_STEP = 1000000,
    SP_LONGEST_SEIZURE = 20000000,
    SP_LEAST_PATIENCE = 20000000, /* of a thread's CPU time, for a tick that is overdue */
    SP_SCHEDULER_SLICE = 100000,  /* the shortest that Linux grants */
    /* Between looks for new threads and processes, and between those at all of /proc. */
    SP_LEAST_LOOK_PERIOD = 1000000,
    SP_USUAL_LOOK_PERIOD = 5000000,
    SP_SWEEP_PERIOD = 1000000000,
    SP_MAPS_PERIOD = 1000000000
};

enum {
    SP_LOOK_RESTS = 30,    /* the time between looks is at least so many times that of one */
    SP_MOST_NEW_IDS = 512, /* beyond this many, a look at all of /proc is cheaper */
    SP_MOST_AIMS = 8,      /* samples under way, each of which may have to wait for the others */
    SP_MOST_GUARDS = 64,
    SP_MOST_MASK_READINGS = 8, /* in a row; so many ticks cost about as much as a sample */
    SP_OVERDUE_INTERVALS = 8,  /* after which a clock is taken for dead */
    SP_MOST_COMPLAINTS = 5,    /* about processes that cannot be sampled */
    SP_PAGE_COPIES = 512,
    SP_TRACER_STACK_SIZE = 256 * 1024,
    SP_TRACER_NICENESS = -20
};

#endif
