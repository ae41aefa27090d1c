/* What the steps of sp_cfg_resolve_indirect_jumps() share. */
#ifndef SP_DISASM_RESOLVER_H
#define SP_DISASM_RESOLVER_H

#include "base/index.h"
#include "disasm/builder.h"

enum {
    SP_TRACE_LIMIT = 48 /* instructions looked at in a line */
};

enum sp_jump_form {
    SP_JUMP_OPAQUE, /* to an address that was loaded whole */
    SP_JUMP_SUM,
    SP_JUMP_INDEXED, /* through a table at a fixed address */
    SP_JUMP_COMPACT,
};

struct sp_indirect_jump {
    uint32_t instruction;
    enum sp_jump_form form;
    uint32_t sum;      /* the instruction that adds, */
    uint16_t terms[2]; /* and what */
    uint64_t table;    /* its address; zero if not known */
};

struct sp_resolver {
    struct sp_cfg_builder *builder;
    struct sp_cfg *cfg;
    const struct sp_pointers *pointers;
    SP_ARRAY(struct sp_indirect_jump) jumps;
    struct sp_index table_numbers; /* by address */
    SP_ARRAY(bool) is_used;        /* for each table, whether it is some jump's own */
    struct sp_addresses named;     /* sorted: the addresses that the function names */
    SP_ARRAY(uint32_t) labels;     /* instructions whose address is held outside the tables */
};

/* jump_tables.c: fills the tables of the graph, and gives each jump its own. */
void sp_resolver_find_tables(struct sp_resolver *resolver);

/* compact_tables.c: gives JUMP its table, if it ends a dispatch. */
void sp_resolver_find_compact_table(struct sp_resolver *resolver, struct sp_indirect_jump *jump);

void sp_resolver_add_table(struct sp_resolver *resolver, struct sp_jump_table table);

/* jump_tables.c: the table at ADDRESS, or null. */
struct sp_jump_table *sp_resolver_table_at(const struct sp_resolver *resolver, uint64_t address);

/* jump_tables.c: whether TABLE is no jump's own. */
bool sp_resolver_is_spare(const struct sp_resolver *resolver, const struct sp_jump_table *table);

/* jump_tables.c: the instruction that an entry names, or SP_NONE. */
uint32_t sp_resolver_entry(const struct sp_resolver *resolver, const struct sp_jump_table *table,
                           uint32_t entry);

/* labels.c: fills the labels, once the tables are known. */
void sp_resolver_find_labels(struct sp_resolver *resolver);

/* trace.c: the effect of the function's instruction of that NUMBER. */
struct sp_effect sp_trace_effect(const struct sp_cfg_builder *builder, uint32_t number);

/* SP_NO_REGISTER for an operand of another kind. */
uint16_t sp_operand_register(struct sp_operand operand);

/* LOCATION is a register. */
bool sp_effect_writes(const struct sp_effect *effect, uint32_t location);

/* Goes straight back from instruction *NUMBER to the one that sets WANTED. */
bool sp_trace_writer(const struct sp_cfg_builder *builder, uint32_t *number, uint16_t wanted,
                     struct sp_effect *effect);

/* Whether the address that REFERENCE takes or loads is soon added to, or is itself an addend.  With
 * IS_STRAIGHT, the search ends where control leaves the line of instructions. */
bool sp_trace_arithmetic(const struct sp_cfg_builder *builder, const struct sp_reference *reference,
                         bool is_straight);

/* Whether ADDRESS can be in HOLDER at instruction NUMBER, having come there through registers and
 * slots of the stack.  The builder has the links of direct jumps. */
bool sp_trace_can_hold(const struct sp_cfg_builder *builder, uint32_t number, uint16_t holder,
                       uint64_t address);

/* The same for whatever address the instruction at WRITER computes or loads. */
bool sp_trace_can_feed(const struct sp_cfg_builder *builder, uint64_t writer, uint32_t number,
                       uint16_t holder);

/* Fills VALUES, sorted, with the addresses that the register HOLDER may have at instruction NUMBER.
 * Zero stands for all that was not made from constants or literals, in registers alone. */
void sp_trace_addresses(const struct sp_cfg_builder *builder, uint32_t number, uint16_t holder,
                        struct sp_addresses *values);

/* The register through which the code at ADDRESS does nothing but jump, as a retpoline does;
 * SP_NO_REGISTER if it is no such thunk. */
uint16_t sp_trace_thunk(const struct sp_program *program, uint64_t address);

#endif
