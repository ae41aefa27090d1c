/* Decides which of the understood functions must stay where they are all the same.
 *
 * A function can move if every mention of it can be corrected.  That fails for a mention of its
 * inside by a stranger, for a short jump from code that stays, for code that may run on into it,
 * and for bytes that were not decoded.  Such bytes are searched at every offset for what could be
 * a jump or an address: a false find only costs one function. */
#include <string.h>

#include "base/memory.h"
#include "rewrite/rewriter.h"

enum {
    OPCODE_NOP = 0x90,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
};

static void pin_at(struct sp_rewriter *rewriter, uint64_t address, enum sp_doubt doubt)
{
    sp_rewriter_leave_alone(rewriter, sp_program_function_at(rewriter->program, address), doubt);
}

static void pin_following(struct sp_rewriter *rewriter, uint64_t address)
{
    const struct sp_program *program = rewriter->program;
    size_t number = sp_program_part_from(program, address);
    if (number < program->parts.count &&
        sp_section_holds(sp_image_section_at(rewriter->image, address),
                         program->parts.items[number].address))
        sp_rewriter_leave_alone(rewriter, program->parts.items[number].function,
                                SP_DOUBT_FIXED_REFERENCE);
}

static bool is_entry(const struct sp_program *program, uint32_t function, uint64_t address)
{
    return function != SP_NONE && program->functions.items[function].parts[0].address == address;
}

/* Where the four bytes at OFFSET lead, if what precedes them makes them a distance; else zero. */
static uint64_t distance_target(const struct sp_program *program, const uint8_t *bytes,
                                uint64_t address, size_t offset)
{
    uint8_t before = bytes[offset - 1];
    uint64_t target = address + offset + 4 + (uint64_t)sp_load_signed(bytes + offset, 4);
    if (before == OPCODE_CALL || before == OPCODE_JUMP ||
        (offset > 1 && bytes[offset - 2] == 0x0f && before >> 4 == 0x8))
        return target;
    bool is_operand = (before & 0xc7) == 0x05;
    return is_operand && is_entry(program, sp_program_function_at(program, target), target) ? target
                                                                                            : 0;
}

void sp_rewriter_pin_from_bytes(struct sp_rewriter *rewriter, struct sp_span span)
{
    const struct sp_program *program = rewriter->program;
    size_t size = span.end - span.start;
    const uint8_t *bytes = size ? sp_image_bytes_at(rewriter->image, span.start, size) : NULL;
    if (!bytes)
        return;
    const struct sp_section *section = sp_image_section_at(rewriter->image, span.start);
    for (size_t offset = 1; offset < size; offset++) {
        uint64_t near = span.start + offset + 1 + (uint64_t)sp_load_signed(bytes + offset, 1);
        bool may_jump = bytes[offset - 1] == OPCODE_SHORT_JUMP || bytes[offset - 1] >> 4 == 0x7;
        if (may_jump && sp_section_holds(section, near))
            pin_at(rewriter, near, SP_DOUBT_FIXED_REFERENCE);
        if (offset + 4 <= size)
            pin_at(rewriter, distance_target(program, bytes, span.start, offset),
                   SP_DOUBT_FIXED_REFERENCE);
    }
    const struct sp_pointers *pointers = &program->pointers;
    for (size_t number = SP_ARRAY_SEARCH(&pointers->in_code, span.start);
         number < pointers->in_code.count && pointers->in_code.items[number].place + 4 <= span.end;
         number++) {
        uint64_t place = pointers->in_code.items[number].place;
        uint64_t value = (uint64_t)sp_load_signed(bytes + (place - span.start), 4);
        if (pointers->is_fixed)
            pin_at(rewriter, value, SP_DOUBT_FIXED_REFERENCE);
        pin_at(rewriter, place + value, SP_DOUBT_FIXED_REFERENCE);
        pin_at(rewriter, place + 4 + value, SP_DOUBT_FIXED_REFERENCE);
    }
    if (sp_section_holds(section, span.end))
        pin_following(rewriter, span.end);
}

/* Something names an address between functions.  A label at the very end of a function is how GCC
 * spells "unreachable"; but single nops there are the prefix of a patchable entry. */
static void pin_around_gap(struct sp_rewriter *rewriter, uint64_t target, bool may_be_label)
{
    const struct sp_section *section = sp_image_section_at(rewriter->image, target);
    if (!sp_section_is_text(section))
        return;
    const struct sp_program *program = rewriter->program;
    const uint8_t *bytes = section->bytes + (target - section->header.sh_addr);
    if (may_be_label && *bytes != OPCODE_NOP &&
        sp_program_function_at(program, target - 1) != SP_NONE)
        return;
    size_t following = sp_program_part_from(program, target);
    if (following)
        sp_rewriter_leave_alone(rewriter, program->parts.items[following - 1].function,
                                SP_DOUBT_FIXED_REFERENCE);
    pin_following(rewriter, target);
}

