/* Lets a hot handler of an interpreter test for the case that usually follows it.
 *
 *     compare: ...; goto next;            compare: ...; op = *++pc;
 *     next:    op = *++pc;                         if (op == BRANCH) goto branch;
 *              switch (op) { ... }                 goto dispatch;
 *
 * The blocks between the handler and the switch are copied, and the test goes at their end.  It
 * leads where the switch would, so it is right whatever the profile says.
 *
 * Bursts show the pairs of cases.  They are known when counts are given, and needed after inlining,
 * perhaps at the link, so they travel in an attribute of the function, like its plan. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Each item has the key of a case, and a list of the next one's key and its probability. */
const char pairs_name[] = "staleprof next cases 1";

struct next_case {
    uint64_t key;
    uint64_t probability; /* of certainty */
};

bool is_dispatch(basic_block block)
{
    return EDGE_COUNT(block->succs) >= SP_DISPATCH_TARGETS && switch_of(block);
}

/* Names the cases of a switch in a way that outlasts optimisation: by the switch's probe and their
 * lowest value. */
class case_keys
{
public:
    explicit case_keys(gswitch *choice)
    {
        const tag *source = tag_of(gimple_location(choice));
        for (unsigned number = gimple_switch_num_labels(choice); source && number-- > 0;) {
            tree low = CASE_LOW(gimple_switch_label(choice, number));
            uint64_t key = sp_hash_mix(source->block, low != NULL_TREE);
            keys.put(gimple_switch_label_bb(cfun, choice, number),
                     sp_hash_mix(key, low ? wi::to_widest(low).ulow() : 0));
        }
    }

    /* Zero if the switch has no probe. */
    uint64_t of(edge way)
    {
        const uint64_t *key = keys.get(way->dest);
        return key ? *key : 0;
    }

private:
    hash_map<basic_block, uint64_t> keys;
};

tree make_number(uint64_t number)
{
    return build_int_cstu(uint64_type_node, number);
}

/* Adds to LIST the usual successors of the cases among the shape's edges FIRST to END. */
tree list_pairs(const source_function &source, const applied_function &applied, uint32_t first,
                uint32_t end, tree list)
{
    case_keys keys(switch_of(source.edges[first]->src));
    for (uint32_t number = first; number < end; number++) {
        sp_site_values seen = sp_site_histogram(applied.values, SP_VALUE_NEXT_CASE, number);
        uint64_t total = sp_site_values_total(seen);
        if (total < least_measured_count || seen.items[0].number < first ||
            seen.items[0].number >= end ||
            sp_count_scale(seen.items[0].count, 100, total) < next_case_percent)
            continue;
        tree next =
            build_tree_list(make_number(keys.of(source.edges[seen.items[0].number])),
                            make_number(sp_count_scale(seen.items[0].count, certainty, total)));
        list = tree_cons(make_number(keys.of(source.edges[number])), next, list);
    }
    return list;
}

/* The pairs of the source function that STATEMENT was written in. */
tree pairs_for(const gimple *statement)
{
    tree scope = gimple_block(statement);
    for (; scope && TREE_CODE(scope) == BLOCK; scope = BLOCK_SUPERCONTEXT(scope)) {
        if (inlined_function_outer_scope_p(scope))
            break;
    }
    tree owner =
        scope && TREE_CODE(scope) == BLOCK ? block_ultimate_origin(scope) : current_function_decl;
    tree attribute =
        owner && DECL_P(owner) ? lookup_attribute(pairs_name, DECL_ATTRIBUTES(owner)) : NULL_TREE;
    return attribute ? TREE_VALUE(attribute) : NULL_TREE;
}

bool find_next_case(tree pairs, uint64_t key, next_case &next)
{
    for (; key && pairs; pairs = TREE_CHAIN(pairs)) {
        if (tree_to_uhwi(TREE_PURPOSE(pairs)) != key)
            continue;
        next = {tree_to_uhwi(TREE_PURPOSE(TREE_VALUE(pairs))),
                tree_to_uhwi(TREE_VALUE(TREE_VALUE(pairs)))};
        return next.key;
    }
    return false;
}

/* Over the limit if the block must not be copied. */
int statements_to_copy(basic_block block)
{
    const int too_many = next_case_statement_limit + 1;
    if (block->index == ENTRY_BLOCK || EDGE_COUNT(block->succs) > 2 ||
        bb_has_abnormal_pred(block) || bb_has_eh_pred(block) ||
        has_abnormal_or_eh_outgoing_edge_p(block))
        return too_many;
    int count = 0;
    for (gimple_stmt_iterator at = gsi_start_nondebug_after_labels_bb(block); !gsi_end_p(at);
         gsi_next_nondebug(&at)) {
        gimple *statement = gsi_stmt(at);
        if (!is_gimple_assign(statement) && gimple_code(statement) != GIMPLE_COND)
            return too_many;
        count += !gimple_clobber_p(statement);
    }
    return count;
}

/* Whether the dispatch, and not some other handler, brings most of what enters the target. */
bool starts_handler(edge way)
{
    uint64_t others = 0;
    edge other;
    edge_iterator ways;
    FOR_EACH_EDGE (other, ways, way->dest->preds) {
        if (other != way && !dominated_by_p(CDI_DOMINATORS, other->src, way->dest))
            others = sp_count_add(others, count_value(other->count()));
    }
    return count_value(way->count()) > others;
}

/* A way out of a handler, and the test that it is to get. */
struct handler_exit {
    std::vector<edge> path; /* from the dispatch backwards; the last leaves the handler */
    case_test test;
    uint64_t probability;
};

