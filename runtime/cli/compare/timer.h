/* Times two commands against each other on a noisy machine. */
#ifndef SP_CLI_COMPARE_TIMER_H
#define SP_CLI_COMPARE_TIMER_H

#include "cli/compare/runs.h"
#include "cli/compare/speedup.h"

enum sp_timing {
    SP_TIMING_AUTO,
    SP_TIMING_TOGETHER, /* at once on one core, by CPU time */
    SP_TIMING_APART,    /* in turn on one core, by CPU time */
    SP_TIMING_ELAPSED,  /* in turn on all cores, by the clock */
};

/* Why the commands run in turn, if that was not asked for. */
enum sp_hindrance {
    SP_HINDRANCE_NONE,
    SP_HINDRANCE_CLASH,
    SP_HINDRANCE_SEVERAL_CORES,
    SP_HINDRANCE_WAITING,
};

enum sp_likeness {
    SP_OUTPUT_SAME,
    SP_OUTPUT_DIFFERENT,
    SP_OUTPUT_DIFFERENT_ERRORS, /* only standard error differs */
    SP_OUTPUT_VARYING,          /* a command differs from itself */
};

struct sp_comparison {
    const char *commands[SP_SIDE_COUNT];
    enum sp_timing timing;  /* SP_TIMING_AUTO is replaced by the choice */
    uint32_t wanted_rounds; /* zero for as many as the noise calls for */
    /* The results. */
    enum sp_hindrance hindrance;
    enum sp_likeness output;
    struct sp_rounds rounds;
    struct sp_speedup speedup;
};

bool sp_comparison_run(struct sp_comparison *comparison, struct sp_error *error);

#endif
