/* Moves counts between addresses and the blocks and edges of a machine function. */
#include "disasm/counted_cfg.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/search.h"
#include "profile/events.h"

enum {
    /* Static weights of edges: the compiler has already laid out the code by its own guess. */
    WEIGHT_BACKWARD = 120,
    WEIGHT_FALL_THROUGH = 100,
    WEIGHT_FORWARD = 50,
    WEIGHT_RARE = 1,
};

static bool has_edge(const struct sp_cfg *cfg, const struct sp_cfg_block *block,
                     enum sp_cfg_edge_kind kind)
{
    for (uint32_t edge = 0; edge < block->edge_count; edge++) {
        if (cfg->edges.items[block->first_edge + edge].kind == kind)
            return true;
    }
    return false;
}

static struct sp_flow_block describe_block(const struct sp_cfg *cfg,
                                           const struct sp_cfg_block *block)
{
    switch (sp_cfg_last_instruction(cfg, block)->kind) {
    case SP_INSTRUCTION_RETURN:
        return (struct sp_flow_block){.may_exit = true};
    case SP_INSTRUCTION_BRANCH:
    case SP_INSTRUCTION_JUMP:
        return (struct sp_flow_block){.may_exit = !has_edge(cfg, block, SP_CFG_TAKEN)};
    case SP_INSTRUCTION_INDIRECT_JUMP:
        return (struct sp_flow_block){.may_exit = !has_edge(cfg, block, SP_CFG_INDIRECT)};
    default:
        return (struct sp_flow_block){.is_dead_end = !has_edge(cfg, block, SP_CFG_FALL_THROUGH)};
    }
}

static uint32_t static_weight(const struct sp_graph *graph, const struct sp_cfg_edge *edge)
{
    const struct sp_cfg_block *blocks = graph->cfg.blocks.items;
    if (edge->kind == SP_CFG_EXCEPTION || blocks[edge->target].part > blocks[edge->source].part ||
        graph->flow.blocks[edge->target].is_dead_end)
        return WEIGHT_RARE;
    if (edge->kind == SP_CFG_FALL_THROUGH)
        return WEIGHT_FALL_THROUGH;
    return edge->kind == SP_CFG_TAKEN && edge->target <= edge->source ? WEIGHT_BACKWARD
                                                                      : WEIGHT_FORWARD;
}

void sp_graph_forget(struct sp_graph *graph)
{
    const struct sp_cfg *cfg = &graph->cfg;
    struct sp_flow_graph *flow = &graph->flow;
    for (uint32_t block = 0; block < flow->block_count; block++)
        flow->blocks[block] = describe_block(cfg, &cfg->blocks.items[block]);
    for (uint32_t number = 0; number < flow->edge_count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        flow->edges[number] = (struct sp_flow_edge){.source = edge->source,
                                                    .target = edge->target,
                                                    .probability = static_weight(graph, edge),
                                                    .is_unlikely = edge->kind == SP_CFG_EXCEPTION,
                                                    .is_computed = edge->kind == SP_CFG_INDIRECT};
        graph->mispredicted[number] = 0;
    }
    flow->entry_count = 0;
    flow->entry_evidence = SP_CONFIDENCE_NONE;
    graph->outgoing_calls.count = 0;
    graph->has_plain_samples = false;
}

void sp_graph_build(struct sp_graph *graph, uint32_t function)
{
    struct sp_flow_graph *flow = &graph->flow;
    sp_cfg_build(&graph->cfg, graph->program, function);
    flow->block_count = (uint32_t)graph->cfg.blocks.count;
    flow->edge_count = (uint32_t)graph->cfg.edges.count;
    flow->blocks = sp_memory_resize(flow->blocks, flow->block_count, sizeof *flow->blocks);
    flow->edges = sp_memory_resize(flow->edges, flow->edge_count, sizeof *flow->edges);
    graph->mispredicted = sp_memory_resize(graph->mispredicted, flow->edge_count, sizeof(uint64_t));
    sp_graph_forget(graph);
}

void sp_graph_destroy(struct sp_graph *graph)
{
    sp_cfg_destroy(&graph->cfg);
    free(graph->flow.blocks);
    free(graph->flow.edges);
    free(graph->mispredicted);
    SP_ARRAY_DESTROY(&graph->outgoing_calls);
}

static void scale(uint64_t *count, uint64_t numerator, uint64_t denominator)
{
    uint64_t scaled = sp_count_scale(*count, numerator, denominator);
    *count = *count && !scaled ? 1 : scaled;
}