class exit_finder
{
public:
    /* BLOCK holds nothing but the dispatch. */
    explicit exit_finder(basic_block block)
        : dispatch(block), pairs(pairs_for(switch_of(block))), keys(switch_of(block)),
          least_count(
              std::max(count_value(block->count) / copied_dispatch_ratio, least_measured_count))
    {
        calculate_dominance_info(CDI_DOMINATORS);
        follow({single_pred_edge(block)}, 0);
        free_dominance_info(CDI_DOMINATORS);
    }

    std::vector<handler_exit> exits;

private:
    void follow(std::vector<edge> path, int statements)
    {
        basic_block block = path.back()->src;
        if (edge entry = handler_around(block)) {
            consider(path, entry);
            return;
        }
        statements += statements_to_copy(block);
        auto is_passed = [block](edge way) { return way->dest == block; };
        if (statements > next_case_statement_limit ||
            !(path.back()->probability > profile_probability::even()) ||
            std::any_of(path.begin(), path.end(), is_passed))
            return;
        path.push_back(nullptr);
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->preds) {
            path.back() = way;
            if (count_value(way->count()) >= least_count && way->src != dispatch)
                follow(path, statements);
        }
    }

    /* The edge from the dispatch to the handler that BLOCK belongs to, or null. */
    edge handler_around(basic_block block) const
    {
        while (block && get_immediate_dominator(CDI_DOMINATORS, block) != dispatch)
            block = get_immediate_dominator(CDI_DOMINATORS, block);
        edge entry = block ? find_edge(dispatch, block) : nullptr;
        return entry && starts_handler(entry) ? entry : nullptr;
    }

    edge edge_of(uint64_t key)
    {
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, dispatch->succs) {
            if (keys.of(way) == key)
                return way;
        }
        return nullptr;
    }

    /* What follows a handler's minor exits need not be what follows it as a whole. */
    void consider(const std::vector<edge> &path, edge entry)
    {
        next_case next;
        if (exits.size() >= dispatch_copy_limit ||
            count_value(path.back()->count()) < count_value(entry->count()) / minor_exit_ratio ||
            !find_next_case(pairs, keys.of(entry), next))
            return;
        handler_exit found = {path, {}, next.probability};
        edge way = edge_of(next.key);
        if (way && find_case_test(way, found.test))
            exits.push_back(found);
    }

    basic_block dispatch;
    tree pairs;
    case_keys keys;
    const uint64_t least_count;
};

/* The switch no longer runs for every operation.  So an empty "asm" takes over its tag, at the end
 * of the block before it, where it will be copied along with each test. */
void move_witness(edge into_dispatch)
{
    gswitch *dispatch = switch_of(into_dispatch->dest);
    location_t location = gimple_location(dispatch);
    gasm *witness = gimple_build_asm_vec("", nullptr, nullptr, nullptr, nullptr);
    gimple_asm_set_volatile(witness, true);
    gimple_set_location(witness, location);
    gimple_stmt_iterator end = gsi_last_bb(into_dispatch->src);
    gsi_insert_after(&end, witness, GSI_NEW_STMT);
    relocate_statement(dispatch, without_tag(location));
}

/* Returns the edge by which the copy of PATH enters the dispatch. */
edge copy_path(const std::vector<edge> &path)
{
    edge way = path.back();
    for (size_t place = path.size() - 1; place-- > 0;) {
        basic_block copy = duplicate_block(way->dest, way, way->src);
        flush_pending_stmts(way);
        add_phi_args_after_copy(&copy, 1, nullptr);
        way = find_edge(copy, path[place]->dest);
    }
    return way;
}

void add_tests(basic_block block)
{
    edge into_dispatch = split_off_dispatch(block);
    std::vector<handler_exit> exits = exit_finder(into_dispatch->dest).exits;
    if (exits.empty())
        return;
    explain_change(exits[0].test.location, "this switch has %zu tests for the next case",
                   exits.size());
    move_witness(into_dispatch);
    for (handler_exit &found : exits)
        found.test.location = without_tag(found.test.location);
    initialize_original_copy_tables();
    std::vector<edge> misses;
    for (const handler_exit &found : exits)
        misses.push_back(copy_path(found.path));
    free_original_copy_tables();
    for (size_t number = 0; number < exits.size(); number++) {
        uint64_t count = count_value(misses[number]->src->count);
        insert_case_test(misses[number], exits[number].test,
                         sp_count_scale(count, exits[number].probability, certainty));
    }
    /* Every way into a block may have taken a copy. */
    delete_unreachable_blocks();
    update_ssa(TODO_update_ssa);
}

} // namespace

void note_next_cases(const source_function &source, const sp_shape &shape,
                     const applied_function &applied)
{
    tree pairs = NULL_TREE;
    for (uint32_t first = 0, end = 0; first < shape.edge_count; first = end) {
        while (end < shape.edge_count && shape.edges[end].source == shape.edges[first].source)
            end++;
        if (end - first >= SP_DISPATCH_TARGETS && is_dispatch(source.edges[first]->src))
            pairs = list_pairs(source, applied, first, end, pairs);
    }
    tree &attributes = DECL_ATTRIBUTES(source.node->decl);
    if (pairs)
        attributes = tree_cons(get_identifier(pairs_name), pairs, attributes);
}

void test_next_cases()
{
    if (!settings.test_next_case || !may_reshape_dispatch())
        return;
    std::vector<gswitch *> dispatches;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (is_dispatch(block) && is_measured(block) && may_grow_at(count_value(block->count)) &&
            pairs_for(switch_of(block)))
            dispatches.push_back(switch_of(block));
    }
    for (gswitch *dispatch : dispatches)
        add_tests(gimple_bb(dispatch));
    if (dispatches.empty())
        return;
    cleanup_tree_cfg();
    give_token_counts();
}

} // namespace staleprof
