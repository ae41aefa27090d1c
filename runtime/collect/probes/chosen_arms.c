/* Counts for the arms of a branch that became a conditional move.  Whatever is left of such arms
 * runs on both outcomes, so only the move's condition tells them apart. */
#include "collect/probes/order.h"

#include "base/hash.h"

static uint64_t key_of(uint32_t code, const struct sp_map_test *move)
{
    return sp_hash_mix(sp_hash_mix(0, (uint64_t)code << 32 | move->context),
                       (uint64_t)move->block << 32 | move->arm);
}

void sp_order_note_choice(struct sp_order *order, uint32_t code, const struct sp_map_test *move,
                          bool is_arm_chosen, double weight)
{
    uint32_t next = (uint32_t)order->choices.count;
    uint32_t number = sp_index_intern(&order->choice_numbers, key_of(code, move), next);
    if (number == next)
        SP_ARRAY_ADD(&order->choices);
    struct sp_choices *choices = &order->choices.items[number];
    *(is_arm_chosen ? &choices->arm : &choices->other) += weight;
}

const struct sp_choices *sp_order_choices(const struct sp_order *order, uint32_t code,
                                          const struct sp_map_test *move)
{
    uint32_t number = sp_index_find(&order->choice_numbers, key_of(code, move));
    return number == SP_NONE ? NULL : &order->choices.items[number];
}
