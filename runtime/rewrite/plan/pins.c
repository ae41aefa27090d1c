/* Decides which of the understood functions must stay where they are all the same.
 *
 * A function can move if every mention of it can be corrected.  That fails for a mention of its
 * inside by a stranger, for a short jump from code that stays, for code that may run on into it,
 * and for bytes that were not decoded.  Such bytes are searched at every offset for what could be
 * a jump or an address: a false find only costs one function. */
#include <string.h>

#include "base/memory.h"
#include "disasm/veneers.h"
#include "rewrite/plan/marks.h"

void sp_rewriter_pin_at(struct sp_rewriter *rewriter, uint64_t address,
                        enum sp_skip_reason skip_reason)
{
    sp_rewriter_leave_alone(rewriter, sp_program_function_at(rewriter->program, address),
                            skip_reason);
}

void sp_rewriter_pin_span(struct sp_rewriter *rewriter, struct sp_span span,
                          enum sp_skip_reason skip_reason)
{
    const struct sp_part *parts = rewriter->program->parts.items;
    size_t count = rewriter->program->parts.count;
    size_t number = sp_program_part_from(rewriter->program, span.start);
    bool starts_in_gap = number == count || parts[number].address > span.start;
    if (starts_in_gap && number &&
        sp_section_holds(sp_image_section_at(rewriter->image, span.start),
                         parts[number - 1].address))
        sp_rewriter_leave_alone(rewriter, parts[number - 1].function, skip_reason);
    const struct sp_section *last = sp_image_section_at(rewriter->image, span.end - 1);
    for (; number < count; number++) {
        if (parts[number].address < span.end || sp_section_holds(last, parts[number].address))
            sp_rewriter_leave_alone(rewriter, parts[number].function, skip_reason);
        if (parts[number].address + parts[number].size >= span.end)
            break;
    }
}

static void pin_following(struct sp_rewriter *rewriter, uint64_t address)
{
    const struct sp_program *program = rewriter->program;
    size_t number = sp_program_part_from(program, address);
    if (number < program->parts.count &&
        sp_section_holds(sp_image_section_at(rewriter->image, address),
                         program->parts.items[number].address))
        sp_rewriter_leave_alone(rewriter, program->parts.items[number].function,
                                SP_SKIP_FIXED_REFERENCE);
}

static bool is_entry(const struct sp_program *program, uint32_t function, uint64_t address)
{
    return function != SP_NONE && program->functions.items[function].parts[0].address == address;
}

void sp_rewriter_pin_from_bytes(struct sp_rewriter *rewriter, struct sp_span span)
{
    const struct sp_program *program = rewriter->program;
    size_t size = span.end - span.start;
    const uint8_t *bytes = size ? sp_image_bytes_at(rewriter->image, span.start, size) : NULL;
    if (!bytes)
        return;
    const struct sp_section *section = sp_image_section_at(rewriter->image, span.start);
    for (size_t offset = 0; offset < size; offset += rewriter->arch->unit) {
        struct sp_guess guess =
            rewriter->arch->guess_target((struct sp_code){bytes, size, span.start}, offset);
        uint32_t function = guess.target ? sp_program_function_at(program, guess.target) : SP_NONE;
        if ((!guess.is_near_jump || sp_section_holds(section, guess.target)) &&
            (!guess.is_operand || is_entry(program, function, guess.target)))
            sp_rewriter_leave_alone(rewriter, function, SP_SKIP_FIXED_REFERENCE);
    }
    const struct sp_pointers *pointers = &program->pointers;
    for (size_t number = SP_ARRAY_SEARCH(&pointers->in_code, span.start);
         number < pointers->in_code.count && pointers->in_code.items[number].place + 4 <= span.end;
         number++) {
        uint64_t place = pointers->in_code.items[number].place;
        if (rewriter->arch->has_bit_fields) {
            sp_rewriter_pin_at(rewriter, pointers->in_code.items[number].target,
                               SP_SKIP_FIXED_REFERENCE);
            continue;
        }
        uint64_t value = (uint64_t)sp_load_signed(bytes + (place - span.start), 4);
        if (pointers->is_fixed)
            sp_rewriter_pin_at(rewriter, value, SP_SKIP_FIXED_REFERENCE);
        sp_rewriter_pin_at(rewriter, place + value, SP_SKIP_FIXED_REFERENCE);
        sp_rewriter_pin_at(rewriter, place + rewriter->arch->distance_bias + value,
                           SP_SKIP_FIXED_REFERENCE);
    }
    if (sp_section_holds(section, span.end))
        pin_following(rewriter, span.end);
}

