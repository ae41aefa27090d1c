#include "apply/advice.h"

#include <inttypes.h>

#include "apply/state.h"
#include "base/count.h"
#include "cfg/loops.h"

struct predictions {
    uint64_t total;
    uint64_t missed;
    uint64_t moves;
};

struct stays {
    uint64_t total;
    uint64_t short_ones;
};

static struct predictions predictions_at(const struct sp_apply *apply, uint32_t function,
                                         uint32_t block)
{
    struct sp_site_values rows =
        sp_site_histogram(apply->functions[function].result.values, SP_VALUE_PREDICTION, block);
    struct predictions sums = {0};
    for (uint32_t place = 0; place < rows.count; place++) {
        const struct sp_site_value *row = &rows.items[place];
        sp_count_add_to(&sums.total, row->count);
        sp_count_add_to(&sums.missed, row->number & SP_PREDICTION_MISSED ? row->count : 0);
        sp_count_add_to(&sums.moves, row->number & SP_PREDICTION_MOVE ? row->count : 0);
    }
    return sums;
}

static struct stays stays_at(const struct sp_apply *apply, uint32_t function, uint32_t header)
{
    struct sp_site_values rows =
        sp_site_histogram(apply->functions[function].result.values, SP_VALUE_TRIP_COUNT, header);
    struct stays sums = {0};
    for (uint32_t place = 0; place < rows.count; place++) {
        const struct sp_site_value *row = &rows.items[place];
        sp_count_add_to(&sums.total, row->count);
        sp_count_add_to(&sums.short_ones, row->number <= SP_FEW_TRIPS ? row->count : 0);
    }
    return sums;
}

/* Each bound is easier for the form that the branch has, so that noise does not change it. */
static uint8_t advise_on_branch(const struct sp_apply *apply, struct predictions seen)
{
    if (seen.total / LEAST_PREDICTIONS < apply->summary.sample_unit)
        return 0;
    uint64_t missed = sp_count_scale(seen.missed, 1000, seen.total);
    bool was_move = seen.moves > seen.total / 2;
    if (missed >= (was_move ? MISSES_TO_STAY_SEARCH_MOVE : MISSES_TO_BECOME_SEARCH_MOVE))
        return SP_ADVICE_MOVE | SP_ADVICE_SEARCH;
    if (missed >= (was_move ? MISSES_TO_STAY_MOVE : MISSES_TO_BECOME_MOVE))
        return SP_ADVICE_MOVE;
    return missed <= (was_move ? MISSES_TO_BECOME_BRANCH : MISSES_TO_STAY_BRANCH) ? SP_ADVICE_BRANCH
                                                                                  : 0;
}

static bool is_short_loop(const struct sp_apply *apply, struct stays seen)
{
    return seen.total / LEAST_STAYS >= apply->summary.sample_unit &&
           sp_count_scale(seen.short_ones, 100, seen.total) >= SHORT_STAY_PERCENT;
}

uint8_t *sp_apply_advise(const struct sp_apply *apply, uint32_t function, struct sp_arena *arena)
{
    const struct sp_shape *shape = &apply->request.functions[function];
    uint8_t *advice = SP_ARENA_NEW(arena, uint8_t, shape->block_count);
    if (!apply->functions[function].result.values.count)
        return advice;
    const uint32_t *headers = sp_shape_innermost_loops(shape, arena);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        advice[block] = advise_on_branch(apply, predictions_at(apply, function, block));
        if (headers[block] != SP_NONE &&
            is_short_loop(apply, stays_at(apply, function, headers[block])))
            advice[block] |= SP_ADVICE_SHORT_LOOP;
    }
    return advice;
}

void sp_apply_describe_advice(const struct sp_apply *apply, uint32_t function, uint32_t block,
                              struct sp_buffer *text)
{
    struct predictions predictions = predictions_at(apply, function, block);
    uint8_t advice = advise_on_branch(apply, predictions);
    if (predictions.total)
        sp_buffer_format(text, "\n    mispredicted: %.1f%%, as a %s%s",
                         sp_count_percent(predictions.missed, predictions.total),
                         predictions.moves > predictions.total / 2 ? "move" : "jump",
                         advice & SP_ADVICE_MOVE      ? "; unpredictable"
                         : advice == SP_ADVICE_BRANCH ? "; predictable"
                                                      : "");
    struct stays stays = stays_at(apply, function, block);
    if (stays.total)
        sp_buffer_format(text, "\n    loop ends within %d trips: %.1f%%%s", SP_FEW_TRIPS,
                         sp_count_percent(stays.short_ones, stays.total),
                         is_short_loop(apply, stays) ? "; short" : "");
}
