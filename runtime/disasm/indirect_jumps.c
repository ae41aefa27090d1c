/* Finds where a function's indirect jumps can go.
 *
 * Safety does not rest on matching instruction patterns.  What a jump can reach is found from the
 * other side: the labels whose address data or code holds, and the tables of distances whose
 * address the function takes.  Patterns say which jump uses which table.  A label or a table that
 * no jump is shown to use is a reason to skip the function; it is still linked, for the sake of
 * counts.
 *
 * What leaves no trace is the difference of two labels, as in "goto *(&&base + offsets[i])".  It
 * shows as a sum that no table explains, as arithmetic on a label, as a lone label, or as code that
 * nothing reaches.  Each of these is such a reason too. */
#include "disasm/pools.h"
#include "disasm/resolver.h"

static void read_sum(const struct sp_effect *effect, uint32_t number, struct sp_indirect_jump *jump)
{
    bool is_address = effect->operation == SP_OPERATION_ADDRESS;
    if (is_address && effect->source.base == SP_PROGRAM_COUNTER)
        return;
    jump->form = SP_JUMP_SUM;
    jump->sum = number;
    jump->terms[0] = is_address ? effect->source.base : sp_operand_register(effect->source);
    jump->terms[1] = is_address ? effect->source.index : sp_operand_register(effect->destination);
}

/* The jump of that NUMBER goes to the address in SOURCE. */
static struct sp_indirect_jump read_jump(struct sp_resolver *resolver, uint32_t number,
                                         struct sp_operand source)
{
    struct sp_indirect_jump jump = {.instruction = number};
    while (source.kind == SP_OPERAND_REGISTER) {
        struct sp_effect effect;
        if (!sp_trace_writer(resolver->builder, &number, source.base, &effect))
            return jump;
        if (effect.operation == SP_OPERATION_SUM || effect.operation == SP_OPERATION_ADDRESS)
            read_sum(&effect, number, &jump);
        if (effect.operation != SP_OPERATION_COPY)
            return jump;
        source = effect.source;
    }
    if (source.kind == SP_OPERAND_MEMORY && !source.base && source.scale == sizeof(uint64_t) &&
        resolver->pointers->is_fixed) {
        jump.form = SP_JUMP_INDEXED;
        jump.table = source.value;
    }
    return jump;
}

/* A direct jump to a thunk stands for the indirect jump that the thunk makes. */
static void find_jumps(struct sp_resolver *resolver)
{
    const struct sp_cfg_builder *builder = resolver->builder;
    for (uint32_t number = 0; number < resolver->cfg->instructions.count; number++) {
        const struct sp_instruction *instruction = &resolver->cfg->instructions.items[number];
        if (instruction->kind == SP_INSTRUCTION_INDIRECT_JUMP) {
            struct sp_operand source = sp_trace_effect(builder, number).destination;
            SP_ARRAY_PUSH(&resolver->jumps, read_jump(resolver, number, source));
        } else if (instruction->kind == SP_INSTRUCTION_JUMP &&
                   sp_function_part_at(builder->function, instruction->target) == SP_NONE) {
            struct sp_operand source = {
                SP_OPERAND_REGISTER, .base = sp_trace_thunk(builder->program, instruction->target)};
            if (source.base)
                SP_ARRAY_PUSH(&resolver->jumps, read_jump(resolver, number, source));
        }
    }
}

static void list_named(struct sp_resolver *resolver)
{
    const struct sp_cfg *cfg = resolver->cfg;
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        uint64_t literal = sp_reference_literal(resolver->builder->program, reference);
        if (literal || sp_reference_is_operand(reference))
            SP_ARRAY_PUSH(&resolver->named, literal ? literal : reference->target);
    }
    for (size_t number = 0; number < resolver->jumps.count; number++)
        SP_ARRAY_PUSH(&resolver->named, resolver->jumps.items[number].table);
    SP_ARRAY_COMBINE(&resolver->named, sp_addresses_compare, NULL);
}

static void add_link(struct sp_resolver *resolver, const struct sp_indirect_jump *jump,
                     uint32_t target)
{
    if (target != SP_NONE)
        SP_ARRAY_PUSH(&resolver->builder->links,
                      (struct sp_link){jump->instruction, target, SP_CFG_INDIRECT});
}

static void link_jump(struct sp_resolver *resolver, const struct sp_indirect_jump *jump)
{
    struct sp_cfg *cfg = resolver->cfg;
    const struct sp_jump_table *own = sp_resolver_table_at(resolver, jump->table);
    bool is_open_sum = jump->form == SP_JUMP_SUM && !own;
    if (is_open_sum && (cfg->arch->read_dispatch || !cfg->tables.count || resolver->labels.count ||
                        !resolver->pointers->has_relocations))
        sp_cfg_skip(cfg, SP_SKIP_LABEL_ARITHMETIC);
    for (size_t number = 0; number < cfg->tables.count; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        if (table != own && !is_open_sum && !sp_resolver_is_spare(resolver, table))
            continue;
        for (uint32_t entry = 0; entry < table->entry_count; entry++)
            add_link(resolver, jump, sp_resolver_entry(resolver, table, entry));
    }
    if (own && resolver->builder->has_opaque_jump)
        return;
    for (size_t number = 0; number < resolver->labels.count; number++)
        add_link(resolver, jump, resolver->labels.items[number]);
}

/* An address that is computed with may stand for those of its neighbours too. */
static void mark_bases(struct sp_resolver *resolver)
{
    for (size_t number = 0; number < resolver->cfg->references.count; number++) {
        struct sp_reference *reference = &resolver->cfg->references.items[number];
        bool takes_code =
            reference->use == SP_USE_ADDRESS &&
            sp_program_function_at(resolver->builder->program, reference->target) != SP_NONE;
        bool loads_code = reference->field.is_accessed &&
                          sp_pointers_held_at(resolver->pointers, reference->target);
        if (takes_code || loads_code)
            reference->is_base = sp_trace_arithmetic(resolver->builder, reference, true);
    }
}

void sp_cfg_resolve_indirect_jumps(struct sp_cfg_builder *builder)
{
    struct sp_resolver resolver = {
        .builder = builder, .cfg = builder->cfg, .pointers = &builder->program->pointers};
    find_jumps(&resolver);
    for (size_t number = 0; number < resolver.jumps.count; number++)
        sp_resolver_find_compact_table(&resolver, &resolver.jumps.items[number]);
    list_named(&resolver);
    sp_resolver_find_tables(&resolver);
    for (size_t number = 0; number < resolver.jumps.count; number++)
        builder->has_opaque_jump |=
            !sp_resolver_table_at(&resolver, resolver.jumps.items[number].table);
    sp_resolver_find_labels(&resolver);
    for (size_t number = 0; number < resolver.jumps.count; number++)
        link_jump(&resolver, &resolver.jumps.items[number]);
    mark_bases(&resolver);
    SP_ARRAY_DESTROY(&resolver.jumps);
    sp_index_destroy(&resolver.table_numbers);
    SP_ARRAY_DESTROY(&resolver.is_used);
    SP_ARRAY_DESTROY(&resolver.named);
    SP_ARRAY_DESTROY(&resolver.labels);
}
