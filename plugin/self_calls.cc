/* Keeps a call that leads back into an exported function one that can be interposed.
 *
 *     bool even(int n) { return n == 0 || odd(n - 1); }
 *     bool odd(int n) { return n != 0 && even(n - 1); }
 *
 * Once odd() is inlined behind a test, even() calls itself.  GCC reckons that a function which runs
 * has not been interposed, and makes that call a loop.  But a preloaded even() may have passed the
 * first call on, and it would have seen all the others.  So such a call gets a second declaration
 * of the same symbol, which GCC takes for another function.  It can still be a tail call. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* The calls of cfun that only a promoted call has brought there.  They are known by location, since
 * passes copy them, and may yet find the target of an indirect one. */
sp_index guarded_calls;

/* The first block of what runs if BLOCK ends in the test before a promoted call, and that holds. */
basic_block block_guarded_by(basic_block block)
{
    gcond *test = safe_dyn_cast<gcond *>(gsi_stmt(gsi_last_bb(block)));
    if (!test || !is_guard_temporary(gimple_cond_lhs(test)))
        return nullptr;
    edge hit, miss;
    extract_true_false_edges_from_block(block, &hit, &miss);
    return single_pred_p(hit->dest) ? hit->dest : nullptr;
}

void note_calls_in(basic_block block)
{
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        if (is_gimple_call(gsi_stmt(at)))
            sp_index_set(&guarded_calls, LOCATION_LOCUS(gimple_location(gsi_stmt(at))), 0);
    }
}

void note_calls_behind(basic_block first)
{
    auto blocks = get_all_dominated_blocks(CDI_DOMINATORS, first);
    for (basic_block block : blocks)
        note_calls_in(block);
    blocks.release();
}

bool is_guarded_self_call(const gimple *statement)
{
    return is_gimple_call(statement) && gimple_call_fndecl(statement) == current_function_decl &&
           sp_index_find(&guarded_calls, LOCATION_LOCUS(gimple_location(statement))) != SP_NONE;
}

/* It has all that decides how a call is made, and what that may do. */
tree declare_again(tree original)
{
    tree twin = build_decl(BUILTINS_LOCATION, FUNCTION_DECL, DECL_ASSEMBLER_NAME(original),
                           TREE_TYPE(original));
    SET_DECL_ASSEMBLER_NAME(twin, DECL_ASSEMBLER_NAME(original));
    TREE_PUBLIC(twin) = 1;
    DECL_EXTERNAL(twin) = 1;
    DECL_ARTIFICIAL(twin) = 1;
    DECL_IGNORED_P(twin) = 1;
    DECL_VISIBILITY(twin) = DECL_VISIBILITY(original);
    DECL_VISIBILITY_SPECIFIED(twin) = DECL_VISIBILITY_SPECIFIED(original);
    TREE_NOTHROW(twin) = TREE_NOTHROW(original);
    TREE_THIS_VOLATILE(twin) = TREE_THIS_VOLATILE(original);
    TREE_READONLY(twin) = TREE_READONLY(original);
    DECL_PURE_P(twin) = DECL_PURE_P(original);
    DECL_LOOPING_CONST_OR_PURE_P(twin) = DECL_LOOPING_CONST_OR_PURE_P(original);
    DECL_FUNCTION_SPECIFIC_TARGET(twin) = DECL_FUNCTION_SPECIFIC_TARGET(original);
    if (lookup_attribute("noplt", DECL_ATTRIBUTES(original)))
        DECL_ATTRIBUTES(twin) = build_tree_list(get_identifier("noplt"), NULL_TREE);
    cgraph_node::get_create(twin);
    return twin;
}

bool may_be_interposed(tree declaration)
{
    return TREE_PUBLIC(declaration) &&
           cgraph_node::get(declaration)->get_availability() == AVAIL_INTERPOSABLE;
}

} // namespace

void note_guarded_calls()
{
    sp_index_destroy(&guarded_calls);
    if (!may_have_our_guards() || !may_be_interposed(current_function_decl))
        return;
    calculate_dominance_info(CDI_DOMINATORS);
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (basic_block first = block_guarded_by(block))
            note_calls_behind(first);
    }
    free_dominance_info(CDI_DOMINATORS);
}

void disguise_self_calls()
{
    if (!guarded_calls.count)
        return;
    tree twin = NULL_TREE;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            if (!is_guarded_self_call(gsi_stmt(at)))
                continue;
            twin = twin ? twin : declare_again(current_function_decl);
            gimple_call_set_fndecl(gsi_stmt(at), twin);
            update_stmt(gsi_stmt(at));
        }
    }
}

} // namespace staleprof
