/* What the steps of sp_cfg_build() share.  Nothing else includes this. */
#ifndef SP_DISASM_BUILDER_H
#define SP_DISASM_BUILDER_H

#include "disasm/cfg.h"

/* Control may pass from one instruction to another, both given by number. */
struct sp_link {
    uint32_t source;
    uint32_t target;
    enum sp_cfg_edge_kind kind;
};

struct sp_cfg_builder {
    struct sp_cfg *cfg;
    const struct sp_program *program;
    const struct sp_machine_function *function;
    SP_ARRAY(struct sp_link) links;
    bool has_opaque_jump; /* an indirect jump that uses no known table */
};

/* The first reason is the one that is kept. */
static inline void sp_cfg_skip(struct sp_cfg *cfg, enum sp_skip_reason skip_reason)
{
    if (!cfg->skip_reason)
        cfg->skip_reason = skip_reason;
}

/* Fills the instructions and the references of the graph. */
void sp_cfg_decode(struct sp_cfg_builder *builder);

/* Adds the references that complete those of SP_USE_PAGE. */
void sp_cfg_pair_pages(struct sp_cfg_builder *builder);

/* Finds the jump tables and the labels, and links each indirect jump to its targets. */
void sp_cfg_resolve_indirect_jumps(struct sp_cfg_builder *builder);

/* The number of the instruction that starts at ADDRESS, or SP_NONE. */
uint32_t sp_cfg_instruction_starting(const struct sp_cfg *cfg, uint64_t address);

#endif
