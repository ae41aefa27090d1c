/* Keeps the tail calls that inlining would lose.
 *
 *     result add(const op *next) { ...; return next->run(next + 1); }
 *
 * Handlers or coroutines that go on like this for ever need no stack as long as each call is a
 * jump.  A profile must not be what makes them overflow it. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

bool has_tail_call(function *body)
{
    basic_block block;
    FOR_EACH_BB_FN (block, body) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            auto *call = dyn_cast<gcall *>(gsi_stmt(at));
            if (call && gimple_call_tail_p(call))
                return true;
        }
    }
    return false;
}

/* Early inlining leaves copies of a result, which GCC may yet remove. */
bool may_vanish(const gimple *statement)
{
    return gimple_assign_single_p(statement) || is_gimple_debug(statement) ||
           gimple_code(statement) == GIMPLE_PREDICT || gimple_code(statement) == GIMPLE_LABEL;
}

bool leads_to_return(const gcall *call)
{
    gimple_stmt_iterator at = gsi_for_stmt(const_cast<gcall *>(call));
    gsi_next(&at);
    hash_set<basic_block> passed;
    for (;;) {
        for (; !gsi_end_p(at); gsi_next(&at)) {
            if (!may_vanish(gsi_stmt(at)))
                return gimple_code(gsi_stmt(at)) == GIMPLE_RETURN;
        }
        if (!single_succ_p(gsi_bb(at)) || passed.add(gsi_bb(at)))
            return false;
        at = gsi_start_bb(single_succ(gsi_bb(at)));
    }
}

/* The inliner copies such a result from one temporary to another, after any call that made it. */
bool passes_on_small_structure(const gcall *call)
{
    tree type = gimple_call_return_type(call);
    return flag_optimize_sibling_calls && gimple_call_lhs(call) && !is_gimple_reg_type(type) &&
           types_compatible_p(type, TREE_TYPE(DECL_RESULT(current_function_decl))) &&
           !aggregate_value_p(type, gimple_call_fntype(call)) && leads_to_return(call);
}

} // namespace

bool must_stay_tail_call(const gcall *call)
{
    return gimple_call_must_tail_p(call) || passes_on_small_structure(call);
}

/* The front end marks the call by which one coroutine resumes another as a tail call.  A copy loses
 * the mark, and GCC cannot always prove it again. */
void protect_symmetric_transfer(cgraph_node *node)
{
    function *body = DECL_STRUCT_FUNCTION(node->decl);
    if (body->coroutine_component && has_tail_call(body))
        forbid_copies(node);
}

} // namespace staleprof
