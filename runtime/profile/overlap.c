/* Chooses the level, and names the places at which the levels without probes count.  Each profile
 * is first folded into one object, as for writing it in the format of another tool. */
#include "profile/overlap.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "profile/flatten.h"
#include "profile/overlap_table.h"
#include "profile/weight.h"
#include "symbol/names.h"

/* One of the two folded profiles. */
struct side {
    struct sp_tally *tally;
    unsigned number;
    const struct sp_recording *recording;
    const struct sp_object *object;
    const struct sp_object *other;
};

static uint64_t pair_key(uint64_t first, uint64_t second)
{
    return sp_hash_mix(sp_hash_mix(0, first), second);
}

static void add(const struct side *side, enum sp_tally_kind kind, uint32_t function, uint64_t key,
                uint64_t count)
{
    sp_tally_add(side->tally, side->number, kind, function, key, (double)count);
}

static uint32_t function_named(const struct side *side, const char *name)
{
    return name ? sp_tally_function(side->tally, sp_hash_string(name), name) : SP_NONE;
}

/* If only the other side has MD5 names, ours are hashed to meet them. */
static uint32_t line_function_named(const struct side *side, const char *name)
{
    name = sp_line_leaf_name(name, &side->tally->overlap->arena);
    uint64_t key = sp_symbol_plain_hash(name);
    if (side->other->lines.flags & ~side->object->lines.flags & SP_LINES_MD5_NAMES) {
        char decimal[sizeof "18446744073709551615"];
        snprintf(decimal, sizeof decimal, "%" PRIu64, sp_md5_name(name));
        key = sp_symbol_plain_hash(decimal);
    }
    return sp_tally_function(side->tally, key, name);
}

static void add_instance(const struct side *side, const struct sp_line_instance *instance)
{
    uint32_t function = line_function_named(side, instance->name);
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        add(side, SP_TALLY_BLOCKS, function,
            pair_key((uint32_t)line->position.line_offset, line->position.discriminator),
            line->count);
    }
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        add_instance(side, &instance->inlinees.items[inlinee]);
}

/* Block ids mean the same only in functions with equally many blocks. */
static void add_code_function(const struct side *side, const struct sp_code_function *code)
{
    uint32_t function = function_named(side, code->name);
    for (size_t number = 0; number < code->blocks.count; number++) {
        const struct sp_code_block *block = &code->blocks.items[number];
        uint64_t key = pair_key(code->block_count, block->id);
        add(side, SP_TALLY_BLOCKS, function, key, sp_code_block_count(block));
        for (size_t edge = 0; edge < block->successors.count; edge++)
            add(side, SP_TALLY_EDGES, function, pair_key(key, block->successors.items[edge].block),
                block->successors.items[edge].count);
    }
}

static void add_offset_record(const struct side *side, const struct sp_offset_record *record)
{
    bool is_sample = side->recording->source == SP_COUNTS_SAMPLED;
    uint64_t target = record->to.symbol ? sp_hash_string(record->to.symbol) : 0;
    add(side, is_sample ? SP_TALLY_BLOCKS : SP_TALLY_EDGES,
        function_named(side, record->from.symbol),
        pair_key(record->from.offset, pair_key(target, record->to.offset)), record->count);
}

static void add_addresses(const struct side *side)
{
    const struct sp_address_profile *addresses = &side->object->addresses;
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        add(side, SP_TALLY_EDGES, SP_NONE, pair_key(branch->from, branch->to), branch->count);
    }
    bool has_ranges = addresses->ranges.count && side->other->addresses.ranges.count;
    for (size_t number = 0; has_ranges && number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        add(side, SP_TALLY_BLOCKS, SP_NONE, pair_key(range->first, range->last), range->count);
    }
    for (size_t number = 0; !has_ranges && number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        add(side, SP_TALLY_BLOCKS, SP_NONE, sample->address, sample->count);
    }
}

/* A folded object has counts at one level only. */
static void add_side(const struct side *side)
{
    const struct sp_object *object = side->object;
    for (size_t number = 0; number < object->lines.functions.count; number++)
        add_instance(side, &object->lines.functions.items[number]);
    for (size_t number = 0; number < object->code.functions.count; number++)
        add_code_function(side, &object->code.functions.items[number]);
    for (size_t number = 0; number < object->offsets.records.count; number++)
        add_offset_record(side, &object->offsets.records.items[number]);
    add_addresses(side);
}