void sp_graph_scale(struct sp_graph *graph, uint64_t numerator, uint64_t denominator)
{
    scale(&graph->flow.entry_count, numerator, denominator);
    for (uint32_t block = 0; block < graph->flow.block_count; block++)
        scale(&graph->flow.blocks[block].count, numerator, denominator);
    for (uint32_t edge = 0; edge < graph->flow.edge_count; edge++)
        scale(&graph->flow.edges[edge].count, numerator, denominator);
    for (size_t outgoing_call = 0; outgoing_call < graph->outgoing_calls.count; outgoing_call++)
        scale(&graph->outgoing_calls.items[outgoing_call].count, numerator, denominator);
}

uint32_t sp_graph_jump_edge(const struct sp_graph *graph, uint32_t source, uint64_t address)
{
    const struct sp_cfg *cfg = &graph->cfg;
    const struct sp_cfg_block *block = &cfg->blocks.items[source];
    for (uint32_t number = block->first_edge; number < block->first_edge + block->edge_count;
         number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        if ((edge->kind == SP_CFG_TAKEN || edge->kind == SP_CFG_INDIRECT) &&
            cfg->blocks.items[edge->target].address == address)
            return number;
    }
    return SP_NONE;
}

uint32_t sp_graph_fall_through(const struct sp_graph *graph, uint32_t source)
{
    const struct sp_cfg_block *block = &graph->cfg.blocks.items[source];
    for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count; edge++) {
        if (graph->cfg.edges.items[edge].kind == SP_CFG_FALL_THROUGH)
            return edge;
    }
    return SP_NONE;
}

bool sp_graph_enters(const struct sp_elf *elf, const struct sp_branch *branch,
                     const struct sp_elf_function *callee)
{
    if (branch->from - callee->address >= callee->extent)
        return true;
    const struct sp_image *image = sp_elf_image(elf);
    struct sp_decoded decoded;
    return !image->arch || (sp_image_decode(image, branch->from, &decoded) &&
                            decoded.instruction.kind == SP_INSTRUCTION_CALL);
}

static void mark_function(const struct sp_program *program, uint64_t address, bool *marks)
{
    uint32_t function = sp_program_function_at(program, address);
    if (function != SP_NONE)
        marks[function] = true;
}

bool *sp_graph_find_sampled(const struct sp_program *program,
                            const struct sp_address_profile *addresses)
{
    bool *is_sampled = SP_ALLOCATE(bool, program->functions.count);
    for (size_t range = 0; range < addresses->ranges.count; range++)
        mark_function(program, addresses->ranges.items[range].first, is_sampled);
    for (size_t branch = 0; branch < addresses->branches.count; branch++)
        mark_function(program, addresses->branches.items[branch].from, is_sampled);
    for (size_t sample = 0;
         !sp_addresses_are_traced(addresses) && sample < addresses->samples.count; sample++)
        mark_function(program, addresses->samples.items[sample].address, is_sampled);
    return is_sampled;
}

static void count_branches(struct sp_graph *graph, uint32_t number,
                           const struct sp_address_profile *addresses)
{
    const struct sp_cfg *cfg = &graph->cfg;
    const struct sp_cfg_block *block = &cfg->blocks.items[number];
    const struct sp_instruction *last = sp_cfg_last_instruction(cfg, block);
    const struct sp_branch *branches = addresses->branches.items;
    for (size_t next = SP_SEARCH_FROM(branches, addresses->branches.count, from, block->address);
         next < addresses->branches.count && branches[next].from <= last->address; next++) {
        const struct sp_branch *branch = &branches[next];
        uint32_t edge =
            branch->from == last->address ? sp_graph_jump_edge(graph, number, branch->to) : SP_NONE;
        const struct sp_instruction *source =
            &cfg->instructions.items[sp_cfg_instruction_at(cfg, branch->from)];
        if (edge != SP_NONE) {
            graph->flow.edges[edge].count = branch->count;
            graph->mispredicted[edge] = branch->mispredicted;
        } else if (source->address == branch->from && source->kind >= SP_INSTRUCTION_CALL &&
                   source->kind <= SP_INSTRUCTION_INDIRECT_JUMP) {
            SP_ARRAY_PUSH(&graph->outgoing_calls, *branch);
        }
    }
}

static uint64_t coverage_at(const struct sp_coverage *coverage, uint64_t address)
{
    return sp_coverage_maximum(coverage, address, address);
}

