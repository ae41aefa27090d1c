/* How alike two functions are in body or in name, from 0 to 1. */
#ifndef SP_MATCH_SIMILARITY_H
#define SP_MATCH_SIMILARITY_H

#include "base/arena.h"
#include "cfg/shape.h"

enum sp_feature_kind {
    SP_FEATURE_STRICT,
    SP_FEATURE_LOOSE,
    SP_FEATURE_CALLEE,
    SP_FEATURE_TRIGRAM, /* of the name */
    SP_FEATURE_KIND_COUNT
};

struct sp_feature {
    uint64_t key;
    uint64_t weight;
};

/* A weighted set, sorted by key. */
struct sp_feature_list {
    struct sp_feature *features;
    size_t count;
    uint64_t weight;
};

struct sp_feature_set {
    struct sp_feature_list sets[SP_FEATURE_KIND_COUNT];
};

struct sp_feature_set sp_feature_set_make(const struct sp_shape *shape, struct sp_arena *arena);

/* Orders traits by key, for sorting. */
int sp_feature_compare(const void *left, const void *right);

double sp_similarity_of_sets(const struct sp_feature_list *left,
                             const struct sp_feature_list *right);
double sp_similarity_of_bodies(const struct sp_feature_set *left,
                               const struct sp_feature_set *right);
double sp_similarity_of_names(const struct sp_feature_set *left,
                              const struct sp_feature_set *right);

/* By the strict hashes alone, and in thousandths. */
uint32_t sp_similarity_of_shapes(const struct sp_shape *left, const struct sp_shape *right);

#endif
