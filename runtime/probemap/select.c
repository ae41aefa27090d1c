/* Optimisation scatters a source block over many machine blocks.  Some of those are true copies,
 * made by unrolling or jump threading, and their counts must be added.  Others hold different
 * pieces of the same block, and adding them would count it twice.
 *
 * Following a single statement avoids the question: wherever it turns up again, it was copied.
 * So one statement speaks for each probe, the one least likely to have been moved. */
#include "probemap/chunks.h"

#include "base/memory.h"

/* A run of sorted candidates. */
struct span {
    const struct sp_candidate *first;
    const struct sp_candidate *end;
};

struct placed_probe {
    uint32_t machine_block;
    struct sp_map_probe probe;
};

struct chooser {
    bool may_be_unrolled;
    SP_ARRAY(struct placed_probe) placed;
};

/* A statement, with its sightings in one role. */
struct candidate {
    struct span span;
    uint32_t machine_blocks;
    uint32_t repeats; /* most instructions of one form in one machine block */
    uint32_t repeating_block;
};

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct sp_candidate *left = left_item;
    const struct sp_candidate *right = right_item;
    int order = SP_COMPARE(left->context, right->context);
    order = order ? order : SP_COMPARE(left->block, right->block);
    order = order ? order : SP_COMPARE(left->role, right->role);
    order = order ? order : SP_COMPARE(left->statement, right->statement);
    order = order ? order : SP_COMPARE(left->machine_block, right->machine_block);
    return order ? order : SP_COMPARE(left->pattern, right->pattern);
}

typedef bool sameness(const struct sp_candidate *left, const struct sp_candidate *right);

static bool same_probe(const struct sp_candidate *left, const struct sp_candidate *right)
{
    return left->context == right->context && left->block == right->block;
}

static bool same_candidate(const struct sp_candidate *left, const struct sp_candidate *right)
{
    return left->role == right->role && left->statement == right->statement;
}

static bool same_machine_block(const struct sp_candidate *left, const struct sp_candidate *right)
{
    return left->machine_block == right->machine_block;
}

static bool same_pattern(const struct sp_candidate *left, const struct sp_candidate *right)
{
    return left->pattern == right->pattern;
}

/* Takes the leading sightings that are the same off REST, which is not empty. */
static struct span take_run(struct span *rest, sameness *same)
{
    struct span run = {rest->first, rest->first + 1};
    while (run.end < rest->end && same(run.first, run.end))
        run.end++;
    rest->first = run.end;
    return run;
}

static uint32_t count_repeats(struct span in_block)
{
    uint32_t most = 0;
    while (in_block.first < in_block.end) {
        struct span alike = take_run(&in_block, same_pattern);
        most = SP_MAX(most, (uint32_t)(alike.end - alike.first));
    }
    return most;
}

static struct candidate measure(struct span span)
{
    struct candidate candidate = {.span = span};
    while (span.first < span.end) {
        struct span in_block = take_run(&span, same_machine_block);
        uint32_t repeats = count_repeats(in_block);
        if (repeats > candidate.repeats) {
            candidate.repeats = repeats;
            candidate.repeating_block = in_block.first->machine_block;
        }
        candidate.machine_blocks++;
    }
    return candidate;
}

/* Unrolling would have repeated that call too. */
static bool has_lone_call(struct span probe, uint32_t machine_block)
{
    while (probe.first < probe.end) {
        struct span statement = take_run(&probe, same_candidate);
        while (statement.first < statement.end) {
            struct span in_block = take_run(&statement, same_machine_block);
            if (in_block.first->is_call && in_block.first->machine_block == machine_block &&
                in_block.end == in_block.first + 1)
                return true;
        }
    }
    return false;
}

/* One statement may need two like instructions, so repeats alone prove nothing.  Unrolling shows
 * in that all statements are repeated.  It drops the copies of the loop's branch. */
