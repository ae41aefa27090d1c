/* Builds the graph of each function in turn, and keeps of it only what later passes need: the
 * blocks in their new order, and the fields that name addresses.  So the instructions of one
 * function at most are in memory at a time. */
#include <string.h>

#include "rewrite/rewriter.h"

bool sp_section_is_text(const struct sp_section *section)
{
    return section && section->bytes && (section->header.sh_flags & SHF_EXECINSTR) &&
           (strcmp(section->name, ".text") == 0 || strncmp(section->name, ".text.", 6) == 0);
}

void sp_rewriter_leave_alone(struct sp_rewriter *rewriter, uint32_t function,
                             enum sp_skip_reason skip_reason)
{
    if (function == SP_NONE)
        return;
    rewriter->plans[function].moves = false;
    if (!rewriter->report.skip_reasons[function])
        rewriter->report.skip_reasons[function] = skip_reason;
}

static bool has_relocation(const struct sp_pointers *pointers, const struct sp_reference *reference)
{
    uint64_t place = reference->instruction + reference->field.offset;
    size_t number = SP_ARRAY_SEARCH(&pointers->in_code, place);
    return number < pointers->in_code.count && pointers->in_code.items[number].place == place;
}

/* Compilers keep their constants out of .text; assembly that does not is up to other tricks too.
 * With a relocation it is rather a routine of another file, whose symbol has no type. */
static bool names_data_in_text(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    const struct sp_program *program = rewriter->program;
    const struct sp_part *last = &program->parts.items[program->parts.count - 1];
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        bool is_near = reference->target < last->address + last->size + UINT16_MAX;
        if (sp_reference_is_operand(reference) && is_near &&
            sp_program_function_at(program, reference->target) == SP_NONE &&
            sp_section_is_text(sp_image_section_at(rewriter->image, reference->target)) &&
            !has_relocation(&program->pointers, reference))
            return true;
    }
    return false;
}

static uint32_t count_dead_blocks(const struct sp_cfg *cfg)
{
    uint32_t count = 0;
    for (size_t number = 0; number < cfg->blocks.count; number++)
        count += sp_cfg_block_is_dead(&cfg->blocks.items[number]);
    return count;
}

/* In place, a function is tried with such a table as it is. */
static bool has_rigid_table(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    for (size_t number = 0; !rewriter->is_in_place && number < cfg->tables.count; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        if (table->is_compact && !table->is_movable &&
            table->dispatch.entry_size < sizeof(uint32_t))
            return true;
    }
    return false;
}

static enum sp_skip_reason judge(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[cfg->function];
    for (uint32_t number = 0; number < function->part_count; number++) {
        const struct sp_part *part = &function->parts[number];
        const struct sp_section *section = sp_image_section_at(rewriter->image, part->address);
        if (!sp_section_is_text(section) || part->address + part->size > sp_section_end(section))
            return SP_SKIP_SECTION;
    }
    if (rewriter->options.is_excluded && rewriter->options.is_excluded[cfg->function])
        return SP_SKIP_EXCLUDED;
    if (cfg->skip_reason)
        return cfg->skip_reason;
    if (names_data_in_text(rewriter, cfg) || (function->pool_alignment && rewriter->is_in_place))
        return SP_SKIP_DATA_IN_CODE;
    if (!sp_rewriter_keeps_reach(rewriter, cfg) || has_rigid_table(rewriter, cfg))
        return SP_SKIP_REACH;
    /* Only relocations show all ways in, and only a size shows that the bytes are its own. */
    if (count_dead_blocks(cfg) && (rewriter->is_in_place || !function->symbol->size))
        return SP_SKIP_UNREACHED;
    if (!sp_rewriter_understands_frames(rewriter, cfg->function))
        return SP_SKIP_UNWIND;
    if (!sp_rewriter_understands_exceptions(rewriter, cfg->function))
        return SP_SKIP_EXCEPTIONS;
    if (rewriter->options.is_suspect && rewriter->options.is_suspect[cfg->function])
        return SP_SKIP_SELF_CHECK;
    return SP_SKIP_NONE;
}

/* Nops at the entry are there for a tracer to overwrite. */
static bool is_at_entry(const struct sp_cfg *cfg, const struct sp_instruction *nop)
{
    const struct sp_instruction *entry = cfg->instructions.items;
    while (nop > entry && nop->kind == SP_INSTRUCTION_NOP)
        nop--;
    return nop == entry && (entry->kind == SP_INSTRUCTION_NOP || (entry->flags & SP_IS_LANDING));
}

