/* Derives BOLT's view of a function from our graph of it. */
#include "disasm/bolt_blocks.h"

#include "base/search.h"

/* In position-independent code a switch has a table of distances, so an address in the data
 * belongs to a computed goto. */
static bool is_computed_label(const struct sp_program *program, uint64_t address)
{
    const struct sp_pointer *pointers = program->pointers.in_data.items;
    size_t count = program->pointers.in_data.count;
    size_t number = SP_SEARCH_FROM(pointers, count, target, address);
    return !program->pointers.is_fixed && number < count && pointers[number].target == address;
}

static bool is_successor(const struct sp_program *program, const struct sp_cfg *cfg,
                         const struct sp_cfg_edge *edge)
{
    const struct sp_cfg_block *target = &cfg->blocks.items[edge->target];
    return edge->kind != SP_CFG_EXCEPTION && target->part == cfg->blocks.items[edge->source].part &&
           !(edge->kind == SP_CFG_INDIRECT && is_computed_label(program, target->address));
}

enum arrival {
    ARRIVES_BY_JUMP = 1 << 0,
    ARRIVES_AS_ENTRY = 1 << 1,
};

/* Leaves the arrivals of each block in the array that will hold its number. */
static void mark_arrivals(struct sp_outline *outline, const struct sp_program *program,
                          const struct sp_cfg *cfg)
{
    for (size_t block = 0; block < cfg->blocks.count; block++)
        SP_ARRAY_PUSH(&outline->numbers, 0);
    for (size_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        if (edge->kind != SP_CFG_FALL_THROUGH)
            outline->numbers.items[edge->target] |= ARRIVES_BY_JUMP;
        if (edge->kind != SP_CFG_EXCEPTION && !is_successor(program, cfg, edge))
            outline->numbers.items[edge->target] |= ARRIVES_AS_ENTRY;
    }
}

static bool is_jump_after_branch(const struct sp_cfg *cfg, uint32_t number)
{
    const struct sp_cfg_block *block = &cfg->blocks.items[number];
    const struct sp_instruction *jump = sp_cfg_last_instruction(cfg, block);
    for (uint32_t edge = 0; edge < block->edge_count; edge++) {
        if (cfg->blocks.items[cfg->edges.items[block->first_edge + edge].target].part !=
            block->part)
            return false;
    }
    return block->instruction_count == 1 && block->edge_count &&
           jump->kind == SP_INSTRUCTION_JUMP && jump[-1].kind == SP_INSTRUCTION_BRANCH;
}

static bool follows_nop(const struct sp_cfg *cfg, uint32_t number)
{
    return sp_cfg_last_instruction(cfg, &cfg->blocks.items[number - 1])->kind == SP_INSTRUCTION_NOP;
}

/* A pool after the function is not BOLT's business, and is found only with relocations. */
static void number_blocks(struct sp_outline *outline, const struct sp_part *part,
                          const struct sp_cfg *cfg)
{
    uint32_t entries = 0;
    for (uint32_t number = 0; number < cfg->blocks.count; number++) {
        uint32_t arrivals = outline->numbers.items[number];
        outline->numbers.items[number] = SP_NONE;
        if (cfg->blocks.items[number].address - part->address >= sp_part_own_size(part))
            continue;
        bool is_first = !outline->blocks.count;
        if (is_first || arrivals ||
            !(is_jump_after_branch(cfg, number) || follows_nop(cfg, number)))
            *SP_ARRAY_ADD(&outline->blocks) = (struct sp_outline_block){
                .first = number,
                .entry = !is_first && (arrivals & ARRIVES_AS_ENTRY) ? ++entries : 0};
        struct sp_outline_block *block = &outline->blocks.items[outline->blocks.count - 1];
        block->last = number;
        block->instruction_count += cfg->blocks.items[number].instruction_count;
        outline->numbers.items[number] = (uint32_t)outline->blocks.count - 1;
    }
}

static int compare_successors(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_outline_successor *)left)->block,
                      ((const struct sp_outline_successor *)right)->block);
}

/* The taken edge comes first; the targets of a switch stand by address. */
static void list_successors(struct sp_outline *outline, const struct sp_program *program,
                            const struct sp_cfg *cfg, struct sp_outline_block *block)
{
    const struct sp_cfg_block *last = &cfg->blocks.items[block->last];
    block->first_successor = (uint32_t)outline->successors.count;
    for (uint32_t number = cfg->blocks.items[block->first].first_edge;
         number < last->first_edge + last->edge_count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        bool is_inner = edge->kind == SP_CFG_FALL_THROUGH && edge->source != block->last;
        if (!is_inner && is_successor(program, cfg, edge) &&
            outline->numbers.items[edge->target] != SP_NONE)
            *SP_ARRAY_ADD(&outline->successors) =
                (struct sp_outline_successor){outline->numbers.items[edge->target], number};
    }
    block->successor_count = (uint32_t)outline->successors.count - block->first_successor;
    if (block->successor_count &&
        sp_cfg_last_instruction(cfg, last)->kind == SP_INSTRUCTION_INDIRECT_JUMP)
        sp_array_sort(&outline->successors.items[block->first_successor], block->successor_count,
                      sizeof *outline->successors.items, compare_successors);
}

void sp_outline_build(struct sp_outline *outline, const struct sp_program *program,
                      const struct sp_cfg *cfg, uint32_t part)
{
    outline->part = part;
    outline->hash = 0;
    outline->blocks.count = outline->successors.count = outline->numbers.count = 0;
    mark_arrivals(outline, program, cfg);
    number_blocks(outline, &program->functions.items[cfg->function].parts[part], cfg);
    for (size_t block = 0; block < outline->blocks.count; block++)
        list_successors(outline, program, cfg, &outline->blocks.items[block]);
}

void sp_outline_destroy(struct sp_outline *outline)
{
    SP_ARRAY_DESTROY(&outline->blocks);
    SP_ARRAY_DESTROY(&outline->successors);
    SP_ARRAY_DESTROY(&outline->numbers);
}