static void pin_from_reference(struct sp_rewriter *rewriter, uint32_t source,
                               const struct sp_reference *reference)
{
    uint32_t target = sp_program_function_at(rewriter->program, reference->target);
    if (target == SP_NONE)
        pin_around_gap(rewriter, reference->target, reference->use == SP_USE_TRANSFER);
    else if (reference->use == SP_USE_FIXED)
        sp_rewriter_leave_alone(rewriter, target, SP_DOUBT_FIXED_REFERENCE);
    else if (is_entry(rewriter->program, target, reference->target))
        rewriter->plans[target].is_address_taken |= reference->use == SP_USE_ADDRESS;
    else if (target != source)
        sp_rewriter_leave_alone(rewriter, target, SP_DOUBT_INNER_REFERENCE);
}

/* The labels that data names were judged with their function's graph. */
static void pin_from_pointers(struct sp_rewriter *rewriter)
{
    const struct sp_program *program = rewriter->program;
    for (size_t number = 0; number < program->pointers.in_data.count; number++) {
        const struct sp_pointer *pointer = &program->pointers.in_data.items[number];
        uint32_t target = sp_program_function_at(program, pointer->target);
        if (target == SP_NONE && pointer->kind != SP_POINTER_GUESSED)
            pin_around_gap(rewriter, pointer->target, true);
        else if (pointer->kind == SP_POINTER_FIXED)
            sp_rewriter_leave_alone(rewriter, target, SP_DOUBT_FIXED_REFERENCE);
        else if (is_entry(program, target, pointer->target))
            rewriter->plans[target].is_address_taken = true;
    }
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
        pin_at(rewriter, place + distance, SP_DOUBT_FIXED_REFERENCE);
        if (anchor)
            pin_at(rewriter, pointers->anchors.items[anchor - 1] + distance,
                   SP_DOUBT_FIXED_REFERENCE);
    }
    free(is_entry_of_table);
}

/* Code and data that no function's symbol covers. */
static void pin_from_gaps(struct sp_rewriter *rewriter, const struct sp_section *section)
{
    const struct sp_program *program = rewriter->program;
    uint64_t end = sp_section_end(section);
    uint64_t start = section->header.sh_addr;
    for (size_t number = sp_program_part_from(program, start); start < end; number++) {
        const struct sp_part *part =
            number < program->parts.count ? &program->parts.items[number] : NULL;
        uint64_t stop = part ? SP_MIN(part->address, end) : end;
        const uint8_t *bytes = section->bytes + (start - section->header.sh_addr);
        if (start < stop && !sp_bytes_are_padding(bytes, stop - start))
            sp_rewriter_pin_from_bytes(rewriter, (struct sp_span){start, stop});
        start = part ? SP_MAX(start, part->address + part->size) : end;
    }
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
        rewriter->plans[function].is_address_taken = true;
        if (!is_entry(program, function, symbol.st_value) ||
            (type != STT_FUNC && type != STT_GNU_IFUNC))
            sp_rewriter_leave_alone(rewriter, function, SP_DOUBT_FIXED_REFERENCE);
    }
    uint64_t start = rewriter->image->header.e_entry;
    if (!is_entry(program, sp_program_function_at(program, start), start))
        pin_at(rewriter, start, SP_DOUBT_INNER_REFERENCE);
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
            sp_rewriter_leave_alone(rewriter, function, SP_DOUBT_INNER_REFERENCE);
    }
    SP_ARRAY_RELEASE(&tracepoints);
}

/* Each function that is pinned so may pin others in turn. */
static void pin_from_short_jumps(struct sp_rewriter *rewriter)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t function = 0; function < rewriter->program->functions.count; function++) {
            struct sp_plan *plan = &rewriter->plans[function];
            if (plan->moves || plan->is_pinning)
                continue;
            plan->is_pinning = changed = true;
            for (unsigned part = 0; part < SP_PART_LIMIT; part++)
                pin_at(rewriter, plan->sequels[part], SP_DOUBT_FIXED_REFERENCE);
            for (uint32_t number = 0; number < plan->reference_count; number++) {
                if (plan->references[number].size < 4)
                    pin_at(rewriter, plan->references[number].target, SP_DOUBT_FIXED_REFERENCE);
            }
        }
    }
}

static void pin_from_functions(struct sp_rewriter *rewriter)
{
    for (uint32_t number = 0; number < rewriter->program->functions.count; number++) {
        const struct sp_plan *plan = &rewriter->plans[number];
        for (uint32_t reference = 0; reference < plan->reference_count; reference++)
            pin_from_reference(rewriter, number, &plan->references[reference]);
    }
}

void sp_rewriter_pin(struct sp_rewriter *rewriter)
{
    pin_from_functions(rewriter);
    pin_from_pointers(rewriter);
    pin_from_distances(rewriter);
    pin_from_exports(rewriter);
    pin_from_tracepoints(rewriter);
    for (uint32_t number = 0; number < rewriter->image->section_count; number++) {
        const struct sp_section *section = &rewriter->image->sections[number];
        if (section->bytes && (section->header.sh_flags & SHF_EXECINSTR))
            pin_from_gaps(rewriter, section);
    }
    if (!rewriter->is_in_place)
        pin_from_short_jumps(rewriter);
}
