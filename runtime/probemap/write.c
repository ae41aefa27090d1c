/* Writes the chunks of a probe map. */
#include "cfg/shape.h"
#include "io/compress.h"
#include "probemap/chunks.h"

void sp_chunk_write_header(struct sp_buffer *output, enum sp_chunk_kind kind)
{
    sp_buffer_u32(output, SP_CHUNK_MAGIC);
    sp_buffer_u8(output, SP_CHUNK_VERSION);
    sp_buffer_u8(output, (uint8_t)kind);
}

static void write_chunk(struct sp_buffer *output, enum sp_chunk_kind kind,
                        const struct sp_buffer *body)
{
    sp_chunk_write_header(output, kind);
    sp_buffer_uleb(output, body->size);
    sp_buffer_bytes(output, body->bytes, body->size);
}

static void write_packed_chunk(struct sp_buffer *output, enum sp_chunk_kind kind, const void *bytes,
                               size_t size)
{
    struct sp_buffer body = {0};
    sp_compress_pack(&body, bytes, size);
    write_chunk(output, kind, &body);
    sp_buffer_destroy(&body);
}

void sp_chunk_write_unit(struct sp_buffer *output, const struct sp_map_unit *unit)
{
    struct sp_buffer plain = {0};
    sp_buffer_string(&plain, unit->path);
    sp_buffer_u64(&plain, unit->id);
    sp_buffer_uleb(&plain, unit->fingerprint_version);
    sp_buffer_u8(&plain, unit->counts_exactly);
    sp_buffer_uleb(&plain, unit->function_count);
    for (uint32_t function = 0; function < unit->function_count; function++)
        sp_shape_write(&plain, &unit->functions[function]);
    sp_buffer_uleb(&plain, unit->outcome.size);
    sp_buffer_bytes(&plain, unit->outcome.bytes, unit->outcome.size);
    write_packed_chunk(output, SP_CHUNK_UNIT, plain.bytes, plain.size);
    sp_buffer_destroy(&plain);
}

void sp_chunk_write_digest(struct sp_buffer *output, struct sp_map_bytes digest)
{
    write_packed_chunk(output, SP_CHUNK_DIGEST, digest.bytes, digest.size);
}

bool sp_chunk_block_starts_run(const struct sp_map_code *code, uint32_t block)
{
    if (block == 0)
        return true;
    const struct sp_map_block *before = &code->blocks[block - 1];
    return code->blocks[block].address != before->address + before->size;
}

/* Functions of one unit have neighbouring ids, so the step between two is mostly small. */
static void write_function_id(struct sp_buffer *output, uint64_t id, uint64_t *last_id)
{
    sp_buffer_sleb(output, (int64_t)(id - *last_id));
    *last_id = id;
}

static void write_contexts(struct sp_buffer *output, const struct sp_map_code *code,
                           uint64_t *last_id)
{
    sp_buffer_uleb(output, code->context_count);
    for (uint32_t number = 0; number < code->context_count; number++) {
        const struct sp_map_context *context = &code->contexts[number];
        write_function_id(output, context->function_id, last_id);
        sp_buffer_uleb(output, context->parent == SP_NONE ? 0 : number - context->parent);
        if (context->parent != SP_NONE)
            sp_buffer_uleb(output, context->call);
    }
}

static void write_probe(struct sp_buffer *output, const struct sp_map_probe *probe,
                        struct sp_map_probe *last)
{
    sp_buffer_sleb(output, (int64_t)probe->context - last->context);
    sp_buffer_sleb(output,
                   (int64_t)probe->block - (probe->context == last->context ? last->block : 0));
    sp_buffer_uleb(output, (uint64_t)(probe->copies - 1) * SP_PROBE_ROLE_COUNT + probe->role);
    *last = *probe;
}

static void write_blocks(struct sp_buffer *output, const struct sp_map_code *code)
{
    struct sp_map_probe last = {0};
    sp_buffer_uleb(output, code->block_count);
    for (uint32_t number = 0; number < code->block_count; number++) {
        const struct sp_map_block *block = &code->blocks[number];
        uint64_t flags = (uint64_t)block->probe_count << SP_CHUNK_BLOCK_FLAG_BITS;
        flags |= sp_chunk_block_starts_run(code, number) ? SP_CHUNK_BLOCK_STARTS_RUN : 0;
        flags |= block->has_count ? SP_CHUNK_BLOCK_HAS_COUNT : 0;
        flags |= block->call != SP_NONE ? SP_CHUNK_BLOCK_HAS_CALL : 0;
        sp_buffer_uleb(output, flags);
        if (block->has_count)
            sp_buffer_uleb(output, block->count);
        if (block->call != SP_NONE) {
            sp_buffer_uleb(output, block->call_context);
            sp_buffer_uleb(output, block->call);
        }
        for (uint32_t probe = 0; probe < block->probe_count; probe++)
            write_probe(output, &block->probes[probe], &last);
    }
}

