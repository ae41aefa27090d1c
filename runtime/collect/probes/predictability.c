/* How often a processor would mispredict each source branch, be it a jump or a conditional move.
 *
 * Both forms enter the history alike, so the verdict on a branch does not depend on the form that
 * the last verdict gave it.  The outcomes of moves also tell how often each arm was chosen, which
 * no count of machine blocks can.
 *
 * A processor sees every execution, and we see a few short stretches, so what it learns may look
 * random here.  So a test is not judged near the start of a burst, where it has no history, nor
 * until the predictor has met it a few times.  And a pattern may drift, as that of a search for the
 * end of a growing array does: each burst then unlearns the last.  Such a test is predicted by its
 * precedents in the same burst, for as long as they do better. */
#include "collect/probes/order.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/search.h"
#include "collect/parameters.h"

struct test_record {
    uint32_t meetings;
    int precedents_lead; /* their hits less the predictor's, of late */
    uint32_t latest_burst;
    uint32_t latest_place; /* in the history of that burst */
};

struct judge {
    struct sp_order *order;
    struct sp_predictor predictor;
    struct sp_index record_numbers; /* by site */
    SP_ARRAY(struct test_record) records;
    /* Of the burst at hand. */
    uint32_t burst; /* from 1 */
    double weight;
    SP_ARRAY(uint32_t) history;
    SP_ARRAY(uint32_t) precedents; /* for each place there, the last of the same test, or SP_NONE */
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

static void add_to_history(struct judge *judge, uint64_t event, uint32_t precedent)
{
    SP_ARRAY_PUSH(&judge->history, (uint32_t)event);
    SP_ARRAY_PUSH(&judge->precedents, precedent);
}

static struct test_record *record_of(struct judge *judge, uint64_t key)
{
    uint32_t number = sp_index_intern(&judge->record_numbers, key, (uint32_t)judge->records.count);
    if (number == judge->records.count)
        SP_ARRAY_PUSH(&judge->records, (struct test_record){0});
    return &judge->records.items[number];
}

/* How many events before the two places are the same. */
static uint32_t shared_history(const uint32_t *history, uint32_t earlier, uint32_t later)
{
    uint32_t length = 0;
    while (length < SP_MIN(earlier, (uint32_t)MOST_SHARED_HISTORY) &&
           history[earlier - length - 1] == history[later - length - 1])
        length++;
    return length;
}

/* The precedent that was reached in the most similar way predicts, and of equals the latest. */
static bool precedents_miss(const struct judge *judge, uint32_t place)
{
    const uint32_t *history = judge->history.items;
    uint32_t earlier = judge->precedents.items[place];
    uint32_t best = earlier;
    uint32_t longest = 0;
    for (unsigned tried = 0;
         earlier != SP_NONE && tried < MOST_PRECEDENTS && longest < MOST_SHARED_HISTORY; tried++) {
        uint32_t length = shared_history(history, earlier, place);
        if (length > longest) {
            longest = length;
            best = earlier;
        }
        earlier = judge->precedents.items[earlier];
    }
    return history[best] != history[place];
}

static bool misses(struct judge *judge, struct test_record *record, uint64_t key, uint32_t place)
{
    bool by_predictor = sp_predictor_misses(&judge->predictor, key, judge->history.items, place);
    if (judge->precedents.items[place] == SP_NONE)
        return by_predictor;
    bool by_precedents = precedents_miss(judge, place);
    int lead = record->precedents_lead;
    record->precedents_lead =
        SP_MAX(SP_MIN(lead + by_predictor - by_precedents, GREATEST_LEAD), -GREATEST_LEAD);
    return lead > 0 ? by_precedents : by_predictor;
}

static void judge_test(struct judge *judge, const struct sp_visit *visit,
                       const struct sp_map_test *test, uint64_t outcome)
{
    uint64_t key = sp_hash_mix(block_of(judge, visit)->address, test->offset + 1ULL);
    struct test_record *record = record_of(judge, key);
    uint32_t place = (uint32_t)judge->history.count;
    add_to_history(judge, sp_hash_mix(key, outcome),
                   record->latest_burst == judge->burst ? record->latest_place : SP_NONE);
    record->latest_burst = judge->burst;
    record->latest_place = place;
    bool is_missed = misses(judge, record, key, place);
    record->meetings += record->meetings <= LEARNING_MEETINGS;
    if (record->meetings <= LEARNING_MEETINGS || place < LEAST_HISTORY)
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
        add_to_history(judge, step_of(judge, first)->target, SP_NONE);
}

static void judge_burst(void *reader, const struct sp_visited_burst *burst)
{
    struct judge *judge = reader;
    judge->weight = burst->traced->weight;
    judge->burst++;
    judge->history.count = judge->precedents.count = 0;
    const struct sp_visit *visits = burst->visits;
    for (size_t first = 0, end = 0; first < burst->count; first = end) {
        while (end < burst->count && visits[end].place == visits[first].place)
            end++;
        if (visits[first].code == SP_NONE)
            add_to_history(judge, step_of(judge, &visits[first])->target, SP_NONE);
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
    sp_index_destroy(&judge.record_numbers);
    SP_ARRAY_DESTROY(&judge.records);
    SP_ARRAY_DESTROY(&judge.precedents);
    SP_ARRAY_DESTROY(&judge.history);
}