static bool check_comparable(const struct sp_object *first, const struct sp_object *second,
                             enum sp_level level, struct sp_error *error)
{
    if ((first->lines.flags ^ second->lines.flags) & SP_LINES_LLVM_PROBES)
        return SP_FAIL(error,
                       "one counts clang's probes and the other lines; compare two of a kind");
    if (first->code.is_depth_first != second->code.is_depth_first)
        return SP_FAIL(error, "their blocks are numbered in different orders; convert both with "
                              "--binary first");
    if (level != SP_LEVEL_ADDRESSES)
        return true;
    if (*first->build_id && *second->build_id && strcmp(first->build_id, second->build_id) != 0)
        return SP_FAIL(error,
                       "they count addresses in different binaries, %s and %s; convert each with "
                       "its --binary first",
                       first->build_id, second->build_id);
    if (first->addresses.space != second->addresses.space)
        return SP_FAIL(error, "one counts by address and the other by offset; convert both with "
                              "--binary first");
    return true;
}

static bool add_folded(struct sp_tally *tally, const struct sp_profile *const profiles[2],
                       enum sp_level level, const struct sp_notes *notes, struct sp_error *error)
{
    struct sp_profile *folded[2] = {0};
    struct side sides[2];
    bool is_good = true;
    for (unsigned number = 0; number < 2 && is_good; number++) {
        folded[number] = level == SP_LEVEL_LINES
                             ? sp_profile_fold_lines(profiles[number], notes, error)
                             : sp_profile_fold_machine(profiles[number], level, 0, notes, error);
        is_good = folded[number] != NULL;
    }
    for (unsigned number = 0; number < 2 && is_good; number++) {
        const struct sp_recording *recording = folded[number]->recordings.items;
        sides[number] = (struct side){tally, number, recording, recording->objects.items,
                                      folded[1 - number]->recordings.items->objects.items};
    }
    is_good = is_good && check_comparable(sides[0].object, sides[1].object, level, error);
    for (unsigned number = 0; number < 2 && is_good; number++)
        add_side(&sides[number]);
    sp_profile_free(folded[0]);
    sp_profile_free(folded[1]);
    return is_good;
}

/* Lines derived from probes cover only some of a block's lines, so they are the last choice. */
static uint32_t choose_level(const uint32_t levels[2], uint32_t wanted)
{
    uint32_t shared = levels[0] & levels[1] & (wanted ? wanted : UINT32_MAX);
    if (shared)
        return shared & -shared;
    bool has_lines = (levels[0] & SP_LEVELS_SOURCE) && (levels[1] & SP_LEVELS_SOURCE);
    return has_lines && (!wanted || wanted == SP_LEVEL_LINES) ? SP_LEVEL_LINES : 0;
}

bool sp_overlap_measure(struct sp_overlap *overlap, const struct sp_profile *const profiles[2],
                        uint32_t level, const struct sp_notes *notes, struct sp_error *error)
{
    const uint32_t levels[2] = {sp_profile_levels(profiles[0]), sp_profile_levels(profiles[1])};
    *overlap = (struct sp_overlap){.level = (enum sp_level)choose_level(levels, level)};
    if (!overlap->level)
        return SP_FAIL(error,
                       "they do not both count %s; bring them to one level with 'staleprof convert "
                       "--binary'",
                       level ? sp_level_name((enum sp_level)level) : "the same things");
    if (overlap->level == SP_LEVEL_LINES && ((levels[0] ^ levels[1]) & SP_LEVEL_PROBES))
        sp_notes_add(notes, "probes give counts to only some lines, so the overlap by line is "
                            "understated");
    struct sp_tally tally = {.overlap = overlap};
    bool is_measured = true;
    if (overlap->level == SP_LEVEL_PROBES)
        sp_tally_probes(&tally, profiles);
    else
        is_measured = add_folded(&tally, profiles, overlap->level, notes, error);
    sp_tally_finish(&tally);
    if (is_measured && isnan(overlap->edges) && isnan(overlap->blocks))
        return SP_FAIL(error, "one has no counts, or counts branches where the other counts plain "
                              "samples; convert both with --binary first");
    return is_measured;
}

void sp_overlap_destroy(struct sp_overlap *overlap)
{
    SP_ARRAY_DESTROY(&overlap->by_function);
    sp_arena_destroy(&overlap->arena);
}
