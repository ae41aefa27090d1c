/* Hands the fitted counts of one function to GCC.
 *
 * Counts have the quality "adjusted": GCC trusts them for the trip counts of loops, but does not
 * take a zero for proof.  Only a precise zero moves code out of line, and that is given only where
 * the core found the evidence for it. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

struct edge_fact {
    uint64_t count;
    bool is_cold;
};

/* GCC's estimator adds preheaders and latches, so today's blocks are not those of the shape.
 * The edges of the shape all survive, and each block's count is the sum of what flows in. */
class annotator
{
public:
    annotator(const source_function &source, const sp_shape &shape, const applied_function &applied)
    {
        for (uint32_t number = 0; number < shape.edge_count; number++) {
            const sp_shape_edge &way = shape.edges[number];
            uint64_t count = applied.edge_counts[number];
            bool is_cold = !count && (applied.is_cold[way.source] || applied.is_cold[way.target]);
            facts.put(source.edges[number], {count, is_cold});
        }
        entry_count = applied.block_counts[0];
    }

    void annotate_block(basic_block block)
    {
        edge_fact fact = inflow(block);
        block->count = fact.is_cold ? profile_count::zero() : make_count(fact.count);
        /* Where nothing ran, the static estimate stays. */
        if (fact.count && EDGE_COUNT(block->succs) > 1)
            set_probabilities(block, fact.count);
    }

private:
    edge_fact flow_on(edge way)
    {
        const edge_fact *known = facts.get(way);
        return known ? *known : inflow(way->src);
    }

    edge_fact inflow(basic_block block)
    {
        if (block->index == ENTRY_BLOCK)
            return {entry_count, false};
        edge_fact sum = {0, block->index != EXIT_BLOCK};
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->preds) {
            edge_fact fact = flow_on(way);
            sum = {sp_count_add(sum.count, fact.count), sum.is_cold && fact.is_cold};
        }
        return sum;
    }

    void set_probabilities(basic_block block, uint64_t total)
    {
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            edge_fact fact = flow_on(way);
            bool is_never = fact.is_cold || (!fact.count && (way->flags & EDGE_EH));
            way->probability =
                is_never ? profile_probability::never() : make_probability(fact.count, total);
        }
    }

    hash_map<edge, edge_fact> facts;
    uint64_t entry_count;
};

} // namespace

profile_count make_count(uint64_t count)
{
    const uint64_t most = profile_count::max_count;
    return profile_count::from_gcov_type(std::min(count, most), ADJUSTED);
}

profile_probability make_probability(uint64_t part, uint64_t whole)
{
    return make_count(std::min(part, whole)).probability_in(make_count(whole));
}

uint64_t count_value(profile_count count)
{
    return count.ipa().initialized_p() ? count.ipa().to_gcov_type() : 0;
}

/* What GCC's pass "profile_estimate" does, which runs only after early inlining. */
void estimate_probabilities(source_function &source)
{
    if (source.is_estimated)
        return;
    source.is_estimated = true;
    loop_optimizer_init(LOOPS_NORMAL);
    bool has_loops = number_of_loops(cfun) > 1;
    if (has_loops)
        scev_initialize();
    tree_estimate_probability(false);
    if (has_loops)
        scev_finalize();
    loop_optimizer_finalize();
    free_dominance_info(CDI_DOMINATORS);
}

void annotate_function(source_function &source, const sp_shape &shape,
                       const applied_function &applied)
{
    estimate_probabilities(source);
    annotator counts(source, shape, applied);
    basic_block block;
    FOR_ALL_BB_FN (block, cfun)
        counts.annotate_block(block);
    source.node->count = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    profile_status_for_fn(cfun) = PROFILE_READ;
    update_max_bb_count();
    give_token_counts();
    compute_function_frequency();
    cgraph_edge::rebuild_edges();
}

} // namespace staleprof
