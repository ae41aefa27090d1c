/* Similarity is the weight that two sets of features share, over their mean weight (Dice). */
#include "match/similarity.h"

#include "base/array.h"
#include "base/hash.h"
#include "match/parameters.h"
#include "symbol/names.h"

int sp_feature_compare(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_feature *)left)->key,
                      ((const struct sp_feature *)right)->key);
}

static void add_weights(void *sum, const void *item)
{
    ((struct sp_feature *)sum)->weight += ((const struct sp_feature *)item)->weight;
}

static void add_feature(struct sp_feature_set *feature_set, enum sp_feature_kind kind,
                        uint64_t value, uint64_t weight)
{
    struct sp_feature_list *set = &feature_set->sets[kind];
    if (!weight)
        return;
    set->features[set->count++] = (struct sp_feature){sp_hash_mix(kind, value), weight};
    set->weight += weight;
}

struct sp_feature_set sp_feature_set_make(const struct sp_shape *shape, struct sp_arena *arena)
{
    size_t name_length = sp_symbol_plain_length(shape->name);
    const size_t room[] = {shape->block_count, shape->block_count, shape->call_count, name_length};
    struct sp_feature_set feature_set = {0};
    for (int kind = 0; kind < SP_FEATURE_KIND_COUNT; kind++)
        feature_set.sets[kind].features = SP_ARENA_NEW(arena, struct sp_feature, room[kind]);

    for (uint32_t index = 0; index < shape->block_count; index++) {
        const struct sp_shape_block *block = &shape->blocks[index];
        add_feature(&feature_set, SP_FEATURE_STRICT, block->strict_hash,
                    block->strict_hash ? block->size : 0);
        add_feature(&feature_set, SP_FEATURE_LOOSE, block->loose_hash,
                    block->loose_hash ? block->size : 0);
    }
    for (uint32_t call = 0; call < shape->call_count; call++)
        if (shape->calls[call].callee)
            add_feature(&feature_set, SP_FEATURE_CALLEE,
                        sp_symbol_base_hash(shape->calls[call].callee), 1);
    for (size_t start = 0; start + 3 <= name_length; start++)
        add_feature(&feature_set, SP_FEATURE_TRIGRAM, sp_hash_bytes(shape->name + start, 3), 1);

    for (int kind = 0; kind < SP_FEATURE_KIND_COUNT; kind++) {
        struct sp_feature_list *set = &feature_set.sets[kind];
        set->count = sp_array_combine(set->features, set->count, sizeof *set->features,
                                      sp_feature_compare, add_weights);
    }
    return feature_set;
}

double sp_similarity_of_sets(const struct sp_feature_list *left,
                             const struct sp_feature_list *right)
{
    uint64_t shared = 0;
    for (size_t i = 0, j = 0; i < left->count && j < right->count;) {
        int order = SP_COMPARE(left->features[i].key, right->features[j].key);
        if (order == 0)
            shared += SP_MIN(left->features[i].weight, right->features[j].weight);
        i += order <= 0;
        j += order >= 0;
    }
    return shared ? 2 * (double)shared / ((double)left->weight + (double)right->weight) : 0;
}

double sp_similarity_of_bodies(const struct sp_feature_set *left,
                               const struct sp_feature_set *right)
{
    double sum = 0;
    double total = 0;
    for (int kind = SP_FEATURE_STRICT; kind <= SP_FEATURE_CALLEE; kind++) {
        if (!left->sets[kind].count && !right->sets[kind].count)
            continue;
        sum += body_weights[kind] * sp_similarity_of_sets(&left->sets[kind], &right->sets[kind]);
        total += body_weights[kind];
    }
    return total > 0 ? sum / total : 0;
}

double sp_similarity_of_names(const struct sp_feature_set *left, const struct sp_feature_set *right)
{
    return sp_similarity_of_sets(&left->sets[SP_FEATURE_TRIGRAM], &right->sets[SP_FEATURE_TRIGRAM]);
}

uint32_t sp_similarity_of_shapes(const struct sp_shape *left, const struct sp_shape *right)
{
    struct sp_arena arena = {0};
    struct sp_feature_set sides[] = {sp_feature_set_make(left, &arena),
                                     sp_feature_set_make(right, &arena)};
    double similarity =
        sp_similarity_of_sets(&sides[0].sets[SP_FEATURE_STRICT], &sides[1].sets[SP_FEATURE_STRICT]);
    sp_arena_destroy(&arena);
    return (uint32_t)(1000 * similarity + 0.5);
}
