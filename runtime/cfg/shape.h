/* The shape of a function: its CFG, with a fingerprint for each block.
 *
 * This is all that the matcher sees.  The plugin makes shapes from GIMPLE before any inlining,
 * and the rewriter from machine code.  In a source shape, the index of a block is its block probe
 * and the index of a call is its call probe. */
#ifndef SP_CFG_SHAPE_H
#define SP_CFG_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"

/* Stored with every source shape; raised whenever a fingerprint is computed differently.  A new
 * fingerprint needs no new version, if zero says that a shape lacks it. */
#define SP_FINGERPRINT_VERSION 1

/* A switch or computed goto with so many targets is a dispatch, and their names are kept. */
#define SP_DISPATCH_TARGETS 4

#define SP_VOCABULARY_BITS 64

/* Probabilities are fractions of this. */
#define SP_PROBABILITY_ONE (1u << 16)

/* Where AutoFDO would look: the line counted from the function's declaration. */
struct sp_source_position {
    int32_t line_offset;
    uint32_t discriminator;
};

enum sp_block_flag {
    SP_BLOCK_HAS_POSITION = 1 << 0,
    SP_BLOCK_RETURNS = 1 << 1, /* a block without successors or this flag ends in a dead end */
};

struct sp_shape_block {
    uint32_t strict_hash; /* operations, constants, fields and globals, in order */
    uint32_t loose_hash;  /* the set of operations */
    uint32_t callee_hash; /* the names called, in order; zero without calls */
    uint32_t size;        /* statements, or bytes of machine code */
    uint32_t flags;
    struct sp_source_position position; /* of the last statement that has one */
    /* One of 64 bits for each field, global, string and callee that it mentions.  A small inline
     * callee gives its own in place of its name, as a macro would.  Zero if unknown. */
    uint64_t vocabulary;
    /* What its condition compares, if that comes from a field, a global or a call; else zero. */
    uint16_t test_hash;
};

enum sp_edge_kind {
    SP_EDGE_PLAIN,     /* the only way out */
    SP_EDGE_CONDITION, /* one arm of a two-way branch */
    SP_EDGE_CASE,      /* one target of a switch */
    SP_EDGE_COMPUTED,  /* one target of a computed goto or indirect jump */
    SP_EDGE_EXCEPTION, /* taken by a throw or a longjmp */
    SP_EDGE_KIND_COUNT
};

struct sp_shape_edge {
    uint32_t source;
    uint32_t target;
    /* What makes control go this way, whichever way the source spells it: the true arm of "a < b"
     * and the false arm of "a >= b" have one label, and their blocks have equal hashes.  A case
     * is labelled by its values and a computed target by its label's name.  Zero if unknown. */
    uint32_t label;
    enum sp_edge_kind kind;
};

struct sp_shape_call {
    uint32_t block;
    const char *callee; /* null for an indirect call */
    struct sp_source_position position;
};

/* What the source calls a block: a label, or the enumerator or macro after "case". */
struct sp_shape_name {
    uint32_t block;
    const char *text;
};

/* A source position at which a block has statements. */
struct sp_shape_line {
    uint32_t block;
    struct sp_source_position position;
    bool has_effect; /* a call, store or branch is among them, which GCC seldom moves */
};

enum sp_shape_flag {
    SP_SHAPE_LOCAL = 1 << 0,     /* internal linkage: other units may have namesakes */
    SP_SHAPE_SHARED = 1 << 1,    /* inline or template: every unit holds a copy of one function */
    SP_SHAPE_IN_HEADER = 1 << 2, /* defined in another file than the unit's own */
};

/* Block 0 is the entry.  In a source shape it is empty and has no predecessors.
 * Edges are sorted by source, with at most one for each pair of blocks.  Calls and names are sorted
 * by block. */
struct sp_shape {
    const char *name; /* as the assembler sees it */
    const char *file; /* "" if unknown */
    uint32_t line;
    uint32_t flags;
    uint64_t checksum; /* of the edges alone */
    struct sp_shape_block *blocks;
    struct sp_shape_edge *edges;
    struct sp_shape_call *calls;
    uint32_t block_count;
    uint32_t edge_count;
    uint32_t call_count;
    uint32_t name_count;
    struct sp_shape_name *names; /* only in a function with a dispatch */
    /* For profiles that count by line; sorted by block.  They are not stored. */
    uint32_t line_count;
    struct sp_shape_line *lines;
};

/* The sum of the sizes of its blocks. */
uint64_t sp_shape_size(const struct sp_shape *shape);

/* The value for the checksum field. */
uint64_t sp_shape_checksum(const struct sp_shape *shape);

/* Equal for two shapes whose edges, labels and strict hashes all agree, whatever their names. */
uint64_t sp_shape_body_hash(const struct sp_shape *shape);

/* The stored form, which the probe map and the profile share. */
void sp_shape_write(struct sp_buffer *output, const struct sp_shape *shape);

/* Checks every index and the order of edges, calls and names, failing the cursor.  The arrays come
 * from ARENA, but strings point into the cursor's bytes, which must outlive the shape. */
void sp_shape_read(struct sp_cursor *input, struct sp_arena *arena, struct sp_shape *shape);

#endif
