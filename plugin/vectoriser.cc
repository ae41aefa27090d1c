/* Has all but the hottest loops of a function vectorised by the cost model of the command line.
 *
 * Where -O2 vectorises, a profile only gives a bolder model, and that is an option of the whole
 * function.  But GCC has a second model, for the loops that "#pragma omp simd" marks.  The mark
 * alone promises nothing about dependences, so the other loops borrow it while the pass runs. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

bool has_marked_loops;
vect_cost_model usual_simd_model;

} // namespace

/* In a function that has such marks of its own, every loop gets the bolder model. */
void mark_ordinary_loops()
{
    function_plan plan = plan_of(current_function_decl);
    if (!plan.spares_rare_code || !plan.own_options || cfun->has_force_vectorize_loops)
        return;
    function_options own(plan.own_options);
    if (!own.values.x_flag_tree_loop_vectorize || !flag_tree_loop_vectorize ||
        own.values.x_flag_vect_cost_model == flag_vect_cost_model)
        return;
    has_marked_loops = true;
    usual_simd_model = flag_simd_cost_model;
    flag_simd_cost_model = own.values.x_flag_vect_cost_model;
    for (loop_p cycle : *get_loops(cfun)) {
        if (cycle && cycle->num)
            cycle->force_vectorize =
                count_value(cycle->header->count) < plan.growth_count || is_short_loop(cycle);
    }
}

void unmark_ordinary_loops()
{
    if (!has_marked_loops)
        return;
    has_marked_loops = false;
    flag_simd_cost_model = usual_simd_model;
    for (loop_p cycle : *get_loops(cfun)) {
        if (cycle)
            cycle->force_vectorize = false;
    }
}

} // namespace staleprof
