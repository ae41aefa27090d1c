#include "match/pair_by_key.h"

#include <stdbool.h>

void sp_pairing_add(struct sp_pairing *pairing, enum sp_side side, uint64_t key, uint32_t index)
{
    SP_ARRAY_PUSH(&pairing->items,
                  (struct sp_pairing_item){key, side, (uint32_t)pairing->items.count, index});
}

static int compare_items(const void *left_item, const void *right_item)
{
    const struct sp_pairing_item *left = left_item;
    const struct sp_pairing_item *right = right_item;
    if (left->key != right->key)
        return SP_COMPARE(left->key, right->key);
    if (left->side != right->side)
        return SP_COMPARE(left->side, right->side);
    return SP_COMPARE(left->arrival, right->arrival);
}

static bool may_pair(const size_t *count, enum sp_repeats repeats)
{
    if (repeats == SP_REPEATS_ALWAYS)
        return true;
    return count[SP_OLD] == count[SP_NEW] && (repeats != SP_REPEATS_NEVER || count[SP_OLD] == 1);
}

void sp_pairing_run(struct sp_pairing *pairing, enum sp_repeats repeats)
{
    SP_ARRAY_SORT(&pairing->items, compare_items);
    pairing->pairs.count = 0;
    const struct sp_pairing_item *items = pairing->items.items;
    for (size_t start = 0, end = 0; start < pairing->items.count; start = end) {
        size_t count[2] = {0, 0};
        for (; end < pairing->items.count && items[end].key == items[start].key; end++)
            count[items[end].side]++;
        if (!may_pair(count, repeats))
            continue;
        for (size_t i = 0; i < SP_MIN(count[SP_OLD], count[SP_NEW]); i++) {
            struct sp_pair pair = {
                {items[start + i].index, items[start + count[SP_OLD] + i].index}};
            SP_ARRAY_PUSH(&pairing->pairs, pair);
        }
    }
    pairing->items.count = 0;
}

void sp_pairing_destroy(struct sp_pairing *pairing)
{
    SP_ARRAY_DESTROY(&pairing->items);
    SP_ARRAY_DESTROY(&pairing->pairs);
}
