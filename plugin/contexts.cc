/* Gives an inlined body the probabilities that the profile saw at its call site.
 *
 * The tag on a branch names its block, and its scopes give the inline stack.  But which of today's
 * edges is which edge of the shape?  Passes invert conditions and redirect edges freely.  They do
 * keep each edge's probability, though, so the lowest bits of that, which are too small to matter,
 * hold the edge's number.  A pass that really changes the branch computes new probabilities, the
 * numbers no longer make sense, and the branch is left alone. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

const uint64_t signature_span = 256;
const uint64_t first_signature = 37; /* away from what round numbers end in */
const uint32_t most_signed_edges = 200;

bool is_never(edge way)
{
    return way->probability == profile_probability::never();
}

/* Rounds down, so that the probabilities of a block never add up to more than one. */
profile_probability signed_probability(uint64_t value, uint32_t ordinal)
{
    uint64_t rounded = std::max(value / signature_span, uint64_t{1}) - 1;
    return make_probability(rounded * signature_span + first_signature + ordinal, certainty);
}

uint32_t ordinal_of(edge way)
{
    if (!way->probability.initialized_p())
        return SP_NONE;
    return way->probability.apply(certainty) % signature_span - first_signature;
}

/* GCC joins the cases of a switch that have come to do the same, mostly with the default.  So one
 * edge among several may have lost its number. */
bool is_signed(basic_block block, uint32_t edge_count)
{
    std::vector<bool> is_seen(edge_count);
    unsigned signed_count = 0;
    unsigned joined_count = 0;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        if (is_never(way))
            continue;
        uint32_t ordinal = ordinal_of(way);
        if (ordinal >= edge_count) {
            joined_count++;
            continue;
        }
        if (is_seen[ordinal])
            return false;
        is_seen[ordinal] = true;
        signed_count++;
    }
    return !joined_count || (joined_count == 1 && signed_count > 1);
}

/* The edge without a number stands for all those that are gone. */
uint64_t count_in_context(edge wanted, const sp_inlining_branch &branch)
{
    if (ordinal_of(wanted) < branch.edge_count)
        return branch.counts[ordinal_of(wanted)];
    uint64_t rest = 0;
    for (uint32_t ordinal = 0; ordinal < branch.edge_count; ordinal++)
        rest = sp_count_add(rest, branch.counts[ordinal]);
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, wanted->src->succs) {
        if (ordinal_of(way) < branch.edge_count)
            rest = sp_count_subtract(rest, branch.counts[ordinal_of(way)]);
    }
    return rest;
}

/* The counts of the context are added to a few samples' worth of the present probabilities, so
 * that an edge which was not seen there stays possible. */
void set_probabilities(basic_block block, const sp_inlining_branch &branch)
{
    std::vector<uint64_t> weights;
    uint64_t total = 0;
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, block->succs) {
        uint64_t prior = way->probability.apply(branch.prior_weight);
        weights.push_back(is_never(way) ? 0 : sp_count_add(count_in_context(way, branch), prior));
        total = sp_count_add(total, weights.back());
    }
    FOR_EACH_EDGE (way, ways, block->succs) {
        uint32_t ordinal = std::min(ordinal_of(way), branch.edge_count);
        if (total && !is_never(way))
            way->probability =
                signed_probability(sp_count_scale(certainty, weights[ways.index], total), ordinal);
    }
}

bool refine_branch(basic_block block, std::vector<sp_frame> &frames)
{
    if (EDGE_COUNT(block->succs) < 2 || !count_value(block->count))
        return false;
    location_t location = gimple_location_safe(gsi_stmt(gsi_last_nondebug_bb(block)));
    const tag *source = tag_of(location);
    if (!source || !source->is_branch)
        return false;
    list_inline_frames(location, frames);
    sp_inlining_branch branch;
    if (!sp_inlining_find(&inlining_table(), source->function_id, source->block, frames.data(),
                          frames.size(), &branch) ||
        branch.edge_count > most_signed_edges || !is_signed(block, branch.edge_count))
        return false;
    set_probabilities(block, branch);
    return true;
}

/* The scope of the outermost inlined call around a block, or null for the function's own code. */
tree inlined_call_around(basic_block block)
{
    for (gimple_stmt_iterator at = gsi_last_nondebug_bb(block); !gsi_end_p(at);
         gsi_prev_nondebug(&at)) {
        tree outermost = NULL_TREE;
        tree scope = gimple_block(gsi_stmt(at));
        if (!scope)
            continue;
        for (; scope && TREE_CODE(scope) == BLOCK; scope = BLOCK_SUPERCONTEXT(scope))
            outermost = inlined_function_outer_scope_p(scope) ? scope : outermost;
        return outermost;
    }
    return NULL_TREE;
}

bool belongs_to(basic_block block, tree call)
{
    if (block->index == EXIT_BLOCK)
        return false;
    gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
    return !last || !gimple_block(last) || inlined_call_around(block) == call;
}

/* The blocks whose counts follow from a changed branch: all that it reaches within its inlined
 * call, with the blocks between that have no statement to tell where they belong. */
void add_reachable(count_region &region, basic_block changed)
{
    tree call = inlined_call_around(changed);
    size_t next = region.blocks().size();
    for (region.add(changed); next < region.blocks().size(); next++) {
        basic_block block = region.blocks()[next];
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            if (!region.has(way->dest) && belongs_to(way->dest, call))
                region.add(way->dest);
        }
    }
}

} // namespace

sp_inlining &inlining_table()
{
    static sp_inlining table;
    return table;
}

void sign_probabilities(const source_function &source, const sp_shape &shape)
{
    uint32_t ordinal = 0;
    for (uint32_t number = 0; number < shape.edge_count; number++) {
        bool continues = number && shape.edges[number].source == shape.edges[number - 1].source;
        ordinal = continues ? ordinal + 1 : 0;
        edge way = source.edges[number];
        sp_edge_kind kind = shape.edges[number].kind;
        bool is_branch = kind == SP_EDGE_CONDITION || kind == SP_EDGE_CASE;
        if (is_branch && ordinal < most_signed_edges && count_value(way->src->count) &&
            !is_never(way))
            way->probability = signed_probability(way->probability.apply(certainty), ordinal);
    }
}

void refine_inlined_bodies()
{
    if (profile_status_for_fn(cfun) != PROFILE_READ || !inlining_table().records.count)
        return;
    count_region changed;
    std::vector<sp_frame> frames;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        if (refine_branch(block, frames))
            add_reachable(changed, block);
    }
    if (!changed.propagate(0))
        return;
    for (basic_block member : changed.blocks()) {
        if (!(member->count == profile_count::zero()))
            member->count = make_count(changed.count_of(member));
    }
    update_max_bb_count();
}

} // namespace staleprof
