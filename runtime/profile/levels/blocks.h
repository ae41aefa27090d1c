/* Counts by machine block, with hashes that find the blocks again in another build.
 *
 * Fields named CLANG_PROBES hold what BOLT's YAML says about clang's pseudo-probes, as keys and
 * values in flow style.  They are kept only to be written again, and are null if absent. */
#ifndef SP_PROFILE_LEVELS_BLOCKS_H
#define SP_PROFILE_LEVELS_BLOCKS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum sp_code_hashes {
    SP_CODE_HASHES_OWN,  /* ours: the loose field as BOLT computes it, with our own strict field */
    SP_CODE_HASHES_XXH3, /* BOLT's */
    SP_CODE_HASHES_OPAQUE, /* BOLT's "std-hash", which cannot be recomputed */
};

struct sp_code_successor {
    uint32_t block; /* a block id */
    uint64_t count;
    uint64_t mispredicted;
};

struct sp_code_call {
    uint32_t offset;    /* from the start of the block */
    const char *callee; /* null if unknown */
    uint32_t entry;     /* secondary entry point of the callee */
    uint64_t count;
    uint64_t mispredicted;
    const char *clang_probes;
};

struct sp_code_block {
    uint32_t id;
    uint32_t instruction_count;
    uint64_t hash; /* offset, loose, strict, predecessor and successor fields, as in BOLT */
    uint64_t count;
    uint64_t sample_count; /* in a profile of plain samples: BOLT's "events" */
    const char *clang_probes;
    SP_ARRAY(struct sp_code_successor) successors;
    SP_ARRAY(struct sp_code_call) calls;
};

struct sp_code_function {
    const char *name; /* as BOLT spells it */
    uint64_t hash;
    uint64_t entry_count;
    uint64_t external_count; /* entries from outside the binary */
    const char *clang_probes;
    uint32_t block_count; /* all blocks; those without counts may be left out of BLOCKS */
    SP_ARRAY(struct sp_code_block) blocks;
};

struct sp_code_profile {
    enum sp_code_hashes hashes;
    bool is_depth_first; /* block ids follow BOLT's depth-first walk, not the addresses */
    const char *clang_probes;
    SP_ARRAY(struct sp_code_function) functions;
};

void sp_code_profile_destroy(struct sp_code_profile *profile);

#endif
