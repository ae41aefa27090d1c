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

void refuse_short_loops()
{
    for (loop_p cycle : *get_loops(cfun)) {
        if (cycle && cycle->num && !cycle->force_vectorize && is_short_loop(cycle))
            cycle->dont_vectorize = true;
    }
}

void locate_by_operands(gimple *statement)
{
    ssa_op_iter operands;
    tree operand;
    FOR_EACH_SSA_TREE_OPERAND (operand, statement, operands, SSA_OP_USE) {
        gimple *source = SSA_NAME_DEF_STMT(operand);
        if (gimple_bb(source) == gimple_bb(statement) && is_gimple_assign(source) &&
            tag_of(gimple_location(source))) {
            gimple_set_location(statement, gimple_location(source));
            return;
        }
    }
}

/* What GCC makes of a branch in a loop has no location, and takes that of a load with it when the
 * two become one instruction.  The next recording would then find no trace of the loop. */
void locate_vector_statements()
{
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            tree result = gimple_get_lhs(gsi_stmt(at));
            if (result && VECTOR_TYPE_P(TREE_TYPE(result)) && !gimple_has_location(gsi_stmt(at)))
                locate_by_operands(gsi_stmt(at));
        }
    }
}

} // namespace

/* In a function that has such marks of its own, every loop gets the bolder model. */
void mark_ordinary_loops()
{
    function_plan plan = plan_of(current_function_decl);
    if (!plan.own_options)
        return;
    function_options own(plan.own_options);
    if (!own.values.x_flag_tree_loop_vectorize) {
        refuse_short_loops();
        return;
    }
    if (!plan.spares_rare_code || cfun->has_force_vectorize_loops || !flag_tree_loop_vectorize ||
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
    if (plan_of(current_function_decl).own_options)
        locate_vector_statements();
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
