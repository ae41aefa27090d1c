/* The pieces of which the probe map's section is made (doc/internals/probe-map.md).
 *
 * Each compiled unit contributes chunks, and the linker joins them.  Only the compiler, which
 * must leave addresses to the assembler, needs to write them one at a time. */
#ifndef SP_PROBEMAP_CHUNKS_H
#define SP_PROBEMAP_CHUNKS_H

#include "probemap/probe_map.h"

#define SP_CHUNK_MAGIC UINT32_C(0x704d7053) /* "SpMp" */
#define SP_CHUNK_VERSION 2

/* No chunk may unpack to more than this. */
#define SP_CHUNK_SIZE_LIMIT (UINT32_C(1) << 29)

/* Deeper inlining is not recorded. */
#define SP_MAP_DEPTH_LIMIT 200

enum sp_chunk_kind {
    SP_CHUNK_UNIT = 1,
    SP_CHUNK_CODE = 2,
    SP_CHUNK_DIGEST = 3,
    SP_CHUNK_TABLES = 4
};

/* The flags of a block in a code chunk, which share a number with its count of probes. */
enum sp_chunk_block_flag {
    SP_CHUNK_BLOCK_STARTS_RUN = 1 << 0,
    SP_CHUNK_BLOCK_HAS_COUNT = 1 << 1,
    SP_CHUNK_BLOCK_HAS_CALL = 1 << 2,
    SP_CHUNK_BLOCK_FLAG_BITS = 3
};

enum sp_chunk_test_kind {
    SP_CHUNK_JUMP,
    SP_CHUNK_LOOSE_MOVE, /* without a source branch */
    SP_CHUNK_MOVE,
    SP_CHUNK_MOVE_FAILING_FOR_ARM,
    SP_CHUNK_MOVE_HOLDING_FOR_ARM,
    SP_CHUNK_TEST_KINDS
};

/* In the byte that gives the size of an address. */
#define SP_CHUNK_BIG_ENDIAN 0x80

/* The ULEB128 size of the body follows the header. */
void sp_chunk_write_header(struct sp_buffer *output, enum sp_chunk_kind kind);

/* Whole chunks. */
void sp_chunk_write_unit(struct sp_buffer *output, const struct sp_map_unit *unit);
void sp_chunk_write_digest(struct sp_buffer *output, struct sp_map_bytes digest);

/* The body of a code chunk as far as the addresses.  What must follow is, for each block, its
 * address if it starts a run, and its size as ULEB128; then the offsets of all moves, likewise. */
void sp_chunk_describe_code(struct sp_buffer *output, const struct sp_map_code *code, size_t count,
                            uint8_t address_format);

/* Whether a block does not begin where the one before it ends. */
bool sp_chunk_block_starts_run(const struct sp_map_code *code, uint32_t block);

/* Choosing, for each probe in a compiled function, the instructions that speak for it (select.c).
 */

/* One machine instruction that came from a source statement. */
struct sp_candidate {
    uint32_t context;
    uint32_t block;     /* the probe */
    uint32_t statement; /* tells the statements of one probe apart */
    uint32_t machine_block;
    enum sp_probe_role role;
    uint32_t pattern; /* equal for instructions of the same form */
    bool is_call;     /* or the test before a promoted one */
};

/* Fills in the probes of CODE's blocks, from ARENA.  CANDIDATES is reordered.
 * MAY_BE_UNROLLED tells that the compiler was free to unroll loops in this function. */
void sp_select_probe_instructions(struct sp_map_code *code, struct sp_candidate *candidates,
                                  size_t count, bool may_be_unrolled, struct sp_arena *arena);

#endif
