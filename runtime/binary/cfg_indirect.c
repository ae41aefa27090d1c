/* Finds where a function's indirect jumps can go.
 *
 * Safety does not rest on matching instruction patterns.  What a jump can reach is found from the
 * other side: the labels whose address data or code holds, and the tables of distances whose
 * address the function takes.  Patterns say which jump uses which table.  A label or a table that
 * no jump is shown to use puts the function in doubt; it is still linked, for the sake of counts.
 *
 * What leaves no trace is the difference of two labels, as in "goto *(&&base + offsets[i])".  It
 * shows as a sum that no table explains, as arithmetic on a label, as a lone label, or as code that
 * nothing reaches.  Each of these puts the function in doubt too. */
#include "binary/cfg_resolver.h"

static void read_sum(const struct sp_tracer *tracer, uint32_t number, struct sp_indirect_jump *jump)
{
    const ZydisDecodedOperand *source = &tracer->operands[1];
    bool is_lea = tracer->decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
    if (is_lea && source->mem.base == ZYDIS_REGISTER_RIP)
        return;
    jump->form = SP_JUMP_SUM;
    jump->sum = number;
    jump->terms[0] = is_lea ? source->mem.base : sp_operand_register(source);
    jump->terms[1] = is_lea ? source->mem.index : sp_operand_register(&tracer->operands[0]);
}

/* The jump of that NUMBER goes to the address in SOURCE. */
static struct sp_indirect_jump read_jump(struct sp_resolver *resolver, uint32_t number,
                                         ZydisDecodedOperand source)
{
    struct sp_tracer *tracer = &resolver->tracer;
    struct sp_indirect_jump jump = {.instruction = number};
    while (source.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        if (!sp_tracer_find_writer(tracer, &number, sp_operand_register(&source)))
            return jump;
        ZydisMnemonic mnemonic = tracer->decoded.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
            mnemonic == ZYDIS_MNEMONIC_LEA)
            read_sum(tracer, number, &jump);
        if (mnemonic != ZYDIS_MNEMONIC_MOV)
            return jump;
        source = tracer->operands[1];
    }
    if (source.type == ZYDIS_OPERAND_TYPE_MEMORY && source.mem.base == ZYDIS_REGISTER_NONE &&
        source.mem.scale == 8 && resolver->pointers->is_fixed) {
        jump.form = SP_JUMP_INDEXED;
        jump.table = (uint64_t)source.mem.disp.value;
    }
    return jump;
}

/* A direct jump to a thunk stands for the indirect jump that the thunk makes. */
static void find_jumps(struct sp_resolver *resolver)
{
    struct sp_tracer *tracer = &resolver->tracer;
    for (uint32_t number = 0; number < resolver->cfg->instructions.count; number++) {
        const struct sp_instruction *instruction = &resolver->cfg->instructions.items[number];
        if (instruction->kind == SP_INSTRUCTION_INDIRECT_JUMP) {
            sp_tracer_decode(tracer, number);
            SP_ARRAY_PUSH(&resolver->jumps, read_jump(resolver, number, tracer->operands[0]));
        } else if (instruction->kind == SP_INSTRUCTION_JUMP &&
                   sp_function_part_at(resolver->builder->function, instruction->target) ==
                       SP_NONE) {
            ZydisDecodedOperand source = {.type = ZYDIS_OPERAND_TYPE_REGISTER};
            source.reg.value = sp_tracer_read_thunk(tracer, instruction->target);
            if (source.reg.value)
                SP_ARRAY_PUSH(&resolver->jumps, read_jump(resolver, number, source));
        }
    }
}

static void list_named(struct sp_resolver *resolver)
{
    const struct sp_cfg *cfg = resolver->cfg;
    for (size_t number = 0; number < cfg->references.count; number++) {
        if (cfg->references.items[number].use != SP_USE_TRANSFER)
            SP_ARRAY_PUSH(&resolver->named, cfg->references.items[number].target);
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
    if (is_open_sum &&
        (!cfg->tables.count || resolver->labels.count || !resolver->pointers->has_relocations))
        sp_cfg_doubt(cfg, SP_DOUBT_LABEL_ARITHMETIC);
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
        bool loads_code = reference->use == SP_USE_FIXED &&
                          sp_pointers_held_at(resolver->pointers, reference->target);
        if (takes_code || loads_code)
            reference->is_base = sp_tracer_finds_arithmetic(&resolver->tracer, reference, true);
    }
}

void sp_cfg_resolve_indirect_jumps(struct sp_cfg_builder *builder)
{
    struct sp_resolver resolver = {
        .builder = builder, .cfg = builder->cfg, .pointers = &builder->program->pointers};
    sp_tracer_start(&resolver.tracer, builder);
    find_jumps(&resolver);
    list_named(&resolver);
    sp_resolver_find_tables(&resolver);
    for (size_t number = 0; number < resolver.jumps.count; number++)
        builder->has_opaque_jump |=
            !sp_resolver_table_at(&resolver, resolver.jumps.items[number].table);
    sp_resolver_find_labels(&resolver);
    for (size_t number = 0; number < resolver.jumps.count; number++)
        link_jump(&resolver, &resolver.jumps.items[number]);
    mark_bases(&resolver);
    SP_ARRAY_RELEASE(&resolver.jumps);
    SP_ARRAY_RELEASE(&resolver.named);
    SP_ARRAY_RELEASE(&resolver.labels);
}
