/* Finds the compact jump tables that more than one function names.
 *
 * They have no relocations, so to a linker that folds equal sections the tables of two functions
 * can be equal.  New entries for one of them would lead the other astray. */
#include "base/index.h"
#include "disasm/pools.h"
#include "rewrite/rewriter.h"

#define SEVERAL_FUNCTIONS (SP_NONE - 1)

/* USERS leads from the address of a table to the function that names it. */
static void note_user(struct sp_index *users, uint64_t address, uint32_t function)
{
    uint32_t known = sp_index_find(users, address);
    sp_index_set(users, address,
                 known == SP_NONE || known == function ? function : SEVERAL_FUNCTIONS);
}

static void note_owner(struct sp_index *users, const struct sp_plan *plan, uint32_t function)
{
    for (uint32_t number = 0; number < plan->table_count; number++) {
        if (plan->tables[number].is_compact)
            note_user(users, plan->tables[number].address, function);
    }
}

/* A function whose own use of the table was not proved still takes or loads its address. */
static void note_references(struct sp_index *users, const struct sp_rewriter *rewriter,
                            uint32_t function)
{
    const struct sp_plan *plan = &rewriter->plans[function];
    for (uint32_t number = 0; number < plan->reference_count; number++) {
        const struct sp_reference *reference = &plan->references[number];
        uint64_t address = sp_program_literal_at(rewriter->program, reference->target);
        if (!address && sp_reference_is_operand(reference))
            address = reference->target;
        if (sp_index_find(users, address) != SP_NONE)
            note_user(users, address, function);
    }
}

static void judge_tables(struct sp_rewriter *rewriter, const struct sp_index *users,
                         uint32_t function)
{
    struct sp_plan *plan = &rewriter->plans[function];
    for (uint32_t number = 0; number < plan->table_count; number++) {
        struct sp_jump_table *table = &plan->tables[number];
        bool has_others = sp_index_find(users, table->address) == SEVERAL_FUNCTIONS;
        table->is_shared |= has_others;
        if (table->is_shared && !table->is_movable)
            sp_rewriter_leave_alone(rewriter, function,
                                    has_others ? SP_SKIP_FIXED_REFERENCE : SP_SKIP_UNPROVEN_TABLE);
    }
}

void sp_rewriter_pin_shared_tables(struct sp_rewriter *rewriter)
{
    size_t count = rewriter->arch->read_dispatch ? rewriter->program->functions.count : 0;
    struct sp_index users = {0};
    for (uint32_t function = 0; function < count; function++)
        note_owner(&users, &rewriter->plans[function], function);
    for (uint32_t function = 0; function < count; function++)
        note_references(&users, rewriter, function);
    for (uint32_t function = 0; function < count; function++)
        judge_tables(rewriter, &users, function);
    sp_index_destroy(&users);
}
