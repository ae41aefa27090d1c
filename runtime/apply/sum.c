/* Adds up the counts that several sources give one block or edge.
 *
 * Each source has a heat, its whole function's work.  Where only some sources know the block, as
 * when it is younger than an old recording, their sum is raised as if the others agreed.  The sum
 * is firm if half of the heat is, and the same goes for proving zeros. */
#include "apply/engine.h"

#include "base/count.h"
#include "base/memory.h"

void sp_apply_tally_add(struct sp_apply_tally *tally, struct sp_apply_count count, uint64_t heat)
{
    tally->is_new |= count.is_new;
    if (!count.is_matched)
        return;
    tally->count = sp_count_add(tally->count, count.count);
    tally->matched_heat = sp_count_add(tally->matched_heat, heat);
    if (count.evidence >= SP_CONFIDENCE_WEAK)
        tally->weak_heat = sp_count_add(tally->weak_heat, heat);
    if (count.evidence == SP_CONFIDENCE_FIRM)
        tally->firm_heat = sp_count_add(tally->firm_heat, heat);
}

struct sp_apply_count sp_apply_tally_result(const struct sp_apply_tally *tally, uint64_t heat)
{
    if (!tally->matched_heat)
        return (struct sp_apply_count){.is_new = tally->is_new};
    struct sp_apply_count sum = {.count = sp_count_scale(tally->count, heat, tally->matched_heat),
                                 .is_matched = true};
    uint64_t half = tally->matched_heat - tally->matched_heat / 2;
    if (tally->firm_heat >= half && tally->matched_heat >= heat / FIRM_FACTOR_LIMIT)
        sum.evidence = SP_CONFIDENCE_FIRM;
    else if (tally->weak_heat)
        sum.evidence = SP_CONFIDENCE_WEAK;
    return sum;
}

static uint64_t heat_of(const struct sp_mapped_counts *mapped)
{
    return sp_count_add(sp_count_add(mapped->work, mapped->entry_count), 1);
}

static void add_blocks(const struct sp_shape *shape, const struct sp_mapped_counts *mapped,
                       struct sp_apply_tally *tallies, struct sp_mapped_counts *sum)
{
    for (uint32_t block = 0; block < shape->block_count; block++) {
        sp_apply_tally_add(&tallies[block], mapped->blocks[block], heat_of(mapped));
        uint8_t method = mapped->block_methods[block];
        if (method && (!sum->block_methods[block] || method < sum->block_methods[block]))
            sum->block_methods[block] = method;
    }
}

/* A source that is not good still adds its heat, as one that knows no block. */
struct sp_mapped_counts *sp_engine_sum(const struct sp_shape *shape,
                                       struct sp_mapped_counts *const *sources, size_t count,
                                       struct sp_arena *arena)
{
    struct sp_mapped_counts *sum = sp_mapped_counts_new(shape, arena);
    struct sp_apply_tally *blocks = SP_ALLOCATE(struct sp_apply_tally, shape->block_count);
    struct sp_apply_tally *edges = SP_ALLOCATE(struct sp_apply_tally, shape->edge_count);
    uint64_t heat = 0;
    uint64_t proving_heat = 0;
    uint64_t other_heat = 0;
    sum->is_borrowed = true;
    for (size_t place = 0; place < count; place++) {
        const struct sp_mapped_counts *mapped = sources[place];
        heat = sp_count_add(heat, heat_of(mapped));
        sum->entry_count = sp_count_add(sum->entry_count, mapped->entry_count);
        sum->work = sp_count_add(sum->work, mapped->work);
        sum->is_borrowed &= mapped->is_borrowed;
        if (!mapped->is_good)
            continue;
        sum->is_good = true;
        uint64_t *share = mapped->proves_zeros ? &proving_heat : &other_heat;
        *share = sp_count_add(*share, heat_of(mapped));
        add_blocks(shape, mapped, blocks, sum);
        for (uint32_t edge = 0; edge < shape->edge_count; edge++)
            sp_apply_tally_add(&edges[edge], mapped->edges[edge], heat_of(mapped));
    }
    sum->proves_zeros = proving_heat && proving_heat >= other_heat;
    for (uint32_t block = 0; block < shape->block_count; block++)
        sum->blocks[block] = sp_apply_tally_result(&blocks[block], heat);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        sum->edges[edge] = sp_apply_tally_result(&edges[edge], heat);
    free(blocks);
    free(edges);
    return sum;
}
