/* Builds a function's graph: decodes it, links each instruction that passes control to those that
 * may receive it, and cuts the instructions into blocks at the ends of the links. */
#include "disasm/cfg.h"

#include "base/memory.h"
#include "base/search.h"
#include "disasm/builder.h"
#include "disasm/pools.h"
#include "disasm/veneers.h"
#include "dwarf/lsda.h"

static uint32_t search_instructions(const struct sp_cfg *cfg, size_t first, size_t end,
                                    uint64_t address)
{
    if (first == end)
        return SP_NONE;
    const struct sp_instruction *instructions = cfg->instructions.items + first;
    size_t after = SP_SEARCH_AFTER(instructions, end - first, address, address);
    if (!after || address - instructions[after - 1].address >= instructions[after - 1].size)
        return SP_NONE;
    return (uint32_t)(first + after - 1);
}

uint32_t sp_cfg_instruction_at(const struct sp_cfg *cfg, uint64_t address)
{
    uint32_t number = search_instructions(cfg, 0, cfg->main_instruction_count, address);
    if (number != SP_NONE)
        return number;
    return search_instructions(cfg, cfg->main_instruction_count, cfg->instructions.count, address);
}

uint32_t sp_cfg_instruction_starting(const struct sp_cfg *cfg, uint64_t address)
{
    uint32_t number = sp_cfg_instruction_at(cfg, address);
    return number != SP_NONE && cfg->instructions.items[number].address == address ? number
                                                                                   : SP_NONE;
}

uint32_t sp_cfg_block_at(const struct sp_cfg *cfg, uint64_t address)
{
    uint32_t instruction = sp_cfg_instruction_at(cfg, address);
    if (instruction == SP_NONE)
        return SP_NONE;
    size_t after =
        SP_SEARCH_AFTER(cfg->blocks.items, cfg->blocks.count, first_instruction, instruction);
    return after ? (uint32_t)after - 1 : 0;
}

static bool ends_part(const struct sp_cfg *cfg, size_t instruction)
{
    return instruction + 1 == cfg->main_instruction_count ||
           instruction + 1 == cfg->instructions.count;
}

static void link_direct_jumps(struct sp_cfg_builder *builder)
{
    struct sp_cfg *cfg = builder->cfg;
    for (uint32_t number = 0; number < cfg->instructions.count; number++) {
        const struct sp_instruction *instruction = &cfg->instructions.items[number];
        bool jumps =
            instruction->kind == SP_INSTRUCTION_BRANCH || instruction->kind == SP_INSTRUCTION_JUMP;
        if (!jumps || sp_function_part_at(builder->function, instruction->target) == SP_NONE)
            continue;
        uint32_t target = sp_cfg_instruction_starting(cfg, instruction->target);
        if (target == SP_NONE)
            sp_cfg_skip(cfg, SP_SKIP_ODD_CONTROL_FLOW);
        else
            SP_ARRAY_PUSH(&builder->links, (struct sp_link){number, target, SP_CFG_TAKEN});
    }
}

/* Any instruction of a site may throw, under -fnon-call-exceptions.  Those are linked that are
 * calls, or all of them if none is. */
static void link_call_site(struct sp_cfg_builder *builder, const struct sp_call_site *site)
{
    struct sp_cfg *cfg = builder->cfg;
    uint32_t pad = sp_cfg_instruction_starting(cfg, site->landing_pad);
    uint32_t first = sp_cfg_instruction_at(cfg, site->start);
    uint32_t last = sp_cfg_instruction_at(cfg, site->end - 1);
    if (pad == SP_NONE || first == SP_NONE || last == SP_NONE) {
        sp_cfg_skip(cfg, SP_SKIP_EXCEPTIONS);
        return;
    }
    bool has_call = false;
    for (uint32_t number = first; number <= last; number++)
        has_call |= sp_instruction_is_call(&cfg->instructions.items[number]);
    for (uint32_t number = first; number <= last; number++) {
        if (!has_call || sp_instruction_is_call(&cfg->instructions.items[number]))
            SP_ARRAY_PUSH(&builder->links, (struct sp_link){number, pad, SP_CFG_EXCEPTION});
    }
}