void sp_graph_count_traces(struct sp_graph *graph, const struct sp_address_profile *addresses,
                           const struct sp_coverage *coverage)
{
    struct sp_flow_graph *flow = &graph->flow;
    for (uint32_t edge = 0; edge < flow->edge_count; edge++)
        flow->edges[edge].evidence =
            flow->edges[edge].is_unlikely ? SP_CONFIDENCE_NONE : SP_CONFIDENCE_FIRM;
    for (uint32_t number = 0; number < flow->block_count; number++) {
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        const struct sp_instruction *last = sp_cfg_last_instruction(&graph->cfg, block);
        flow->blocks[number].count =
            sp_coverage_maximum(coverage, block->address, last->address + 1);
        flow->blocks[number].evidence = SP_CONFIDENCE_FIRM;
        count_branches(graph, number, addresses);
        /* A range that ends in a taken branch covers only the first byte of that branch. */
        uint32_t edge = sp_graph_fall_through(graph, number);
        if (edge != SP_NONE)
            flow->edges[edge].count = coverage_at(
                coverage, last->address + (last->kind == SP_INSTRUCTION_BRANCH ? 1 : 0));
    }
}

void sp_graph_count_calls(struct sp_graph *graph, uint64_t entry_count)
{
    graph->flow.entry_count = entry_count;
    graph->flow.entry_evidence = entry_count ? SP_CONFIDENCE_WEAK : SP_CONFIDENCE_NONE;
    uint64_t sum = 0;
    for (size_t number = 0; number < graph->outgoing_calls.count; number++) {
        const struct sp_branch *call = &graph->outgoing_calls.items[number];
        sum = sp_count_add(number && call[-1].from == call->from ? sum : 0, call->count);
        struct sp_flow_block *block = &graph->flow.blocks[sp_cfg_block_at(&graph->cfg, call->from)];
        block->count = SP_MAX(block->count, sum);
        block->evidence = SP_CONFIDENCE_WEAK;
    }
}

void sp_graph_count_samples(struct sp_graph *graph, const struct sp_address_profile *addresses)
{
    const struct sp_sample *samples = addresses->samples.items;
    size_t count = addresses->samples.count;
    for (uint32_t number = 0; number < graph->flow.block_count; number++) {
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        struct sp_flow_block *counted = &graph->flow.blocks[number];
        for (size_t next = SP_SEARCH_FROM(samples, count, address, block->address);
             next < count && samples[next].address - block->address < block->size; next++)
            counted->count = sp_count_add(counted->count, samples[next].count);
        counted->evidence = counted->count ? SP_CONFIDENCE_FIRM : SP_CONFIDENCE_WEAK;
    }
}

enum sp_sample_kind sp_sample_kind_of(const struct sp_recording *recording)
{
    return recording && sp_event_counts_branches(recording->event) ? SP_SAMPLES_BY_CALLS
                                                                   : SP_SAMPLES_BY_SIZE;
}

void sp_graph_normalise_samples(struct sp_graph *graph, enum sp_sample_kind kind)
{
    graph->has_plain_samples = true;
    for (uint32_t number = 0; number < graph->flow.block_count; number++) {
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        uint64_t *count = &graph->flow.blocks[number].count;
        if (!*count)
            continue;
        uint32_t branches = 1;
        for (uint32_t place = 0; place < block->instruction_count; place++)
            branches += sp_instruction_is_call(
                &graph->cfg.instructions.items[block->first_instruction + place]);
        *count = kind == SP_SAMPLES_BY_CALLS
                     ? sp_count_scale(*count, 1, branches)
                     : sp_count_scale(*count, SP_TYPICAL_BLOCK_SIZE, block->instruction_count);
        *count = SP_MAX(*count, 1);
    }
}

/* What is left of the count of a block after its edges. */
static uint64_t leaving_count(const struct sp_graph *graph, uint32_t number)
{
    const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
    uint64_t count = graph->flow.blocks[number].count;
    for (uint32_t edge = 0; edge < block->edge_count; edge++)
        count = sp_count_subtract(count, graph->flow.edges[block->first_edge + edge].count);
    return count;
}

static bool is_direct(const struct sp_instruction *instruction)
{
    return instruction->kind == SP_INSTRUCTION_CALL || instruction->kind == SP_INSTRUCTION_JUMP ||
           instruction->kind == SP_INSTRUCTION_BRANCH;
}

