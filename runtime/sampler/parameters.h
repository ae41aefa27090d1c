/* The constants of sampling.  Each says where its value comes from: a paper, a measurement, or a
 * guess.  The table's sizes are part of its format, and are in table.h. */
#ifndef SP_SAMPLER_PARAMETERS_H
#define SP_SAMPLER_PARAMETERS_H

/* A burst, in bytes of code run, which the reader can count without a decoder.  Guesses. */
enum {
    SP_BURST_LENGTH = 6000,                /* some 1,500 instructions */
    SP_LONGEST_RUN = 16 * SP_BURST_LENGTH, /* without a taken branch */
    SP_MOST_PARTS = 32                     /* times as long, to make up for a slow timer */
};

/* Times, in nanoseconds. */
enum {
    /* What a handler cannot time: the interrupt, the signal, and the caches that the program has to
     * fill again.  Measured, by paired runs in a busy virtual machine, where it is highest. */
    SP_SIGNAL_COST = 120000,
    /* The rest are guesses. */
    SP_FIRST_BURST_COST = 100000,
    SP_LONGEST_INTERVAL = 990000000, /* must be below a second */
    /* A timer that has run out by the time it is set fires at once, not at a tick. */
    SP_LEAST_DELAY = 20000,
    SP_NEAR_DELAY = 1000000,        /* a first sample that is due sooner cannot wait for a tick */
    SP_SHORTEST_TURN = 300000,      /* of another thread on our processor */
    SP_LONGEST_STALL = 20000000,    /* that a thread makes up for by going unsampled */
    SP_PAUSED_INTERVAL = 100000000, /* between two looks at whether a pause has ended */
    SP_WATCHDOG_PERIOD = 4000000
};

/* The task clock.  Guesses. */
enum {
    /* An event stops after so many signals, which bounds what can queue up in a thread that has
     * got round glibc to block them.  Its successor has the rate that the costs then call for. */
    SP_FIRST_SIGNALS = 16,
    SP_MOST_SIGNALS = 256,
    /* When the queue of signals is full, the kernel sends SIGIO instead, which kills. */
    SP_LEAST_QUEUE_LIMIT = 4096,
    SP_MOST_YIELDS = 1000 /* to the thread that has opened an event, until it is gone */
};

/* The program's address space, in bytes but for the count.  Guesses. */
enum {
    /* Under a lower limit, even the little that we map might be missed. */
    SP_LEAST_ADDRESS_SPACE = 64 << 20,
    SP_AMPLE_ADDRESS_SPACE = 1 << 30, /* under a lower limit, no cache grows */
    SP_LEAST_WINDOW_SIZE = 64 * 1024, /* must hold the table's header and keys */
    /* The program's handlers run here too, if they ask for an alternate stack and there is none. */
    SP_SIGNAL_STACK_SIZE = 256 * 1024 - 1024,
    /* What our handlers need below the frame before they reach a stack of ours. */
    SP_HANDLER_ROOM = 512,
    /* Room for the frames of two signals on top of our own calls. */
    SP_BURST_STACK_SIZE = 64 * 1024,
    SP_WORKSPACE_LIMIT = 32
};

/* What a workspace remembers.  Guesses. */
enum {
    SP_REMEMBERED_OBJECTS = 64,
    SP_KNOWN_PAGES = 128,
    SP_PAGE_BUCKETS = 256,
    SP_LINE_LIMIT = 1024, /* cache lines that a burst may store to */
    SP_LINE_BUCKETS = 2 * SP_LINE_LIMIT,
    SP_BLOCK_LIMIT = 64, /* instructions */
    SP_BLOCK_BUCKETS = 16384,
    SP_FIRST_CACHE_ENTRIES = 4096,
    SP_CACHE_GROWTH = 4,
    SP_MOST_CACHE_ENTRIES = 65536 /* their numbers have 16 bits */
};

#endif