static void link_landing_pads(struct sp_cfg_builder *builder, const struct sp_part *part)
{
    const struct sp_fde *fde = sp_unwind_find(&builder->program->unwind, part->address);
    if (!fde || !fde->exception_table)
        return;
    struct sp_exception_table table = {0};
    if (!sp_exception_table_read(&table, &builder->program->image, fde))
        sp_cfg_skip(builder->cfg, SP_SKIP_EXCEPTIONS);
    for (size_t number = 0; number < table.sites.count; number++) {
        if (table.sites.items[number].landing_pad)
            link_call_site(builder, &table.sites.items[number]);
    }
    sp_exception_table_destroy(&table);
}

/* Whether a long nop keeps the jump after it, or the comparison that is fused with that, from
 * meeting the border of a window.  A block ends there, so that the rewriter pads it anew. */
static bool pads_jump(const struct sp_cfg *cfg, uint32_t number)
{
    const struct sp_instruction *nop = &cfg->instructions.items[number];
    return nop->kind == SP_INSTRUCTION_NOP && nop->size > cfg->arch->unit &&
           !ends_part(cfg, number) && nop[1].address % SP_FETCH_WINDOW == 0 &&
           (nop[1].kind >= SP_INSTRUCTION_CALL || (nop[1].flags & SP_IS_FUSING));
}

/* An assembler aligns a pool with zeros, which it does not mark as data. */
static bool may_be_padding(const struct sp_cfg_builder *builder,
                           const struct sp_instruction *instruction)
{
    const struct sp_image *image = &builder->program->image;
    if (instruction->kind == SP_INSTRUCTION_NOP || (instruction->flags & SP_IS_BREAKPOINT))
        return true;
    return builder->function->pool_alignment &&
           image->arch->is_padding(sp_image_code_at(image, instruction->address).bytes,
                                   instruction->size);
}

/* Fills BLOCK_OF with the block of each instruction. */
static void cut_blocks(struct sp_cfg_builder *builder, uint32_t *block_of)
{
    struct sp_cfg *cfg = builder->cfg;
    for (size_t number = 0; number < builder->links.count; number++)
        block_of[builder->links.items[number].target] = SP_NONE;
    struct sp_cfg_block *block = NULL;
    for (uint32_t number = 0; number < cfg->instructions.count; number++) {
        const struct sp_instruction *instruction = &cfg->instructions.items[number];
        bool is_pool =
            sp_function_has_pool_at(builder->program, builder->function, instruction->address);
        if (!block || block_of[number] == SP_NONE || block->is_pool != is_pool) {
            block = SP_ARRAY_ADD(&cfg->blocks);
            *block = (struct sp_cfg_block){.address = instruction->address,
                                           .first_instruction = number,
                                           .part = number >= cfg->main_instruction_count,
                                           .is_padding = true,
                                           .is_pool = is_pool};
        }
        block_of[number] = (uint32_t)cfg->blocks.count - 1;
        block->size += instruction->size;
        block->instruction_count++;
        block->is_padding &= may_be_padding(builder, instruction);
        if ((instruction->kind >= SP_INSTRUCTION_BRANCH && !is_pool) || ends_part(cfg, number) ||
            pads_jump(cfg, number))
            block = NULL;
    }
}

static int compare_edges(const void *left_item, const void *right_item)
{
    const struct sp_cfg_edge *left = left_item;
    const struct sp_cfg_edge *right = right_item;

    if (left->kind != right->kind)
        return SP_COMPARE(left->kind, right->kind);
    return SP_COMPARE(left->target, right->target);
}

static int compare_links(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_link *)left)->source,
                      ((const struct sp_link *)right)->source);
}

/* Most functions have only direct jumps, whose links are made in order. */
static void sort_links(struct sp_cfg_builder *builder)
{
    for (size_t number = 1; number < builder->links.count; number++) {
        if (builder->links.items[number].source < builder->links.items[number - 1].source) {
            SP_ARRAY_SORT(&builder->links, compare_links);
            return;
        }
    }
}

static const struct sp_instruction *last_but_nops(const struct sp_cfg *cfg,
                                                  const struct sp_cfg_block *block)
{
    const struct sp_instruction *first = &cfg->instructions.items[block->first_instruction];
    const struct sp_instruction *last = sp_cfg_last_instruction(cfg, block);
    while (last > first && last->kind == SP_INSTRUCTION_NOP)
        last--;
    return last;
}

