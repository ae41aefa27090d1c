/* What each level of a profile provides.  Only profile/ sees this; others call the sp_object_*
 * functions, which go through the table in profile.c. */
#ifndef SP_PROFILE_LEVELS_OPERATIONS_H
#define SP_PROFILE_LEVELS_OPERATIONS_H

#include "base/count.h"
#include "profile/codec.h"
#include "profile/weight.h"

/* Each operation touches only its level's member of the object. */
struct sp_level_operations {
    const char *name; /* in messages and in JSON */
    bool (*has_counts)(const struct sp_object *object);
    /* Leaves the level without counts, and usable. */
    void (*destroy)(struct sp_object *object);

    /* Why the counts of two objects cannot be added, with the remedy; null if they can.  May be
     * null itself. */
    const char *(*conflict)(const struct sp_object *left, const struct sp_object *right);
    /* Null for a level that has ENCODE, which is copied through its stored form. */
    void (*append)(struct sp_object *target, const struct sp_object *source, uint64_t weight,
                   struct sp_arena *arena);
    /* Sorts from the top down.  Adding two items moves the children of one to the other, where the
     * next round of sorting finds and adds them in turn. */
    void (*normalise)(struct sp_object *object, struct sp_arena *arena);

    /* Its part of the object's machine record, in the order of the table; so a new level comes
     * last, and must take the end of an older file's record for "no counts".  Null for the source
     * levels, which are stored function by function, so that a compile decodes only what it needs.
     * ENCODE scales the counts with sp_count_weigh(); DECODE appends to what the object has. */
    void (*encode)(struct sp_buffer *output, const struct sp_object *object, uint64_t weight);
    void (*decode)(struct sp_cursor *input, struct sp_object *object);

    struct sp_totals (*totals)(const struct sp_object *object);
    /* Null if the level knows no functions. */
    void (*list_functions)(struct sp_work_list *list, const struct sp_object *object);
};

extern const struct sp_level_operations sp_level_probes, sp_level_lines, sp_level_code,
    sp_level_offsets, sp_level_addresses;

/* Those of the first level in LEVELS, which is not empty. */
const struct sp_level_operations *sp_level_operations(uint32_t levels);

/* What ran at all keeps a count, so that a small weight does not make it look dead. */
static inline uint64_t sp_count_weigh(uint64_t count, uint64_t weight)
{
    if (weight == SP_WEIGHT_ONE || !count)
        return count;
    uint64_t weighed = sp_count_scale(count, weight, SP_WEIGHT_ONE);
    return weighed ? weighed : 1;
}

/* So many items, with so many counts between them. */
struct sp_sum {
    uint64_t items;
    uint64_t count;
};

static inline void sp_sum_add(struct sp_sum *sum, uint64_t count)
{
    sum->items++;
    sp_count_add_to(&sum->count, count);
}

#endif
