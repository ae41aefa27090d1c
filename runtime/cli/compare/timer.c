/* Times two commands against each other on a noisy machine.
 *
 * Timed one after the other, two copies of one binary differ by several percent on a shared host.
 * So both run at once, pinned to one core, and their CPU times are compared: the noise hits both
 * alike.  The start order alternates, and the size of the environment changes with each round.
 *
 * That is fair only to commands that keep one core busy and leave each other alone.  Untimed trials
 * find out whether they do, and the others run in turn. */
#include "cli/compare/timer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hash.h"
#include "cli/cli.h"
#include "cli/compare/parameters.h"

enum {
    MAX_PADDING = 4096
};

/* What the kernel's accounts can tell from nothing. */
static const double least_seconds = 1e-6;

struct timer {
    struct sp_comparison *comparison;
    bool may_choose;
    struct sp_run alone[SP_SIDE_COUNT]; /* the trials, if it may choose */
    struct sp_run latest[SP_SIDE_COUNT];
    bool varies[SP_STREAM_COUNT]; /* a command differs there from itself, even when alone */
    uint64_t random;
    double started; /* the rounds, if their number is open */
};

static bool print_alike(const struct sp_run *first, const struct sp_run *second)
{
    return memcmp(first->printed, second->printed, sizeof first->printed) == 0;
}

static enum sp_likeness compare_output(const struct sp_run *runs)
{
    if (runs[SP_BASE].printed[SP_STANDARD_OUTPUT] != runs[SP_OTHER].printed[SP_STANDARD_OUTPUT])
        return SP_OUTPUT_DIFFERENT;
    return print_alike(&runs[SP_BASE], &runs[SP_OTHER]) ? SP_OUTPUT_SAME
                                                        : SP_OUTPUT_DIFFERENT_ERRORS;
}

static bool check_both(const struct sp_run *runs, struct sp_error *error)
{
    return sp_run_check(&runs[SP_BASE], error) && sp_run_check(&runs[SP_OTHER], error);
}

/* Of the two RUNS, ORDER picks the one that starts first. */
static bool run_in_turn(struct sp_run *runs, size_t order, const struct sp_run_settings *settings,
                        struct sp_error *error)
{
    for (size_t turn = 0; turn < SP_SIDE_COUNT; turn++) {
        struct sp_run *run = &runs[(order + turn) % SP_SIDE_COUNT];
        if (!sp_runs_execute(&run, 1, settings, error) || !sp_run_check(run, error))
            return false;
    }
    return true;
}

static bool run_at_once(struct sp_run *runs, size_t order, const struct sp_run_settings *settings,
                        struct sp_error *error)
{
    struct sp_run *ordered[] = {&runs[order % SP_SIDE_COUNT], &runs[(order + 1) % SP_SIDE_COUNT]};
    return sp_runs_execute(ordered, SP_SIDE_COUNT, settings, error);
}

static void hinder(struct sp_comparison *comparison, enum sp_hindrance hindrance)
{
    comparison->hindrance = hindrance;
    comparison->timing = hindrance == SP_HINDRANCE_CLASH ? SP_TIMING_APART : SP_TIMING_ELAPSED;
    comparison->rounds.count = 0;
}

static bool has_changed(const struct timer *timer, const struct sp_run *runs, size_t stream)
{
    return runs[SP_BASE].printed[stream] != timer->alone[SP_BASE].printed[stream] ||
           runs[SP_OTHER].printed[stream] != timer->alone[SP_OTHER].printed[stream];
}

static bool prints_as_before(const struct timer *timer)
{
    for (size_t stream = 0; stream < SP_STREAM_COUNT; stream++) {
        if (!timer->varies[stream] && has_changed(timer, timer->latest, stream))
            return false;
    }
    return true;
}

/* RUNS were in turn.  Times or dates on standard error do not hide that the results differ. */
static void note_variation(struct timer *timer, const struct sp_run *runs)
{
    for (size_t stream = 0; stream < SP_STREAM_COUNT; stream++)
        timer->varies[stream] |= has_changed(timer, runs, stream);
    enum sp_likeness *output = &timer->comparison->output;
    if (timer->varies[SP_STANDARD_OUTPUT] ||
        (timer->varies[SP_STANDARD_ERROR] && *output != SP_OUTPUT_DIFFERENT))
        *output = SP_OUTPUT_VARYING;
}

