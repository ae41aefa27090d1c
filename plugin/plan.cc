/* What the plugin decides about a function early and needs to know late.
 *
 * The plan is an attribute of the declaration, under a name that no source can spell.  So clones
 * inherit it, it outlives the body of an inlined function, and LTO carries it to the link. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Objects may outlive the plugin that made them, so another layout needs another name. */
const char plan_name[] = "staleprof plan 3";

} // namespace

uint64_t take_number(tree &list)
{
    uint64_t number = tree_to_uhwi(TREE_VALUE(list));
    list = TREE_CHAIN(list);
    return number;
}

void add_number(tree &list, uint64_t number)
{
    list = chainon(list, build_tree_list(NULL_TREE, build_int_cstu(uint64_type_node, number)));
}

function_plan plan_of(const_tree declaration)
{
    function_plan plan = {};
    tree attribute = lookup_attribute(plan_name, DECL_ATTRIBUTES(declaration));
    if (!attribute)
        return plan;
    tree list = TREE_VALUE(attribute);
    plan.refused_options = take_number(list);
    plan.is_cold = take_number(list);
    plan.spares_rare_code = take_number(list);
    plan.pads_jumps = take_number(list);
    plan.is_hot = take_number(list);
    plan.hot_count = take_number(list);
    plan.growth_count = take_number(list);
    plan.own_options = list ? TREE_VALUE(list) : NULL_TREE;
    return plan;
}

function_plan plan_of_inlined(tree scope)
{
    tree origin = inlined_function_outer_scope_p(scope) ? block_ultimate_origin(scope) : NULL_TREE;
    return origin && TREE_CODE(origin) == FUNCTION_DECL ? plan_of(origin) : function_plan{};
}

/* Declarations share their lists of attributes, so an earlier plan is hidden and not changed. */
void set_plan(tree declaration, const function_plan &plan)
{
    tree list = NULL_TREE;
    add_number(list, plan.refused_options);
    add_number(list, plan.is_cold);
    add_number(list, plan.spares_rare_code);
    add_number(list, plan.pads_jumps);
    add_number(list, plan.is_hot);
    add_number(list, plan.hot_count);
    add_number(list, plan.growth_count);
    if (plan.own_options)
        list = chainon(list, build_tree_list(NULL_TREE, plan.own_options));
    tree &attributes = DECL_ATTRIBUTES(declaration);
    attributes = tree_cons(get_identifier(plan_name), list, attributes);
    /* The scope of an inlined constructor names the one that it was cloned from. */
    tree origin = DECL_ORIGIN(declaration);
    if (origin != declaration && DECL_ABSTRACT_P(origin))
        set_plan(origin, plan);
}

} // namespace staleprof
