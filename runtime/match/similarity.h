/* How alike two functions are in body or in name, from 0 to 1. */
#ifndef SP_MATCH_SIMILARITY_H
#define SP_MATCH_SIMILARITY_H

#include "base/arena.h"
#include "cfg/shape.h"

enum sp_trait_kind {
    SP_TRAIT_STRICT,
    SP_TRAIT_LOOSE,
    SP_TRAIT_CALLEE,
    SP_TRAIT_TRIGRAM, /* of the name */
    SP_TRAIT_KIND_COUNT
};

struct sp_trait {
    uint64_t key;
    uint64_t weight;
};

/* A weighted set, sorted by key. */
struct sp_trait_set {
    struct sp_trait *traits;
    size_t count;
    uint64_t weight;
};

struct sp_portrait {
    struct sp_trait_set sets[SP_TRAIT_KIND_COUNT];
};

struct sp_portrait sp_portrait_make(const struct sp_shape *shape, struct sp_arena *arena);

/* Orders traits by key, for sorting. */
int sp_trait_compare(const void *left, const void *right);

double sp_likeness_of_sets(const struct sp_trait_set *left, const struct sp_trait_set *right);
double sp_likeness_of_bodies(const struct sp_portrait *left, const struct sp_portrait *right);
double sp_likeness_of_names(const struct sp_portrait *left, const struct sp_portrait *right);

#endif
