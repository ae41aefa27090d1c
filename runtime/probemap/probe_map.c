/* Reads a probe map.
 *
 * The linker joins the chunks of all units in any order, repeats some, and leaves those of
 * discarded code in place.  So chunks are read first, then sorted and weeded, and only then are
 * the code records tied to their shapes and checked against them. */
#include "probemap/probe_map.h"

#include <string.h>

#include "base/index.h"
#include "base/memory.h"
#include "base/search.h"
#include "cfg/shape.h"
#include "io/compress.h"
#include "probemap/chunks.h"

static const char remedy[] = "the probe map is damaged, so build the program again";

/* Real maps unpack to about four times their size. */
enum {
    UNPACK_RATIO_LIMIT = 64,
    UNPACK_ALLOWANCE = 4 << 20
};

struct reader {
    struct sp_probe_map *map;
    struct sp_index seen_addresses;
    struct sp_index seen_jumps;
    size_t unpack_budget;
    bool wants_only_tables;
};

/* The result lives in the map's arena, since shapes point into it. */
static struct sp_cursor unpack(struct reader *reader, struct sp_cursor *body)
{
    struct sp_buffer plain = {0};
    sp_compress_unpack(body, SP_MIN(reader->unpack_budget, SP_CHUNK_SIZE_LIMIT), &plain);
    size_t size = body->failure ? 0 : plain.size;
    reader->unpack_budget -= size;
    const void *bytes = sp_arena_copy(&reader->map->arena, plain.bytes, size, 1);
    sp_buffer_destroy(&plain);
    return sp_cursor_make(bytes, size, body->name);
}

static void read_unit(struct sp_probe_map *map, struct sp_cursor *input)
{
    enum {
        LEAST_SHAPE_BYTES = 7
    };
    struct sp_map_unit *unit = SP_ARRAY_ADD(&map->units);
    unit->path = sp_cursor_string(input);
    unit->id = sp_cursor_u64(input);
    unit->fingerprint_version = sp_cursor_index(input, UINT32_MAX);
    unit->counts_exactly = sp_cursor_u8(input);
    unit->function_count = sp_cursor_list(input, LEAST_SHAPE_BYTES);
    unit->functions = SP_ARENA_NEW(&map->arena, struct sp_shape, unit->function_count);
    for (uint32_t function = 0; function < unit->function_count && !input->failure; function++) {
        sp_shape_read(input, &map->arena, &unit->functions[function]);
        if (!unit->functions[function].block_count)
            sp_cursor_fail(input, "a function has no blocks");
    }
    unit->outcome.size = sp_cursor_list(input, 1);
    unit->outcome.bytes = sp_cursor_bytes(input, unit->outcome.size);
}

static uint64_t read_function_id(struct sp_cursor *input, uint64_t *last_id)
{
    *last_id += (uint64_t)sp_cursor_sleb(input);
    return *last_id;
}

static void read_contexts(struct sp_arena *arena, struct sp_cursor *input, struct sp_map_code *code,
                          uint64_t *last_id)
{
    code->context_count = sp_cursor_list(input, 2);
    code->contexts = SP_ARENA_NEW(arena, struct sp_map_context, code->context_count);
    uint8_t *depths = SP_ALLOCATE(uint8_t, code->context_count);
    for (uint32_t number = 0; number < code->context_count && !input->failure; number++) {
        struct sp_map_context *context = &code->contexts[number];
        context->function_id = read_function_id(input, last_id);
        uint32_t distance = sp_cursor_index(input, (uint64_t)number + 1);
        context->parent = distance ? number - distance : SP_NONE;
        context->call = distance ? sp_cursor_index(input, SP_NONE) : SP_NONE;
        depths[number] = distance ? depths[context->parent] + 1 : 0;
        if (depths[number] > SP_MAP_DEPTH_LIMIT)
            sp_cursor_fail(input, "inlining is nested too deeply");
    }
    free(depths);
}

static void read_probe(struct sp_cursor *input, const struct sp_map_code *code,
                       struct sp_map_probe *last)
{
    uint32_t context = last->context + (uint32_t)sp_cursor_sleb(input);
    last->block = (context == last->context ? last->block : 0) + (uint32_t)sp_cursor_sleb(input);
    last->context = context;
    uint32_t copies_and_role = sp_cursor_index(input, UINT32_MAX);
    last->role = (enum sp_probe_role)(copies_and_role % SP_PROBE_ROLE_COUNT);
    last->copies = copies_and_role / SP_PROBE_ROLE_COUNT + 1;
    if (context >= code->context_count)
        sp_cursor_fail(input, "a probe names a context that is not there");
}