/* Something names TARGET, which is no entry.  Between functions, or in the padding that one without
 * a size takes in, that may be the prefix of a patchable entry. */
static void pin_around(struct sp_rewriter *rewriter, uint64_t target)
{
    const struct sp_program *program = rewriter->program;
    struct sp_span span = {target, target + 1};
    uint32_t number = sp_program_function_at(program, target);
    if (number != SP_NONE) {
        const struct sp_machine_function *function = &program->functions.items[number];
        uint64_t offset = target - function->parts[0].address;
        uint64_t size = function->parts[0].size;
        if (function->symbol->size || offset >= size ||
            !rewriter->arch->is_padding(function->parts[0].bytes + offset, size - offset))
            return;
        span.end += size - offset;
    }
    if (sp_section_is_text(sp_image_section_at(rewriter->image, target)))
        sp_rewriter_pin_span(rewriter, span, SP_SKIP_FIXED_REFERENCE);
}

/* A jump to the very end of its own function is how GCC spells "unreachable".  In assembly it leads
 * on to the next function, so that is where it is sent. */
static bool jumps_to_own_end(struct sp_rewriter *rewriter, uint32_t source,
                             const struct sp_reference *reference)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[source];
    uint32_t part = sp_function_part_at(function, reference->target - 1);
    if (reference->use != SP_USE_TRANSFER || part == SP_NONE ||
        sp_program_function_at(rewriter->program, reference->target) != SP_NONE)
        return false;
    rewriter->plans[source].fall_throughs[part] =
        sp_part_fall_through(rewriter->program, &function->parts[part]);
    return true;
}

static void note_use(struct sp_plan *plan, const struct sp_reference *reference)
{
    plan->is_called |= reference->use == SP_USE_TRANSFER;
    plan->is_address_taken |= reference->use != SP_USE_TRANSFER;
}

/* In the large code model a function counts from its own address to the GOT. */
static void note_base(struct sp_rewriter *rewriter, uint32_t source,
                      const struct sp_reference *reference)
{
    const struct sp_program *program = rewriter->program;
    uint64_t address = reference->use == SP_USE_ADDRESS
                           ? reference->target
                           : sp_pointers_held_at(&program->pointers, reference->target);
    uint32_t base = sp_program_function_at(program, address);
    if (is_entry(program, base, address) &&
        (base != source || rewriter->report.skip_reasons[source] != SP_SKIP_RELOCATION))
        rewriter->plans[base].is_base = true;
}

static void pin_from_reference(struct sp_rewriter *rewriter, uint32_t source,
                               const struct sp_reference *reference)
{
    if (reference->use == SP_USE_PAGE)
        return;
    uint32_t target = sp_program_function_at(rewriter->program, reference->target);
    if (reference->is_base)
        note_base(rewriter, source, reference);
    if (reference->use == SP_USE_FIXED)
        sp_rewriter_leave_alone(rewriter, target, SP_SKIP_FIXED_REFERENCE);
    if (is_entry(rewriter->program, target, reference->target)) {
        note_use(&rewriter->plans[target], reference);
        return;
    }
    if (target != source)
        sp_rewriter_leave_alone(rewriter, target, SP_SKIP_INNER_REFERENCE);
    if (!jumps_to_own_end(rewriter, source, reference))
        pin_around(rewriter, reference->target);
}

void sp_rewriter_list_jump_tables(const struct sp_rewriter *rewriter, struct sp_spans *spans)
{
    for (size_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        for (uint32_t number = 0; number < plan->table_count; number++) {
            const struct sp_jump_table *table = &plan->tables[number];
            uint64_t size = table->entry_count * sp_jump_table_entry_size(table);
            SP_ARRAY_PUSH(spans, (struct sp_span){table->address, table->address + size});
        }
    }
    sp_spans_join(spans, 0);
}

