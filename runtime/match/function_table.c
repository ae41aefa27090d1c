#include "match/function_table.h"

enum {
    SUBSTANTIAL_SIZE = 12
};

static enum sp_function_method method_of(const struct sp_roster_entry *old,
                                         const struct sp_roster_entry *new)
{
    if (old->name_hash == new->name_hash)
        return SP_FUNCTION_BY_NAME;
    if (old->plain_hash == new->plain_hash)
        return SP_FUNCTION_BY_PLAIN_NAME;
    if (old->body_hash == new->body_hash)
        return SP_FUNCTION_BY_BODY;
    return old->base_hash == new->base_hash ? SP_FUNCTION_BY_BASE_NAME : SP_FUNCTION_BY_SIMILARITY;
}

void sp_roster_join(struct sp_roster *roster, struct sp_pair pair)
{
    struct sp_roster_entry *old = &roster->entries[SP_OLD][pair.index[SP_OLD]];
    struct sp_roster_entry *new = &roster->entries[SP_NEW][pair.index[SP_NEW]];
    old->mate = pair.index[SP_NEW];
    new->mate = pair.index[SP_OLD];
    roster->result[old->mate] = (struct sp_function_match){new->mate, method_of(old, new)};
}

const struct sp_portrait *sp_roster_portrait(struct sp_roster *roster, enum sp_side side,
                                             uint32_t index)
{
    struct sp_roster_entry *entry = &roster->entries[side][index];
    if (!entry->portrait) {
        struct sp_portrait portrait = sp_portrait_make(entry->shape, &roster->arena);
        entry->portrait = SP_ARENA_COPY(&roster->arena, struct sp_portrait, &portrait, 1);
    }
    return entry->portrait;
}

bool sp_roster_is_substantial(const struct sp_shape *shape)
{
    uint64_t size = 0;
    for (uint32_t block = 0; block < shape->block_count; block++)
        size += shape->blocks[block].size;
    return size >= SUBSTANTIAL_SIZE;
}
