/* The function matcher's working state, shared by the files that make it up. */
#ifndef SP_MATCH_FUNCTION_TABLE_H
#define SP_MATCH_FUNCTION_TABLE_H

#include "match/functions.h"
#include "match/pair_by_key.h"
#include "match/similarity.h"

struct sp_function_table_entry {
    const struct sp_shape *shape;
    const struct sp_feature_set *feature_set; /* made on first use */
    uint64_t name_hash;
    uint64_t plain_hash;
    uint64_t base_hash;
    uint64_t body_hash;
    uint64_t place;
    uint64_t code;
    uint32_t mate; /* on the other side, or SP_NONE */
    bool is_foreign;
    bool is_numbered;
    bool has_voted; /* its calls have been compared with its mate's */
};

struct sp_function_table {
    struct sp_function_table_entry *entries[2]; /* by side */
    uint32_t count[2];
    struct sp_function_match *result;
    struct sp_arena arena;
};

/* function_table.c */
void sp_function_table_join(struct sp_function_table *function_table, struct sp_pair pair);
const struct sp_feature_set *sp_function_table_feature_set(struct sp_function_table *function_table,
                                                           enum sp_side side, uint32_t index);

/* renames.c: pairs the unit's own free functions by body, base name and callers. */
void sp_function_table_find_renames(struct sp_function_table *function_table);

#endif
