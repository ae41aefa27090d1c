/* Replays the bursts through a small predictor after Seznec and Michaud's TAGE.  It guesses each
 * step from what followed the same steps before, trusting the longest history that it knows.
 * The cost is linear in the number of steps. */
#include "collect/traces/traces.h"

#include "base/memory.h"
#include "collect/parameters.h"

enum {
    TABLE_COUNT = SP_COUNT_OF(history_lengths),
    TABLE_SIZE = 1 << 17,
};

struct guess {
    uint32_t step;
    uint16_t tag; /* more bits of the history's hash */
    uint16_t confidence;
};

static void learn(struct guess *guess, uint16_t tag, uint32_t step, bool was_mispredicted)
{
    if (guess->tag == tag && guess->step == step)
        guess->confidence += guess->confidence < MOST_CONFIDENCE;
    else if (guess->tag == tag && guess->confidence)
        guess->confidence--;
    else if (was_mispredicted)
        *guess = (struct guess){.step = step, .tag = tag};
}

/* Whether PATH[PLACE] is not what the steps before it predict. */
static bool is_mispredicted(struct guess *tables, const uint32_t *path, size_t place)
{
    struct guess *guesses[TABLE_COUNT];
    uint16_t tags[TABLE_COUNT];
    const struct guess *trusted = NULL;
    uint64_t history = 0;
    size_t count = 0;
    for (size_t length = 0; count < TABLE_COUNT && history_lengths[count] <= place; count++) {
        while (length < history_lengths[count])
            history = history * 0x100000001b3 + path[place - ++length];
        uint64_t hash = sp_hash_mix(history, 0);
        struct guess *guess = guesses[count] = &tables[count * TABLE_SIZE + hash % TABLE_SIZE];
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
    struct guess *tables = SP_ALLOCATE(struct guess, TABLE_COUNT * TABLE_SIZE);
    for (size_t turn = count - SP_MIN(count / 4, WARMING_BURSTS); turn < 2 * count; turn++) {
        const struct sp_traced_burst *burst = &bursts->list.items[turn % count];
        uint32_t total = 0;
        for (size_t place = 1; place < burst->count; place++)
            total += is_mispredicted(tables, bursts->path.items + burst->first, place);
        mispredictions[turn % count] = total;
    }
    free(tables);
    return mispredictions;
}
