/* Restores the flow that GCC's passes have damaged.
 *
 * A pass that redirects edges updates the counts only roughly, and some not at all: dead-code
 * elimination joins several edges in a new block, and gives it the count of one.  If that one was
 * cold, GCC goes on to conclude that all before and after is cold too.  And a branch whose arms
 * left no instruction in the profiled binary has guessed probabilities, which threading carries to
 * code whose counts were measured.
 *
 * So the counts of blocks with statements are taken as evidence, the probabilities as a prior, and
 * the solver makes one flow of them. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Token counts do not add up, and others are rounded. */
uint64_t least_noise()
{
    return spares_rare_code() ? most_token_count : 2;
}

/* A token count is no evidence that its block ran. */
uint64_t measured_count(basic_block block)
{
    uint64_t count = count_value(block->count);
    return spares_rare_code() && count <= most_token_count && block->index != ENTRY_BLOCK ? 0
                                                                                          : count;
}

bool is_cold(basic_block block)
{
    return block->count == profile_count::zero();
}

bool has_statements(basic_block block)
{
    for (gimple_stmt_iterator at = gsi_start_nondebug_after_labels_bb(block); !gsi_end_p(at);
         gsi_next_nondebug(&at)) {
        if (gimple_code(gsi_stmt(at)) != GIMPLE_PREDICT)
            return true;
    }
    return false;
}

bool leads_into_cold_code(edge way)
{
    return way->probability == profile_probability::never() &&
           (spares_rare_code() ? !measured_count(way->dest) : is_cold(way->dest));
}

uint64_t inflow_of(basic_block block)
{
    uint64_t inflow = 0;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->preds)
        inflow = sp_count_add(inflow, count_value(way->count()));
    return inflow;
}

class balancer
{
public:
    balancer() : noise(count_value(cfun->cfg->count_max) / noise_ratio + least_noise())
    {
    }

    bool finds_damage() const
    {
        basic_block block;
        FOR_EACH_BB_FN (block, cfun) {
            if (differ(inflow_of(block), count_value(block->count)))
                return true;
        }
        return false;
    }

    void balance()
    {
        blocks.resize(last_basic_block_for_fn(cfun));
        basic_block block;
        FOR_ALL_BB_FN (block, cfun)
            describe(block);
        sp_flow_graph graph = {blocks.data(),
                               edges.data(),
                               static_cast<uint32_t>(blocks.size()),
                               static_cast<uint32_t>(edges.size()),
                               blocks[ENTRY_BLOCK].count,
                               SP_CONFIDENCE_FIRM};
        sp_flow_infer(&graph);
        for (size_t number = 0; number < edges.size(); number++)
            flows.put(ways[number], edges[number].count);
        FOR_EACH_BB_FN (block, cfun) {
            set_count(block);
            if (has_wrong_probabilities(block))
                set_probabilities(block);
        }
        update_max_bb_count();
    }

private:
    bool differ(uint64_t left, uint64_t right) const
    {
        uint64_t greater = std::max(left, right);
        return greater - std::min(left, right) > greater / tolerance_ratio + noise;
    }

    void describe(basic_block block)
    {
        sp_flow_block &node = blocks[block->index];
        node.count = measured_count(block);
        node.bias = SP_BIAS_NONE;
        bool is_real = block->index >= NUM_FIXED_BLOCKS;
        if (is_real && block->count.ipa().initialized_p() && has_statements(block))
            node.evidence = SP_CONFIDENCE_FIRM;
        node.is_dead_end = is_real && !EDGE_COUNT(block->succs);
        edge way;
        edge_iterator successors;
        FOR_EACH_EDGE (way, successors, block->succs) {
            if (leads_into_cold_code(way))
                continue;
            bool is_known = way->probability.initialized_p();
            uint32_t probability = is_known ? way->probability.apply(certainty) : 0;
            edges.push_back({static_cast<uint32_t>(block->index),
                             static_cast<uint32_t>(way->dest->index), 0, SP_CONFIDENCE_NONE,
                             probability, (way->flags & EDGE_EH) != 0, false});
            ways.push_back(way);
        }
    }

    /* Any flow at all keeps a block out of the cold section.  No flow proves nothing, since GCC
     * may have cut the way here on a guess, as it does before a "throw". */
    void set_count(basic_block block)
    {
        uint64_t count = blocks[block->index].count;
        if (!count && has_statements(block))
            return;
        bool is_falsely_cold = is_cold(block) && count && !has_statements(block);
        if (is_falsely_cold || differ(count, count_value(block->count)))
            block->count = make_count(count);
    }

    uint64_t flow_on(edge way)
    {
        const uint64_t *flow = flows.get(way);
        return flow ? *flow : 0;
    }

    bool has_wrong_probabilities(basic_block block)
    {
        uint64_t count = blocks[block->index].count;
        edge way;
        edge_iterator successors;
        FOR_EACH_EDGE (way, successors, block->succs) {
            bool is_known = way->probability.initialized_p();
            /* Token counts hide this from the test below. */
            bool is_falsely_cold = flow_on(way) && way->probability == profile_probability::never();
            if (is_falsely_cold && spares_rare_code())
                return true;
            if (differ(flow_on(way), is_known ? way->probability.apply(count) : 0))
                return true;
        }
        return false;
    }

    void set_probabilities(basic_block block)
    {
        edge way;
        edge_iterator successors;
        FOR_EACH_EDGE (way, successors, block->succs) {
            if (EDGE_COUNT(block->succs) == 1)
                way->probability = profile_probability::always();
            else if (flow_on(way) || !(way->probability == profile_probability::never()))
                way->probability = make_probability(flow_on(way), blocks[block->index].count);
        }
    }

    const uint64_t noise;
    std::vector<sp_flow_block> blocks; /* by GCC's index, in which the entry comes first */
    std::vector<sp_flow_edge> edges;
    std::vector<edge> ways; /* in the order of EDGES */
    hash_map<edge, uint64_t> flows;
};

} // namespace

void balance_counts()
{
    if (!settings.profile_path || !profile_info || profile_status_for_fn(cfun) != PROFILE_READ ||
        !count_value(ENTRY_BLOCK_PTR_FOR_FN(cfun)->count))
        return;
    update_max_bb_count();
    balancer flow;
    if (flow.finds_damage())
        flow.balance();
}

} // namespace staleprof
