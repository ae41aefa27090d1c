/* Lets a conditional jump reach a far target without bending the way that runs more often.
 *
 *     long form                  with a stub
 *         tbnz  w0, 3, 1f            tbz   w0, 3, stub
 *         b     far                  ...
 *     1:  ...                        ret
 *                              stub: b     far
 *
 * A stub is a block without a body, numbered after those of the graph.  It stands at the end of its
 * fragment, or else in the nearest place that nothing falls into.  A stub that padding puts out of
 * reach after all is reached by the long form. */
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

struct stub {
    uint64_t host;   /* the position of the block that it follows */
    uint32_t number; /* that it gets as a block */
    struct sp_plan_block block;
};

struct builder {
    struct sp_rewriter *rewriter;
    struct sp_plan *plan;
    struct sp_fragment *fragment;
    SP_ARRAY(struct stub) stubs;
    SP_ARRAY(uint64_t) gaps; /* the positions of the blocks that do not fall through */
    uint32_t *latest;        /* for each block: one more than the index of a stub to it */
};

static struct sp_plan_block *block_at(const struct builder *builder, uint64_t position)
{
    return &builder->plan->blocks[builder->fragment->order[position]];
}

static void list_gaps(struct builder *builder)
{
    for (uint32_t position = 0; position < builder->fragment->block_count; position++) {
        const struct sp_plan_block *block = block_at(builder, position);
        bool ends = block->next == SP_NONE && sp_plan_block_size(block) && !block->is_pool;
        if (block->jump_size || ends)
            SP_ARRAY_PUSH(&builder->gaps, position);
    }
}

static bool is_in_reach(const struct builder *builder, const struct sp_plan_block *source,
                        uint64_t host)
{
    const struct sp_arch *arch = builder->rewriter->arch;
    const struct sp_plan_block *block = block_at(builder, host);
    int64_t distance = (int64_t)(block->new_address + sp_plan_block_size(block) -
                                 source->new_address - sp_plan_new_body_size(source));
    return arch->branch_size(source->condition, distance + distance / STUB_MARGIN_DIVISOR) <
           source->branch_size;
}

/* SP_NONE if no gap is in reach. */
static uint64_t choose_host(const struct builder *builder, uint32_t position)
{
    size_t following = SP_ARRAY_SEARCH(&builder->gaps, position);
    const size_t choices[] = {builder->gaps.count - 1, following, following - 1};
    for (size_t number = 0; number < SP_COUNT_OF(choices); number++) {
        if (choices[number] < builder->gaps.count &&
            is_in_reach(builder, block_at(builder, position), builder->gaps.items[choices[number]]))
            return builder->gaps.items[choices[number]];
    }
    return SP_NONE;
}

/* A stub costs a second jump where the condition holds, the long form a first where it does not. */
static bool wants_stub(const struct builder *builder, uint32_t number)
{
    const struct sp_rewriter *rewriter = builder->rewriter;
    const struct sp_plan *plan = builder->plan;
    const struct sp_plan_block *block = &plan->blocks[number];
    if (!block->branch_size ||
        block->branch_size == rewriter->arch->branch_size(block->condition, 0))
        return false;
    if (rewriter->options.is_random)
        return sp_hash_mix(rewriter->options.seed, block->old_address) % 4;
    if (!plan->heats)
        return true;
    float fall_count =
        block->jump_size || block->next == SP_NONE ? 0 : plan->heats[block->next].fall_count;
    return 2 * fall_count >= plan->heats[number].count;
}

/* Its old address is there for the unwind rules, which are those of its target. */
static struct sp_plan_block make_stub(const struct sp_plan *plan,
                                      const struct sp_plan_block *source)
{
    return (struct sp_plan_block){.old_address = source->taken == SP_OUTSIDE
                                                     ? source->old_address + source->body_size
                                                     : plan->blocks[source->taken].old_address,
                                  .outside = source->outside,
                                  .taken = SP_NONE,
                                  .next = source->taken,
                                  .fragment = source->fragment,
                                  .is_live = true};
}