/* A call does not return to a pool. */
static bool falls_through(const struct sp_cfg *cfg, const struct sp_cfg_block *block)
{
    uint32_t last = block->first_instruction + block->instruction_count - 1;
    return sp_instruction_continues(&cfg->instructions.items[last]) && !ends_part(cfg, last) &&
           !(block[1].is_pool && sp_instruction_is_call(last_but_nops(cfg, block)));
}

static void make_edges(struct sp_cfg_builder *builder, const uint32_t *block_of)
{
    struct sp_cfg *cfg = builder->cfg;
    sort_links(builder);
    size_t next_link = 0;
    for (uint32_t number = 0; number < cfg->blocks.count; number++) {
        struct sp_cfg_block *block = &cfg->blocks.items[number];
        uint32_t last = block->first_instruction + block->instruction_count - 1;
        bool has_only_direct = true;
        block->first_edge = (uint32_t)cfg->edges.count;
        for (; next_link < builder->links.count && builder->links.items[next_link].source <= last;
             next_link++) {
            const struct sp_link *link = &builder->links.items[next_link];
            SP_ARRAY_PUSH(&cfg->edges,
                          (struct sp_cfg_edge){number, block_of[link->target], link->kind});
            has_only_direct &= link->kind == SP_CFG_TAKEN;
        }
        if (falls_through(cfg, block))
            SP_ARRAY_PUSH(&cfg->edges,
                          (struct sp_cfg_edge){number, number + 1, SP_CFG_FALL_THROUGH});
        size_t count = cfg->edges.count - block->first_edge;
        if (!has_only_direct)
            count = sp_array_combine(cfg->edges.items + block->first_edge, count,
                                     sizeof(struct sp_cfg_edge), compare_edges, NULL);
        block->edge_count = (uint32_t)count;
        cfg->edges.count = block->first_edge + count;
    }
}

/* STACK has room for every block. */
static void mark_reachable(struct sp_cfg *cfg, uint32_t *stack)
{
    size_t depth = 0;
    stack[depth++] = 0;
    cfg->blocks.items[0].is_reachable = true;
    while (depth) {
        struct sp_cfg_block *block = &cfg->blocks.items[stack[--depth]];
        block->is_padding = false;
        for (uint32_t edge = 0; edge < block->edge_count; edge++) {
            uint32_t target = cfg->edges.items[block->first_edge + edge].target;
            if (!cfg->blocks.items[target].is_reachable)
                stack[depth++] = target;
            cfg->blocks.items[target].is_reachable = true;
        }
    }
}

uint64_t sp_part_fall_through(const struct sp_program *program, const struct sp_part *part)
{
    uint64_t end = part->address + part->size;
    size_t number = sp_program_part_from(program, end);
    uint64_t next = number < program->parts.count ? program->parts.items[number].address : 0;
    const uint8_t *gap = sp_image_bytes_at(&program->image, end, next - end);
    return next >= end && gap && program->image.arch->is_padding(gap, next - end) &&
                   sp_section_holds(sp_image_section_at(&program->image, part->address), next)
               ? next
               : 0;
}

/* A compiler ends a part with a call only if that does not return.  Its code then has a frame, and
 * the next function starts without one, so control could not pass on anyway. */
static bool may_return_to_fall_through(const struct sp_program *program, const struct sp_part *part)
{
    const struct sp_unwind *unwind = &program->unwind;
    const struct sp_fde *own = sp_unwind_find(unwind, part->address);
    if (!own || sp_fde_is_frameless(unwind, own))
        return true;
    uint64_t fall_through = sp_part_fall_through(program, part);
    const struct sp_fde *next = sp_unwind_find(unwind, fall_through);
    return fall_through && next && sp_fde_starts_framed(unwind, next) &&
           program->functions.items[sp_program_function_at(program, fall_through)]
                   .parts[0]
                   .address == fall_through;
}

/* Code that runs on is either assembly that means to, or the way to a __builtin_unreachable(); a
 * jump to what followed it serves both. */
static bool runs_off_end(const struct sp_cfg_builder *builder, const struct sp_cfg_block *block)
{
    const struct sp_cfg *cfg = builder->cfg;
    uint32_t last = block->first_instruction + block->instruction_count - 1;
    if (!ends_part(cfg, last))
        return false;
    const struct sp_instruction *instruction = last_but_nops(cfg, block);
    if (sp_instruction_is_call(instruction))
        return may_return_to_fall_through(builder->program, &builder->function->parts[block->part]);
    return sp_instruction_continues(instruction);
}

