/* Aligns the old lines of a function with today's.
 *
 * Edits shift whole runs of lines, so each old line is given a shift, and a change of shift from
 * one line to the next has a price.  A line earns for landing on code, more if its discriminators
 * are there, and most if what it called or inlined is called there: these calls are the anchors.
 * The best sequence of shifts is found by dynamic programming (Viterbi).  Shifts may fall as well
 * as rise, so reordered cases are followed, and code without calls aligns on the pattern of its
 * lines.  Only shifts near zero or near one that an anchor suggests are tried, within a budget. */
#include <math.h>
#include <string.h>

#include "apply/source/by_lines.h"
#include "base/memory.h"
#include "base/search.h"
#include "symbol/names.h"

enum clue_kind {
    CLUE_LINE,
    CLUE_DISCRIMINATOR,
    CLUE_CALLEE
};

/* Something known about an old line. */
struct clue {
    uint32_t offset;
    enum clue_kind kind;
    uint64_t detail;
};

struct old_line {
    const struct clue *clues;
    uint32_t clue_count;
    uint32_t offset;
    int32_t shift;
};

struct shift {
    int32_t value;
    float votes;
};

struct site {
    uint64_t callee;
    uint32_t offset;
};

struct aligner {
    struct sp_listing *listing;
    SP_ARRAY(struct clue) clues;
    SP_ARRAY(struct old_line) lines;
    SP_ARRAY(struct shift) shifts;
};

static int compare_clues(const void *left_item, const void *right_item)
{
    const struct clue *left = left_item;
    const struct clue *right = right_item;
    if (left->offset != right->offset)
        return SP_COMPARE(left->offset, right->offset);
    if (left->kind != right->kind)
        return SP_COMPARE(left->kind, right->kind);
    return SP_COMPARE(left->detail, right->detail);
}

static void add_clue(struct aligner *aligner, struct sp_source_position position,
                     enum clue_kind kind, uint64_t detail)
{
    uint32_t offset = sp_line_offset(aligner->listing->forest, position);
    SP_ARRAY_PUSH(&aligner->clues, (struct clue){offset, kind, detail});
}

static void gather_clues(struct aligner *aligner, const struct sp_line_copy *copy)
{
    for (size_t number = 0; number < copy->instance->lines.count; number++) {
        const struct sp_line_count *line = &copy->instance->lines.items[number];
        uint32_t discriminator = line->position.discriminator;
        add_clue(aligner, line->position, discriminator ? CLUE_DISCRIMINATOR : CLUE_LINE,
                 discriminator);
        for (size_t target = 0; target < line->targets.count; target++)
            add_clue(aligner, line->position, CLUE_CALLEE,
                     sp_symbol_base_hash(line->targets.items[target].name));
    }
    for (size_t number = 0; number < copy->instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &copy->instance->inlinees.items[number];
        const char *name = sp_forest_name_of(aligner->listing->forest, inlinee);
        if (inlinee->site.line_offset || strcmp(name, copy->name) != 0)
            add_clue(aligner, inlinee->site, CLUE_CALLEE, sp_symbol_base_hash(name));
    }
}

static void list_old_lines(struct aligner *aligner)
{
    SP_ARRAY_COMBINE(&aligner->clues, compare_clues, NULL);
    for (size_t number = 0; number < aligner->clues.count; number++) {
        const struct clue *clue = &aligner->clues.items[number];
        if (!number || clue[-1].offset != clue->offset)
            SP_ARRAY_PUSH(&aligner->lines,
                          (struct old_line){.clues = clue, .offset = clue->offset});
        aligner->lines.items[aligner->lines.count - 1].clue_count++;
    }
}

static int compare_sites(const void *left_item, const void *right_item)
{
    const struct site *left = left_item;
    const struct site *right = right_item;
    int order = SP_COMPARE(left->callee, right->callee);
    return order ? order : SP_COMPARE(left->offset, right->offset);
}

static int compare_shift_values(const void *left, const void *right)
{
    return SP_COMPARE(((const struct shift *)left)->value, ((const struct shift *)right)->value);
}

static int compare_shift_votes(const void *left, const void *right)
{
    int order =
        SP_COMPARE(((const struct shift *)right)->votes, ((const struct shift *)left)->votes);
    return order ? order : compare_shift_values(left, right);
}

static void add_votes(void *sum, const void *item)
{
    ((struct shift *)sum)->votes += ((const struct shift *)item)->votes;
}

