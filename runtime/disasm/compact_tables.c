/* Finds the jump tables whose entries are small distances from a label.
 *
 * Such a table has no relocations, so nothing in the data tells where it ends.  The instructions
 * before the jump give the size of an entry and the label.  The table's address and length come
 * from the probe map, if the code bears them out.  Without a description the code must prove both:
 * one address reaches the load, and the only way there leads through a range check of its index. */
#include "disasm/pools.h"
#include "disasm/resolver.h"

enum {
    ENTRY_LIMIT = 1 << 16
};

struct finding {
    struct sp_resolver *resolver;
    struct sp_jump_table table;
    uint32_t load; /* numbers of instructions */
    uint32_t jump;
    struct sp_operand entry; /* what the load reads */
};

static bool is_jumped_to(const struct sp_cfg_builder *builder, uint32_t first, uint32_t last)
{
    for (size_t link = 0; link < builder->links.count; link++) {
        if (builder->links.items[link].target >= first && builder->links.items[link].target <= last)
            return true;
    }
    return false;
}

/* Padding after a jump does not run. */
static bool is_run_into(const struct sp_cfg_builder *builder, uint32_t number)
{
    const struct sp_instruction *instructions = builder->cfg->instructions.items;
    uint32_t before = number - 1;
    while (before && (instructions[before].kind == SP_INSTRUCTION_NOP ||
                      (instructions[before].flags & SP_IS_BREAKPOINT)))
        before--;
    return sp_instruction_continues(&instructions[before]) ||
           is_jumped_to(builder, before + 1, number - 1);
}

/* The only instruction from which control reaches that of this NUMBER, or SP_NONE. */
static uint32_t only_predecessor(const struct sp_cfg_builder *builder, uint32_t number)
{
    if (!number || number == builder->cfg->main_instruction_count)
        return SP_NONE;
    uint32_t found = is_run_into(builder, number) ? number - 1 : SP_NONE;
    for (size_t link = 0; link < builder->links.count; link++) {
        if (builder->links.items[link].target != number)
            continue;
        if (found != SP_NONE)
            return SP_NONE;
        found = builder->links.items[link].source;
    }
    return found;
}

/* Whether BRANCH leads to the instruction NEXT just if a value is not above another. */
static bool is_range_check(const struct sp_instruction *branch, const struct sp_instruction *next)
{
    bool is_taken = branch->target == next->address;
    return branch->flags & (is_taken ? SP_IS_IF_NOT_ABOVE : SP_IS_IF_ABOVE);
}

/* The number of cases that a range check of the index allows; zero if none guards the load. */
static uint64_t cases_allowed(const struct finding *finding)
{
    const struct sp_cfg_builder *builder = finding->resolver->builder;
    const struct sp_instruction *instructions = builder->cfg->instructions.items;
    uint16_t index = finding->entry.index;
    bool has_check = false;
    uint32_t next = finding->load;
    for (unsigned step = 0; step < SP_TRACE_LIMIT; step++) {
        uint32_t number = only_predecessor(builder, next);
        if (number == SP_NONE || sp_instruction_is_call(&instructions[number]))
            return 0;
        has_check |= is_range_check(&instructions[number], &instructions[next]);
        struct sp_effect effect = sp_trace_effect(builder, number);
        if (has_check && sp_effect_writes(&effect, SP_CONDITION_FLAGS))
            return effect.operation == SP_OPERATION_COMPARE && effect.destination.base == index
                       ? effect.source.value + 1
                       : 0;
        if (sp_effect_writes(&effect, index))
            index = effect.operation == SP_OPERATION_COPY ? sp_operand_register(effect.source) : 0;
        if (!index)
            return 0;
        next = number;
    }
    return 0;
}

static const struct sp_map_table *description_of(const struct finding *finding)
{
    const struct sp_program *program = finding->resolver->builder->program;
    uint64_t jump = finding->resolver->cfg->instructions.items[finding->jump].address;
    size_t number = SP_ARRAY_SEARCH(&program->tables, jump);
    return number < program->tables.count && program->tables.items[number].jump == jump
               ? &program->tables.items[number]
               : NULL;
}

/* Whether REFERENCE gives a register the whole address of the table. */
static bool completes(const struct finding *finding, const struct sp_reference *reference)
{
    uint64_t address = finding->table.address;
    if (reference->use == SP_USE_LITERAL)
        return sp_reference_literal(finding->resolver->builder->program, reference) == address;
    return sp_reference_is_operand(reference) && reference->target == address &&
           reference->field.share != SP_PAGE_OF_ADDRESS;
}

static bool names_table(const struct finding *finding)
{
    const struct sp_cfg *cfg = finding->resolver->cfg;
    uint64_t address = finding->table.address;
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (reference->target == (reference->use == SP_USE_PAGE ? sp_page_of(address) : address) ||
            completes(finding, reference))
            return true;
    }
    return false;
}

/* An address that went through memory is lost to the search; the function must still take it. */
static bool can_reach(const struct finding *finding, const struct sp_addresses *values)
{
    uint64_t address = finding->table.address;
    size_t number = SP_ARRAY_SEARCH(values, address);
    return (number < values->count && values->items[number] == address) ||
           (values->count && !values->items[0] && names_table(finding));
}

