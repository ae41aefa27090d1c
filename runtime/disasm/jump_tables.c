/* Finds the jump tables of a function, and where they end.
 *
 * Any data that the function takes the address of is tried as a table, whether or not a jump was
 * seen to use it.  A table ends at the first entry that leads elsewhere or lacks its relocation,
 * and at the next address that any code takes.  What is found so is proved by a jump that uses it;
 * and without relocations, by a range check that allows just as many cases. */
#include "disasm/resolver.h"

uint32_t sp_resolver_entry(const struct sp_resolver *resolver, const struct sp_jump_table *table,
                           uint32_t entry)
{
    const struct sp_image *image = &resolver->builder->program->image;
    return sp_cfg_instruction_starting(resolver->cfg, sp_jump_table_target(image, table, entry));
}

/* GCC points the entries of impossible cases at the end of the function, or at an empty cold part,
 * which lies at the border of some other function. */
static bool is_border(const struct sp_program *program, uint64_t target)
{
    size_t number = sp_program_part_from(program, target - 1);
    if (number == program->parts.count)
        return false;
    const struct sp_part *part = &program->parts.items[number];
    return target == part->address + part->size || (number && target <= part->address);
}

static bool has_distance_at(const struct sp_pointers *pointers, uint64_t place)
{
    size_t number = SP_ARRAY_SEARCH(&pointers->distances, place);
    return number < pointers->distances.count && pointers->distances.items[number] == place;
}

static uint64_t next_named(const struct sp_resolver *resolver, const struct sp_jump_table *table)
{
    const struct sp_pointers *pointers = resolver->pointers;
    size_t own = SP_ARRAY_SEARCH(&resolver->named, table->address + 1);
    size_t any = SP_ARRAY_SEARCH(&pointers->anchors, table->address + 1);
    if (table->is_relative && any < pointers->anchors.count)
        return pointers->anchors.items[any];
    return own < resolver->named.count ? resolver->named.items[own] : UINT64_MAX;
}

struct sp_jump_table *sp_resolver_table_at(const struct sp_resolver *resolver, uint64_t address)
{
    uint32_t number = sp_index_find(&resolver->table_numbers, address);
    return number == SP_NONE ? NULL : &resolver->cfg->tables.items[number];
}

void sp_resolver_add_table(struct sp_resolver *resolver, struct sp_jump_table table)
{
    sp_index_set(&resolver->table_numbers, table.address, (uint32_t)resolver->cfg->tables.count);
    SP_ARRAY_PUSH(&resolver->cfg->tables, table);
    SP_ARRAY_PUSH(&resolver->is_used, false);
}

/* Takes entries for as long as they lead to instructions of the function. */
static void try_table(struct sp_resolver *resolver, uint64_t address, bool is_relative)
{
    const struct sp_program *program = resolver->builder->program;
    struct sp_jump_table table = {.address = address, .is_relative = is_relative};
    bool needs_relocation = is_relative && resolver->pointers->has_relocations;
    bool leads_inside = false;
    uint64_t limit = next_named(resolver, &table);
    for (uint64_t place = address; place < limit; place += sp_jump_table_entry_size(&table)) {
        if (needs_relocation && !has_distance_at(resolver->pointers, place))
            break;
        if (sp_resolver_entry(resolver, &table, table.entry_count) != SP_NONE)
            leads_inside = true;
        else if (!is_border(program,
                            sp_jump_table_target(&program->image, &table, table.entry_count)))
            break;
        table.entry_count++;
    }
    if (leads_inside && !sp_resolver_table_at(resolver, address))
        sp_resolver_add_table(resolver, table);
}

static void try_named_data(struct sp_resolver *resolver)
{
    const struct sp_cfg *cfg = resolver->cfg;
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (!sp_reference_is_operand(reference))
            continue;
        uint32_t instruction = sp_cfg_instruction_at(cfg, reference->instruction);
        if (!(cfg->instructions.items[instruction].flags & SP_IS_ADDRESSING))
            continue;
        const struct sp_section *section =
            sp_image_section_at(&resolver->builder->program->image, reference->target);
        if (section && !(section->header.sh_flags & SHF_EXECINSTR))
            try_table(resolver, reference->target, true);
    }
}

/* An instruction that puts the address of a table into a register. */
struct load {
    uint64_t table;
    uint32_t instruction;
    uint16_t destination;
};

struct loads {
    struct load *items;
    size_t count;
    size_t capacity;
};

static void find_loads(const struct sp_resolver *resolver, struct loads *loads)
{
    const struct sp_cfg *cfg = resolver->cfg;
    for (size_t number = 0; cfg->tables.count && number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (!sp_reference_is_operand(reference) ||
            !sp_resolver_table_at(resolver, reference->target))
            continue;
        uint32_t instruction = sp_cfg_instruction_at(cfg, reference->instruction);
        uint16_t destination =
            sp_operand_register(sp_trace_effect(resolver->builder, instruction).destination);
        if (destination)
            SP_ARRAY_PUSH(loads, (struct load){reference->target, instruction, destination});
    }
}