static bool one_waited_for_the_other(const struct timer *timer)
{
    for (size_t side = 0; side < SP_SIDE_COUNT; side++) {
        double added = sp_activity_waiting_share(&timer->latest[side].activity) -
                       sp_activity_waiting_share(&timer->alone[side].activity);
        if (added > sp_compare_parameters.added_waiting_share)
            return true;
    }
    return false;
}

/* Runs both at once, and falls back on turns if they fail, hang or print something else. */
static bool try_at_once(struct timer *timer, struct sp_run_settings settings,
                        struct sp_error *error)
{
    struct sp_comparison *comparison = timer->comparison;
    double in_turn = timer->alone[SP_BASE].elapsed_seconds + timer->alone[SP_OTHER].elapsed_seconds;
    settings.time_limit =
        sp_compare_parameters.patience_factor * in_turn + sp_compare_parameters.patience_seconds;
    settings.keeps_output = true;
    if (!run_at_once(timer->latest, comparison->rounds.count, &settings, error))
        return false;
    struct sp_error ignored;
    if (!check_both(timer->latest, &ignored) || one_waited_for_the_other(timer)) {
        hinder(comparison, SP_HINDRANCE_CLASH);
        return true;
    }
    if (prints_as_before(timer))
        return true;
    struct timer again = *timer;
    if (!run_in_turn(again.latest, 0, &settings, error))
        return false;
    note_variation(timer, again.latest);
    if (!prints_as_before(timer))
        hinder(comparison, SP_HINDRANCE_CLASH);
    return true;
}

static enum sp_hindrance find_hindrance(const struct sp_run *run)
{
    double cores =
        SP_MAX(sp_activity_cores(&run->activity), run->cpu_seconds / run->elapsed_seconds);
    if (cores > sp_compare_parameters.several_cores)
        return SP_HINDRANCE_SEVERAL_CORES;
    if (sp_activity_waiting_share(&run->activity) > sp_compare_parameters.waiting_share)
        return SP_HINDRANCE_WAITING;
    return SP_HINDRANCE_NONE;
}

static enum sp_hindrance find_either_hindrance(const struct sp_run *runs)
{
    enum sp_hindrance hindrance = find_hindrance(&runs[SP_BASE]);
    return hindrance ? hindrance : find_hindrance(&runs[SP_OTHER]);
}

static bool choose_timing(struct timer *timer, struct sp_error *error)
{
    struct sp_comparison *comparison = timer->comparison;
    struct sp_run_settings settings = {.is_watched = true, .keeps_output = true};
    sp_cli_progress("trying each command alone");
    if (!run_in_turn(timer->alone, 0, &settings, error))
        return false;
    comparison->output = compare_output(timer->alone);
    if (find_either_hindrance(timer->alone)) {
        /* A first run may only have waited for the disk. */
        if (!run_in_turn(timer->latest, 0, &settings, error))
            return false;
        note_variation(timer, timer->latest);
        enum sp_hindrance hindrance = find_either_hindrance(timer->latest);
        if (hindrance) {
            hinder(comparison, hindrance);
            return true;
        }
    }
    sp_cli_progress("trying both at once");
    comparison->timing = SP_TIMING_TOGETHER;
    settings.is_pinned = true;
    return try_at_once(timer, settings, error);
}

static bool run_round(struct timer *timer, struct sp_error *error)
{
    const struct sp_comparison *comparison = timer->comparison;
    size_t number = comparison->rounds.count;
    struct sp_run_settings settings = {.is_pinned = comparison->timing != SP_TIMING_ELAPSED,
                                       .keeps_output = !timer->may_choose && number == 0,
                                       .padding = sp_random_next(&timer->random) % MAX_PADDING};
    if (comparison->timing != SP_TIMING_TOGETHER)
        return run_in_turn(timer->latest, number, &settings, error);
    if (timer->may_choose)
        return try_at_once(timer, settings, error);
    return run_at_once(timer->latest, number, &settings, error) && check_both(timer->latest, error);
}