static void suggest_shifts(struct aligner *aligner)
{
    const struct sp_listing *listing = aligner->listing;
    size_t count = listing->shape->call_count;
    struct site *sites = SP_ALLOCATE(struct site, count);
    for (size_t call = 0; call < count; call++)
        sites[call] =
            (struct site){listing->callees[call],
                          sp_line_offset(listing->forest, listing->shape->calls[call].position)};
    count = sp_array_combine(sites, count, sizeof *sites, compare_sites, NULL);
    for (size_t number = 0; number < aligner->clues.count; number++) {
        const struct clue *clue = &aligner->clues.items[number];
        if (clue->kind != CLUE_CALLEE)
            continue;
        size_t first = SP_SEARCH_FROM(sites, count, callee, clue->detail);
        size_t end = SP_SEARCH_FROM(sites, count, callee, clue->detail + 1);
        for (size_t site = first; site < end && end - first <= MOST_SITES; site++)
            SP_ARRAY_PUSH(&aligner->shifts,
                          (struct shift){(int32_t)sites[site].offset - (int32_t)clue->offset,
                                         MOST_SITES / (float)(end - first)});
    }
    free(sites);
    SP_ARRAY_COMBINE(&aligner->shifts, compare_shift_values, add_votes);
}

/* Leaves the shifts to try, ascending and with zero among them. */
static void choose_shifts(struct aligner *aligner)
{
    suggest_shifts(aligner);
    SP_ARRAY_PUSH(&aligner->shifts, (struct shift){0, INFINITY});
    for (size_t number = 0, count = aligner->shifts.count; number < count; number++) {
        int32_t value = aligner->shifts.items[number].value;
        for (int32_t near = value - SHIFT_REACH; near <= value + SHIFT_REACH; near++)
            SP_ARRAY_PUSH(&aligner->shifts, (struct shift){near, value ? 0.125F : 4});
    }
    SP_ARRAY_COMBINE(&aligner->shifts, compare_shift_values, add_votes);
    size_t limit = SP_MIN(FEWEST_SHIFTS + SHIFT_BUDGET / aligner->lines.count, MOST_SHIFTS);
    SP_ARRAY_SORT(&aligner->shifts, compare_shift_votes);
    aligner->shifts.count = SP_MIN(aligner->shifts.count, limit);
    SP_ARRAY_SORT(&aligner->shifts, compare_shift_values);
}

static uint32_t shifted(const struct old_line *line, int32_t shift)
{
    return line->offset + (uint32_t)shift;
}

static bool has_key(const struct sp_index *index, uint64_t key)
{
    return sp_index_find(index, key) != SP_NONE;
}

static float rate_line(const struct sp_listing *listing, const struct old_line *line, int32_t shift)
{
    uint32_t offset = shifted(line, shift);
    if (!has_key(&listing->line_numbers, offset))
        return line_weights.off_code;
    float score = line_weights.on_code;
    for (uint32_t number = 0; number < SP_MIN(line->clue_count, 16U); number++) {
        const struct clue *clue = &line->clues[line->clue_count - 1 - number];
        uint64_t key = sp_line_key(offset, clue->detail);
        if (clue->kind == CLUE_CALLEE && has_key(&listing->calls, key))
            score += line_weights.anchor;
        else if (clue->kind == CLUE_CALLEE && has_key(&listing->calls, sp_line_key(offset, 0)))
            score += line_weights.indirect_anchor;
        else if (clue->kind == CLUE_DISCRIMINATOR && has_key(&listing->positions, key))
            score += line_weights.discriminator;
    }
    return score;
}

static size_t best_of(const float *scores, size_t count)
{
    size_t best = 0;
    for (size_t number = 1; number < count; number++)
        best = scores[number] > scores[best] ? number : best;
    return best;
}

/* From the SCORES of one line's shifts, the best that each can START the next line with. */
static void change_shifts(const struct aligner *aligner, const float *scores, float *starts,
                          uint16_t *origins)
{
    const struct shift *shifts = aligner->shifts.items;
    size_t count = aligner->shifts.count;
    size_t best = best_of(scores, count);
    for (size_t number = 0; number < count; number++) {
        bool stays = scores[number] >= scores[best] - line_weights.dearest_change;
        starts[number] = stays ? scores[number] : scores[best] - line_weights.dearest_change;
        origins[number] = (uint16_t)(stays ? number : best);
    }
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        size_t from = is_backward ? count - 1 : 0;
        for (size_t step = 0; step < count; step++) {
            size_t to = is_backward ? count - 1 - step : step;
            float carried = scores[from] - line_weights.change_per_line *
                                               (float)abs(shifts[to].value - shifts[from].value);
            if (carried - line_weights.change > starts[to]) {
                starts[to] = carried - line_weights.change;
                origins[to] = (uint16_t)from;
            }
            from = scores[to] >= carried ? to : from;
        }
    }
}

