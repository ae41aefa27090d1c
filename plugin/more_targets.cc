/* Promotes several targets of an indirect call, where GCC takes only one with half of its calls.
 *
 * GCC's call graph can hold several, but they must be put there when its own are, which under LTO
 * is at the link.  So they wait in an attribute of the caller, in the order of its indirect calls.
 * GCC keeps that order across LTO for its own summaries.  Calls of exported functions get their one
 * target in the same way. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* It has a list for each call, with an id and a share for each target.  Another layout needs
 * another name. */
const char attribute_name[] = "staleprof targets 1";

std::vector<cgraph_edge *> indirect_calls_of(cgraph_node *node)
{
    std::vector<cgraph_edge *> calls;
    for (cgraph_edge *call = node->indirect_calls; call; call = call->next_callee)
        calls.push_back(call);
    return calls;
}

/* As in GCC, a function that may be interposed is called, and inlined, under a local name. */
cgraph_node *find_target(int profile_id)
{
    cgraph_node *target = find_func_by_profile_id(profile_id);
    if (!target)
        return nullptr;
    if (target->can_be_discarded_p())
        return target->get_availability() > AVAIL_INTERPOSABLE ? target : nullptr;
    symtab_node *alias = target->noninterposable_alias();
    return alias ? dyn_cast<cgraph_node *>(alias) : target;
}

/* The edges of one call must be neighbours, so the one that GCC has made is made again. */
void promote(cgraph_edge *call, tree list)
{
    if (call->speculative)
        cgraph_edge::resolve_speculation(call->first_speculative_call_target());
    profile_count whole = call->count;
    while (list) {
        cgraph_node *target = find_target(take_number(list));
        profile_probability share = make_probability(take_number(list), certainty);
        if (target)
            call->make_speculative(target, whole.apply_probability(share),
                                   call->num_speculative_call_targets_p());
    }
}

tree attribute_of(const cgraph_node *node)
{
    return lookup_attribute(attribute_name, DECL_ATTRIBUTES(node->decl));
}

void promote_in(cgraph_node *node)
{
    tree lists = TREE_VALUE(attribute_of(node));
    std::vector<cgraph_edge *> calls = indirect_calls_of(node);
    if (static_cast<size_t>(list_length(lists)) != calls.size())
        return;
    for (cgraph_edge *call : calls) {
        if (TREE_VALUE(lists))
            promote(call, TREE_VALUE(lists));
        lists = TREE_CHAIN(lists);
    }
    ipa_update_overall_fn_summary(node, true);
}

std::vector<chosen_target> choose_targets(const gcall *call, const std::vector<opened_call> &opened)
{
    for (const opened_call &exported : opened) {
        if (exported.call == call)
            return {exported.body};
    }
    return settings.allow_more_targets ? choose_more_targets(call) : std::vector<chosen_target>();
}

} // namespace

void note_more_targets(cgraph_node *node, const std::vector<opened_call> &opened)
{
    tree lists = NULL_TREE;
    bool has_any = false;
    for (cgraph_edge *call : indirect_calls_of(node)) {
        tree list = NULL_TREE;
        for (const chosen_target &target : choose_targets(call->call_stmt, opened)) {
            add_number(list, target.profile_id);
            add_number(list, target.share);
            has_any = true;
        }
        lists = tree_cons(NULL_TREE, list, lists);
    }
    tree &attributes = DECL_ATTRIBUTES(node->decl);
    if (has_any)
        attributes = tree_cons(get_identifier(attribute_name), nreverse(lists), attributes);
}

void promote_more_targets()
{
    std::vector<cgraph_node *> callers;
    cgraph_node *node;
    FOR_EACH_DEFINED_FUNCTION (node) {
        if (attribute_of(node) && opt_for_fn(node->decl, flag_ipa_profile))
            callers.push_back(node);
    }
    if (callers.empty())
        return;
    init_node_map(false);
    for (cgraph_node *caller : callers)
        promote_in(caller);
    del_node_map();
}

} // namespace staleprof
