/* Finds the second half of an address whose first half names only a page.
 *
 * As a rule each half has a relocation that gives the whole address, wherever the two lie.  That
 * leaves slots of the GOT, the linker's own code, and files without relocations.  There the
 * register is followed along the line of instructions.  What is found so is never changed. */
#include <string.h>

#include "disasm/resolver.h"

enum {
    PAIR_DISTANCE_LIMIT = 256 /* instructions */
};

struct pairing {
    struct sp_cfg_builder *builder;
    SP_ARRAY(struct sp_reference) found;
};

/* False unless the instruction has a field that may hold the rest of an address. */
static bool read_rest(const struct sp_cfg_builder *builder, uint32_t number, uint64_t page,
                      struct sp_reference *reference)
{
    struct sp_decoded decoded;
    uint64_t address = builder->cfg->instructions.items[number].address;
    if (!sp_image_decode(&builder->program->image, address, &decoded) || !decoded.field_count ||
        decoded.fields[0].share != SP_REST_OF_ADDRESS)
        return false;
    *reference = (struct sp_reference){.instruction = address,
                                       .target = page + decoded.targets[0],
                                       .field = decoded.fields[0],
                                       .use = SP_USE_FIXED};
    return true;
}

static bool is_entry(const struct sp_program *program, uint64_t address)
{
    uint32_t function = sp_program_function_at(program, address);
    return function != SP_NONE && program->functions.items[function].parts[0].address == address;
}

/* Without relocations no function leaves its place, so naming one holds nothing fast. */
static void add_rest(struct pairing *pairing, struct sp_reference rest)
{
    const struct sp_program *program = pairing->builder->program;
    const struct sp_cfg *cfg = pairing->builder->cfg;
    size_t known = SP_ARRAY_SEARCH(&cfg->references, rest.instruction);
    if (known < cfg->references.count &&
        cfg->references.items[known].instruction == rest.instruction)
        return;
    if (!program->pointers.has_relocations && !rest.field.is_accessed &&
        is_entry(program, rest.target))
        rest.use = SP_USE_ADDRESS;
    SP_ARRAY_PUSH(&pairing->found, rest);
}

static void follow_page(struct pairing *pairing, const struct sp_reference *page)
{
    const struct sp_cfg_builder *builder = pairing->builder;
    uint32_t number = sp_cfg_instruction_at(builder->cfg, page->instruction);
    uint16_t holder = sp_operand_register(sp_trace_effect(builder, number).destination);
    size_t end = SP_MIN(builder->cfg->instructions.count, (size_t)number + PAIR_DISTANCE_LIMIT);
    while (holder && ++number < end) {
        const struct sp_instruction *instruction = &builder->cfg->instructions.items[number];
        struct sp_effect effect = sp_trace_effect(builder, number);
        struct sp_operand place = effect.stores ? effect.destination : effect.source;
        struct sp_reference rest;
        if (place.kind == SP_OPERAND_MEMORY && place.base == holder &&
            read_rest(builder, number, page->target, &rest))
            add_rest(pairing, rest);
        if (sp_effect_writes(&effect, holder) || !sp_instruction_continues(instruction))
            break;
    }
}

/* Whether any sum of the function would make the address of one of its labels from the page,
 * which may have gone any way.  What seems to be a page may also be a label itself. */
static bool may_name_label(const struct sp_cfg_builder *builder,
                           const struct sp_reference *reference)
{
    const struct sp_machine_function *function = builder->function;
    uint64_t page = reference->target;
    if (reference->field.is_near && sp_program_function_at(builder->program, page) != SP_NONE)
        return true;
    bool shares_page = false;
    for (const struct sp_part *part = function->parts;
         part < function->parts + function->part_count; part++)
        shares_page |= sp_page_of(part->address) <= page && page < part->address + part->size;
    for (uint32_t number = 0; shares_page && number < builder->cfg->instructions.count; number++) {
        struct sp_reference rest;
        if (read_rest(builder, number, page, &rest) && !rest.field.is_accessed &&
            rest.target != function->parts[0].address &&
            sp_cfg_instruction_starting(builder->cfg, rest.target) != SP_NONE &&
            sp_trace_effect(builder, number).source.base != SP_STACK_POINTER)
            return true;
    }
    return false;
}

/* The cold part may lie before the main one. */
static void merge_found(struct pairing *pairing)
{
    struct sp_cfg *cfg = pairing->builder->cfg;
    SP_ARRAY_COMBINE(&pairing->found, sp_addresses_compare, NULL);
    SP_ARRAY_MOVE(&cfg->references, &pairing->found);
    SP_ARRAY_SORT(&cfg->references, sp_addresses_compare);
    size_t cold_count =
        SP_ARRAY_SEARCH(&cfg->references, pairing->builder->function->parts[0].address);
    for (size_t number = 0; number < cold_count; number++)
        SP_ARRAY_PUSH(&cfg->references, cfg->references.items[number]);
    cfg->references.count -= cold_count;
    memmove(cfg->references.items, cfg->references.items + cold_count,
            cfg->references.count * sizeof *cfg->references.items);
}

void sp_cfg_pair_pages(struct sp_cfg_builder *builder)
{
    struct sp_cfg *cfg = builder->cfg;
    bool has_page = false;
    for (size_t number = 0; number < cfg->references.count; number++)
        has_page |= cfg->references.items[number].use == SP_USE_PAGE;
    if (!has_page)
        return;
    struct pairing pairing = {.builder = builder};
    SP_ARRAY_SORT(&cfg->references, sp_addresses_compare);
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *page = &cfg->references.items[number];
        if (page->use != SP_USE_PAGE)
            continue;
        follow_page(&pairing, page);
        if (may_name_label(builder, page))
            sp_cfg_skip(cfg, SP_SKIP_INNER_REFERENCE);
    }
    merge_found(&pairing);
}