static void find_best_shifts(struct aligner *aligner)
{
    size_t count = aligner->shifts.count;
    float *scores = SP_ALLOCATE(float, 2 * count);
    float *starts = scores + count;
    uint16_t *origins = SP_ALLOCATE(uint16_t, aligner->lines.count * count);
    /* Offsets count from the declaration, which is never shifted. */
    for (size_t number = 0; number < count; number++)
        scores[number] = aligner->shifts.items[number].value ? -2 * line_weights.dearest_change : 0;
    for (size_t line = 0; line < aligner->lines.count; line++) {
        change_shifts(aligner, scores, starts, origins + line * count);
        for (size_t number = 0; number < count; number++)
            scores[number] =
                starts[number] + rate_line(aligner->listing, &aligner->lines.items[line],
                                           aligner->shifts.items[number].value);
    }
    size_t chosen = best_of(scores, count);
    for (size_t line = aligner->lines.count; line-- > 0;) {
        aligner->lines.items[line].shift = aligner->shifts.items[chosen].value;
        chosen = origins[line * count + chosen];
    }
    free(scores);
    free(origins);
}

/* The number of today's first line at or after OFFSET. */
static uint32_t line_from(const struct sp_listing *listing, int64_t offset)
{
    return (uint32_t)SP_SEARCH_FROM(listing->lines, listing->line_count, offset,
                                    (uint64_t)SP_MAX(offset, 0));
}

/* Between two old lines, today's lines are taken for old ones unless many have been added. */
static void mark_aligned_lines(struct aligner *aligner)
{
    struct sp_listing *listing = aligner->listing;
    int32_t *cover = SP_ALLOCATE(int32_t, (size_t)listing->line_count + 1);
    struct old_line before = {0};
    for (size_t number = 0; number < aligner->lines.count; number++) {
        const struct old_line *line = &aligner->lines.items[number];
        int64_t offset = (int64_t)line->offset + line->shift;
        int64_t start = (int64_t)before.offset + before.shift;
        if (start > offset ||
            4 * (int64_t)(line->shift - before.shift) > line->offset - before.offset)
            start = offset;
        cover[line_from(listing, start)]++;
        cover[line_from(listing, offset + 1)]--;
        if (offset >= 0)
            sp_index_set(&listing->alignment, line->offset, (uint32_t)offset);
        before = *line;
    }
    cover[line_from(listing, (int64_t)before.offset + before.shift)]++;
    for (uint32_t number = 0; number < listing->line_count; number++) {
        listing->lines[number].is_aligned = cover[number] > 0;
        cover[number + 1] += cover[number];
    }
    free(cover);
}

/* The first and last line, where prologue and epilogue are, need have no statements.  A call that
 * was made through a pointer anchors nothing, and counts for nothing. */
static struct sp_line_agreement measure(const struct aligner *aligner)
{
    const struct sp_listing *listing = aligner->listing;
    unsigned lines[2] = {0, 0}; /* those that do not agree, and those that do */
    unsigned anchors[2] = {0, 0};
    for (size_t number = 0; number < aligner->lines.count; number++) {
        const struct old_line *line = &aligner->lines.items[number];
        uint32_t offset = shifted(line, line->shift);
        bool is_on_code = has_key(&listing->line_numbers, offset);
        if (is_on_code || (line->offset > 1 && number + 1 < aligner->lines.count))
            lines[is_on_code]++;
        bool is_indirect = has_key(&listing->calls, sp_line_key(offset, 0));
        for (const struct clue *clue = line->clues; clue < line->clues + line->clue_count; clue++) {
            bool is_called = has_key(&listing->calls, sp_line_key(offset, clue->detail));
            if (clue->kind == CLUE_CALLEE && (is_called || !is_indirect))
                anchors[is_called]++;
        }
    }
    return (struct sp_line_agreement){
        .lines = lines[0] ? (double)lines[1] / (lines[0] + lines[1]) : 1,
        .anchors = anchors[0] + anchors[1] ? (double)anchors[1] / (anchors[0] + anchors[1]) : -1,
    };
}

struct sp_line_agreement sp_listing_align(struct sp_listing *listing,
                                          const struct sp_line_copy *copies, size_t count)
{
    struct aligner aligner = {.listing = listing};
    for (size_t copy = 0; copy < count; copy++)
        gather_clues(&aligner, &copies[copy]);
    list_old_lines(&aligner);
    if (aligner.lines.count) {
        choose_shifts(&aligner);
        find_best_shifts(&aligner);
        mark_aligned_lines(&aligner);
    }
    struct sp_line_agreement agreement = measure(&aligner);
    SP_ARRAY_DESTROY(&aligner.clues);
    SP_ARRAY_DESTROY(&aligner.lines);
    SP_ARRAY_DESTROY(&aligner.shifts);
    return agreement;
}
