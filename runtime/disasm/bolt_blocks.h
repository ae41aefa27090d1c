/* One part of a machine function as BOLT's profiles see it: its blocks, numbered and hashed.
 *
 * BOLT takes a cold part for a function of its own, and the labels of a computed goto for further
 * entries.  Neither padding nor a conditional jump before a plain one ends a block for it. */
#ifndef SP_DISASM_BOLT_BLOCKS_H
#define SP_DISASM_BOLT_BLOCKS_H

#include "disasm/cfg.h"

struct sp_outline_block {
    uint32_t first; /* blocks of the graph, of which BOLT may see several as one */
    uint32_t last;
    uint32_t instruction_count;
    uint32_t entry; /* its number among the further entries, from 1; or zero */
    uint32_t first_successor;
    uint32_t successor_count;
    uint64_t hash; /* see enum sp_hash_field */
};

struct sp_outline_successor {
    uint32_t block;
    uint32_t edge; /* of the graph */
};

struct sp_outline {
    uint32_t part;
    uint64_t hash;
    SP_ARRAY(struct sp_outline_block) blocks; /* by address */
    SP_ARRAY(struct sp_outline_successor) successors;
    SP_ARRAY(uint32_t) numbers; /* for each block of the graph, its block here, or SP_NONE */
};

/* The lowest bit of each field in the hash of a block. */
enum sp_hash_field {
    SP_HASH_OFFSET = 0,
    SP_HASH_LOOSE = 16,
    /* The only one that differs from BOLT's.  Its lowest bit tells a branch from its inverse. */
    SP_HASH_STRICT = 32,
    SP_HASH_NEIGHBOURS = 48,
};

static inline uint16_t sp_hash_field(uint64_t hash, enum sp_hash_field field)
{
    return (uint16_t)(hash >> field);
}

/* OUTLINE is zeroed, or holds an earlier one, whose memory is used again.  Hashes stay zero. */
void sp_outline_build(struct sp_outline *outline, const struct sp_program *program,
                      const struct sp_cfg *cfg, uint32_t part);

/* Fills in the hashes. */
void sp_outline_hash(struct sp_outline *outline, const struct sp_program *program,
                     const struct sp_cfg *cfg);

void sp_outline_destroy(struct sp_outline *outline);

#endif