static uint64_t read_address(struct sp_cursor *addresses, uint8_t format)
{
    size_t size = format & ~SP_CHUNK_BIG_ENDIAN;
    if (size != sizeof(uint32_t) && size != sizeof(uint64_t))
        sp_cursor_fail(addresses, "addresses have an unknown size");
    const uint8_t *bytes = sp_cursor_bytes(addresses, size);
    uint64_t address = 0;
    for (size_t byte = 0; bytes && byte < size; byte++)
        address = address << 8 | bytes[format & SP_CHUNK_BIG_ENDIAN ? byte : size - 1 - byte];
    return address;
}

/* The two halves of a code chunk, which are read side by side. */
struct code_input {
    struct sp_cursor description;
    struct sp_cursor *addresses;
    uint8_t address_format;
    uint64_t next_address;
    struct sp_map_probe last_probe;
};

static void read_block(struct sp_arena *arena, struct code_input *input,
                       const struct sp_map_code *code, struct sp_map_block *block)
{
    struct sp_cursor *description = &input->description;
    uint64_t flags = sp_cursor_uleb(description);
    if (flags & SP_CHUNK_BLOCK_STARTS_RUN)
        input->next_address = read_address(input->addresses, input->address_format);
    block->address = input->next_address;
    block->size = sp_cursor_index(input->addresses, UINT32_MAX);
    input->next_address += block->size;
    block->has_count = flags & SP_CHUNK_BLOCK_HAS_COUNT;
    block->count = block->has_count ? sp_cursor_uleb(description) : 0;
    block->call_context = block->call = SP_NONE;
    if (flags & SP_CHUNK_BLOCK_HAS_CALL) {
        block->call_context = sp_cursor_index(description, code->context_count);
        block->call = sp_cursor_index(description, SP_NONE);
    }
    block->probe_count = sp_cursor_count(description, flags >> SP_CHUNK_BLOCK_FLAG_BITS, 3);
    block->probes = SP_ARENA_NEW(arena, struct sp_map_probe, block->probe_count);
    for (uint32_t probe = 0; probe < block->probe_count; probe++) {
        read_probe(description, code, &input->last_probe);
        block->probes[probe] = input->last_probe;
    }
}

static struct sp_map_test read_test(struct code_input *input, const struct sp_map_code *code,
                                    struct sp_map_test *last)
{
    struct sp_cursor *description = &input->description;
    enum sp_chunk_test_kind kind = sp_cursor_index(description, SP_CHUNK_TEST_KINDS);
    struct sp_map_test test = {.block = SP_NONE,
                               .is_move = kind != SP_CHUNK_JUMP,
                               .holds_for_arm = kind == SP_CHUNK_MOVE_HOLDING_FOR_ARM,
                               .arm = SP_NONE};
    if (test.is_move)
        test.offset = sp_cursor_index(input->addresses, UINT32_MAX);
    if (kind == SP_CHUNK_LOOSE_MOVE)
        return test;
    test.context = last->context + (uint32_t)sp_cursor_sleb(description);
    test.block =
        (test.context == last->context ? last->block : 0) + (uint32_t)sp_cursor_sleb(description);
    if (kind > SP_CHUNK_MOVE)
        test.arm = test.block + (uint32_t)sp_cursor_sleb(description);
    if (test.context >= code->context_count || test.block == SP_NONE)
        sp_cursor_fail(description, "a test names a branch that is not there");
    return *last = test;
}

static void read_tests(struct sp_arena *arena, struct code_input *input,
                       const struct sp_map_code *code)
{
    struct sp_map_test last = {0};
    for (uint32_t number = 0; number < code->block_count; number++) {
        struct sp_map_block *block = &code->blocks[number];
        uint64_t flags = sp_cursor_uleb(&input->description);
        block->has_vectors = flags & 1;
        block->test_count = sp_cursor_count(&input->description, flags / 2, 1);
        block->tests = SP_ARENA_NEW(arena, struct sp_map_test, block->test_count);
        for (uint32_t test = 0; test < block->test_count; test++)
            block->tests[test] = read_test(input, code, &last);
    }
}

/* Linkers give discarded code the address 0 or all ones, or that of the copy which they kept.
 * That copy is the first in link order. */
static bool is_discarded(uint64_t address)
{
    return address == 0 || address >= UINT64_MAX - 1;
}

static void keep_if_live(struct reader *reader, const struct sp_map_code *code)
{
    uint64_t address = code->block_count ? code->blocks[0].address : 0;
    if (is_discarded(address))
        return;
    uint32_t number = (uint32_t)reader->map->code.count;
    if (sp_index_intern(&reader->seen_addresses, address, number) == number)
        SP_ARRAY_PUSH(&reader->map->code, *code);
}

