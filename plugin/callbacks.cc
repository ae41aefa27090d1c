/* Keeps the test before a promoted call whose target may be interposed.
 *
 *     static int apply(int (*action)(int), int value) { return action(value); }
 *     ... apply(exported, 1) ...
 *
 * The call in apply() is promoted to the body of exported(), behind a test.  If GCC then inlines or
 * clones apply(), it finds that the pointer is &exported, takes that for the very body, and drops
 * the test.  A preloaded or stronger definition would be ignored.
 *
 * So the call goes through a copy of its pointer, which the interprocedural passes do not follow.
 * Later ones do, once the test is an ordinary comparison. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* By profile id, for the functions of this unit: 1 if it may be interposed, or else 0. */
sp_index list_interposable()
{
    sp_index list = {};
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (node->profile_id)
            sp_index_set(&list, node->profile_id, node->get_availability() == AVAIL_INTERPOSABLE);
    }
    return list;
}

/* Under LTO, a function of another unit is promoted too. */
bool may_be_interposed(int profile_id)
{
    static const sp_index interposable = list_interposable();
    uint32_t found = sp_index_find(&interposable, profile_id);
    return found == SP_NONE ? flag_generate_lto && flag_shlib : found;
}

/* That of a virtual call also loses its class, from which GCC could tell the target. */
void copy_pointer(gcall *call)
{
    tree pointer = gimple_call_fn(call);
    if (TREE_CODE(pointer) == OBJ_TYPE_REF)
        pointer = OBJ_TYPE_REF_EXPR(pointer);
    tree copy = make_ssa_name(TREE_TYPE(pointer));
    gimple_stmt_iterator at = gsi_for_stmt(call);
    gsi_insert_before(&at, gimple_build_assign(copy, pointer), GSI_SAME_STMT);
    gimple_call_set_fn(call, copy);
    update_stmt(call);
}

} // namespace

void hide_interposable_callbacks(cgraph_node *node)
{
    bool is_changed = false;
    for (cgraph_edge *call = node->indirect_calls; call; call = call->next_callee) {
        std::vector<int> targets = list_possible_targets(call->call_stmt);
        if (std::none_of(targets.begin(), targets.end(), may_be_interposed))
            continue;
        copy_pointer(call->call_stmt);
        is_changed = true;
    }
    if (is_changed)
        cgraph_edge::rebuild_edges();
}

} // namespace staleprof