static bool is_unrolled(const struct chooser *chooser, struct span probe)
{
    enum {
        STATEMENTS_TO_BE_SURE = 2,
        REPEATS_TO_BE_SURE = 4
    };
    uint32_t repeated = 0;
    uint32_t single = 0;
    struct candidate most_repeated = {0};
    for (struct span rest = probe; rest.first < rest.end;) {
        struct candidate candidate = measure(take_run(&rest, same_candidate));
        if (candidate.span.first->role == SP_PROBE_WITNESS_BRANCH)
            continue;
        if (candidate.repeats > most_repeated.repeats)
            most_repeated = candidate;
        if (candidate.repeats >= REPEATS_TO_BE_SURE && chooser->may_be_unrolled)
            repeated += STATEMENTS_TO_BE_SURE;
        else if (candidate.repeats > 1)
            repeated++;
        else
            single++;
    }
    return repeated >= STATEMENTS_TO_BE_SURE && repeated > 2 * single &&
           !has_lone_call(probe, most_repeated.repeating_block);
}

/* Of two effects or branches, the one in more places has lost fewer copies to later clean-ups.
 * Of two computations, the one in fewer places is less torn apart. */
static bool is_better(const struct candidate *new, const struct candidate *best, bool unrolled)
{
    enum sp_probe_role role = new->span.first->role;
    if (unrolled && role == SP_PROBE_WITNESS_BRANCH)
        return false;
    if (!best->span.first)
        return true;
    if (unrolled && (new->repeats > 1) != (best->repeats > 1))
        return new->repeats > 1;
    if (role != best->span.first->role)
        return role > best->span.first->role;
    if (role == SP_PROBE_WITNESS_MOVABLE && !unrolled)
        return new->machine_blocks <= best->machine_blocks;
    return new->machine_blocks > best->machine_blocks;
}

static void choose_for_probe(struct chooser *chooser, struct span probe)
{
    bool unrolled = is_unrolled(chooser, probe);
    struct candidate best = {0};
    while (probe.first < probe.end) {
        struct candidate candidate = measure(take_run(&probe, same_candidate));
        if (is_better(&candidate, &best, unrolled))
            best = candidate;
    }
    while (best.span.first != best.span.end) {
        struct span in_block = take_run(&best.span, same_machine_block);
        const struct sp_candidate *candidate = in_block.first;
        struct placed_probe *placed = SP_ARRAY_ADD(&chooser->placed);
        placed->machine_block = candidate->machine_block;
        placed->probe = (struct sp_map_probe){
            .context = candidate->context,
            .block = candidate->block,
            .role = candidate->role,
            .copies = unrolled ? count_repeats(in_block) : 1,
        };
    }
}

static void distribute(const struct chooser *chooser, struct sp_map_code *code,
                       struct sp_arena *arena)
{
    for (size_t number = 0; number < chooser->placed.count; number++)
        code->blocks[chooser->placed.items[number].machine_block].probe_count++;
    for (uint32_t number = 0; number < code->block_count; number++) {
        struct sp_map_block *block = &code->blocks[number];
        block->probes = SP_ARENA_NEW(arena, struct sp_map_probe, block->probe_count);
        block->probe_count = 0;
    }
    for (size_t number = 0; number < chooser->placed.count; number++) {
        const struct placed_probe *placed = &chooser->placed.items[number];
        struct sp_map_block *block = &code->blocks[placed->machine_block];
        block->probes[block->probe_count++] = placed->probe;
    }
}

void sp_select_probe_instructions(struct sp_map_code *code, struct sp_candidate *candidates,
                                  size_t count, bool may_be_unrolled, struct sp_arena *arena)
{
    if (!count)
        return;
    struct chooser chooser = {.may_be_unrolled = may_be_unrolled};
    sp_array_sort(candidates, count, sizeof *candidates, compare_candidates);
    struct span rest = {candidates, candidates + count};
    while (rest.first < rest.end)
        choose_for_probe(&chooser, take_run(&rest, same_probe));
    distribute(&chooser, code, arena);
    SP_ARRAY_DESTROY(&chooser.placed);
}