/* The labels that data names were judged with their function's graph, and so were the impossible
 * cases of its tables. */
static void pin_from_pointers(struct sp_rewriter *rewriter)
{
    const struct sp_program *program = rewriter->program;
    struct sp_spans tables = {0};
    sp_rewriter_list_jump_tables(rewriter, &tables);
    for (size_t number = 0; number < program->pointers.in_data.count; number++) {
        const struct sp_pointer *pointer = &program->pointers.in_data.items[number];
        uint32_t target = sp_program_function_at(program, pointer->target);
        if (pointer->kind == SP_POINTER_FIXED)
            sp_rewriter_leave_alone(rewriter, target, SP_SKIP_FIXED_REFERENCE);
        if (is_entry(program, target, pointer->target))
            rewriter->plans[target].is_address_taken = true;
        else if (!sp_spans_hold(&tables, pointer->place))
            pin_around(rewriter, pointer->target);
    }
    SP_ARRAY_DESTROY(&tables);
}

/* A distance that no jump table accounts for counts from its own place, or from the start of the
 * data that it is in. */
static void pin_from_distances(struct sp_rewriter *rewriter)
{
    const struct sp_pointers *pointers = &rewriter->program->pointers;
    bool *is_entry_of_table = SP_ALLOCATE(bool, pointers->distances.count);
    for (size_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        for (const struct sp_jump_table *table = plan->tables;
             table < plan->tables + plan->table_count; table++) {
            size_t first = SP_ARRAY_SEARCH(&pointers->distances, table->address);
            if (table->is_relative && table->entry_count <= pointers->distances.count - first)
                memset(is_entry_of_table + first, true, table->entry_count);
        }
    }
    for (size_t number = 0; number < pointers->distances.count; number++) {
        uint64_t place = pointers->distances.items[number];
        const uint8_t *bytes = sp_image_bytes_at(rewriter->image, place, 4);
        if (is_entry_of_table[number] || !bytes)
            continue;
        uint64_t distance = (uint64_t)sp_load_signed(bytes, 4);
        size_t anchor = SP_ARRAY_SEARCH(&pointers->anchors, place + 1);
        sp_rewriter_pin_at(rewriter, place + distance, SP_SKIP_FIXED_REFERENCE);
        if (anchor)
            sp_rewriter_pin_at(rewriter, pointers->anchors.items[anchor - 1] + distance,
                               SP_SKIP_FIXED_REFERENCE);
    }
    free(is_entry_of_table);
}

static void pin_from_exports(struct sp_rewriter *rewriter)
{
    const struct sp_program *program = rewriter->program;
    const struct sp_section *table = sp_image_section_of_type(rewriter->image, SHT_DYNSYM);
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        uint32_t function = sp_program_function_at(program, symbol.st_value);
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (function == SP_NONE || type == STT_TLS || type == STT_SECTION ||
            symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
            continue;
        if (!is_entry(program, function, symbol.st_value) ||
            (type != STT_FUNC && type != STT_GNU_IFUNC))
            sp_rewriter_leave_alone(rewriter, function, SP_SKIP_FIXED_REFERENCE);
    }
    uint64_t start = rewriter->image->header.e_entry;
    uint32_t function = sp_program_function_at(program, start);
    if (is_entry(program, function, start))
        rewriter->plans[function].is_called = true;
    else
        sp_rewriter_leave_alone(rewriter, function, SP_SKIP_INNER_REFERENCE);
}

static bool is_copied(const struct sp_plan *plan, uint64_t address)
{
    for (uint32_t number = 0; number < plan->block_count; number++) {
        const struct sp_plan_block *block = &plan->blocks[number];
        if (address - block->old_address < block->body_size)
            return block->is_live;
    }
    return false;
}