static void read_code_chunk(struct reader *reader, struct sp_cursor *body)
{
    struct sp_arena *arena = &reader->map->arena;
    struct code_input input = {.addresses = body, .address_format = sp_cursor_u8(body)};
    input.description = unpack(reader, body);
    struct sp_cursor *description = &input.description;
    uint64_t last_id = 0;
    uint32_t count = sp_cursor_list(description, 4);
    SP_ARRAY(struct sp_map_code) records = {0};
    for (uint32_t number = 0; number < count && !description->failure && !body->failure; number++) {
        struct sp_map_code code = {.function_id = read_function_id(description, &last_id)};
        code.is_fragment = sp_cursor_u8(description);
        read_contexts(arena, description, &code, &last_id);
        code.block_count = sp_cursor_count(body, sp_cursor_uleb(description), 1);
        code.blocks = SP_ARENA_NEW(arena, struct sp_map_block, code.block_count);
        input.last_probe = (struct sp_map_probe){0};
        for (uint32_t block = 0; block < code.block_count; block++)
            read_block(arena, &input, &code, &code.blocks[block]);
        SP_ARRAY_PUSH(&records, code);
    }
    bool has_tests = sp_cursor_left(description);
    for (size_t number = 0; number < records.count; number++) {
        if (has_tests)
            read_tests(arena, &input, &records.items[number]);
        keep_if_live(reader, &records.items[number]);
    }
    SP_ARRAY_DESTROY(&records);
    if (description->failure)
        sp_cursor_fail(body, description->failure);
}

static void read_tables_chunk(struct reader *reader, struct sp_cursor *body)
{
    uint8_t address_format = sp_cursor_u8(body);
    while (sp_cursor_left(body) && !body->failure) {
        struct sp_map_table table = {.jump = read_address(body, address_format)};
        table.address = read_address(body, address_format);
        table.entry_count = sp_cursor_index(body, UINT32_MAX);
        table.entry_size = sp_cursor_u8(body);
        uint32_t number = (uint32_t)reader->map->tables.count;
        if (!is_discarded(table.jump) && !is_discarded(table.address) &&
            sp_index_intern(&reader->seen_jumps, table.jump, number) == number)
            SP_ARRAY_PUSH(&reader->map->tables, table);
    }
}

static void read_packed_chunk(struct reader *reader, enum sp_chunk_kind kind,
                              struct sp_cursor *body)
{
    struct sp_cursor plain = unpack(reader, body);
    if (kind == SP_CHUNK_UNIT)
        read_unit(reader->map, &plain);
    else
        SP_ARRAY_PUSH(&reader->map->digests, (struct sp_map_bytes){plain.bytes, plain.size});
    if (plain.failure)
        sp_cursor_fail(body, plain.failure);
}

static bool read_chunk(struct reader *reader, struct sp_cursor *section, struct sp_error *error)
{
    if (sp_cursor_u32(section) != SP_CHUNK_MAGIC)
        sp_cursor_fail(section, "no chunk starts here");
    unsigned version = sp_cursor_u8(section);
    if (version > SP_CHUNK_VERSION)
        return SP_FAIL(error,
                       "%s: the probe map has version %u, and this staleprof reads up to %d; "
                       "upgrade staleprof",
                       section->name, version, SP_CHUNK_VERSION);
    enum sp_chunk_kind kind = sp_cursor_u8(section);
    struct sp_cursor body = sp_cursor_slice(section, sp_cursor_uleb(section));
    if (kind == SP_CHUNK_TABLES)
        read_tables_chunk(reader, &body);
    else if (reader->wants_only_tables)
        return sp_cursor_check(section, remedy, error);
    else if (kind == SP_CHUNK_CODE)
        read_code_chunk(reader, &body);
    else if (kind == SP_CHUNK_UNIT || kind == SP_CHUNK_DIGEST)
        read_packed_chunk(reader, kind, &body);
    sp_cursor_join(section, &body);
    return sp_cursor_check(section, remedy, error);
}

static int compare_units(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_map_unit *)left)->id,
                      ((const struct sp_map_unit *)right)->id);
}

static int compare_code(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_map_code *)left)->blocks[0].address,
                      ((const struct sp_map_code *)right)->blocks[0].address);
}

static int compare_digests(const void *left_item, const void *right_item)
{
    const struct sp_map_bytes *left = left_item;
    const struct sp_map_bytes *right = right_item;
    int order = SP_COMPARE(left->size, right->size);
    return order ? order : memcmp(left->bytes, right->bytes, left->size);
}

