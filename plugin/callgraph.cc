/* Readies the annotated functions for GCC's interprocedural passes, once early optimisation is
 * over: mends the counts that it damaged, names the targets of indirect calls, and marks cold
 * functions. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

sp_index cold_functions; /* by DECL_UID */
sp_index entry_numbers;  /* by DECL_UID */
std::vector<uint64_t> entry_counts;

/* What the block's count leaves for one of its incoming edges. */
uint64_t remaining_inflow(edge wanted)
{
    uint64_t count = count_value(wanted->dest->count);
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, wanted->dest->preds) {
        if (way != wanted && way->probability.reliable_p())
            count = sp_count_subtract(count, count_value(way->count()));
    }
    return count;
}

/* A switch that GCC made from a chain of conditions has even probabilities. */
void mend_switch(basic_block block)
{
    std::vector<uint64_t> counts;
    uint64_t total = 0;
    bool is_guessed = false;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs)
        is_guessed |= !way->probability.reliable_p();
    if (!is_guessed || !count_value(block->count))
        return;
    FOR_EACH_EDGE (way, ways, block->succs) {
        counts.push_back(remaining_inflow(way));
        total = sp_count_add(total, counts.back());
    }
    if (!total)
        return;
    FOR_EACH_EDGE (way, ways, block->succs)
        way->probability = make_probability(counts[ways.index], total);
}

uint64_t count_calls(const cgraph_node *node)
{
    uint64_t calls = 0;
    for (cgraph_edge *call = node->callers; call; call = call->next_caller)
        calls = sp_count_add(calls, count_value(call->count));
    return calls;
}

/* Inlining takes each call's count away from the callee.  Sampled counts do not quite add up, so
 * the callee could be left with none while it still has callers, and its body would count as cold
 * wherever it is inlined next. */
void mend_entry_count(cgraph_node *node)
{
    uint32_t number = sp_index_find(&entry_numbers, DECL_UID(node->decl));
    uint64_t original = number == SP_NONE ? count_value(node->count) : entry_counts[number];
    uint64_t calls = count_calls(node);
    uint64_t count = std::max(count_value(node->count), std::min(calls, most_raise * original));
    /* Other units call the copy that remains after all the calls here are inlined. */
    if (!node->local && !DECL_UNINLINABLE(node->decl))
        count = std::max(count, std::min(calls, most_raise_if_exported * original) +
                                    original / least_share_kept);
    node->count = make_count(std::max<uint64_t>(count, 1));
}

void finish_function()
{
    unsigned todo = execute_fixup_cfg();
    if (todo & TODO_cleanup_cfg)
        cleanup_tree_cfg();
    if (need_ssa_update_p(cfun))
        update_ssa(TODO_update_ssa);
    free_dominance_info(CDI_DOMINATORS);
    update_max_bb_count();
    give_token_counts();
    compute_function_frequency();
    cgraph_edge::rebuild_edges();
}

void settle_annotated(cgraph_node *node)
{
    plan_thresholds(node);
    enable_feedback_options(node);
    function_scope scope(node);
    mend_entry_count(node);
    finish_function();
    bool may_promote = may_promote_calls(node);
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            if (gimple_code(gsi_stmt(at)) == GIMPLE_SWITCH)
                mend_switch(block);
            else if (is_gimple_call(gsi_stmt(at)) && may_promote)
                attach_call_target(as_a<gcall *>(gsi_stmt(at)));
        }
    }
}

/* Once every callee has its id, and has counted its direct calls. */
void widen_promotion(cgraph_node *node)
{
    function_scope scope(node);
    hide_interposable_callbacks(node);
    std::vector<opened_call> opened;
    if (settings.inline_exported)
        opened = open_exported_calls(node);
    note_more_targets(node, opened);
}

/* The static estimate stays, as a guide within the function. */
void optimise_for_size(cgraph_node *node)
{
    function_scope scope(node);
    if (profile_status_for_fn(cfun) == PROFILE_ABSENT)
        return;
    basic_block block;
    FOR_ALL_BB_FN (block, cfun) {
        if (!(block->count == profile_count::zero()))
            block->count = block->count.global0();
    }
    node->count = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    finish_function();
}