void sp_graph_derive_outgoing_calls(struct sp_graph *graph)
{
    const struct sp_cfg *cfg = &graph->cfg;
    size_t kept = 0;
    for (size_t number = 0; number < graph->outgoing_calls.count; number++) {
        struct sp_branch outgoing_call = graph->outgoing_calls.items[number];
        if (!is_direct(&cfg->instructions.items[sp_cfg_instruction_at(cfg, outgoing_call.from)]))
            graph->outgoing_calls.items[kept++] = outgoing_call;
    }
    graph->outgoing_calls.count = kept;
    for (uint32_t number = 0; number < cfg->blocks.count; number++) {
        const struct sp_cfg_block *block = &cfg->blocks.items[number];
        const struct sp_flow_block *counted = &graph->flow.blocks[number];
        for (uint32_t place = 0; counted->count && place < block->instruction_count; place++) {
            const struct sp_instruction *site =
                &cfg->instructions.items[block->first_instruction + place];
            if (!is_direct(site) || (!sp_instruction_is_call(site) && !counted->may_exit))
                continue;
            uint64_t count =
                sp_instruction_is_call(site) ? counted->count : leaving_count(graph, number);
            if (count)
                SP_ARRAY_PUSH(&graph->outgoing_calls,
                              (struct sp_branch){site->address, site->target, count, 0});
        }
    }
}

static void trace_jumps(const struct sp_graph *graph, struct sp_address_profile *addresses)
{
    const struct sp_cfg *cfg = &graph->cfg;
    for (uint32_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        uint64_t count = graph->flow.edges[number].count;
        if (count && (edge->kind == SP_CFG_TAKEN || edge->kind == SP_CFG_INDIRECT))
            *SP_ARRAY_ADD(&addresses->branches) = (struct sp_branch){
                sp_cfg_last_instruction(cfg, &cfg->blocks.items[edge->source])->address,
                cfg->blocks.items[edge->target].address, count, graph->mispredicted[number]};
    }
}

/* Goes through the blocks by address with a stack of open runs.  A block opens one for what does
 * not fall into it, and closes as many as it takes for what does not fall out of it. */
static void trace_runs(const struct sp_graph *graph, struct sp_address_profile *addresses)
{
    SP_ARRAY(struct sp_range) runs = {0};
    uint64_t open = 0;
    for (uint32_t number = 0; number < graph->flow.block_count; number++) {
        const struct sp_cfg_block *block = &graph->cfg.blocks.items[number];
        uint64_t count = graph->flow.blocks[number].count;
        if (count > open) {
            SP_ARRAY_PUSH(&runs, (struct sp_range){.first = block->address, .count = count - open});
            open = count;
        }
        uint32_t edge = sp_graph_fall_through(graph, number);
        uint64_t falling = edge == SP_NONE ? 0 : graph->flow.edges[edge].count;
        while (open > falling) {
            struct sp_range *run = &runs.items[runs.count - 1];
            uint64_t closed = SP_MIN(run->count, open - falling);
            *SP_ARRAY_ADD(&addresses->ranges) =
                (struct sp_range){.first = run->first,
                                  .last = sp_cfg_last_instruction(&graph->cfg, block)->address,
                                  .count = closed};
            open -= closed;
            run->count -= closed;
            runs.count -= !run->count;
        }
    }
    SP_ARRAY_DESTROY(&runs);
}

void sp_graph_trace(const struct sp_graph *graph, struct sp_address_profile *addresses)
{
    trace_runs(graph, addresses);
    trace_jumps(graph, addresses);
    for (size_t number = 0; number < graph->outgoing_calls.count; number++)
        SP_ARRAY_PUSH(&addresses->branches, graph->outgoing_calls.items[number]);
    if (graph->flow.entry_count)
        *SP_ARRAY_ADD(&addresses->branches) = (struct sp_branch){
            SP_ADDRESS_OUTSIDE, graph->cfg.blocks.items[0].address, graph->flow.entry_count, 0};
}

void sp_graph_finish_traces(struct sp_address_profile *addresses)
{
    sp_address_profile_normalise(addresses);
    struct sp_branch *branches = addresses->branches.items;
    size_t inner = SP_SEARCH_FROM(branches, addresses->branches.count, from, SP_ADDRESS_OUTSIDE);
    size_t outer = addresses->branches.count - inner;
    for (size_t number = 0; number < inner; number++) {
        size_t place = inner + SP_SEARCH_FROM(branches + inner, outer, to, branches[number].to);
        if (place < inner + outer && branches[place].to == branches[number].to)
            branches[place].count =
                sp_count_subtract(branches[place].count, branches[number].count);
    }
    addresses->branches.count = inner;
    for (size_t number = inner; number < inner + outer; number++) {
        if (branches[number].count)
            branches[addresses->branches.count++] = branches[number];
    }
}
