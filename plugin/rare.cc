/* Has code that the training seldom or never ran compiled as if there were no profile.
 *
 * GCC optimises a block for size if its count is zero, one, or below the hot threshold.  So the
 * threshold is kept at its lowest (see thresholds.cc), and such blocks get a token count, well
 * under one sample, which is spread by the probabilities so that loops still outweigh their
 * surroundings.
 *
 * Cold blocks get their zeros back only while GCC divides the function between sections.  The tags
 * tell which they are: the edges into them are "never", but many passes lose that. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

std::vector<edge> hidden_edges;                     /* sorted */
std::vector<profile_count> counts_before_partition; /* by GCC's block index */

bool is_marked_cold(const gimple *statement)
{
    tree named = NULL_TREE;
    if (auto *label = dyn_cast<const glabel *>(statement))
        named = gimple_label_label(label);
    else if (is_gimple_call(statement))
        named = gimple_call_fndecl(statement);
    else if (gimple_code(statement) == GIMPLE_PREDICT)
        return gimple_predict_predictor(statement) == PRED_COLD_LABEL;
    return named && lookup_attribute("cold", DECL_ATTRIBUTES(named));
}

bool is_marked_cold(basic_block block)
{
    if (block->index < NUM_FIXED_BLOCKS || count_value(block->count))
        return false;
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        if (is_marked_cold(gsi_stmt(at)))
            return true;
    }
    return false;
}

/* Leaves out what GCC takes for cold without a profile too: the handling of exceptions, and the
 * code that the attribute "cold" marks. */
std::vector<basic_block> list_ordinary_blocks()
{
    std::vector<basic_block> blocks = {ENTRY_BLOCK_PTR_FOR_FN(cfun)};
    std::vector<bool> is_seen(last_basic_block_for_fn(cfun));
    for (size_t next = 0; next < blocks.size(); next++) {
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, blocks[next]->succs) {
            if (is_seen[way->dest->index] || (way->flags & EDGE_EH))
                continue;
            is_seen[way->dest->index] = true;
            if (!is_marked_cold(way->dest))
                blocks.push_back(way->dest);
        }
    }
    return blocks;
}

std::vector<basic_block> list_all_blocks()
{
    std::vector<basic_block> blocks;
    basic_block block;
    FOR_ALL_BB_FN (block, cfun)
        blocks.push_back(block);
    return blocks;
}

/* Those of BLOCKS that are rare, with counts that follow from what enters them. */
count_region spread_inflow(const std::vector<basic_block> &blocks, uint64_t least_inflow)
{
    count_region rare;
    for (basic_block block : blocks) {
        if (count_value(block->count) <= most_token_count)
            rare.add(block);
    }
    rare.propagate(least_inflow);
    return rare;
}

bool is_never(edge way)
{
    return way->probability == profile_probability::never();
}

/* By most of its instructions, since some have come from elsewhere. */
bool comes_from_cold_source(basic_block block)
{
    int lead = 0;
    rtx_insn *instruction;
    FOR_BB_INSNS (block, instruction) {
        if (NONDEBUG_INSN_P(instruction) && tag_of(INSN_LOCATION(instruction)))
            lead += is_in_cold_block(INSN_LOCATION(instruction)) ? 1 : -1;
    }
    return lead > 0;
}

/* A test that never let the training into a loop is copied to the loop's end, probability and all.
 * There it would say that the loop stops at once, which nothing has shown. */
void forget_trip_count(basic_block block)
{
    loop_p cycle = block->loop_father;
    if (!cycle || !cycle->num || !cycle->header || EDGE_COUNT(block->succs) != 2 ||
        count_value(cycle->header->count) > most_token_count)
        return;
    edge stay = EDGE_SUCC(block, 0);
    edge leave = EDGE_SUCC(block, 1);
    if (loop_exit_edge_p(cycle, stay))
        std::swap(stay, leave);
    if (loop_exit_edge_p(cycle, stay) || !loop_exit_edge_p(cycle, leave) ||
        ((stay->flags | leave->flags) & EDGE_COMPLEX) || !stay->probability.reliable_p() ||
        stay->probability.apply(100))
        return;
    stay->probability = make_probability(looping_percent, 100).guessed();
    leave->probability = stay->probability.invert();
    cycle->any_estimate = false;
}

bool has_token_counts()
{
    return plan_of(current_function_decl).spares_rare_code && cfun->cfg &&
           ENTRY_BLOCK_PTR_FOR_FN(cfun)->count.ipa().initialized_p() &&
           !lookup_attribute("cold", DECL_ATTRIBUTES(current_function_decl));
}

} // namespace

void give_token_counts()
{
    if (!has_token_counts())
        return;
    std::vector<basic_block> ordinary = list_ordinary_blocks();
    if (current_loops && !loops_state_satisfies_p(LOOPS_NEED_FIXUP))
        std::for_each(ordinary.begin(), ordinary.end(), forget_trip_count);
    count_region rare = spread_inflow(ordinary, token_inflow);
    for (basic_block block : rare.blocks()) {
        uint64_t count = std::max(rare.count_of(block), least_token_count);
        block->count = make_count(std::min(count, most_token_count)).guessed();
    }
    cgraph_node *node = cgraph_node::get(current_function_decl);
    node->count = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    if (node->frequency == NODE_FREQUENCY_UNLIKELY_EXECUTED)
        node->frequency = NODE_FREQUENCY_NORMAL;
    update_max_bb_count();
}

void withdraw_token_counts()
{
    if (!has_token_counts())
        return;
    basic_block entry = ENTRY_BLOCK_PTR_FOR_FN(cfun);
    if (count_value(entry->count) <= token_inflow)
        entry->count = make_count(0);
    count_region rare = spread_inflow(list_all_blocks(), 0);
    for (basic_block block : rare.blocks())
        block->count = make_count(std::min(rare.count_of(block), count_value(block->count)));
}

/* GCC's estimator would make every edge within cold code "never" as well. */
void hide_cold_edges()
{
    hidden_edges.clear();
    if (!has_token_counts())
        return;
    for (basic_block block : list_all_blocks()) {
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            if (!is_never(way) || (way->flags & EDGE_EH) || !count_value(way->dest->count))
                continue;
            way->probability = make_probability(0, 1);
            hidden_edges.push_back(way);
        }
    }
    std::sort(hidden_edges.begin(), hidden_edges.end());
}

void reveal_cold_edges()
{
    if (hidden_edges.empty())
        return;
    for (basic_block block : list_all_blocks()) {
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            if (std::binary_search(hidden_edges.begin(), hidden_edges.end(), way))
                way->probability = profile_probability::never();
        }
    }
}

void zero_cold_blocks()
{
    counts_before_partition.clear();
    if (!has_token_counts())
        return;
    counts_before_partition.resize(last_basic_block_for_fn(cfun), profile_count::zero());
    for (basic_block block : list_all_blocks()) {
        counts_before_partition[block->index] = block->count;
        if (block->index >= NUM_FIXED_BLOCKS && count_value(block->count) <= most_token_count &&
            comes_from_cold_source(block))
            block->count = profile_count::zero();
    }
}

/* GCC has also zeroed whatever only cold blocks lead to. */
void restore_token_counts()
{
    for (size_t index = 0; index < counts_before_partition.size(); index++) {
        basic_block block = BASIC_BLOCK_FOR_FN(cfun, index);
        if (block && block->count == profile_count::zero())
            block->count = counts_before_partition[index];
    }
}

} // namespace staleprof
