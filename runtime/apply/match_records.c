/* The bytes of outcomes and digests.  They hold nothing that depends on where a build ran. */
#include "apply/match_records.h"

#include "base/count.h"
#include "base/hash.h"

/* The least that one item takes. */
enum {
    CLAIM_BYTES = 3,
    OLD_FUNCTION_BYTES = 5,
    RECORDING_BYTES = 4,
    OBJECT_BYTES = 4
};

/* The order in which match kinds are stored.  Version 1 has only the first nine. */
#define VERSION_1_KIND_COUNT 9
static const unsigned stored_kinds[SP_MATCH_KIND_COUNT] = {
    SP_MATCH_KIND_UNMATCHED, SP_BLOCK_IDENTICAL,     SP_BLOCK_BY_STRICT_HASH,
    SP_BLOCK_BY_CALLS,       SP_BLOCK_BY_LOOSE_HASH, SP_BLOCK_BY_POSITION,
    SP_MATCH_KIND_MOVED,     SP_MATCH_KIND_BY_LINE,  SP_MATCH_KIND_POORLY_MATCHED,
    SP_BLOCK_BY_TEST,        SP_BLOCK_BY_NAMES};

uint64_t sp_outcome_key(uint32_t object, uint32_t number, const char *name)
{
    if (number != SP_NONE)
        return number;
    return sp_hash_mix(sp_hash_string(name), object) | UINT64_C(1) << 63;
}

uint64_t sp_outcome_claim_kept(const struct sp_outcome_claim *claim)
{
    uint64_t kept = 0;
    for (unsigned match_kind = 0; match_kind < SP_MATCH_KIND_COUNT; match_kind++) {
        if (match_kind != SP_MATCH_KIND_UNMATCHED && match_kind != SP_MATCH_KIND_POORLY_MATCHED)
            kept = sp_count_add(kept, claim->work[match_kind]);
    }
    return kept;
}

uint64_t sp_outcome_claim_work(const struct sp_outcome_claim *claim)
{
    uint64_t lost = sp_count_add(claim->work[SP_MATCH_KIND_UNMATCHED],
                                 claim->work[SP_MATCH_KIND_POORLY_MATCHED]);
    return sp_count_add(sp_outcome_claim_kept(claim), lost);
}

static void write_claim(const struct sp_outcome_claim *claim, struct sp_buffer *output)
{
    sp_buffer_uleb(output, claim->object);
    sp_buffer_uleb(output, claim->key);
    unsigned present = 0;
    for (unsigned place = 0; place < SP_MATCH_KIND_COUNT; place++)
        present |= claim->work[stored_kinds[place]] ? 1U << place : 0;
    sp_buffer_uleb(output, present);
    for (unsigned place = 0; place < SP_MATCH_KIND_COUNT; place++) {
        if (present >> place & 1)
            sp_buffer_uleb(output, claim->work[stored_kinds[place]]);
    }
}

static void write_function(const struct sp_outcome_function *function, struct sp_buffer *output)
{
    sp_buffer_uleb(output, function->status);
    sp_buffer_uleb(output, function->reason);
    sp_buffer_uleb(output, function->method);
    sp_buffer_string(output, function->old_name ? function->old_name : "");
    sp_buffer_string(output, function->old_file ? function->old_file : "");
    sp_buffer_uleb(output, function->claims.count);
    for (size_t claim = 0; claim < function->claims.count; claim++)
        write_claim(&function->claims.items[claim], output);
    if (!sp_status_has_counts(function->status))
        return;
    for (unsigned place = 0; place < SP_MATCH_KIND_COUNT; place++)
        sp_buffer_uleb(output, function->blocks[stored_kinds[place]]);
    sp_buffer_uleb(output, function->cold_block_count);
    for (uint32_t place = 0; place < function->cold_block_count; place++)
        sp_buffer_uleb(output, function->cold_blocks[place] -
                                   (place ? function->cold_blocks[place - 1] : 0));
    sp_buffer_uleb(output, function->entry_count);
    for (uint32_t edge = 0; edge < function->edge_count; edge++)
        sp_buffer_uleb(output, function->edge_counts[edge]);
}

static void write_old_functions(const struct sp_outcome_old *functions, uint32_t count,
                                struct sp_buffer *output)
{
    sp_buffer_uleb(output, count);
    for (uint32_t number = 0; number < count; number++) {
        sp_buffer_uleb(output, functions[number].object);
        sp_buffer_uleb(output, functions[number].key);
        sp_buffer_uleb(output, functions[number].work);
        sp_buffer_string(output, functions[number].name);
        sp_buffer_string(output, functions[number].file);
    }
}

