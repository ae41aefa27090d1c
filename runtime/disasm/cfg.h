/* The control-flow graph of one function's machine code.
 *
 *     struct sp_program *program = sp_program_open(elf, error);     (disasm/program.h)
 *     struct sp_cfg cfg = {0};
 *     sp_cfg_build(&cfg, program, sp_program_function_at(program, address));
 *     sp_cfg_destroy(&cfg);
 *
 * The blocks tile the function's parts: the main part first, by address, then each cold part.
 * Block 0 is the entry.  Calls do not end a block.  Padding after a jump or a return is a block of
 * its own, which nothing reaches, and padding before one ends a block. */
#ifndef SP_DISASM_CFG_H
#define SP_DISASM_CFG_H

#include "disasm/program.h"

enum {
    SP_FETCH_WINDOW = 32, /* the bytes by which processors cache decoded instructions */
};

enum sp_cfg_edge_kind {
    SP_CFG_TAKEN,
    SP_CFG_FALL_THROUGH,
    SP_CFG_INDIRECT,  /* through a jump table, or a computed goto */
    SP_CFG_EXCEPTION, /* to a landing pad */
};

struct sp_cfg_edge {
    uint32_t source;
    uint32_t target;
    enum sp_cfg_edge_kind kind;
};

struct sp_cfg_block {
    uint64_t address;
    uint32_t size;
    uint32_t first_instruction;
    uint32_t instruction_count; /* never zero */
    /* Its edges, in the order of their kinds.  A target stands once within each kind. */
    uint32_t first_edge;
    uint32_t edge_count;
    uint8_t part;
    bool is_reachable;
    bool is_padding; /* unreachable, and nothing but nops */
    bool is_pool;    /* data that can move with the function; see disasm/pools.h */
    bool runs_off;   /* it ends its part, and control may pass on */
};

/* A switch's table.  A relative one has 32-bit entries that count from its start, and a
 * compact one is as its DISPATCH says, the only code that uses it.  Any other holds addresses. */
struct sp_jump_table {
    uint64_t address;
    uint32_t entry_count;
    bool is_relative;
    bool is_compact;
    bool is_movable; /* the references to its address are all there are, and all serve the dispatch
                      */
    bool is_shared;  /* its bytes may serve something else too, so only a copy can be changed */
    struct sp_dispatch dispatch; /* its anchor is not among the references */
};

enum sp_use {
    SP_USE_TRANSFER, /* a call or a jump */
    SP_USE_ADDRESS,  /* takes the address, which follows what it names */
    SP_USE_FIXED,    /* reads or writes there, or counts from a symbol that is not code */
    SP_USE_PAGE,     /* the target is a page, which stays, whatever code lies in it */
    SP_USE_LITERAL,  /* names a pool of its own function, only to load from it */
};

/* A field of an instruction that names an address.  Jumps within the function are left out.
 * Of an address that is made in two steps, each is a reference with the whole target. */
struct sp_reference {
    uint64_t instruction;
    uint64_t target;
    struct sp_address_field field;
    uint8_t use;  /* an sp_use */
    bool is_base; /* it takes or loads an address of code, and computes with it */
};

struct sp_cfg {
    uint32_t function; /* its number in the program */
    SP_ARRAY(struct sp_instruction) instructions;
    SP_ARRAY(struct sp_cfg_block) blocks;
    SP_ARRAY(struct sp_cfg_edge) edges;
    SP_ARRAY(struct sp_jump_table) tables;
    SP_ARRAY(struct sp_reference) references; /* in the order of the instructions */
    /* Unless this is SP_SKIP_NONE the graph may lack edges: it will do for counts, but the code
     * must not be moved.  After SP_SKIP_UNDECODABLE, blocks may be missing too, or all be. */
    enum sp_skip_reason skip_reason;
    uint32_t main_instruction_count; /* those of the cold part follow */
    const struct sp_arch *arch;
    struct sp_decoder *decoder; /* kept from graph to graph */
};

/* CFG is zeroed, or holds an earlier graph, whose memory is used again. */
void sp_cfg_build(struct sp_cfg *cfg, const struct sp_program *program, uint32_t function);
void sp_cfg_destroy(struct sp_cfg *cfg);

/* The number of the block, or of the instruction, that contains ADDRESS; or SP_NONE. */
uint32_t sp_cfg_block_at(const struct sp_cfg *cfg, uint64_t address);
uint32_t sp_cfg_instruction_at(const struct sp_cfg *cfg, uint64_t address);

/* Where control arrives that runs off the end of PART: at the next part, across any padding.  Zero
 * if something else comes first. */
uint64_t sp_part_fall_through(const struct sp_program *program, const struct sp_part *part);

/* Where an entry of TABLE leads; zero if the file does not hold it. */
uint64_t sp_jump_table_target(const struct sp_image *image, const struct sp_jump_table *table,
                              uint32_t entry);

static inline size_t sp_jump_table_entry_size(const struct sp_jump_table *table)
{
    if (table->is_compact)
        return table->dispatch.entry_size;
    return table->is_relative ? 4 : 8;
}

/* Whether it takes an address, or reads or writes there. */
static inline bool sp_reference_is_operand(const struct sp_reference *reference)
{
    return reference->use == SP_USE_ADDRESS || reference->use == SP_USE_FIXED;
}

/* Whether it seems to be code, though nothing known reaches it. */
static inline bool sp_cfg_block_is_dead(const struct sp_cfg_block *block)
{
    return !block->is_reachable && !block->is_padding && !block->is_pool;
}

static inline const struct sp_instruction *sp_cfg_last_instruction(const struct sp_cfg *cfg,
                                                                   const struct sp_cfg_block *block)
{
    return &cfg->instructions.items[block->first_instruction + block->instruction_count - 1];
}

#endif
