/* Chooses the padding of hot code.
 *
 * Processors fetch and cache decoded instructions by windows of 32 and 64 bytes, so a block costs
 * more the more windows it touches.  On some, a jump, call or return that meets the border of a
 * window costs more still.  Padding avoids both, but takes room, and time if it is run through.
 *
 * What a block costs depends only on its address modulo 64.  So the cheapest padding of a whole
 * fragment is a shortest path through 64 states for each block.  Costs are in rough cycles. */
#include <math.h>

#include "base/memory.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

enum {
    WINDOW = SP_FETCH_WINDOW,
    LINE = 64,
};

/* Bit N is set if a jump at OFFSET meets a line when its block starts at N modulo 32. */
static uint32_t phases_on_line(uint64_t offset, unsigned size)
{
    if (!size)
        return 0;
    uint64_t run = ((UINT64_C(1) << size) - 1) << (0 - offset - size) % WINDOW;
    return (uint32_t)(run | run >> WINDOW);
}

struct sp_block_heat sp_block_heat_measure(const struct sp_cfg *cfg, uint32_t number,
                                           uint64_t count)
{
    const struct sp_cfg_block *block = &cfg->blocks.items[number];
    const struct sp_instruction *first = &cfg->instructions.items[block->first_instruction];
    const struct sp_instruction *last = sp_cfg_last_instruction(cfg, block);
    struct sp_block_heat heat = {.count = (float)count};
    for (const struct sp_instruction *instruction = first; instruction <= last; instruction++) {
        bool is_copied =
            instruction->kind != SP_INSTRUCTION_BRANCH && instruction->kind != SP_INSTRUCTION_JUMP;
        if (instruction->kind >= SP_INSTRUCTION_CALL && is_copied)
            heat.phases_on_line |=
                phases_on_line(instruction->address - block->address, instruction->size);
    }
    if (last->kind == SP_INSTRUCTION_BRANCH && last > first && (last[-1].flags & SP_IS_FUSING))
        heat.fused_size = last[-1].size;
    return heat;
}

/* Fills COSTS for each address, modulo 64, at which the block may start. */
static void price_block(const struct sp_fetch_costs *fetch, const struct sp_plan_block *block,
                        const struct sp_block_heat *heat, float *costs)
{
    uint32_t size = sp_plan_block_size(block);
    uint32_t on_line = heat->phases_on_line;
    if (block->branch_size)
        on_line |= phases_on_line(sp_plan_new_body_size(block) - heat->fused_size,
                                  heat->fused_size + block->branch_size);
    on_line |= phases_on_line(sp_plan_new_body_size(block) + block->branch_size, block->jump_size);
    for (unsigned start = 0; start < LINE; start++) {
        uint32_t last = start + (size ? size - 1 : 0);
        uint32_t windows = last / WINDOW - start / WINDOW;
        uint32_t lines = last / LINE;
        costs[start] =
            heat->count * (fetch->window * (float)windows + fetch->line * (float)lines +
                           fetch->jump_on_border * (float)(on_line >> start % WINDOW & 1));
        if (block->alignment && start % block->alignment)
            costs[start] = INFINITY;
    }
}

struct search {
    const struct sp_arch *arch;
    struct sp_fetch_costs fetch;
    float byte_cost;
    float best[2 * LINE]; /* of all blocks so far, by where they end; twice, to spare a modulo */
    uint8_t (*paddings)[LINE]; /* for each block, by where it starts */
};

/* Lowers ARRIVAL wherever PADDING is a cheaper way to a block's start.  Running from the last byte
 * of one block to the first of the next may itself enter a new window. */
static void try_padding(const struct search *search, float fall_count, int padding,
                        float *restrict arrival, int *restrict choice)
{
    const struct sp_fetch_costs *fetch = &search->fetch;
    int nops = (padding + (int)fetch->bytes_per_nop - 1) / (int)fetch->bytes_per_nop;
    float price = search->byte_cost * (float)padding + fall_count * fetch->nop * (float)nops;
    float window_price = fall_count * fetch->window;
    float line_price = fall_count * fetch->line;
    const float *ends = search->best + LINE - padding;
    for (int start = 0; start < LINE; start++) {
        float cost = ends[start] + price + (start % WINDOW <= padding ? window_price : 0) +
                     (start <= padding ? line_price : 0);
        int is_cheaper = cost < arrival[start];
        choice[start] += (padding - choice[start]) & -is_cheaper;
        arrival[start] = is_cheaper ? cost : arrival[start];
    }
}

