/* How often a processor would mispredict each source branch, be it a jump or a conditional move.
 *
 * Both forms enter the history alike, so the verdict on a branch does not depend on the form that
 * the last verdict gave it.  The outcomes of moves also tell how often each arm was chosen, which
 * no count of machine blocks can.
 *
 * A processor sees every execution, and we see a few short stretches, so what it learns may look
 * random here.  Two things lessen that: a test is not judged near the start of a burst, where it
 * has no history, nor until the predictor has met it a few times. */
#include "collect/probes/order.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/search.h"
#include "collect/parameters.h"

struct judge {
    struct sp_order *order;
    struct sp_predictor predictor;
    struct sp_index meetings; /* by site */
    /* Of the burst at hand. */
    double weight;
    SP_ARRAY(uint32_t) history;
};

static const struct sp_map_block *block_of(const struct judge *judge, const struct sp_visit *visit)
{
    return &judge->order->map->code.items[visit->code].blocks[visit->block];
}

static const struct sp_step *step_of(const struct judge *judge, const struct sp_visit *visit)
{
    const struct sp_bursts *bursts = judge->order->bursts->all;
    return &bursts->steps.items[bursts->path.items[visit->place]];
}

static bool has_site(const struct judge *judge, uint32_t code, const struct sp_map_test *test)
{
    return test->block != SP_NONE &&
           judge->order->map->code.items[code].contexts[test->context].shape;
}

static bool is_familiar(struct judge *judge, uint64_t key)
{
    uint32_t meetings = sp_index_intern(&judge->meetings, key, 0);
    if (meetings < LEARNING_MEETINGS)
        sp_index_set(&judge->meetings, key, meetings + 1);
    return meetings == LEARNING_MEETINGS;
}

static void judge_test(struct judge *judge, const struct sp_visit *visit,
                       const struct sp_map_test *test, uint64_t outcome)
{
    uint64_t key = sp_hash_mix(block_of(judge, visit)->address, test->offset + 1ULL);
    size_t place = judge->history.count;
    SP_ARRAY_PUSH(&judge->history, (uint32_t)sp_hash_mix(key, outcome));
    bool is_missed = sp_predictor_misses(&judge->predictor, key, judge->history.items, place);
    if (!is_familiar(judge, key) || place < LEAST_HISTORY)
        return;
    sp_order_note(judge->order, (struct sp_code_site){visit->code, test->context, test->block},
                  SP_VALUE_PREDICTION,
                  (is_missed ? SP_PREDICTION_MISSED : 0) | (test->is_move ? SP_PREDICTION_MOVE : 0),
                  judge->weight);
}

static bool is_move_in_step(const struct judge *judge, const struct sp_visit *visit,
                            const struct sp_map_test *test)
{
    uint64_t address = block_of(judge, visit)->address + test->offset;
    const struct sp_step *step = step_of(judge, visit);
    return test->is_move && address >= step->first && address < step->last;
}

/* The table has no addresses for its conditions.  They are trusted if there are just as many as the
 * map has moves in that step, which inline assembly, for one, may upset.  Otherwise this is 0. */
static uint32_t count_moves(const struct judge *judge, const struct sp_visit *first,
                            const struct sp_visit *end, uint64_t conditions)
{
    uint32_t count = 0;
    for (const struct sp_visit *visit = first; visit < end && conditions; visit++) {
        const struct sp_map_block *block = block_of(judge, visit);
        for (uint32_t number = 0; number < block->test_count; number++)
            count += is_move_in_step(judge, visit, &block->tests[number]);
    }
    return count < 63 && conditions >> count == 1 ? count : 0;
}

static uint64_t conditions_at(const struct sp_bursts *bursts, uint32_t place)
{
    size_t number = SP_ARRAY_SEARCH(&bursts->conditions, place);
    bool is_found =
        number < bursts->conditions.count && bursts->conditions.items[number].place == place;
    return is_found ? bursts->conditions.items[number].bits : 0;
}

static void judge_move(struct judge *judge, const struct sp_visit *visit,
                       const struct sp_map_test *test, bool has_held)
{
    if (!has_site(judge, visit->code, test))
        return;
    judge_test(judge, visit, test, has_held);
    if (test->arm != SP_NONE)
        sp_order_note_choice(judge->order, visit->code, test, has_held == test->holds_for_arm,
                             judge->weight);
}

/* A call in the block ends a step too, but leads to the entry of a function. */
static bool is_jump_to(const struct sp_visit *visit, const struct sp_visit *next)
{
    return next->code == visit->code && next->block != 0;
}

/* The outcome is the next block, as the rewriter may have made two jumps of one. */
static bool judge_jump(struct judge *judge, const struct sp_visit *visit,
                       const struct sp_visit *last)
{
    const struct sp_map_block *block = block_of(judge, visit);
    const struct sp_map_test *jump =
        block->test_count ? &block->tests[block->test_count - 1] : NULL;
    if (!jump || jump->is_move || !has_site(judge, visit->code, jump) || visit == last ||
        !is_jump_to(visit, visit + 1))
        return false;
    judge_test(judge, visit, jump, visit[1].block);
    return true;
}

static void judge_step(struct judge *judge, const struct sp_visit *first,
                       const struct sp_visit *end, const struct sp_visit *last)
{
    uint64_t conditions = conditions_at(judge->order->bursts->all, first->place);
    uint32_t moves = count_moves(judge, first, end, conditions);
    bool ends_in_test = false;
    for (const struct sp_visit *visit = first; visit < end; visit++) {
        const struct sp_map_block *block = block_of(judge, visit);
        for (uint32_t number = 0; number < block->test_count && moves; number++) {
            if (is_move_in_step(judge, visit, &block->tests[number]))
                judge_move(judge, visit, &block->tests[number], conditions >> --moves & 1);
        }
        ends_in_test = judge_jump(judge, visit, last);
    }
    if (!ends_in_test)
        SP_ARRAY_PUSH(&judge->history, (uint32_t)step_of(judge, first)->target);
}

static void judge_burst(void *reader, const struct sp_visited_burst *burst)
{
    struct judge *judge = reader;
    judge->weight = burst->traced->weight;
    judge->history.count = 0;
    const struct sp_visit *visits = burst->visits;
    for (size_t first = 0, end = 0; first < burst->count; first = end) {
        while (end < burst->count && visits[end].place == visits[first].place)
            end++;
        if (visits[first].code == SP_NONE)
            SP_ARRAY_PUSH(&judge->history, (uint32_t)step_of(judge, &visits[first])->target);
        else
            judge_step(judge, &visits[first], &visits[end], &visits[burst->count - 1]);
    }
}

void sp_order_read_predictability(struct sp_order *order)
{
    struct judge judge = {
        .order = order,
        .predictor = sp_predictor_make(test_history_lengths, SP_COUNT_OF(test_history_lengths)),
    };
    sp_order_replay(order, judge_burst, &judge);
    sp_predictor_destroy(&judge.predictor);
    sp_index_destroy(&judge.meetings);
    SP_ARRAY_DESTROY(&judge.history);
}
