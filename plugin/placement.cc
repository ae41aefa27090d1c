/* Chooses a function's section without changing how it is compiled.
 *
 * GCC takes the section from the function's "frequency", but also optimises by that, down to the
 * alignment of its entry.  So the frequency is left alone, and the target's choice is corrected. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

section *(*target_function_section)(tree, node_frequency, bool, bool);

node_frequency planned_frequency(tree declaration, node_frequency usual)
{
    function_plan plan = plan_of(declaration);
    if (plan.is_cold)
        return NODE_FREQUENCY_UNLIKELY_EXECUTED;
    if (!plan.spares_rare_code || usual == NODE_FREQUENCY_UNLIKELY_EXECUTED ||
        lookup_attribute("hot", DECL_ATTRIBUTES(declaration)))
        return usual;
    /* With the threshold at its lowest, GCC takes every function with counts for hot. */
    return plan.is_hot ? NODE_FREQUENCY_HOT : NODE_FREQUENCY_NORMAL;
}

section *choose_section(tree declaration, node_frequency frequency, bool is_startup, bool is_exit)
{
    if (declaration)
        frequency = planned_frequency(declaration, frequency);
    return target_function_section(declaration, frequency, is_startup, is_exit);
}

bool has_asm_goto()
{
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (JUMP_P(BB_END(block)) && asm_noperands(PATTERN(BB_END(block))) >= 0)
            return true;
    }
    return false;
}

/* A cold function lies in one section already.  And some releases of GCC crash if an "asm goto"
 * falls through into the other section. */
bool must_stay_whole()
{
    return plan_of(current_function_decl).is_cold ||
           (settings.profile_path && profile_status_for_fn(cfun) == PROFILE_READ && has_asm_goto());
}

void gate_partition(void *is_run, void *)
{
    if (cfun && current_pass->type == RTL_PASS && strcmp(current_pass->name, "bbpart") == 0 &&
        must_stay_whole())
        *static_cast<bool *>(is_run) = false;
}

} // namespace

void register_placement(const char *plugin_name)
{
    target_function_section = targetm.asm_out.function_section;
    if (target_function_section)
        targetm.asm_out.function_section = choose_section;
    register_callback(plugin_name, PLUGIN_OVERRIDE_GATE, gate_partition, nullptr);
}

/* Inlining may have taken all the hot calls away from a function, or brought it a hot body. */
void note_final_heat()
{
    function_plan plan = plan_of(current_function_decl);
    if (!plan.spares_rare_code)
        return;
    update_max_bb_count();
    plan.is_hot = count_value(cfun->cfg->count_max) >= plan.hot_count;
    set_plan(current_function_decl, plan);
}

bool is_hot_for_speed()
{
    if (!settings.profile_path || profile_status_for_fn(cfun) != PROFILE_READ || optimize < 2 ||
        optimize_function_for_size_p(cfun))
        return false;
    node_frequency usual = cgraph_node::get(current_function_decl)->frequency;
    return planned_frequency(current_function_decl, usual) == NODE_FREQUENCY_HOT;
}

} // namespace staleprof