/* A block has at most one way out of its function. */
static bool can_follow_fall_through(const struct sp_cfg_builder *builder,
                                    const struct sp_cfg_block *block)
{
    const struct sp_instruction *last = sp_cfg_last_instruction(builder->cfg, block);
    return sp_part_fall_through(builder->program, &builder->function->parts[block->part]) &&
           (last->kind != SP_INSTRUCTION_BRANCH ||
            sp_function_part_at(builder->function, last->target) != SP_NONE);
}

/* With -fsplit-stack, __morestack resumes its caller after the "ret" that follows the call. */
static bool follows_call_and_return(const struct sp_cfg *cfg, const struct sp_cfg_block *block)
{
    const struct sp_instruction *first = &cfg->instructions.items[block->first_instruction];
    return block->first_instruction >= 2 && first[-1].kind == SP_INSTRUCTION_RETURN &&
           sp_instruction_is_call(&first[-2]);
}

static void judge_blocks(struct sp_cfg_builder *builder)
{
    struct sp_cfg *cfg = builder->cfg;
    for (size_t number = 0; number < cfg->blocks.count; number++) {
        struct sp_cfg_block *block = &cfg->blocks.items[number];
        block->runs_off = block->is_reachable && runs_off_end(builder, block);
        if (block->runs_off && !can_follow_fall_through(builder, block))
            sp_cfg_skip(cfg, SP_SKIP_RUNS_OFF_END);
        if (block->is_reachable && block->is_pool)
            sp_cfg_skip(cfg, SP_SKIP_DATA_IN_CODE);
        if (!sp_cfg_block_is_dead(block))
            continue;
        if (builder->has_opaque_jump)
            sp_cfg_skip(cfg, SP_SKIP_INDIRECT_JUMP);
        if (follows_call_and_return(cfg, block))
            sp_cfg_skip(cfg, SP_SKIP_ODD_CONTROL_FLOW);
    }
}

/* A block whose address is held is not dead, so here the jump that leads to it was mistaken. */
static void judge_indirect_edges(struct sp_cfg *cfg)
{
    for (size_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        if (edge->kind == SP_CFG_INDIRECT && !cfg->blocks.items[edge->target].is_reachable)
            sp_cfg_skip(cfg, SP_SKIP_INDIRECT_JUMP);
    }
}

void sp_cfg_build(struct sp_cfg *cfg, const struct sp_program *program, uint32_t function)
{
    cfg->function = function;
    cfg->arch = program->image.arch;
    cfg->instructions.count = cfg->blocks.count = cfg->edges.count = 0;
    cfg->tables.count = cfg->references.count = 0;
    struct sp_cfg_builder builder = {
        .cfg = cfg, .program = program, .function = &program->functions.items[function]};
    cfg->skip_reason = builder.function->overlaps ? SP_SKIP_OVERLAP : SP_SKIP_NONE;
    if (sp_veneer_site(&program->image, builder.function->parts))
        sp_cfg_skip(cfg, SP_SKIP_LINKER_PATCH);
    sp_cfg_decode(&builder);
    if (!cfg->instructions.count)
        return;
    sp_cfg_pair_pages(&builder);
    link_direct_jumps(&builder);
    sp_cfg_resolve_indirect_jumps(&builder);
    for (uint32_t part = 0; part < builder.function->part_count; part++)
        link_landing_pads(&builder, &builder.function->parts[part]);

    uint32_t *scratch = SP_ALLOCATE(uint32_t, cfg->instructions.count);
    cut_blocks(&builder, scratch);
    make_edges(&builder, scratch);
    mark_reachable(cfg, scratch);
    judge_blocks(&builder);
    judge_indirect_edges(cfg);
    free(scratch);
    SP_ARRAY_DESTROY(&builder.links);
}

void sp_cfg_destroy(struct sp_cfg *cfg)
{
    SP_ARRAY_DESTROY(&cfg->instructions);
    SP_ARRAY_DESTROY(&cfg->blocks);
    SP_ARRAY_DESTROY(&cfg->edges);
    SP_ARRAY_DESTROY(&cfg->tables);
    SP_ARRAY_DESTROY(&cfg->references);
    if (cfg->decoder)
        cfg->arch->free_decoder(cfg->decoder);
    cfg->decoder = NULL;
}
