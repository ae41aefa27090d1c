/* Keeps the passes that a profile turns on away from loops that nearly always end at once.
 *
 * GCC goes by the mean trip count, which a few long stays can raise.  Each of the many short ones
 * then pays for the tests ahead of an unrolled or vectorised body that it never reaches.
 * Peeling needs no such tests, and gives each early trip a branch that is predicted by itself. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

location_t usual_exit_location(loop_p cycle)
{
    edge usual = nullptr;
    for (edge way : get_loop_exit_edges(cycle)) {
        if (!usual || way->count() > usual->count())
            usual = way;
    }
    return usual ? gimple_location_safe(gsi_stmt(gsi_last_nondebug_bb(usual->src)))
                 : UNKNOWN_LOCATION;
}

} // namespace

/* A loop whose trip count has a small bound is left to GCC, which may do away with it. */
bool is_short_loop(loop_p cycle)
{
    HOST_WIDE_INT bound = get_max_loop_iterations_int(cycle);
    if (cycle->inner || (bound >= 0 && bound < SP_MOST_TRIPS))
        return false;
    const tag *source = tag_of(usual_exit_location(cycle));
    return source && (source->advice & SP_ADVICE_SHORT_LOOP);
}

/* As "#pragma GCC unroll 1" does, unless the source or the command line has asked for more. */
void keep_short_loops_rolled()
{
    function_plan plan = plan_of(current_function_decl);
    if (!plan.own_options)
        return;
    function_options own(plan.own_options);
    if (own.values.x_flag_unroll_loops)
        return;
    for (loop_p cycle : *get_loops(cfun)) {
        if (!cycle || !cycle->num || cycle->unroll || !is_short_loop(cycle))
            continue;
        cycle->unroll = 1;
        explain_change(usual_exit_location(cycle), "this loop is short, and stays rolled");
    }
}

} // namespace staleprof
