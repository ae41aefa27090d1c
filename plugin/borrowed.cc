/* Tempers the probabilities that an inlined body brings into a function without counts.
 *
 * What a function never did for the callers that were trained, it may do for this one, and GCC
 * would optimise that path for size. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

bool is_inlined_with_counts(basic_block block)
{
    gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
    for (tree scope = last ? gimple_block(last) : NULL_TREE; scope && TREE_CODE(scope) == BLOCK;
         scope = BLOCK_SUPERCONTEXT(scope)) {
        if (plan_of_inlined(scope).spares_rare_code)
            return true;
    }
    return false;
}

/* Returns whether a measured probability was too low to stay. */
bool soften_branch(basic_block block)
{
    uint64_t least = certainty / least_share_ratio / EDGE_COUNT(block->succs);
    std::vector<uint64_t> weights;
    uint64_t total = 0;
    bool is_softened = false;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        if (!way->probability.initialized_p())
            return false;
        uint64_t weight = way->probability.apply(certainty);
        if (way->flags & EDGE_EH) {
            weights.push_back(0);
            continue;
        }
        is_softened |= weight < least && way->probability.reliable_p();
        weights.push_back(std::max(weight, least));
        total += weights.back();
    }
    if (!is_softened)
        return false;
    FOR_EACH_EDGE (way, ways, block->succs) {
        if (weights[ways.index])
            way->probability = make_probability(weights[ways.index], total).guessed();
    }
    return true;
}

/* GCC's own reasons for calling a block cold still hold, and it finds them again. */
void forget_coldness(basic_block block, bool is_estimated)
{
    if (!(block->count == profile_count::zero()))
        return;
    block->count = is_estimated ? block->count.guessed_local() : profile_count::uninitialized();
    edge only = EDGE_COUNT(block->succs) == 1 ? single_succ_edge(block) : nullptr;
    if (only && !(only->flags & EDGE_EH))
        only->probability = profile_probability::always();
}

} // namespace

void soften_inlined_branches()
{
    if (!spares_rare_code() || ENTRY_BLOCK_PTR_FOR_FN(cfun)->count.ipa().initialized_p())
        return;
    bool is_changed = false;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (EDGE_COUNT(block->succs) > 1 && is_inlined_with_counts(block))
            is_changed |= soften_branch(block);
    }
    if (!is_changed)
        return;
    bool is_estimated = profile_status_for_fn(cfun) == PROFILE_GUESSED;
    FOR_EACH_BB_FN (block, cfun)
        forget_coldness(block, is_estimated);
    if (is_estimated)
        rebuild_frequencies();
}

} // namespace staleprof