static void set_best(struct search *search, unsigned end, float cost)
{
    search->best[end % LINE] = search->best[end % LINE + LINE] = cost;
}

static void take_block(struct search *search, const struct sp_plan *plan, uint32_t number,
                       uint8_t *paddings)
{
    const struct sp_plan_block *block = &plan->blocks[number];
    const struct sp_block_heat *heat = &plan->heats[number];
    float most_saved = heat->count * search->arch->fetch_costs.jump_on_border;
    bool may_pad = block->alignment || most_saved > search->byte_cost;
    float arrival[LINE];
    int choice[LINE] = {0};
    for (unsigned start = 0; start < LINE; start++)
        arrival[start] = INFINITY;
    for (int padding = 0; padding <= (may_pad ? MOST_PADDING : 0); padding += search->arch->unit)
        try_padding(search, heat->fall_count, padding, arrival, choice);
    float costs[LINE];
    price_block(&search->fetch, block, heat, costs);
    for (unsigned start = 0; start < LINE; start++) {
        paddings[start] = (uint8_t)choice[start];
        set_best(search, start + sp_plan_block_size(block), arrival[start] + costs[start]);
    }
}

/* The entry has no padding of its own, but the fragment may start a little later. */
static void take_entry(struct search *search, const struct sp_plan *plan, uint64_t address,
                       uint32_t step)
{
    float costs[LINE];
    price_block(&search->fetch, &plan->blocks[0], &plan->heats[0], costs);
    for (unsigned end = 0; end < LINE; end++)
        set_best(search, end, INFINITY);
    for (unsigned slide = 0; slide < LINE; slide += step) {
        unsigned start = (address + slide) % LINE;
        set_best(search, start + sp_plan_block_size(&plan->blocks[0]),
                 costs[start] + search->byte_cost * (float)slide);
    }
}

/* Returns how far the fragment is to slide. */
static unsigned choose_padding(struct search *search, const struct sp_fragment *fragment,
                               struct sp_plan *plan, uint64_t address, uint32_t step)
{
    take_entry(search, plan, address, step);
    for (uint32_t position = 1; position < fragment->block_count; position++)
        take_block(search, plan, fragment->order[position], search->paddings[position]);
    unsigned phase = 0;
    for (unsigned end = 1; end < LINE; end++) {
        if (search->best[end] < search->best[phase])
            phase = end;
    }
    for (uint32_t position = fragment->block_count; position--;) {
        struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        phase = (phase - sp_plan_block_size(block)) % LINE;
        block->padding = search->paddings[position][phase];
        phase = (phase - block->padding) % LINE;
    }
    return (unsigned)((phase - address) % LINE);
}

static struct sp_fetch_costs choose_fetch_costs(const struct sp_rewriter *rewriter)
{
    struct sp_fetch_costs fetch = rewriter->arch->fetch_costs;
    enum sp_padding padding = rewriter->options.padding;
    if (padding == SP_PADDING_OFF || (padding == SP_PADDING_AUTO && !rewriter->counts->pads_jumps))
        fetch.jump_on_border = 0;
    return fetch;
}

uint64_t sp_fragment_pad(const struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                         uint64_t address, uint32_t step)
{
    struct sp_plan *plan = &rewriter->plans[fragment->function];
    struct search search = {
        .arch = rewriter->arch,
        .fetch = choose_fetch_costs(rewriter),
        .byte_cost = (float)rewriter->total_work /
                     (float)rewriter->arch->fetch_costs.bytes_per_cycle * padding_byte_share,
        .paddings = sp_memory_allocate(fragment->block_count, sizeof(*search.paddings))};
    sp_fragment_measure(rewriter, fragment, false);
    unsigned slide = 0;
    for (unsigned round = 0; round < PADDING_ROUND_LIMIT; round++) {
        slide = choose_padding(&search, fragment, plan, address, step);
        if (!sp_fragment_relax(rewriter, fragment, false))
            break;
    }
    free(search.paddings);
    return address + slide;
}