static void pin_from_tracepoints(struct sp_rewriter *rewriter)
{
    struct sp_spans tracepoints = {0};
    sp_rewriter_list_tracepoints(rewriter, &tracepoints);
    for (size_t number = 0; number < tracepoints.count; number++) {
        uint64_t address = tracepoints.items[number].start;
        uint32_t function = sp_program_function_at(rewriter->program, address);
        if (function != SP_NONE && rewriter->plans[function].moves &&
            !is_copied(&rewriter->plans[function], address))
            sp_rewriter_leave_alone(rewriter, function, SP_SKIP_INNER_REFERENCE);
    }
    SP_ARRAY_DESTROY(&tracepoints);
}

/* Whoever has the address of a function may count from it to what seems dead. */
static void pin_for_dead_code(struct sp_rewriter *rewriter)
{
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        if (plan->dropped_block_count && (plan->is_address_taken || plan->is_exported))
            sp_rewriter_leave_alone(rewriter, function, SP_SKIP_UNREACHED);
    }
}

static void pin_from_staying(struct sp_rewriter *rewriter, const struct sp_plan *plan)
{
    for (uint32_t number = 0; number < plan->unknown_count; number++)
        sp_rewriter_pin_from_bytes(rewriter, plan->unknowns[number]);
    if (rewriter->is_in_place)
        return;
    for (unsigned part = 0; part < SP_PART_LIMIT; part++)
        sp_rewriter_pin_at(rewriter, plan->fall_throughs[part], SP_SKIP_FIXED_REFERENCE);
    for (uint32_t number = 0; number < plan->reference_count; number++) {
        if (plan->references[number].field.is_near && plan->references[number].use != SP_USE_PAGE)
            sp_rewriter_pin_at(rewriter, plan->references[number].target, SP_SKIP_FIXED_REFERENCE);
    }
}

/* Each function that is pinned may pin others in turn. */
static void spread_pins(struct sp_rewriter *rewriter)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t function = 0; function < rewriter->program->functions.count; function++) {
            struct sp_plan *plan = &rewriter->plans[function];
            if (plan->moves || plan->is_pinning)
                continue;
            plan->is_pinning = changed = true;
            pin_from_staying(rewriter, plan);
        }
    }
}

static void pin_from_functions(struct sp_rewriter *rewriter)
{
    for (uint32_t number = 0; number < rewriter->program->functions.count; number++) {
        const struct sp_plan *plan = &rewriter->plans[number];
        if (rewriter->report.skip_reasons[number] == SP_SKIP_LINKER_PATCH)
            continue;
        for (uint32_t reference = 0; reference < plan->reference_count; reference++)
            pin_from_reference(rewriter, number, &plan->references[reference]);
    }
}

/* A veneer is dead once its function has moved, unless something else uses it too. */
static void pin_from_veneers(struct sp_rewriter *rewriter)
{
    for (uint32_t number = 0; number < rewriter->program->functions.count; number++) {
        struct sp_plan *plan = &rewriter->plans[number];
        if (rewriter->report.skip_reasons[number] != SP_SKIP_LINKER_PATCH)
            continue;
        const struct sp_part *veneer = rewriter->program->functions.items[number].parts;
        if (plan->is_called || plan->is_address_taken || plan->is_exported)
            sp_rewriter_pin_at(rewriter,
                               sp_veneer_site(rewriter->image, veneer) + rewriter->arch->unit,
                               SP_SKIP_INNER_REFERENCE);
        plan->is_called = true;
    }
}

void sp_rewriter_pin(struct sp_rewriter *rewriter)
{
    pin_from_functions(rewriter);
    pin_from_pointers(rewriter);
    pin_from_distances(rewriter);
    pin_from_exports(rewriter);
    pin_from_veneers(rewriter);
    pin_from_tracepoints(rewriter);
    pin_for_dead_code(rewriter);
    sp_rewriter_pin_shared_tables(rewriter);
    sp_rewriter_pin_unexplained(rewriter);
    spread_pins(rewriter); /* so that a plain cause is the one that is reported */
    sp_rewriter_pin_marked(rewriter);
    sp_rewriter_pin_runs(rewriter);
    spread_pins(rewriter);
}