void settle_cold(cgraph_node *node)
{
    if (settings.cold == cold_mode::size) {
        optimise_for_size(node);
        return;
    }
    function_plan plan = plan_of(node->decl);
    plan.is_cold = true;
    set_plan(node->decl, plan);
}

/* Under cold=size GCC draws this conclusion itself. */
bool has_only_cold_callers(cgraph_node *node)
{
    if (!node->local || !node->callers || node->has_aliases_p() || count_value(node->count))
        return false;
    for (cgraph_edge *call = node->callers; call; call = call->next_caller) {
        if (call->caller != node && !plan_of(call->caller->decl).is_cold)
            return false;
    }
    return true;
}

bool is_cold(cgraph_node *node)
{
    if (lookup_attribute("hot", DECL_ATTRIBUTES(node->decl)))
        return false;
    tree origin = node->split_part && node->former_clone_of ? node->former_clone_of : node->decl;
    return has_only_cold_callers(node) ||
           sp_index_find(&cold_functions, DECL_UID(DECL_ORIGIN(origin))) != SP_NONE ||
           sp_index_find(&cold_functions, DECL_UID(origin)) != SP_NONE;
}

} // namespace

void note_applied_function(const source_function &source, const applied_function &applied)
{
    unsigned uid = DECL_UID(source.node->decl);
    if (applied.status == SP_STATUS_COLD)
        sp_index_set(&cold_functions, uid, 0);
    if (!applied.block_counts)
        return;
    sp_index_set(&entry_numbers, uid, entry_counts.size());
    entry_counts.push_back(applied.block_counts[0]);
}

void forbid_copies(cgraph_node *node)
{
    DECL_UNINLINABLE(node->decl) = 1;
    tree &attributes = DECL_ATTRIBUTES(node->decl);
    attributes = tree_cons(get_identifier("noclone"), NULL_TREE, attributes);
}

/* The samples of a long loop seldom catch the call that led to it.  An inlined or cloned body is
 * scaled to the count of its call, so the hottest loop of all would be optimised for size.  A call
 * that rare costs nothing, so it stays a call. */
void protect_unseen_calls(const source_function &source, uint64_t sample_unit)
{
    cgraph_node *node = source.node;
    function *body = DECL_STRUCT_FUNCTION(node->decl);
    uint64_t entry_count = count_value(node->count);
    if (profile_status_for_fn(body) != PROFILE_READ || entry_count > sample_unit ||
        count_value(body->cfg->count_max) < least_trip_count * sample_unit ||
        DECL_DISREGARD_INLINE_LIMITS(node->decl) || DECL_EXTERNAL(node->decl))
        return;
    if (2 * count_calls(node) < entry_count)
        forbid_copies(node);
}

void settle_call_graph()
{
    if (!settings.profile_path || !profile_info)
        return;
    require_branch_probabilities();
    /* Callers first, since their counts correct those of their callees. */
    std::vector<cgraph_node *> order(symtab->cgraph_count);
    order.resize(ipa_reverse_postorder(order.data()));
    std::vector<cgraph_node *> annotated;
    for (cgraph_node *node : order) {
        function *body = node->has_gimple_body_p() ? DECL_STRUCT_FUNCTION(node->decl) : nullptr;
        if (!body || !body->cfg || !gimple_in_ssa_p(body))
            continue;
        if (!node->split_part)
            offer_as_call_target(node);
        keep_labels_together(node);
        keep_labels_unique(node);
        if (is_cold(node)) {
            settle_cold(node);
        } else if (profile_status_for_fn(body) == PROFILE_READ && node->count.ipa_p()) {
            settle_annotated(node);
            annotated.push_back(node);
        }
    }
    for (cgraph_node *node : annotated) {
        if (may_promote_calls(node))
            widen_promotion(node);
    }
}

} // namespace staleprof
