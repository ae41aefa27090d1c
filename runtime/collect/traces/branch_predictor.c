/* Replays the bursts through a small predictor after Seznec and Michaud's TAGE.  It guesses each
 * step from what followed the same steps before, trusting the longest history that it knows.
 * The cost is linear in the number of steps. */
#include "collect/traces/traces.h"

#include "base/memory.h"
#include "collect/parameters.h"

enum {
    MOST_TABLES = 8,
    TABLE_SIZE = 1 << 17,
};

struct sp_predictor_entry {
    uint32_t step;
    uint16_t tag; /* more bits of the history's hash */
    uint16_t confidence;
};

static void learn(struct sp_predictor_entry *guess, uint16_t tag, uint32_t step,
                  bool was_mispredicted)
{
    if (guess->tag == tag && guess->step == step)
        guess->confidence += guess->confidence < MOST_CONFIDENCE;
    else if (guess->tag == tag && guess->confidence)
        guess->confidence--;
    else if (was_mispredicted)
        *guess = (struct sp_predictor_entry){.step = step, .tag = tag};
}

struct sp_predictor sp_predictor_make(const size_t *lengths, size_t table_count)
{
    table_count = SP_MIN(table_count, MOST_TABLES);
    return (struct sp_predictor){SP_ALLOCATE(struct sp_predictor_entry, table_count * TABLE_SIZE),
                                 lengths, table_count};
}

void sp_predictor_destroy(struct sp_predictor *predictor)
{
    free(predictor->tables);
}

bool sp_predictor_misses(struct sp_predictor *predictor, uint64_t site, const uint32_t *path,
                         size_t place)
{
    struct sp_predictor_entry *guesses[MOST_TABLES];
    uint16_t tags[MOST_TABLES];
    const size_t *lengths = predictor->lengths;
    const struct sp_predictor_entry *trusted = NULL;
    uint64_t history = 0;
    size_t count = 0;
    for (size_t length = 0; count < predictor->table_count && lengths[count] <= place; count++) {
        while (length < lengths[count])
            history = history * 0x100000001b3 + path[place - ++length];
        uint64_t hash = sp_hash_mix(history, site);
        struct sp_predictor_entry *guess = guesses[count] =
            &predictor->tables[count * TABLE_SIZE + hash % TABLE_SIZE];
        tags[count] = (uint16_t)(hash >> 48);
        if (guess->tag == tags[count] && (!trusted || guess->confidence))
            trusted = guess;
    }
    bool is_wrong = !trusted || trusted->step != path[place];
    for (size_t table = 0; table < count; table++)
        learn(guesses[table], tags[table], path[place], is_wrong);
    return is_wrong;
}

uint32_t *sp_count_mispredictions(const struct sp_bursts *bursts)
{
    size_t count = bursts->list.count;
    uint32_t *mispredictions = SP_ALLOCATE(uint32_t, count);
    struct sp_predictor predictor =
        sp_predictor_make(history_lengths, SP_COUNT_OF(history_lengths));
    for (size_t turn = count - SP_MIN(count / 4, WARMING_BURSTS); turn < 2 * count; turn++) {
        const struct sp_traced_burst *burst = &bursts->list.items[turn % count];
        uint32_t total = 0;
        for (size_t place = 1; place < burst->count; place++)
            total += sp_predictor_misses(&predictor, 0, bursts->path.items + burst->first, place);
        mispredictions[turn % count] = total;
    }
    sp_predictor_destroy(&predictor);
    return mispredictions;
}