/* GCC checks the range of the very table.  Clang leaves that out if the default cannot happen, and
 * the check that is found, the program's own, may then let the table run on into other data. */
static bool is_from_gcc(const struct sp_dispatch *dispatch)
{
    return dispatch->is_signed && dispatch->shift;
}

static bool find_extent(struct finding *finding)
{
    struct sp_addresses values = {0};
    sp_trace_addresses(finding->resolver->builder, finding->load, finding->entry.base, &values);
    const struct sp_map_table *described = description_of(finding);
    struct sp_jump_table *table = &finding->table;
    uint64_t cases = cases_allowed(finding);
    bool is_proved;
    if (described) {
        table->address = described->address;
        is_proved = described->entry_size == table->dispatch.entry_size &&
                    cases <= described->entry_count && can_reach(finding, &values);
        cases = described->entry_count;
    } else {
        table->address = values.count == 1 ? values.items[0] : 0;
        table->is_shared = !is_from_gcc(&table->dispatch);
        is_proved = table->address;
    }
    table->entry_count = (uint32_t)cases;
    SP_ARRAY_DESTROY(&values);
    return is_proved && cases && cases <= ENTRY_LIMIT;
}

/* GCC points the entries of impossible cases at the end of the function. */
static bool leads_inside(const struct finding *finding)
{
    const struct sp_resolver *resolver = finding->resolver;
    const struct sp_image *image = &resolver->builder->program->image;
    const struct sp_section *section = sp_image_section_at(image, finding->table.address);
    if (!section || (section->header.sh_flags & SHF_WRITE))
        return false;
    for (uint32_t entry = 0; entry < finding->table.entry_count; entry++) {
        uint64_t target = sp_jump_table_target(image, &finding->table, entry);
        uint32_t number = sp_resolver_entry(resolver, &finding->table, entry);
        if (number == SP_NONE
                ? sp_function_part_at(resolver->builder->function, target - 1) == SP_NONE
                : number > finding->load && number <= finding->jump)
            return false;
    }
    return true;
}

/* Whether the instructions of the dispatch run only as a whole. */
static bool is_whole(const struct finding *finding)
{
    const struct sp_dispatch *dispatch = &finding->table.dispatch;
    const struct sp_cfg_builder *builder = finding->resolver->builder;
    uint32_t first = sp_cfg_instruction_at(builder->cfg, SP_MIN(dispatch->load, dispatch->anchor));
    return !is_jumped_to(builder, first + 1, finding->jump);
}

/* The address of a neighbour plus an offset may by chance be that of the table.  So where it is
 * taken more than once, each must be seen to get to the load. */
static bool is_movable(const struct finding *finding)
{
    const struct sp_cfg_builder *builder = finding->resolver->builder;
    const struct sp_cfg *cfg = builder->cfg;
    size_t count = 0;
    for (size_t number = 0; number < cfg->references.count; number++)
        count += completes(finding, &cfg->references.items[number]);
    for (size_t number = 0; count > 1 && number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (completes(finding, reference) &&
            !sp_trace_can_feed(builder, reference->instruction, finding->load, finding->entry.base))
            return false;
    }
    return count && builder->program->pointers.has_relocations;
}

/* The label that entries count from is the table's business, and no target of other jumps. */
static void drop_reference(struct sp_cfg *cfg, uint64_t instruction)
{
    size_t kept = 0;
    for (size_t number = 0; number < cfg->references.count; number++) {
        if (cfg->references.items[number].instruction != instruction)
            cfg->references.items[kept++] = cfg->references.items[number];
    }
    cfg->references.count = kept;
}

static bool read_dispatch(struct finding *finding)
{
    const struct sp_cfg_builder *builder = finding->resolver->builder;
    const struct sp_cfg *cfg = builder->cfg;
    const struct sp_part *part =
        &builder->function->parts[finding->jump >= cfg->main_instruction_count];
    struct sp_dispatch dispatch;
    uint64_t offset = cfg->instructions.items[finding->jump].address - part->address;
    if (!cfg->arch->read_dispatch(sp_part_code(part), offset, &dispatch))
        return false;
    finding->table = (struct sp_jump_table){.is_compact = true, .dispatch = dispatch};
    finding->load = sp_cfg_instruction_at(cfg, dispatch.load);
    finding->entry = sp_trace_effect(builder, finding->load).source;
    return true;
}

void sp_resolver_find_compact_table(struct sp_resolver *resolver, struct sp_indirect_jump *jump)
{
    struct finding finding = {.resolver = resolver, .jump = jump->instruction};
    if (!resolver->cfg->arch->read_dispatch || !read_dispatch(&finding))
        return;
    if (!is_whole(&finding) || !find_extent(&finding) || !leads_inside(&finding) ||
        sp_resolver_table_at(resolver, finding.table.address)) {
        sp_cfg_skip(resolver->cfg, SP_SKIP_UNPROVEN_TABLE);
        return;
    }
    drop_reference(resolver->cfg, finding.table.dispatch.anchor);
    finding.table.is_movable = is_movable(&finding);
    sp_resolver_add_table(resolver, finding.table);
    jump->form = SP_JUMP_COMPACT;
    jump->table = finding.table.address;
}
