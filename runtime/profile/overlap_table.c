#include "profile/overlap_table.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

struct sp_tally_cell {
    double counts[2];
    uint32_t function;
    enum sp_tally_kind kind;
};

uint32_t sp_tally_function(struct sp_tally *tally, uint64_t key, const char *name)
{
    struct sp_overlap *overlap = tally->overlap;
    uint32_t place =
        sp_index_intern(&tally->function_places, key, (uint32_t)overlap->by_function.count);
    if (place == overlap->by_function.count)
        SP_ARRAY_ADD(&overlap->by_function)->name = sp_arena_string(&overlap->arena, name);
    return place;
}

void sp_tally_add(struct sp_tally *tally, unsigned side, enum sp_tally_kind kind, uint32_t function,
                  uint64_t key, double count)
{
    if (count <= 0)
        return;
    key = sp_hash_mix(sp_hash_mix(sp_hash_mix(0, key), function), kind);
    uint32_t place = sp_index_intern(&tally->cell_places, key, (uint32_t)tally->cells.count);
    if (place == tally->cells.count)
        SP_ARRAY_PUSH(&tally->cells, (struct sp_tally_cell){.function = function, .kind = kind});
    tally->cells.items[place].counts[side] += count;
    tally->totals[kind][side] += count;
}

/* The overlap of one KIND, which FUNCTIONS, unless null, get their parts of. */
static double overlap_of(const struct sp_tally *tally, enum sp_tally_kind kind,
                         struct sp_function_overlap *functions)
{
    const double *totals = tally->totals[kind];
    if (totals[0] <= 0 || totals[1] <= 0)
        return NAN;
    double sum = 0;
    for (size_t number = 0; number < tally->cells.count; number++) {
        const struct sp_tally_cell *cell = &tally->cells.items[number];
        if (cell->kind != kind)
            continue;
        double shares[2] = {cell->counts[0] / totals[0], cell->counts[1] / totals[1]};
        double common = SP_MIN(shares[0], shares[1]);
        sum += common;
        if (functions && cell->function != SP_NONE) {
            functions[cell->function].shares[0] += shares[0];
            functions[cell->function].shares[1] += shares[1];
            functions[cell->function].common += common;
        }
    }
    return SP_MIN(sum, 1.0);
}

static double difference_of(const struct sp_function_overlap *function)
{
    return function->shares[0] + function->shares[1] - 2 * function->common;
}

static int compare_most_different_first(const void *left_item, const void *right_item)
{
    const struct sp_function_overlap *left = left_item;
    const struct sp_function_overlap *right = right_item;
    int order = SP_COMPARE(difference_of(right), difference_of(left));
    if (!order)
        order = SP_COMPARE(right->shares[0], left->shares[0]);
    return order ? order : strcmp(left->name, right->name);
}

void sp_tally_finish(struct sp_tally *tally)
{
    struct sp_overlap *overlap = tally->overlap;
    struct sp_function_overlap *functions = overlap->by_function.items;
    overlap->blocks = overlap_of(tally, SP_TALLY_BLOCKS, functions);
    overlap->edges = overlap_of(tally, SP_TALLY_EDGES, isnan(overlap->blocks) ? functions : NULL);
    size_t kept = 0;
    double sum = 0;
    for (size_t number = 0; number < overlap->by_function.count; number++) {
        const double *shares = functions[number].shares;
        sum += SP_MIN(shares[0], shares[1]);
        if (shares[0] > 0 || shares[1] > 0)
            functions[kept++] = functions[number];
    }
    overlap->by_function.count = kept;
    overlap->functions = kept ? SP_MIN(sum, 1.0) : NAN;
    SP_ARRAY_SORT(&overlap->by_function, compare_most_different_first);
    sp_index_destroy(&tally->function_places);
    sp_index_destroy(&tally->cell_places);
    SP_ARRAY_DESTROY(&tally->cells);
}
