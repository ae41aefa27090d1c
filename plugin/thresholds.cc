/* Decides, pass by pass, how high a count must be for GCC to take it for hot.
 *
 * GCC has one threshold: above it code may grow, and below it code is optimised for size.  Unless
 * cold=size asks for that, the threshold lies below every count, and is raised only while a pass
 * runs that the profile turned on.  So those passes grow the hottest code alone, and the rest is
 * compiled as the command line says. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* GCC takes no count of one for hot. */
const gcov_type lowest_threshold = 2;

/* Where a few loops do all the work, the share alone would put the threshold right at their count,
 * and they would fall below it as soon as they were unrolled or inlined twice. */
uint64_t threshold_at(const sp_apply *apply, uint32_t share, uint64_t ratio)
{
    return std::min(sp_apply_hot_count(apply, share),
                    sp_apply_summary(apply)->maximum_count / ratio);
}

function_plan unit_plan;

/* The plans tell, so that the link needs no arguments for it. */
void find_unit_plan()
{
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        function_plan plan = plan_of(node->decl);
        if (plan.spares_rare_code && plan.growth_count >= unit_plan.growth_count)
            unit_plan = plan;
    }
}

bool is_cloning_pass(const opt_pass *pass)
{
    return pass->type == IPA_PASS && strcmp(pass->name, "cp") == 0;
}

void set_threshold_for_pass(void *data, void *)
{
    if (!spares_rare_code())
        return;
    auto *pass = static_cast<const opt_pass *>(data);
    uint64_t threshold = 0;
    if (cfun && is_added_by_profile(pass))
        threshold = plan_of(current_function_decl).growth_count;
    else if (is_cloning_pass(pass) && !flag_ipa_cp_clone)
        threshold = unit_plan.growth_count;
    set_hot_bb_threshold(std::max<gcov_type>(threshold, lowest_threshold));
}

} // namespace

void choose_thresholds(const sp_apply *apply)
{
    uint64_t hot_count = threshold_at(apply, hot_share, hot_ratio);
    if (settings.cold == cold_mode::size) {
        set_hot_bb_threshold(hot_count);
        return;
    }
    unit_plan.spares_rare_code = true;
    unit_plan.hot_count = std::max(hot_count, most_token_count + 1);
    unit_plan.growth_count =
        std::max(threshold_at(apply, growth_share, growth_ratio), unit_plan.hot_count);
    set_hot_bb_threshold(lowest_threshold);
}

void plan_thresholds(cgraph_node *node)
{
    if (!unit_plan.spares_rare_code)
        return;
    function_plan plan = plan_of(node->decl);
    plan.spares_rare_code = true;
    plan.hot_count = unit_plan.hot_count;
    plan.growth_count = unit_plan.growth_count;
    set_plan(node->decl, plan);
}

bool spares_rare_code()
{
    static bool has_searched;
    if (in_lto_p && !has_searched)
        find_unit_plan();
    has_searched = true;
    return unit_plan.spares_rare_code;
}

void register_thresholds(const char *plugin_name)
{
    register_callback(plugin_name, PLUGIN_PASS_EXECUTION, set_threshold_for_pass, nullptr);
}

} // namespace staleprof