void sp_outcome_write(const struct sp_outcome *outcome, struct sp_buffer *output)
{
    sp_buffer_uleb(output, SP_OUTCOME_VERSION);
    sp_buffer_u64(output, outcome->profile_hash);
    sp_buffer_uleb(output, outcome->object_count);
    for (uint32_t number = 0; number < outcome->object_count; number++)
        sp_buffer_uleb(output, outcome->objects[number]);
    sp_buffer_uleb(output, outcome->function_count);
    for (uint32_t number = 0; number < outcome->function_count; number++)
        write_function(&outcome->functions[number], output);
    write_old_functions(outcome->leftovers, outcome->leftover_count, output);
    sp_buffer_uleb(output, outcome->pads_jumps);
}

void sp_digest_write(const struct sp_digest *digest, struct sp_buffer *output)
{
    sp_buffer_uleb(output, SP_OUTCOME_VERSION);
    sp_buffer_u64(output, digest->profile_hash);
    sp_buffer_uleb(output, digest->recording_count);
    for (uint32_t number = 0; number < digest->recording_count; number++) {
        sp_buffer_string(output, digest->recordings[number].method);
        sp_buffer_uleb(output, digest->recordings[number].sample_count);
        sp_buffer_uleb(output, digest->recordings[number].time);
        sp_buffer_uleb(output, digest->recordings[number].weight);
    }
    sp_buffer_uleb(output, digest->object_count);
    for (uint32_t number = 0; number < digest->object_count; number++) {
        sp_buffer_uleb(output, digest->objects[number].recording);
        sp_buffer_string(output, digest->objects[number].name);
        sp_buffer_uleb(output, digest->objects[number].work);
        sp_buffer_uleb(output, digest->objects[number].samples);
    }
    write_old_functions(digest->hot_functions, digest->hot_function_count, output);
}

static const char *read_optional_string(struct sp_cursor *input)
{
    const char *text = sp_cursor_string(input);
    return *text ? text : NULL;
}

static void read_claim(struct sp_cursor *input, struct sp_outcome_claim *claim)
{
    claim->object = sp_cursor_index(input, SP_NONE);
    claim->key = sp_cursor_uleb(input);
    uint32_t present = sp_cursor_index(input, 1U << SP_MATCH_KIND_COUNT);
    for (unsigned place = 0; place < SP_MATCH_KIND_COUNT; place++)
        claim->work[stored_kinds[place]] = present >> place & 1 ? sp_cursor_uleb(input) : 0;
}

static void read_counts(struct sp_cursor *input, uint64_t version, const struct sp_shape *shape,
                        struct sp_arena *arena, struct sp_outcome_function *function)
{
    if (!shape->block_count)
        sp_cursor_fail(input, "a function without blocks has counts");
    unsigned kind_count = version == 1 ? VERSION_1_KIND_COUNT : SP_MATCH_KIND_COUNT;
    for (unsigned place = 0; place < kind_count; place++)
        function->blocks[stored_kinds[place]] =
            sp_cursor_index(input, shape->block_count + UINT64_C(1));
    function->cold_block_count = sp_cursor_index(input, shape->block_count + UINT64_C(1));
    uint32_t *cold_blocks = SP_ARENA_NEW(arena, uint32_t, function->cold_block_count);
    for (uint32_t place = 0, block = 0; place < function->cold_block_count; place++) {
        block += sp_cursor_index(input, shape->block_count - block);
        cold_blocks[place] = block;
    }
    function->cold_blocks = cold_blocks;
    function->entry_count = sp_cursor_uleb(input);
    function->edge_count = sp_cursor_count(input, shape->edge_count, 1);
    uint64_t *counts = SP_ARENA_NEW(arena, uint64_t, function->edge_count);
    for (uint32_t edge = 0; edge < function->edge_count; edge++)
        counts[edge] = sp_cursor_uleb(input);
    function->edge_counts = counts;
}

