/* Likeness is the weight that two sets of traits share, over their mean weight (Dice). */
#include "match/similarity.h"

#include "base/array.h"
#include "base/hash.h"
#include "symbol/names.h"

static const double body_weights[] = {
    [SP_TRAIT_STRICT] = 0.45, [SP_TRAIT_LOOSE] = 0.3, [SP_TRAIT_CALLEE] = 0.25};

int sp_trait_compare(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_trait *)left)->key, ((const struct sp_trait *)right)->key);
}

static void add_weights(void *sum, const void *item)
{
    ((struct sp_trait *)sum)->weight += ((const struct sp_trait *)item)->weight;
}

static void add_trait(struct sp_portrait *portrait, enum sp_trait_kind kind, uint64_t value,
                      uint64_t weight)
{
    struct sp_trait_set *set = &portrait->sets[kind];
    if (!weight)
        return;
    set->traits[set->count++] = (struct sp_trait){sp_hash_mix(kind, value), weight};
    set->weight += weight;
}

struct sp_portrait sp_portrait_make(const struct sp_shape *shape, struct sp_arena *arena)
{
    size_t name_length = sp_symbol_plain_length(shape->name);
    const size_t room[] = {shape->block_count, shape->block_count, shape->call_count, name_length};
    struct sp_portrait portrait = {0};
    for (int kind = 0; kind < SP_TRAIT_KIND_COUNT; kind++)
        portrait.sets[kind].traits = SP_ARENA_NEW(arena, struct sp_trait, room[kind]);

    for (uint32_t index = 0; index < shape->block_count; index++) {
        const struct sp_shape_block *block = &shape->blocks[index];
        add_trait(&portrait, SP_TRAIT_STRICT, block->strict_hash,
                  block->strict_hash ? block->size : 0);
        add_trait(&portrait, SP_TRAIT_LOOSE, block->loose_hash,
                  block->loose_hash ? block->size : 0);
    }
    for (uint32_t call = 0; call < shape->call_count; call++)
        if (shape->calls[call].callee)
            add_trait(&portrait, SP_TRAIT_CALLEE, sp_symbol_base_hash(shape->calls[call].callee),
                      1);
    for (size_t start = 0; start + 3 <= name_length; start++)
        add_trait(&portrait, SP_TRAIT_TRIGRAM, sp_hash_bytes(shape->name + start, 3), 1);

    for (int kind = 0; kind < SP_TRAIT_KIND_COUNT; kind++) {
        struct sp_trait_set *set = &portrait.sets[kind];
        set->count = sp_array_combine(set->traits, set->count, sizeof *set->traits,
                                      sp_trait_compare, add_weights);
    }
    return portrait;
}

double sp_likeness_of_sets(const struct sp_trait_set *left, const struct sp_trait_set *right)
{
    uint64_t shared = 0;
    for (size_t i = 0, j = 0; i < left->count && j < right->count;) {
        int order = SP_COMPARE(left->traits[i].key, right->traits[j].key);
        if (order == 0)
            shared += SP_MIN(left->traits[i].weight, right->traits[j].weight);
        i += order <= 0;
        j += order >= 0;
    }
    return shared ? 2 * (double)shared / ((double)left->weight + (double)right->weight) : 0;
}

double sp_likeness_of_bodies(const struct sp_portrait *left, const struct sp_portrait *right)
{
    double sum = 0;
    double total = 0;
    for (int kind = SP_TRAIT_STRICT; kind <= SP_TRAIT_CALLEE; kind++) {
        if (!left->sets[kind].count && !right->sets[kind].count)
            continue;
        sum += body_weights[kind] * sp_likeness_of_sets(&left->sets[kind], &right->sets[kind]);
        total += body_weights[kind];
    }
    return total > 0 ? sum / total : 0;
}

double sp_likeness_of_names(const struct sp_portrait *left, const struct sp_portrait *right)
{
    return sp_likeness_of_sets(&left->sets[SP_TRAIT_TRIGRAM], &right->sets[SP_TRAIT_TRIGRAM]);
}