static void divert(struct builder *builder, uint32_t position)
{
    struct sp_plan *plan = builder->plan;
    struct sp_plan_block *source = block_at(builder, position);
    uint32_t shared = source->taken == SP_OUTSIDE ? 0 : builder->latest[source->taken];
    if (shared && is_in_reach(builder, source, builder->stubs.items[shared - 1].host)) {
        source->taken = builder->stubs.items[shared - 1].number;
        return;
    }
    uint64_t host = choose_host(builder, position);
    if (host == SP_NONE)
        return;
    uint32_t number = plan->block_count + plan->stub_count + (uint32_t)builder->stubs.count;
    SP_ARRAY_PUSH(&builder->stubs, (struct stub){host, number, make_stub(plan, source)});
    if (source->taken != SP_OUTSIDE)
        builder->latest[source->taken] = (uint32_t)builder->stubs.count;
    source->taken = number;
}

static void add_blocks(struct builder *builder)
{
    struct sp_arena *arena = &builder->rewriter->arena;
    struct sp_plan *plan = builder->plan;
    size_t count = plan->block_count + plan->stub_count;
    size_t new_count = count + builder->stubs.count;
    plan->blocks = memcpy(SP_ARENA_NEW(arena, struct sp_plan_block, new_count), plan->blocks,
                          count * sizeof(*plan->blocks));
    if (plan->heats)
        plan->heats = memcpy(SP_ARENA_NEW(arena, struct sp_block_heat, new_count), plan->heats,
                             count * sizeof(*plan->heats));
    for (size_t number = 0; number < builder->stubs.count; number++)
        plan->blocks[count + number] = builder->stubs.items[number].block;
    plan->stub_count += (uint32_t)builder->stubs.count;
}

static int compare_stubs(const void *left_item, const void *right_item)
{
    const struct stub *left = left_item;
    const struct stub *right = right_item;
    if (left->host != right->host)
        return SP_COMPARE(left->host, right->host);
    return SP_COMPARE(left->number, right->number);
}

static void add_to_order(struct builder *builder)
{
    struct sp_fragment *fragment = builder->fragment;
    uint32_t *order = SP_ARENA_NEW(&builder->rewriter->arena, uint32_t,
                                   fragment->block_count + builder->stubs.count);
    SP_ARRAY_SORT(&builder->stubs, compare_stubs);
    uint32_t count = 0;
    size_t next = 0;
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        order[count++] = fragment->order[position];
        for (; next < builder->stubs.count && builder->stubs.items[next].host == position; next++)
            order[count++] = builder->stubs.items[next].number;
    }
    fragment->order = order;
    fragment->block_count = count;
}

static void add_stubs_to(struct sp_rewriter *rewriter, struct sp_plan *plan,
                         struct sp_fragment *fragment)
{
    struct builder builder = {.rewriter = rewriter,
                              .plan = plan,
                              .fragment = fragment,
                              .latest = SP_ALLOCATE(uint32_t, plan->block_count)};
    sp_fragment_measure(rewriter, fragment, true);
    list_gaps(&builder);
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        if (wants_stub(&builder, fragment->order[position]))
            divert(&builder, position);
    }
    if (builder.stubs.count) {
        add_blocks(&builder);
        add_to_order(&builder);
    }
    SP_ARRAY_DESTROY(&builder.stubs);
    SP_ARRAY_DESTROY(&builder.gaps);
    free(builder.latest);
}

void sp_rewriter_add_stubs(struct sp_rewriter *rewriter)
{
    if (!rewriter->arch->jump_reach)
        return;
    for (size_t function = 0; function < rewriter->program->functions.count; function++) {
        struct sp_plan *plan = &rewriter->plans[function];
        for (unsigned kind = 0; plan->moves && kind < SP_PART_LIMIT; kind++) {
            if (plan->fragments[kind].block_count)
                add_stubs_to(rewriter, plan, &plan->fragments[kind]);
        }
    }
}