static enum sp_chunk_test_kind kind_of(const struct sp_map_test *test)
{
    if (!test->is_move)
        return SP_CHUNK_JUMP;
    if (test->block == SP_NONE)
        return SP_CHUNK_LOOSE_MOVE;
    if (test->arm == SP_NONE)
        return SP_CHUNK_MOVE;
    return test->holds_for_arm ? SP_CHUNK_MOVE_HOLDING_FOR_ARM : SP_CHUNK_MOVE_FAILING_FOR_ARM;
}

static void write_test(struct sp_buffer *output, const struct sp_map_test *test,
                       struct sp_map_test *last)
{
    enum sp_chunk_test_kind kind = kind_of(test);
    sp_buffer_uleb(output, kind);
    if (kind == SP_CHUNK_LOOSE_MOVE)
        return;
    sp_buffer_sleb(output, (int64_t)test->context - last->context);
    sp_buffer_sleb(output,
                   (int64_t)test->block - (test->context == last->context ? last->block : 0));
    if (kind > SP_CHUNK_MOVE)
        sp_buffer_sleb(output, (int64_t)test->arm - test->block);
    *last = *test;
}

static void write_tests(struct sp_buffer *output, const struct sp_map_code *code)
{
    struct sp_map_test last = {0};
    for (uint32_t number = 0; number < code->block_count; number++) {
        const struct sp_map_block *block = &code->blocks[number];
        sp_buffer_uleb(output, 2 * (uint64_t)block->test_count + block->has_vectors);
        for (uint32_t test = 0; test < block->test_count; test++)
            write_test(output, &block->tests[test], &last);
    }
}

static void write_move_offsets(struct sp_buffer *output, const struct sp_map_code *code)
{
    for (uint32_t number = 0; number < code->block_count; number++) {
        const struct sp_map_block *block = &code->blocks[number];
        for (uint32_t test = 0; test < block->test_count; test++) {
            if (block->tests[test].is_move)
                sp_buffer_uleb(output, block->tests[test].offset);
        }
    }
}

void sp_chunk_describe_code(struct sp_buffer *output, const struct sp_map_code *code, size_t count,
                            uint8_t address_format)
{
    struct sp_buffer plain = {0};
    uint64_t last_id = 0;
    sp_buffer_uleb(&plain, count);
    for (size_t number = 0; number < count; number++) {
        write_function_id(&plain, code[number].function_id, &last_id);
        sp_buffer_u8(&plain, code[number].is_fragment);
        write_contexts(&plain, &code[number], &last_id);
        write_blocks(&plain, &code[number]);
    }
    for (size_t number = 0; number < count; number++)
        write_tests(&plain, &code[number]);
    sp_buffer_u8(output, address_format);
    sp_compress_pack(output, plain.bytes, plain.size);
    sp_buffer_destroy(&plain);
}

static void write_code_chunk(struct sp_buffer *output, const struct sp_map_code *code, size_t count)
{
    struct sp_buffer body = {0};
    sp_chunk_describe_code(&body, code, count, sizeof(uint64_t));
    for (size_t number = 0; number < count; number++) {
        for (uint32_t block = 0; block < code[number].block_count; block++) {
            if (sp_chunk_block_starts_run(&code[number], block))
                sp_buffer_u64(&body, code[number].blocks[block].address);
            sp_buffer_uleb(&body, code[number].blocks[block].size);
        }
    }
    for (size_t number = 0; number < count; number++)
        write_move_offsets(&body, &code[number]);
    write_chunk(output, SP_CHUNK_CODE, &body);
    sp_buffer_destroy(&body);
}

static void write_tables_chunk(struct sp_buffer *output, const struct sp_map_tables *tables)
{
    struct sp_buffer body = {0};
    sp_buffer_u8(&body, sizeof(uint64_t));
    for (size_t number = 0; number < tables->count; number++) {
        const struct sp_map_table *table = &tables->items[number];
        sp_buffer_u64(&body, table->jump);
        sp_buffer_u64(&body, table->address);
        sp_buffer_uleb(&body, table->entry_count);
        sp_buffer_u8(&body, table->entry_size);
    }
    write_chunk(output, SP_CHUNK_TABLES, &body);
    sp_buffer_destroy(&body);
}

void sp_probe_map_write(const struct sp_probe_map *map, struct sp_buffer *output)
{
    enum {
        FUNCTIONS_PER_CHUNK = 1024
    };
    for (size_t unit = 0; unit < map->units.count; unit++)
        sp_chunk_write_unit(output, &map->units.items[unit]);
    for (size_t digest = 0; digest < map->digests.count; digest++)
        sp_chunk_write_digest(output, map->digests.items[digest]);
    for (size_t first = 0; first < map->code.count; first += FUNCTIONS_PER_CHUNK) {
        size_t count = SP_MIN(map->code.count - first, (size_t)FUNCTIONS_PER_CHUNK);
        write_code_chunk(output, &map->code.items[first], count);
    }
    if (map->tables.count)
        write_tables_chunk(output, &map->tables);
}
