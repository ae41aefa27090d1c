/* Steers GCC's inliner towards the hottest calls.
 *
 * Left to itself it applies the small size limits of -O2 to every call that is hot at all.  Here
 * only the calls that matter most may grow the code, and by much more.  That gives a faster program
 * of about the same size.
 *
 * The other calls are inlined as the command line says.  GCC keeps the limits with the caller and
 * not with the call, but it asks the target whether a call can be inlined each time before it
 * weighs one.  That question is our cue to put the right limits in place. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

inlining_policy policy()
{
    return spares_rare_code() ? usual_inlining : inlining_beside_small_code;
}

/* A set of options that some functions share, whose limits are changed in place. */
struct switched_options {
    cl_optimization *live;
    cl_optimization wide;
    cl_optimization ordinary;
};

/* The functions that still have a hot call to some callee, after so many inlinings. */
struct hot_callers {
    int inlined_count = -1;
    std::vector<const_tree> declarations;
};

std::vector<switched_options> switched;
std::vector<hot_callers> callers_by_callee; /* by the uid of its node */
bool (*target_can_inline)(tree, tree);

uint64_t inlining_threshold; /* zero leaves the inliner alone */
gcov_type usual_threshold;
sp_index hot_functions; /* by DECL_UID */

void set_inlining_threshold(uint64_t count_at_share, uint64_t maximum_count)
{
    uint64_t threshold = std::min(count_at_share, maximum_count / policy().ratio);
    inlining_threshold = std::max<uint64_t>(threshold, 1);
}

std::vector<uint64_t> sorted_call_counts()
{
    std::vector<uint64_t> counts;
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        for (cgraph_edge *call = node->callees; call; call = call->next_callee)
            counts.push_back(count_value(call->count));
    }
    std::sort(counts.begin(), counts.end());
    return counts;
}

/* No profile is fitted at link time, but all the program's calls are in view. */
void choose_threshold_among_calls()
{
    std::vector<uint64_t> counts = sorted_call_counts();
    uint64_t total = 0;
    for (uint64_t count : counts)
        total = sp_count_add(total, count);
    uint64_t left_out = total - sp_count_scale(total, policy().share, SP_CUTOFF_WHOLE);
    for (uint64_t count : counts) {
        if (count > left_out) {
            set_inlining_threshold(count, counts.back());
            return;
        }
        left_out -= count;
    }
}

bool note_hot_callers(cgraph_node *callee, void *found)
{
    for (cgraph_edge *call = callee->callers; call; call = call->next_caller) {
        cgraph_node *caller = call->caller->inlined_to ? call->caller->inlined_to : call->caller;
        if (call->inline_failed && count_value(call->count) >= inlining_threshold)
            static_cast<hot_callers *>(found)->declarations.push_back(caller->decl);
    }
    return false;
}

/* The target is not told which call is meant.  But the inliner takes the hottest first, so those
 * that remain after it are judged as what they are. */
bool has_hot_call(tree caller, tree callee)
{
    cgraph_node *node = cgraph_node::get(callee);
    if (!node)
        return false;
    callers_by_callee.resize(std::max<size_t>(callers_by_callee.size(), node->get_uid() + 1));
    hot_callers &found = callers_by_callee[node->get_uid()];
    if (found.inlined_count != ncalls_inlined) {
        found = {ncalls_inlined, {}};
        node->call_for_symbol_and_aliases(note_hot_callers, &found, true);
    }
    return std::count(found.declarations.begin(), found.declarations.end(), caller);
}

void copy_limits(cl_optimization &to, const cl_optimization &from)
{
    to.x_param_max_inline_insns_auto = from.x_param_max_inline_insns_auto;
    to.x_param_max_inline_insns_single = from.x_param_max_inline_insns_single;
    to.x_param_inline_heuristics_hint_percent = from.x_param_inline_heuristics_hint_percent;
    to.x_param_inline_min_speedup = from.x_param_inline_min_speedup;
}

bool switch_limits_and_ask_target(tree caller, tree callee)
{
    bool is_hot = has_hot_call(caller, callee);
    for (const switched_options &options : switched)
        copy_limits(*options.live, is_hot ? options.wide : options.ordinary);
    return target_can_inline(caller, callee);
}

void start_switching_limits()
{
    hash_set<cl_optimization *> seen;
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        tree own = plan_of(node->decl).own_options;
        cl_optimization *live = opts_for_fn(node->decl);
        if (own && !seen.add(live))
            switched.push_back({live, *live, *TREE_OPTIMIZATION(own)});
    }
    inlining_threshold = std::max(inlining_threshold, most_token_count + 1);
    target_can_inline = targetm.target_option.can_inline_p;
    targetm.target_option.can_inline_p = switch_limits_and_ask_target;
}

/* The limits stay as they are: nothing reads them any more, and some options have been freed. */
void stop_switching_limits()
{
    targetm.target_option.can_inline_p = target_can_inline;
    switched.clear();
    callers_by_callee.clear();
}

/* For cold=size.  The threshold also decides what is optimised for size, so it is raised for the
 * inliner alone. */
void raise_threshold()
{
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (node->frequency == NODE_FREQUENCY_HOT)
            sp_index_set(&hot_functions, DECL_UID(node->decl), 0);
    }
    usual_threshold = get_hot_bb_threshold();
    set_hot_bb_threshold(std::max<gcov_type>(usual_threshold, inlining_threshold));
}

/* If the inliner removed a function, it judged anew which of the others belong in .text.hot. */
void restore_threshold()
{
    set_hot_bb_threshold(usual_threshold);
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (node->frequency == NODE_FREQUENCY_NORMAL &&
            sp_index_find(&hot_functions, DECL_UID(node->decl)) != SP_NONE)
            node->frequency = NODE_FREQUENCY_HOT;
    }
    sp_index_destroy(&hot_functions);
}

} // namespace

void choose_inlining_threshold(const sp_apply *apply)
{
    set_inlining_threshold(sp_apply_hot_count(apply, policy().share),
                           sp_apply_summary(apply)->maximum_count);
}

void widen_inlining_limits(gcc_options *options, const gcc_options *set)
{
    if (last_option(OPT_finline_limit_))
        return;
    SET_OPTION_IF_UNSET(options, set, param_max_inline_insns_auto, wide_auto_limit);
    SET_OPTION_IF_UNSET(options, set, param_max_inline_insns_single, wide_single_limit);
    SET_OPTION_IF_UNSET(options, set, param_inline_heuristics_hint_percent, policy().hint_percent);
    SET_OPTION_IF_UNSET(options, set, param_inline_min_speedup, wide_min_speedup);
}

void enter_inliner()
{
    if (in_lto_p && profile_info && (settings.profile_path || spares_rare_code()))
        choose_threshold_among_calls();
    if (spares_rare_code())
        start_switching_limits();
    else if (inlining_threshold)
        raise_threshold();
}

void leave_inliner()
{
    if (spares_rare_code())
        stop_switching_limits();
    else if (inlining_threshold)
        restore_threshold();
}

} // namespace staleprof
