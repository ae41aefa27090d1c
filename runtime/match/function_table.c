#include "match/function_table.h"

static enum sp_function_method method_of(const struct sp_function_table_entry *old,
                                         const struct sp_function_table_entry *new)
{
    if (old->name_hash == new->name_hash)
        return SP_FUNCTION_BY_NAME;
    if (old->plain_hash == new->plain_hash)
        return SP_FUNCTION_BY_PLAIN_NAME;
    if (old->body_hash == new->body_hash)
        return SP_FUNCTION_BY_BODY;
    return old->base_hash == new->base_hash ? SP_FUNCTION_BY_BASE_NAME : SP_FUNCTION_BY_SIMILARITY;
}

void sp_function_table_join(struct sp_function_table *function_table, struct sp_pair pair)
{
    struct sp_function_table_entry *old = &function_table->entries[SP_OLD][pair.index[SP_OLD]];
    struct sp_function_table_entry *new = &function_table->entries[SP_NEW][pair.index[SP_NEW]];
    old->mate = pair.index[SP_NEW];
    new->mate = pair.index[SP_OLD];
    function_table->result[old->mate] = (struct sp_function_match){new->mate, method_of(old, new)};
}

const struct sp_feature_set *sp_function_table_feature_set(struct sp_function_table *function_table,
                                                           enum sp_side side, uint32_t index)
{
    struct sp_function_table_entry *entry = &function_table->entries[side][index];
    if (!entry->feature_set) {
        struct sp_feature_set feature_set =
            sp_feature_set_make(entry->shape, &function_table->arena);
        entry->feature_set =
            SP_ARENA_COPY(&function_table->arena, struct sp_feature_set, &feature_set, 1);
    }
    return entry->feature_set;
}
