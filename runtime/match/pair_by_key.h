/* Pairs old items with new ones that have the same key, by sorting.  A zeroed pairing is empty. */
#ifndef SP_MATCH_PAIR_BY_KEY_H
#define SP_MATCH_PAIR_BY_KEY_H

#include "base/array.h"

enum sp_side {
    SP_OLD,
    SP_NEW
};

/* What becomes of a key that several items of one side have. */
enum sp_repeats {
    SP_REPEATS_NEVER,      /* they stay single */
    SP_REPEATS_IF_AS_MANY, /* they pair in order, if the other side has as many */
    SP_REPEATS_ALWAYS,     /* they pair in order, as far as they go */
};

struct sp_pair {
    uint32_t index[2]; /* by side */
};

struct sp_pairing_item {
    uint64_t key;
    enum sp_side side;
    uint32_t arrival;
    uint32_t index;
};

struct sp_pairing {
    SP_ARRAY(struct sp_pairing_item) items;
    SP_ARRAY(struct sp_pair) pairs;
};

/* The order of the items is that in which they are added. */
void sp_pairing_add(struct sp_pairing *pairing, enum sp_side side, uint64_t key, uint32_t index);

/* Replaces the pairs by those of the items added since the last run. */
void sp_pairing_run(struct sp_pairing *pairing, enum sp_repeats repeats);

void sp_pairing_destroy(struct sp_pairing *pairing);

#endif
