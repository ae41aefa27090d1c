/* The probe map: what the plugin leaves in a binary's .debug.staleprof section.
 *
 * It has two halves.  Units hold the shapes of source functions, as they were before inlining.
 * Code records say, for each machine block, which probes left instructions in it and in which
 * inline context.  doc/internals/probe-map.md gives the bytes. */
#ifndef SP_PROBEMAP_PROBE_MAP_H
#define SP_PROBEMAP_PROBE_MAP_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"
#include "cfg/shape.h"

#define SP_PROBE_MAP_SECTION ".debug.staleprof"

struct sp_map_bytes {
    const uint8_t *bytes;
    size_t size;
};

struct sp_map_unit {
    const char *path;
    uint64_t id; /* function number N of the unit has the id sp_function_id(id, N) */
    uint32_t fingerprint_version;
    bool counts_exactly; /* built with the plugin's "exact" argument */
    struct sp_shape *functions;
    uint32_t function_count;
    struct sp_map_bytes outcome; /* sp_apply_write_outcome(); empty if built without a profile */
};

/* A source function within one machine function.  Parents come before their children. */
struct sp_map_context {
    uint64_t function_id;
    const struct sp_shape *shape; /* null if the map lacks the function's unit */
    uint32_t parent;              /* SP_NONE unless it was inlined */
    uint32_t call;                /* the parent's call probe */
};

/* The counts of all machine blocks that hold a witness of a probe add up to the probe's count. */
enum sp_probe_role {
    SP_PROBE_WITNESS_MOVABLE, /* plain computation, which may have been hoisted or sunk */
    SP_PROBE_WITNESS_BRANCH,  /* the block's branch, which jump threading may bypass */
    SP_PROBE_WITNESS_EFFECT,  /* a call or a store */
    SP_PROBE_ROLE_COUNT
};

/* With a shape in its context, BLOCK is within that shape. */
struct sp_map_probe {
    uint32_t context;
    uint32_t block;
    enum sp_probe_role role;
    uint32_t copies; /* executions of the probe for one of the machine block: more if unrolled */
};

/* A conditional jump that stands for a source branch, or any conditional move or set. */
struct sp_map_test {
    uint32_t context;
    uint32_t block; /* that ends in the source branch; SP_NONE for a move that stands for none */
    bool is_move;
    /* The rest is for moves. */
    bool holds_for_arm; /* whether the instruction's condition holds when ARM is chosen, or fails */
    uint32_t arm;       /* a block that probably follows BLOCK, or SP_NONE */
    uint32_t offset;    /* in the machine block; a rewriter may have shifted it by some padding */
};

struct sp_map_block {
    uint64_t address;
    uint32_t size; /* with any padding that follows */
    bool has_count;
    uint64_t count; /* what GCC ended with, in a function that had a profile */
    struct sp_map_probe *probes;
    uint32_t probe_count;
    /* If the block starts with a call that is indirect in the source: its probe.  Else SP_NONE. */
    uint32_t call_context;
    uint32_t call;
    struct sp_map_test *tests; /* in the order of the code */
    uint32_t test_count;
    bool has_vectors;
};

/* One machine function with its cold part.  Block 0 is its entry. */
struct sp_map_code {
    uint64_t function_id; /* the source function that it is, or is a clone of; zero if none */
    bool is_fragment;     /* a ".part" clone, which is entered in the middle of its source */
    struct sp_map_context *contexts;
    struct sp_map_block *blocks;
    uint32_t context_count;
    uint32_t block_count;
};

/* A jump table whose entries have no relocations. */
struct sp_map_table {
    uint64_t jump; /* the address of the instruction that jumps through it */
    uint64_t address;
    uint32_t entry_count;
    uint8_t entry_size;
};

struct sp_map_tables {
    struct sp_map_table *items; /* sorted by jump, without discarded code */
    size_t count;
    size_t capacity; /* as in SP_ARRAY, whose macros apply */
};

struct sp_probe_map {
    SP_ARRAY(struct sp_map_unit) units;    /* sorted by id, each once */
    SP_ARRAY(struct sp_map_code) code;     /* sorted by entry address, without discarded code */
    SP_ARRAY(struct sp_map_bytes) digests; /* sp_apply_write_digest(), each once */
    struct sp_map_tables tables;
    struct sp_arena arena;
};

/* Reads the section's uncompressed contents, which need not outlive the map.  NAME is for messages.
 */
struct sp_probe_map *sp_probe_map_read(const void *bytes, size_t size, const char *name,
                                       struct sp_error *error);
void sp_probe_map_free(struct sp_probe_map *map);

/* Fills just TABLES, which takes far less time.  A damaged map has none. */
void sp_probe_map_read_tables(const void *bytes, size_t size, struct sp_map_tables *tables);

/* The unit that holds a function, or null. */
const struct sp_map_unit *sp_probe_map_unit_of(const struct sp_probe_map *map,
                                               uint64_t function_id);

/* New contents for the section, after the caller has changed the addresses, sizes and counts of
 * blocks, or removed some.  Blocks need not be adjacent or in order of address. */
void sp_probe_map_write(const struct sp_probe_map *map, struct sp_buffer *output);

#endif
