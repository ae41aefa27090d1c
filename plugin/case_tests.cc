/* Tests for one case of a switch, so as to go around the table.
 *
 *     switch (tag) { ... }         if (tag == STRING) goto string;
 *                                  switch (tag) { ... }
 *
 * A table takes some six instructions and an indirect jump, and GCC uses one however uneven the
 * cases are.  The switch keeps the case, so the test is right whatever the profile says. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Takes COUNT executions out of the block that TAKEN leaves, all of them from that edge. */
void remove_flow(edge taken, uint64_t count)
{
    basic_block block = taken->src;
    uint64_t total = count_value(block->count);
    count = std::min(count, count_value(taken->count()));
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        if (way->probability == profile_probability::never())
            continue;
        uint64_t flow = count_value(way->count()) - (way == taken ? count : 0);
        /* Where nothing else was seen, nothing tells the other cases apart. */
        way->probability = count < total ? make_probability(flow, total - count)
                                         : make_probability(1, EDGE_COUNT(block->succs)).guessed();
    }
    block->count = make_count(total - count);
}

tree append(basic_block block, tree_code code, tree type, tree left, tree right,
            location_t location)
{
    gassign *statement = gimple_build_assign(make_ssa_name(type), code, left, right);
    gimple_set_location(statement, location);
    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_after(&end, statement, GSI_NEW_STMT);
    return gimple_assign_lhs(statement);
}

void append_test(basic_block block, const case_test &test)
{
    tree type = TREE_TYPE(test.index);
    gcond *condition;
    if (test.high) {
        /* The difference may be no value of an enumeration, which -fstrict-enums rules out. */
        type = build_nonstandard_integer_type(TYPE_PRECISION(type), true);
        tree low = fold_convert(type, test.low);
        tree span = fold_build2(MINUS_EXPR, type, fold_convert(type, test.high), low);
        tree index = append(block, NOP_EXPR, type, test.index, NULL_TREE, test.location);
        tree offset = append(block, MINUS_EXPR, type, index, low, test.location);
        condition = gimple_build_cond(LE_EXPR, offset, span, NULL_TREE, NULL_TREE);
    } else {
        tree value = fold_convert(type, test.low);
        condition = gimple_build_cond(EQ_EXPR, test.index, value, NULL_TREE, NULL_TREE);
    }
    gimple_set_location(condition, test.location);
    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_after(&end, condition, GSI_NEW_STMT);
}

edge hottest_way(basic_block block)
{
    edge hottest = EDGE_SUCC(block, 0);
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        if (way->probability.apply(certainty) > hottest->probability.apply(certainty))
            hottest = way;
    }
    return hottest;
}

/* Whether a few tests pay together, as for two cases with half the runs each: in the mean, each
 * must take the dominant share of what the others leave. */
bool has_dominant_cases(basic_block block, unsigned most_tests)
{
    std::vector<uint64_t> shares;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        case_test test;
        if (way->probability.apply(100) && find_case_test(way, test))
            shares.push_back(way->probability.apply(certainty));
    }
    std::sort(shares.rbegin(), shares.rend());
    shares.resize(std::min<size_t>(shares.size(), most_tests));
    uint64_t left = certainty;
    uint64_t allowed = certainty;
    for (uint64_t share : shares) {
        left = sp_count_subtract(left, share);
        allowed = sp_count_scale(allowed, 100 - dominant_case_percent, 100);
        if (left <= allowed)
            return true;
    }
    return false;
}

bool test_dominant_case(gswitch *choice, unsigned most_tests)
{
    basic_block block = gimple_bb(choice);
    if (!is_measured(block) || EDGE_COUNT(block->succs) < SP_DISPATCH_TARGETS)
        return false;
    edge way = hottest_way(block);
    case_test test;
    if (!has_dominant_cases(block, most_tests) || !find_case_test(way, test))
        return false;
    uint64_t count = count_value(way->count());
    explain_change(test.location, "this switch first tests for a case with %d%% of its runs",
                   static_cast<int>(way->probability.apply(100)));
    insert_case_test(split_off_dispatch(block), test, count);
    return true;
}

} // namespace

gswitch *switch_of(basic_block block)
{
    return safe_dyn_cast<gswitch *>(gsi_stmt(gsi_last_nondebug_bb(block)));
}

bool may_reshape_dispatch()
{
    return settings.profile_path && profile_info && profile_status_for_fn(cfun) == PROFILE_READ &&
           optimize > 1 && !optimize_debug && !optimize_function_for_size_p(cfun) &&
           !cfun->calls_setjmp && !cfun->has_nonlocal_label;
}

bool may_grow_at(uint64_t count)
{
    return count >= std::max(least_measured_count, plan_of(current_function_decl).growth_count) &&
           maybe_hot_count_p(cfun, make_count(count));
}

bool is_measured(basic_block block)
{
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        if (!way->probability.initialized_p())
            return false;
    }
    uint64_t count = count_value(block->count);
    return count >= std::max(least_measured_count, plan_of(current_function_decl).hot_count) &&
           optimize_bb_for_speed_p(block);
}

location_t without_tag(location_t location)
{
    if (!tag_of(location))
        return location;
    location_t original =
        linemap_resolve_location(line_table, location, LRK_MACRO_EXPANSION_POINT, nullptr);
    return copy_discriminator(set_block(original, LOCATION_BLOCK(location)), location);
}

bool find_case_test(edge way, case_test &test)
{
    gswitch *choice = switch_of(way->src);
    test = {way, gimple_switch_index(choice), NULL_TREE, NULL_TREE, gimple_location(choice)};
    if (TREE_CODE(test.index) != SSA_NAME || !INTEGRAL_TYPE_P(TREE_TYPE(test.index)))
        return false;
    for (unsigned number = 0; number < gimple_switch_num_labels(choice); number++) {
        if (gimple_switch_label_bb(cfun, choice, number) != way->dest)
            continue;
        tree label = gimple_switch_label(choice, number);
        if (test.low || !CASE_LOW(label))
            return false;
        test.low = CASE_LOW(label);
        test.high = CASE_HIGH(label);
    }
    return test.low;
}

edge split_off_dispatch(basic_block block)
{
    free_dominance_info(CDI_DOMINATORS);
    free_dominance_info(CDI_POST_DOMINATORS);
    gimple_stmt_iterator at = gsi_last_bb(block);
    gsi_prev(&at);
    return gsi_end_p(at) ? split_block_after_labels(block) : split_block(block, gsi_stmt(at));
}

void insert_case_test(edge miss, const case_test &test, uint64_t count)
{
    basic_block block = miss->src;
    append_test(block, test);
    /* A new block has no PHIs that would need an argument for the test. */
    edge hit = make_edge(block, split_edge(test.way), EDGE_TRUE_VALUE);
    miss->flags = (miss->flags & ~EDGE_FALLTHRU) | EDGE_FALSE_VALUE;
    hit->probability = make_probability(count, count_value(block->count));
    miss->probability = hit->probability.invert();
    remove_flow(test.way, count);
    loops_state_set(LOOPS_NEED_FIXUP);
}

void test_dominant_cases()
{
    if (!settings.test_dominant_case || !may_reshape_dispatch())
        return;
    std::vector<gswitch *> switches;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (gswitch *choice = switch_of(block))
            switches.push_back(choice);
    }
    bool has_changed = false;
    for (gswitch *choice : switches) {
        for (unsigned left = dominant_case_limit; left && test_dominant_case(choice, left); left--)
            has_changed = true;
    }
    if (!has_changed)
        return;
    cleanup_tree_cfg();
    give_token_counts();
}

} // namespace staleprof
