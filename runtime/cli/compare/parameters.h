/* The constants of "staleprof compare". */
#ifndef SP_CLI_COMPARE_PARAMETERS_H
#define SP_CLI_COMPARE_PARAMETERS_H

static const struct {
    /* Above the usual 95, since the interval is looked at several times.  A guess, which
     * testsuite/bench/compare.sh checks. */
    unsigned confidence_percent;
    /* With fewer, even the range of all ratios holds the true median less often than that. */
    unsigned rounds_for_verdict;
    /* In percent.  Measured: two copies of one file, in other pages, differ by up to 0.6. */
    double least_gain;

    /* Rounds are added until the interval is within this many points of the gain, or within this
     * share of it, or a budget is spent.  Guesses. */
    double wanted_margin;
    double wanted_share;
    unsigned first_rounds;
    unsigned most_rounds;
    double most_timed_seconds;
    double most_elapsed_seconds;

    /* A command uses several cores if it has this many threads ready to run, on average.  It mostly
     * waits if it has none for this share of the time.  It waits for the other command if the
     * share grows by this much in its company.  Guesses. */
    double several_cores;
    double waiting_share;
    double added_waiting_share;
    unsigned looks_for_share;
    double seconds_between_looks;

    /* Two commands block each other if they take this many times as long at once as in turn, and
     * these seconds more.  Guesses. */
    double patience_factor;
    double patience_seconds;

    /* Measured: starting a shell and a program takes a tenth of this. */
    double short_run_seconds;
} sp_compare_parameters = {
    .confidence_percent = 99,
    .rounds_for_verdict = 8,
    .least_gain = 0.8,
    .wanted_margin = 0.75,
    .wanted_share = 0.2,
    .first_rounds = 12,
    .most_rounds = 200,
    .most_timed_seconds = 60,
    .most_elapsed_seconds = 300,
    .several_cores = 1.3,
    .waiting_share = 0.5,
    .added_waiting_share = 0.3,
    .looks_for_share = 5,
    .seconds_between_looks = 0.004,
    .patience_factor = 10,
    .patience_seconds = 10,
    .short_run_seconds = 0.02,
};

#endif
