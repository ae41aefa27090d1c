/* Tidies the tests that GCC puts before a promoted call, once the inliner has made them.
 *
 *     if (target == &a) a(); else if (target == &b) b(); else target();
 *
 * They come in the order of the call graph's edges, which each copy of a body reverses, so they are
 * sorted by count.  And they have no location, so they would pass for whatever came before them in
 * the next recording.  The first, which runs as often as the call in the source, gets that call's.
 */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* A block that ends in two copies into temporaries of GCC's, and their comparison. */
struct guard {
    gcond *test;
    gimple *start;
    edge hit;
    edge miss;
    uint64_t count; /* of hits */
};

bool defines_temporary(const gimple *statement)
{
    return statement && is_gimple_assign(statement) &&
           is_guard_temporary(gimple_assign_lhs(statement));
}

bool read_guard(basic_block block, guard &found)
{
    gimple_stmt_iterator at = gsi_last_bb(block);
    found.test = safe_dyn_cast<gcond *>(gsi_stmt(at));
    if (!found.test || gimple_cond_code(found.test) != EQ_EXPR || gimple_has_location(found.test))
        return false;
    for (unsigned copy = 0; copy < 2; copy++) {
        gsi_prev(&at);
        if (!defines_temporary(gsi_stmt(at)))
            return false;
    }
    found.start = gsi_stmt(at);
    extract_true_false_edges_from_block(block, &found.hit, &found.miss);
    found.count = count_value(found.hit->count());
    return single_pred_p(found.miss->dest) && !phi_nodes(found.miss->dest);
}

gimple *first_statement_of(basic_block block)
{
    return gsi_stmt(gsi_start_nondebug_after_labels_bb(block));
}

/* All but the first are blocks of their own. */
std::vector<guard> read_chain(basic_block block)
{
    std::vector<guard> chain;
    for (guard next; read_guard(block, next); block = next.miss->dest) {
        if (!chain.empty() && next.start != first_statement_of(block))
            break;
        chain.push_back(next);
    }
    return chain;
}

bool is_hotter(const guard &left, const guard &right)
{
    return left.count > right.count;
}

void sort_chain(std::vector<guard> &chain)
{
    basic_block rest = chain.back().miss->dest;
    gimple_stmt_iterator before = gsi_for_stmt(chain[0].start);
    gsi_prev(&before);
    basic_block first = gimple_bb(chain[0].test);
    edge way =
        gsi_end_p(before) ? split_block_after_labels(first) : split_block(first, gsi_stmt(before));
    uint64_t left = count_value(first->count);
    std::stable_sort(chain.begin(), chain.end(), is_hotter);
    for (const guard &next : chain) {
        basic_block block = gimple_bb(next.test);
        redirect_edge_succ(way, block);
        block->count = make_count(left);
        next.hit->probability = make_probability(next.count, std::max<uint64_t>(left, 1));
        next.miss->probability = next.hit->probability.invert();
        left = sp_count_subtract(left, next.count);
        way = next.miss;
    }
    redirect_edge_succ(way, rest);
    free_dominance_info(CDI_DOMINATORS);
    loops_state_set(LOOPS_NEED_FIXUP);
}

/* The test for an interposed function is the same everywhere, so it may be hoisted or dropped. */
void locate_chain(const std::vector<guard> &chain, const gimple *call)
{
    location_t location = gimple_location(call);
    const tag *source = tag_of(location);
    if (!source)
        return;
    for (const guard &next : chain)
        gimple_set_location(next.test, without_tag(location));
    if (source->is_indirect)
        gimple_set_location(chain[0].test, location);
}

} // namespace

bool is_guard_temporary(tree operand)
{
    return TREE_CODE(operand) == SSA_NAME && !SSA_NAME_VAR(operand) &&
           SSA_NAME_IDENTIFIER(operand) && id_equal(SSA_NAME_IDENTIFIER(operand), "PROF");
}

/* At link time the counts come from the objects, whatever the arguments. */
bool may_have_our_guards()
{
    bool has_other_profile = flag_profile_use || flag_auto_profile;
    return profile_info && (settings.profile_path || (in_lto_p && !has_other_profile));
}

void tidy_call_guards()
{
    if (!may_have_our_guards())
        return;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        std::vector<guard> chain = read_chain(block);
        gimple *call = chain.empty() ? nullptr : first_statement_of(chain.back().miss->dest);
        if (!call || !is_gimple_call(call))
            continue;
        if (!std::is_sorted(chain.begin(), chain.end(), is_hotter))
            sort_chain(chain);
        locate_chain(chain, call);
    }
}

} // namespace staleprof