static void keep_round(struct timer *timer)
{
    struct sp_comparison *comparison = timer->comparison;
    if (!timer->may_choose && comparison->rounds.count == 0)
        comparison->output = compare_output(timer->latest);
    double *seconds = comparison->rounds.seconds[comparison->rounds.count++];
    for (size_t side = 0; side < SP_SIDE_COUNT; side++) {
        const struct sp_run *run = &timer->latest[side];
        bool is_by_clock = comparison->timing == SP_TIMING_ELAPSED;
        seconds[side] = fmax(is_by_clock ? run->elapsed_seconds : run->cpu_seconds, least_seconds);
    }
}

static void show_progress(const struct sp_rounds *rounds, size_t goal)
{
    char text[80];
    int length = snprintf(text, sizeof text, "round %zu of %zu", rounds->count + 1, goal);
    if (rounds->count) {
        double ratio = sp_rounds_median(rounds, SP_BASE) / sp_rounds_median(rounds, SP_OTHER);
        snprintf(text + length, sizeof text - (size_t)length, ", so far %+.1f%%",
                 100 * (ratio - 1));
    }
    sp_cli_progress(text);
}

/* The budget is of the time that is compared, or a busy machine would get the fewest rounds. */
static bool is_out_of_time(const struct timer *timer)
{
    const struct sp_rounds *rounds = &timer->comparison->rounds;
    double timed = 0;
    for (size_t number = 0; number < rounds->count; number++)
        timed += rounds->seconds[number][SP_BASE] + rounds->seconds[number][SP_OTHER];
    return timed > sp_compare_parameters.most_timed_seconds ||
           sp_runs_seconds_now() - timer->started > sp_compare_parameters.most_elapsed_seconds;
}

/* Unless GOAL is the user's, stops short when time is out and there are enough rounds, as many in
 * either order. */
static bool run_rounds(struct timer *timer, size_t goal, struct sp_error *error)
{
    struct sp_comparison *comparison = timer->comparison;
    const struct sp_rounds *rounds = &comparison->rounds;
    while (rounds->count < goal) {
        if (rounds->count >= sp_compare_parameters.rounds_for_verdict && rounds->count % 2 == 0 &&
            !comparison->wanted_rounds && is_out_of_time(timer))
            break;
        show_progress(rounds, goal);
        enum sp_timing timing = comparison->timing;
        if (!run_round(timer, error))
            return false;
        if (comparison->timing == timing)
            keep_round(timer);
    }
    comparison->speedup = sp_speedup_make(rounds, 1, sp_compare_parameters.confidence_percent);
    return true;
}

static bool is_precise(const struct sp_speedup *speedup)
{
    double margin = fmax(speedup->high - speedup->gain, speedup->gain - speedup->low);
    return margin <= sp_compare_parameters.wanted_margin ||
           margin <= sp_compare_parameters.wanted_share * fabs(speedup->gain);
}

/* The goal doubles, since each look at the interval is a chance to stop on a fluke. */
static bool run_until_precise(struct timer *timer, struct sp_error *error)
{
    timer->started = sp_runs_seconds_now();
    size_t most = sp_compare_parameters.most_rounds;
    for (size_t goal = sp_compare_parameters.first_rounds;; goal = SP_MIN(2 * goal, most)) {
        if (!run_rounds(timer, goal, error))
            return false;
        if (goal == most || is_out_of_time(timer) || is_precise(&timer->comparison->speedup))
            return true;
    }
}

bool sp_comparison_run(struct sp_comparison *comparison, struct sp_error *error)
{
    struct timer timer = {.comparison = comparison,
                          .may_choose = comparison->timing == SP_TIMING_AUTO,
                          .random = (uint64_t)getpid()};
    for (size_t side = 0; side < SP_SIDE_COUNT; side++)
        timer.alone[side].command = timer.latest[side].command = comparison->commands[side];
    if (timer.may_choose && !choose_timing(&timer, error))
        return false;
    if (comparison->wanted_rounds)
        return run_rounds(&timer, comparison->wanted_rounds, error);
    return run_until_precise(&timer, error);
}