static void read_function(struct sp_cursor *input, uint64_t version, const struct sp_shape *shape,
                          struct sp_arena *arena, struct sp_outcome_function *function)
{
    function->status = (enum sp_status)sp_cursor_index(input, SP_STATUS_COUNT);
    function->reason = (enum sp_reason)sp_cursor_index(input, SP_REASON_COUNT);
    function->method = (enum sp_function_method)sp_cursor_index(input, SP_FUNCTION_METHOD_COUNT);
    function->old_name = read_optional_string(input);
    function->old_file = read_optional_string(input);
    function->claims.count = sp_cursor_list(input, CLAIM_BYTES);
    function->claims.items = SP_ARENA_NEW(arena, struct sp_outcome_claim, function->claims.count);
    for (size_t claim = 0; claim < function->claims.count; claim++)
        read_claim(input, &function->claims.items[claim]);
    if (sp_status_has_counts(function->status))
        read_counts(input, version, shape, arena, function);
}

static struct sp_outcome_old *read_old_functions(struct sp_cursor *input, struct sp_arena *arena,
                                                 uint32_t *count)
{
    *count = sp_cursor_list(input, OLD_FUNCTION_BYTES);
    struct sp_outcome_old *functions = SP_ARENA_NEW(arena, struct sp_outcome_old, *count);
    for (uint32_t number = 0; number < *count; number++) {
        functions[number].object = sp_cursor_index(input, SP_NONE);
        functions[number].key = sp_cursor_uleb(input);
        functions[number].work = sp_cursor_uleb(input);
        functions[number].name = sp_cursor_string(input);
        functions[number].file = sp_cursor_string(input);
    }
    return functions;
}

static uint64_t read_version(struct sp_cursor *input)
{
    uint64_t version = sp_cursor_uleb(input);
    if (version < 1 || version > SP_OUTCOME_VERSION)
        sp_cursor_fail(input, "it was written by another version of the plugin");
    return version;
}

static void expect_end(struct sp_cursor *input)
{
    if (sp_cursor_left(input))
        sp_cursor_fail(input, "stray bytes follow its end");
}

void sp_outcome_read(struct sp_cursor *input, const struct sp_shape *shapes, uint32_t shape_count,
                     struct sp_arena *arena, struct sp_outcome *outcome)
{
    uint64_t version = read_version(input);
    outcome->profile_hash = sp_cursor_u64(input);
    outcome->object_count = sp_cursor_list(input, 1);
    outcome->objects = SP_ARENA_NEW(arena, uint32_t, outcome->object_count);
    for (uint32_t number = 0; number < outcome->object_count; number++)
        outcome->objects[number] = sp_cursor_index(input, SP_NONE);
    if (sp_cursor_uleb(input) != shape_count)
        sp_cursor_fail(input, "it does not have the functions of its unit");
    outcome->function_count = shape_count;
    outcome->functions = SP_ARENA_NEW(arena, struct sp_outcome_function, shape_count);
    for (uint32_t number = 0; number < shape_count; number++)
        read_function(input, version, &shapes[number], arena, &outcome->functions[number]);
    outcome->leftovers = read_old_functions(input, arena, &outcome->leftover_count);
    outcome->pads_jumps = version < 3 || sp_cursor_index(input, 2);
    expect_end(input);
}

void sp_digest_read(struct sp_cursor *input, struct sp_arena *arena, struct sp_digest *digest)
{
    read_version(input);
    digest->profile_hash = sp_cursor_u64(input);
    digest->recording_count = sp_cursor_list(input, RECORDING_BYTES);
    digest->recordings = SP_ARENA_NEW(arena, struct sp_digest_recording, digest->recording_count);
    for (uint32_t number = 0; number < digest->recording_count; number++) {
        digest->recordings[number].method = sp_cursor_string(input);
        digest->recordings[number].sample_count = sp_cursor_uleb(input);
        digest->recordings[number].time = sp_cursor_uleb(input);
        digest->recordings[number].weight = sp_cursor_uleb(input);
    }
    digest->object_count = sp_cursor_list(input, OBJECT_BYTES);
    digest->objects = SP_ARENA_NEW(arena, struct sp_digest_object, digest->object_count);
    for (uint32_t number = 0; number < digest->object_count; number++) {
        digest->objects[number].recording = sp_cursor_index(input, digest->recording_count);
        digest->objects[number].name = sp_cursor_string(input);
        digest->objects[number].work = sp_cursor_uleb(input);
        digest->objects[number].samples = sp_cursor_uleb(input);
    }
    digest->hot_functions = read_old_functions(input, arena, &digest->hot_function_count);
    expect_end(input);
}