/* The shortest nop may be a tracepoint.  Where there is no other, only the notes can tell. */
static bool may_start_padding(const struct sp_rewriter *rewriter, const struct sp_instruction *nop)
{
    const struct sp_arch *arch = rewriter->arch;
    if (arch->fetch_costs.bytes_per_nop > arch->unit)
        return nop->size > arch->unit;
    return !sp_spans_hold(&rewriter->tracepoints, nop->address);
}

/* Padding is shorter than the alignment that it gives. */
static uint32_t size_without_padding(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg,
                                     const struct sp_cfg_block *block)
{
    const struct sp_instruction *first = &cfg->instructions.items[block->first_instruction];
    const struct sp_instruction *last = sp_cfg_last_instruction(cfg, block);
    uint64_t end = block->address + block->size;
    uint32_t size = block->size;
    if (last->kind != SP_INSTRUCTION_NOP || is_at_entry(cfg, last))
        return size;
    for (const struct sp_instruction *nop = last;
         nop->kind == SP_INSTRUCTION_NOP && end - nop->address < (end & -end); nop--) {
        if (may_start_padding(rewriter, nop))
            size = (uint32_t)(nop->address - block->address);
        if (nop == first || sp_spans_hold(&rewriter->tracepoints, nop->address))
            break;
    }
    return size;
}

static uint8_t guard_size_of(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg,
                             const struct sp_cfg_block *block)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[cfg->function];
    uint64_t end = block->address + block->size;
    uint8_t size = 0;
    while (!block->is_pool && sp_cfg_last_instruction(cfg, block)->kind >= SP_INSTRUCTION_JUMP &&
           size < rewriter->arch->longest_guard &&
           sp_function_part_at(function, end + size) == block->part &&
           sp_image_has_breakpoint(rewriter->image, end + size))
        size += rewriter->arch->unit;
    return size;
}

static struct sp_plan_block plan_block(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg,
                                       const struct sp_cfg_block *block)
{
    uint32_t size = size_without_padding(rewriter, cfg, block);
    struct sp_plan_block planned = {.old_address = block->address,
                                    .old_size = size,
                                    .body_size = size,
                                    .taken = SP_NONE,
                                    .next = SP_NONE,
                                    .is_live = block->is_reachable,
                                    .is_pool = block->is_pool,
                                    .guard_size = guard_size_of(rewriter, cfg, block)};
    uint32_t target = SP_OUTSIDE;
    for (uint32_t number = 0; number < block->edge_count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[block->first_edge + number];
        if (edge->kind == SP_CFG_TAKEN)
            target = edge->target;
        else if (edge->kind == SP_CFG_FALL_THROUGH)
            planned.next = edge->target;
    }
    if (block->runs_off) {
        planned.next = SP_OUTSIDE;
        planned.outside = rewriter->plans[cfg->function].fall_throughs[block->part];
    }
    const struct sp_instruction *last = sp_cfg_last_instruction(cfg, block);
    if (last->kind == SP_INSTRUCTION_BRANCH) {
        planned.taken = target;
        planned.condition = last->condition;
    } else if (last->kind == SP_INSTRUCTION_JUMP) {
        planned.next = target;
    } else {
        return planned;
    }
    planned.body_size -= last->size;
    if (target == SP_OUTSIDE)
        planned.outside = last->target;
    return planned;
}

static void list_displaced(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    SP_ARRAY(struct sp_displaced) list = {0};
    for (size_t number = 0; number < cfg->instructions.count; number++) {
        const struct sp_instruction *instruction = &cfg->instructions.items[number];
        if (instruction->flags & SP_IS_DISPLACED)
            SP_ARRAY_PUSH(&list, (struct sp_displaced){instruction->address, instruction->target});
    }
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    plan->displaced_count = (uint32_t)list.count;
    plan->displaced = SP_ARENA_COPY(&rewriter->arena, struct sp_displaced, list.items, list.count);
    SP_ARRAY_DESTROY(&list);
}

static void plan_blocks(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    plan->block_count = (uint32_t)cfg->blocks.count;
    plan->blocks = SP_ARENA_NEW(&rewriter->arena, struct sp_plan_block, plan->block_count);
    for (uint32_t number = 0; number < plan->block_count; number++)
        plan->blocks[number] = plan_block(rewriter, cfg, &cfg->blocks.items[number]);
    plan->dropped_block_count = count_dead_blocks(cfg);
    plan->stays_whole = !sp_rewriter_reaches_pools(rewriter, cfg);
    list_displaced(rewriter, cfg);
    sp_rewriter_list_slot_calls(rewriter, cfg);
}

/* Where only a jump's targets are unknown, all that was decoded is code. */
static bool may_hold_data(const struct sp_cfg *cfg)
{
    if (!cfg->skip_reason)
        return count_dead_blocks(cfg);
    return cfg->skip_reason != SP_SKIP_LABEL_ARITHMETIC &&
           cfg->skip_reason != SP_SKIP_UNPROVEN_TABLE;
}

