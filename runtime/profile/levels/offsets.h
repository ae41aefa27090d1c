/* Raw counts that fit one exact binary, by symbol and offset, as in BOLT's fdata. */
#ifndef SP_PROFILE_LEVELS_OFFSETS_H
#define SP_PROFILE_LEVELS_OFFSETS_H

#include <stdbool.h>

#include "base/array.h"

struct sp_symbol_offset {
    const char *symbol; /* as BOLT spells it, "name/1" for a local; null outside the binary */
    uint64_t offset;
};

/* A branch or fall-through edge; in a profile of plain samples only FROM and COUNT are set. */
struct sp_offset_record {
    struct sp_symbol_offset from;
    struct sp_symbol_offset to;
    uint64_t count;
    uint64_t mispredicted;
};

struct sp_offset_profile {
    SP_ARRAY(struct sp_offset_record) records;
    SP_ARRAY(struct sp_offset_record) accesses; /* memory events, from instruction to data */
    bool is_rewritten;                          /* taken on a binary that BOLT had rewritten */
};

#endif