const struct sp_map_unit *sp_probe_map_unit_of(const struct sp_probe_map *map, uint64_t function_id)
{
    size_t after = SP_SEARCH_AFTER(map->units.items, map->units.count, id, function_id);
    if (!after)
        return NULL;
    const struct sp_map_unit *unit = &map->units.items[after - 1];
    return function_id - unit->id < unit->function_count ? unit : NULL;
}

static bool has_call(const struct sp_map_code *code, uint32_t context, uint32_t call)
{
    if (call == SP_NONE)
        return true;
    const struct sp_shape *shape = code->contexts[context].shape;
    return !shape || call < shape->call_count;
}

static bool test_fits_shape(const struct sp_map_code *code, const struct sp_map_test *test)
{
    const struct sp_shape *shape =
        test->block == SP_NONE ? NULL : code->contexts[test->context].shape;
    return !shape || (test->block < shape->block_count &&
                      (test->arm == SP_NONE || test->arm < shape->block_count));
}

static bool block_fits_shapes(const struct sp_map_code *code, const struct sp_map_block *block)
{
    for (uint32_t test = 0; test < block->test_count; test++) {
        if (!test_fits_shape(code, &block->tests[test]))
            return false;
    }
    for (uint32_t probe = 0; probe < block->probe_count; probe++) {
        const struct sp_shape *shape = code->contexts[block->probes[probe].context].shape;
        if (shape && block->probes[probe].block >= shape->block_count)
            return false;
    }
    return has_call(code, block->call_context, block->call);
}

static bool tie_to_shapes(const struct sp_probe_map *map, struct sp_map_code *code)
{
    for (uint32_t number = 0; number < code->context_count; number++) {
        struct sp_map_context *context = &code->contexts[number];
        const struct sp_map_unit *unit = sp_probe_map_unit_of(map, context->function_id);
        context->shape = unit ? &unit->functions[context->function_id - unit->id] : NULL;
        if (!has_call(code, context->parent, context->call))
            return false;
    }
    for (uint32_t block = 0; block < code->block_count; block++) {
        if (!block_fits_shapes(code, &code->blocks[block]))
            return false;
    }
    return true;
}

static bool finish(struct sp_probe_map *map, const char *name, struct sp_error *error)
{
    SP_ARRAY_COMBINE(&map->units, compare_units, NULL);
    SP_ARRAY_COMBINE(&map->digests, compare_digests, NULL);
    SP_ARRAY_SORT(&map->code, compare_code);
    SP_ARRAY_SORT(&map->tables, sp_addresses_compare);
    for (size_t number = 0; number < map->code.count; number++) {
        struct sp_map_code *code = &map->code.items[number];
        if (!tie_to_shapes(map, code))
            return SP_FAIL(error, "%s: address 0x%llx: a probe lies outside its function; %s", name,
                           (unsigned long long)code->blocks[0].address, remedy);
    }
    return true;
}

static struct sp_probe_map *read_map(const void *bytes, size_t size, const char *name,
                                     bool wants_only_tables, struct sp_error *error)
{
    struct reader reader = {
        .map = SP_ALLOCATE(struct sp_probe_map, 1),
        .unpack_budget = size * UNPACK_RATIO_LIMIT + UNPACK_ALLOWANCE,
        .wants_only_tables = wants_only_tables,
    };
    struct sp_cursor section = sp_cursor_make(bytes, size, name);
    bool is_sound = true;
    while (is_sound && sp_cursor_left(&section))
        is_sound = read_chunk(&reader, &section, error);
    sp_index_destroy(&reader.seen_addresses);
    sp_index_destroy(&reader.seen_jumps);
    if (is_sound && finish(reader.map, name, error))
        return reader.map;
    sp_probe_map_free(reader.map);
    return NULL;
}

struct sp_probe_map *sp_probe_map_read(const void *bytes, size_t size, const char *name,
                                       struct sp_error *error)
{
    return read_map(bytes, size, name, false, error);
}

void sp_probe_map_read_tables(const void *bytes, size_t size, struct sp_map_tables *tables)
{
    struct sp_error ignored;
    struct sp_probe_map *map = read_map(bytes, size, SP_PROBE_MAP_SECTION, true, &ignored);
    *tables = (struct sp_map_tables){0};
    for (size_t number = 0; map && number < map->tables.count; number++)
        SP_ARRAY_PUSH(tables, map->tables.items[number]);
    sp_probe_map_free(map);
}

void sp_probe_map_free(struct sp_probe_map *map)
{
    if (!map)
        return;
    SP_ARRAY_DESTROY(&map->units);
    SP_ARRAY_DESTROY(&map->code);
    SP_ARRAY_DESTROY(&map->digests);
    SP_ARRAY_DESTROY(&map->tables);
    sp_arena_destroy(&map->arena);
    free(map);
}