/* What nothing reaches may be data, and what was decoded there fiction. */
static void list_unknowns(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[cfg->function];
    struct sp_spans spans = {0};
    size_t number = 0;
    for (uint32_t part = 0; part < function->part_count; part++) {
        uint64_t start = function->parts[part].address;
        uint64_t end = start + function->parts[part].size;
        for (; number < cfg->blocks.count && cfg->blocks.items[number].part == part; number++) {
            const struct sp_cfg_block *block = &cfg->blocks.items[number];
            if (sp_cfg_block_is_dead(block))
                continue;
            if (start < block->address)
                SP_ARRAY_PUSH(&spans, (struct sp_span){start, block->address});
            start = block->address + block->size;
        }
        /* The last bytes count as unknown too, if control may pass on from them. */
        bool runs_on = number && cfg->blocks.items[number - 1].is_reachable &&
                       sp_cfg_last_instruction(cfg, &cfg->blocks.items[number - 1])->kind <=
                           SP_INSTRUCTION_BRANCH;
        SP_ARRAY_PUSH(&spans, (struct sp_span){SP_MIN(start, end - runs_on), end});
    }
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    plan->unknown_count = (uint32_t)spans.count;
    plan->unknowns = SP_ARENA_COPY(&rewriter->arena, struct sp_span, spans.items, spans.count);
    SP_ARRAY_DESTROY(&spans);
}

static void keep_references(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    bool has_unknowns = may_hold_data(cfg);
    plan->references = SP_ARENA_NEW(&rewriter->arena, struct sp_reference, cfg->references.count);
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (!has_unknowns ||
            cfg->blocks.items[sp_cfg_block_at(cfg, reference->instruction)].is_reachable)
            plan->references[plan->reference_count++] = *reference;
    }
    plan->table_count = (uint32_t)cfg->tables.count;
    plan->tables =
        SP_ARENA_COPY(&rewriter->arena, struct sp_jump_table, cfg->tables.items, cfg->tables.count);
    const struct sp_machine_function *function = &rewriter->program->functions.items[cfg->function];
    for (size_t number = 0; number < cfg->blocks.count; number++) {
        const struct sp_cfg_block *block = &cfg->blocks.items[number];
        if (block->runs_off)
            plan->fall_throughs[block->part] =
                sp_part_fall_through(rewriter->program, &function->parts[block->part]);
    }
    if (has_unknowns)
        list_unknowns(rewriter, cfg);
}

static void survey_function(struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    struct sp_plan *plan = &rewriter->plans[cfg->function];
    const struct sp_function_counts *counts =
        rewriter->counts ? &rewriter->counts->functions[cfg->function] : NULL;
    plan->is_hot = counts && sp_status_has_counts(counts->status);
    rewriter->report.skip_reasons[cfg->function] = judge(rewriter, cfg);
    keep_references(rewriter, cfg);
    bool gains = !rewriter->is_in_place || !counts || counts->status == SP_STATUS_ANNOTATED;
    plan->moves = gains && !rewriter->report.skip_reasons[cfg->function];
    if (plan->moves)
        plan_blocks(rewriter, cfg);
    sp_rewriter_order_blocks(rewriter, cfg);
    if (plan->moves)
        sp_rewriter_append_pools(rewriter, cfg->function);
}

static bool looks_up_addresses(const char *name)
{
    return strncmp(name, "backtrace_symbols", strlen("backtrace_symbols")) == 0 ||
           strncmp(name, "dladdr", strlen("dladdr")) == 0;
}

static void read_dynamic_symbols(struct sp_rewriter *rewriter)
{
    const struct sp_section *table = sp_image_section_of_type(rewriter->image, SHT_DYNSYM);
    const struct sp_section *names = sp_image_linked(rewriter->image, table);
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        uint32_t function = sp_program_function_at(rewriter->program, symbol.st_value);
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF)
            rewriter->names_own_code |=
                looks_up_addresses(sp_section_string(names, symbol.st_name));
        else if (function != SP_NONE && symbol.st_shndx != SHN_ABS && type != STT_TLS &&
                 type != STT_SECTION)
            rewriter->plans[function].is_exported = true;
    }
}

void sp_rewriter_survey(struct sp_rewriter *rewriter)
{
    read_dynamic_symbols(rewriter);
    sp_rewriter_list_tracepoints(rewriter, &rewriter->tracepoints);
    sp_spans_join(&rewriter->tracepoints, 0);
    struct sp_cfg cfg = {0};
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        sp_cfg_build(&cfg, rewriter->program, function);
        survey_function(rewriter, &cfg);
    }
    sp_cfg_destroy(&cfg);
}