/* The table whose address was last put into a term of the sum, going by the order of the code. */
static uint64_t table_of_sum(const struct loads *loads, const struct sp_indirect_jump *jump)
{
    uint64_t found = 0;
    for (size_t number = 0; number < loads->count; number++) {
        const struct load *load = &loads->items[number];
        if (found && load->instruction > jump->instruction)
            break;
        if (load->destination == jump->terms[0] || load->destination == jump->terms[1])
            found = load->table;
    }
    return found;
}

/* The number of cases that the comparison before BRANCH lets through; zero if there is none. */
static uint64_t cases_compared(const struct sp_cfg_builder *builder, uint32_t branch)
{
    struct sp_effect effect;
    return sp_trace_writer(builder, &branch, SP_CONDITION_FLAGS, &effect) &&
                   effect.operation == SP_OPERATION_COMPARE &&
                   effect.source.kind == SP_OPERAND_IMMEDIATE
               ? effect.source.value + 1
               : 0;
}

/* The number of cases that the range check before JUMP allows; zero if there is none. */
static uint64_t cases_allowed(struct sp_resolver *resolver, uint32_t jump)
{
    const struct sp_instruction *instructions = resolver->cfg->instructions.items;
    uint32_t first = jump;
    while (first && instructions[first - 1].kind <= SP_INSTRUCTION_NOP)
        first--;
    if (first && (instructions[first - 1].flags & SP_IS_IF_ABOVE))
        return cases_compared(resolver->builder, first - 1);
    for (uint32_t number = 0; number < resolver->cfg->instructions.count; number++) {
        if ((instructions[number].flags & SP_IS_IF_NOT_ABOVE) &&
            instructions[number].target >= instructions[first].address &&
            instructions[number].target <= instructions[jump].address)
            return cases_compared(resolver->builder, number);
    }
    return 0;
}

/* Entries beyond the range check belong to something else, unless they too lead inside. */
static void prove_size(struct sp_resolver *resolver, const struct sp_indirect_jump *jump)
{
    struct sp_jump_table *table = sp_resolver_table_at(resolver, jump->table);
    if (!table || table->is_compact)
        return;
    uint64_t cases = cases_allowed(resolver, jump->instruction);
    while (cases && table->entry_count > cases &&
           sp_resolver_entry(resolver, table, table->entry_count - 1) == SP_NONE)
        table->entry_count--;
    if (table->entry_count != cases)
        sp_cfg_skip(resolver->cfg, SP_SKIP_UNPROVEN_TABLE);
}

bool sp_resolver_is_spare(const struct sp_resolver *resolver, const struct sp_jump_table *table)
{
    return !resolver->is_used.items[table - resolver->cfg->tables.items];
}

/* The order of the code misleads where a table's address is taken long before its use. */
static bool reaches_a_sum(struct sp_resolver *resolver, const struct sp_jump_table *table)
{
    for (size_t number = 0; number < resolver->jumps.count; number++) {
        const struct sp_indirect_jump *jump = &resolver->jumps.items[number];
        for (unsigned term = 0; term < 2 && jump->form == SP_JUMP_SUM; term++) {
            if (jump->terms[term] &&
                sp_trace_can_hold(resolver->builder, jump->sum, jump->terms[term], table->address))
                return true;
        }
    }
    return false;
}

static void prove_tables(struct sp_resolver *resolver)
{
    struct sp_cfg *cfg = resolver->cfg;
    bool has_relocations = resolver->pointers->has_relocations;
    for (size_t number = 0; number < resolver->jumps.count && !has_relocations; number++)
        prove_size(resolver, &resolver->jumps.items[number]);
    for (size_t number = 0; number < cfg->tables.count && !cfg->skip_reason; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        if (!sp_resolver_is_spare(resolver, table))
            continue;
        if (!resolver->jumps.count || (has_relocations && !reaches_a_sum(resolver, table)))
            sp_cfg_skip(cfg, SP_SKIP_INNER_REFERENCE);
        else if (!has_relocations)
            sp_cfg_skip(cfg, SP_SKIP_UNPROVEN_TABLE);
    }
}

void sp_resolver_find_tables(struct sp_resolver *resolver)
{
    try_named_data(resolver);
    struct loads loads = {0};
    find_loads(resolver, &loads);
    for (size_t number = 0; number < resolver->jumps.count; number++) {
        struct sp_indirect_jump *jump = &resolver->jumps.items[number];
        if (jump->form == SP_JUMP_INDEXED)
            try_table(resolver, jump->table, false);
        else if (jump->form == SP_JUMP_SUM)
            jump->table = table_of_sum(&loads, jump);
        const struct sp_jump_table *own = sp_resolver_table_at(resolver, jump->table);
        if (own)
            resolver->is_used.items[own - resolver->cfg->tables.items] = true;
    }
    SP_ARRAY_DESTROY(&loads);
    prove_tables(resolver);
}

uint64_t sp_jump_table_target(const struct sp_image *image, const struct sp_jump_table *table,
                              uint32_t entry)
{
    size_t size = sp_jump_table_entry_size(table);
    const uint8_t *bytes = sp_image_bytes_at(image, table->address + entry * size, size);
    if (!bytes)
        return 0;
    uint64_t value = (uint64_t)sp_load_signed(bytes, size);
    if (!table->is_compact)
        return (table->is_relative ? table->address : 0) + value;
    if (!table->dispatch.is_signed)
        value &= (UINT64_C(1) << 8 * size) - 1;
    return table->dispatch.base + (value << table->dispatch.shift);
}
