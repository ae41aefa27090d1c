/* Steers GCC's inliner towards the hottest calls.
 *
 * Left to itself it applies the small size limits of -O2 to every call that is hot at all.  Here
 * only the calls that matter most may grow the code, and by much more.  That gives a faster program
 * of about the same size. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* A call may grow the code if it is among the blocks that do this share of the work, in
 * millionths. */
const uint32_t inlining_share = 990000;

/* So may one that runs this fraction as often as the hottest.  Where one loop does all the work,
 * the share alone would shut out a call on either arm of a branch in it. */
const uint64_t inlining_ratio = 256;

const struct {
    int gcc_options::*parameter;
    int value;
} wide_limits[] = {
    {&gcc_options::x_param_max_inline_insns_auto, 80},
    {&gcc_options::x_param_max_inline_insns_single, 300},
    {&gcc_options::x_param_inline_heuristics_hint_percent, 600},
    /* In percent: a call that saves this much of its caller's time counts as hinted. */
    {&gcc_options::x_param_inline_min_speedup, 8},
};

uint64_t inlining_threshold; /* zero leaves the inliner alone */
gcov_type usual_threshold;
sp_index hot_functions; /* by DECL_UID */

void set_inlining_threshold(uint64_t count_at_share, uint64_t maximum_count)
{
    uint64_t threshold = std::min(count_at_share, maximum_count / inlining_ratio);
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
    uint64_t left_out = total - sp_count_scale(total, inlining_share, SP_CUTOFF_WHOLE);
    for (uint64_t count : counts) {
        if (count > left_out) {
            set_inlining_threshold(count, counts.back());
            return;
        }
        left_out -= count;
    }
}

} // namespace

void choose_inlining_threshold(const sp_apply *fit)
{
    if (settings.allow_cold)
        set_inlining_threshold(sp_apply_hot_count(fit, inlining_share),
                               sp_apply_summary(fit)->maximum_count);
}

void widen_inlining_limits(gcc_options *options, const gcc_options *set)
{
    if (!inlining_threshold || last_option(OPT_finline_limit_))
        return;
    for (const auto &limit : wide_limits) {
        if (!(set->*limit.parameter))
            options->*limit.parameter = limit.value;
    }
}

/* The threshold also decides what is optimised for size, so it is raised for the inliner alone. */
void enter_inliner()
{
    if (in_lto_p && profile_info && settings.profile_path && settings.allow_cold)
        choose_threshold_among_calls();
    if (!inlining_threshold)
        return;
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (node->frequency == NODE_FREQUENCY_HOT)
            sp_index_set(&hot_functions, DECL_UID(node->decl), 0);
    }
    usual_threshold = get_hot_bb_threshold();
    set_hot_bb_threshold(std::max<gcov_type>(usual_threshold, inlining_threshold));
}

/* If the inliner removed a function, it judged anew which of the others belong in .text.hot. */
void leave_inliner()
{
    if (!inlining_threshold)
        return;
    set_hot_bb_threshold(usual_threshold);
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (node->frequency == NODE_FREQUENCY_NORMAL &&
            sp_index_find(&hot_functions, DECL_UID(node->decl)) != SP_NONE)
            node->frequency = NODE_FREQUENCY_HOT;
    }
    sp_index_destroy(&hot_functions);
}

} // namespace staleprof
