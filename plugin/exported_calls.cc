/* Lets a library inline its own exported functions at the hottest calls.
 *
 * GCC may not, since another object could interpose the function.  So the call is made one through
 * a pointer to the function, whose usual target is the body at hand.  GCC promotes that:
 *
 *     if (&get == &get.localalias)        the left side is read from the GOT
 *         ... the body of get() ...
 *     else
 *         get();
 *
 * The test holds only if the dynamic linker bound the name to this very body.  Whatever else the
 * name may come to mean, such as a preloaded function, a stronger definition, or the PLT entry
 * that a fixed executable uses as its address, takes the old way.  If the inliner declines, GCC
 * drops the test and folds the pointer, and the call is as it was.
 *
 * But an address in the GOT is bound on loading, and a call through the PLT when it first runs.  So
 * unless the call reads the GOT anyway, slot_tests.cc replaces the test once all is inlined.  That
 * takes the plugin, which a link under LTO may lack, so the target is named in a way that only the
 * plugin reads. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Its author could count on it having a frame of its own. */
bool looks_at_frame(const gimple *statement)
{
    return gimple_call_builtin_p(statement, BUILT_IN_RETURN_ADDRESS) ||
           gimple_call_builtin_p(statement, BUILT_IN_FRAME_ADDRESS) ||
           gimple_call_builtin_p(statement, BUILT_IN_DWARF_CFA);
}

/* It may define a label, or count on the frame.  GCC alone would never have copied it. */
bool is_assembly(const gimple *statement)
{
    auto *assembly = dyn_cast<const gasm *>(statement);
    return assembly && *gimple_asm_string(assembly);
}

/* A call that stays is better left direct, in case the link finds its callee local. */
bool is_fit_to_inline(cgraph_node *callee)
{
    function *body = callee->has_gimple_body_p() ? DECL_STRUCT_FUNCTION(callee->decl) : nullptr;
    if (!body || !body->cfg || DECL_UNINLINABLE(callee->decl))
        return false;
    int size = 0;
    basic_block block;
    FOR_EACH_BB_FN (block, body) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            size += estimate_num_insns(gsi_stmt(at), &eni_size_weights);
            if (size > wide_single_limit || looks_at_frame(gsi_stmt(at)) ||
                is_assembly(gsi_stmt(at)))
                return false;
        }
    }
    return true;
}

/* GCC knows what these do by their names. */
bool is_special(tree callee)
{
    return fndecl_built_in_p(callee) || DECL_IS_OPERATOR_NEW_P(callee) ||
           DECL_IS_OPERATOR_DELETE_P(callee) || (flags_from_decl_or_type(callee) & ECF_NORETURN);
}

bool has_test(tree callee)
{
    return is_bound_on_loading(callee) || can_test_slot(callee);
}

bool is_worth_a_test(cgraph_edge *call)
{
    availability state;
    cgraph_node *body = call->callee->ultimate_alias_target(&state, call->caller);
    return state == AVAIL_INTERPOSABLE && body->profile_id && body != call->caller &&
           !body->can_be_discarded_p() && is_among_hottest(call->call_stmt) &&
           !must_stay_tail_call(call->call_stmt) && !is_special(call->callee->decl) &&
           has_test(call->callee->decl) && is_fit_to_inline(body);
}

void call_through_pointer(gcall *call)
{
    tree address = build_fold_addr_expr(gimple_call_fndecl(call));
    tree pointer = make_ssa_name(TREE_TYPE(address));
    gimple_stmt_iterator at = gsi_for_stmt(call);
    gsi_insert_before(&at, gimple_build_assign(pointer, address), GSI_SAME_STMT);
    gimple_call_set_nothrow(call, gimple_call_nothrow_p(call));
    /* The type of a const function says so too; see targets_of(). */
    gimple_call_set_fntype(call, build_qualified_type(gimple_call_fntype(call), TYPE_UNQUALIFIED));
    gimple_call_set_fn(call, pointer);
    update_stmt(call);
}

} // namespace

std::vector<opened_call> open_exported_calls(cgraph_node *node)
{
    std::vector<opened_call> opened;
    for (cgraph_edge *call = node->callees; call; call = call->next_callee) {
        if (!is_worth_a_test(call))
            continue;
        tree body = call->callee->ultimate_alias_target()->decl;
        call_through_pointer(call->call_stmt);
        opened.push_back({call->call_stmt, choose_only_target(call->call_stmt, body)});
        explain_change(gimple_location(call->call_stmt),
                       "this call may inline %s unless it is interposed", symbol_name(body));
    }
    if (opened.empty())
        return opened;
    /* A call of a pure function has become one that may write. */
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa_only_virtuals);
    free_dominance_info(CDI_DOMINATORS);
    cgraph_edge::rebuild_edges();
    return opened;
}

} // namespace staleprof
