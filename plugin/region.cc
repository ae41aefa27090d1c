/* Works out the counts of some blocks of cfun from what enters them and from the probabilities. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Two nodes stand for the rest of the function. */
enum : uint32_t {
    outside_before,
    outside_after,
    first_number
};

} // namespace

count_region::count_region() : numbers(last_basic_block_for_fn(cfun), 0)
{
}

bool count_region::has(basic_block block) const
{
    return numbers[block->index];
}

void count_region::add(basic_block block)
{
    if (has(block))
        return;
    numbers[block->index] = first_number + members.size();
    members.push_back(block);
}

uint64_t count_region::count_of(basic_block block) const
{
    return nodes[numbers[block->index]].count;
}

uint64_t count_region::inflow_of(basic_block block, uint64_t least_inflow) const
{
    if (block->index == ENTRY_BLOCK)
        return std::max(count_value(block->count), least_inflow);
    uint64_t inflow = 0;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->preds) {
        /* The back end has only guesses for the edges of a computed goto. */
        bool is_guess = (way->flags & EDGE_ABNORMAL) && current_ir_type() != IR_GIMPLE;
        if (!has(way->src) && !is_guess)
            inflow = sp_count_add(inflow, std::max(count_value(way->count()), least_inflow));
    }
    return inflow;
}

void count_region::list_edges(basic_block block, std::vector<sp_flow_edge> &edges) const
{
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        uint32_t target = has(way->dest) ? numbers[way->dest->index] : uint32_t{outside_after};
        uint32_t probability =
            way->probability.initialized_p() ? way->probability.apply(certainty) : 0;
        edges.push_back(
            {numbers[block->index], target, 0, SP_CONFIDENCE_NONE, probability, false, false});
    }
}

bool count_region::propagate(uint64_t least_inflow)
{
    nodes.assign(members.size() + first_number, {});
    std::vector<sp_flow_edge> edges;
    uint64_t total = 0;
    for (basic_block block : members) {
        uint64_t inflow = inflow_of(block, least_inflow);
        if (inflow)
            edges.push_back({outside_before, numbers[block->index], inflow, SP_CONFIDENCE_NONE, 0,
                             false, false});
        total = sp_count_add(total, inflow);
        list_edges(block, edges);
    }
    if (!total)
        return false;
    for (sp_flow_edge &way : edges) {
        if (way.source == outside_before)
            way.probability = sp_count_scale(certainty, way.count, total);
    }
    sp_flow_graph graph = {nodes.data(),
                           edges.data(),
                           static_cast<uint32_t>(nodes.size()),
                           static_cast<uint32_t>(edges.size()),
                           total,
                           SP_CONFIDENCE_FIRM};
    sp_flow_propagate(&graph);
    return true;
}

} // namespace staleprof
