#include "cfg/shape.h"

#include "base/hash.h"

uint64_t sp_shape_checksum(const struct sp_shape *shape)
{
    uint64_t hash = sp_hash_mix(0, shape->block_count);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        hash = sp_hash_mix(hash, shape->edges[edge].source);
        hash = sp_hash_mix(hash, shape->edges[edge].target);
    }
    return hash;
}

uint64_t sp_shape_body_hash(const struct sp_shape *shape)
{
    uint64_t hash = shape->checksum;
    for (uint32_t block = 0; block < shape->block_count; block++)
        hash = sp_hash_mix(hash, shape->blocks[block].strict_hash);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        hash = sp_hash_mix(hash, shape->edges[edge].label);
    return hash;
}

/* The stored form.  Like fields are stored side by side where that compresses better. */

/* The least that one item takes, over all its columns. */
enum {
    BLOCK_BYTES = 16,
    EDGE_BYTES = 4,
    CALL_BYTES = 4,
    NAME_BYTES = 2
};

enum {
    /* Among the stored flags: vocabularies, tests and names follow the calls.  Never set in
     * version 1. */
    HAS_WORDS = 1 << 3
};

static void write_position(struct sp_buffer *output, struct sp_source_position position,
                           int32_t *last_line)
{
    sp_buffer_sleb(output, (int64_t)position.line_offset - *last_line);
    sp_buffer_uleb(output, position.discriminator);
    *last_line = position.line_offset;
}

static void write_blocks(struct sp_buffer *output, const struct sp_shape *shape)
{
    const struct sp_shape_block *end = shape->blocks + shape->block_count;
    for (const struct sp_shape_block *block = shape->blocks; block < end; block++) {
        sp_buffer_u32(output, block->strict_hash);
        sp_buffer_u32(output, block->loose_hash);
        sp_buffer_u32(output, block->callee_hash);
        sp_buffer_uleb(output, block->size);
        sp_buffer_uleb(output, block->flags);
    }
    int32_t last_line = 0;
    for (const struct sp_shape_block *block = shape->blocks; block < end; block++)
        write_position(output, block->position, &last_line);
}

static void write_edges(struct sp_buffer *output, const struct sp_shape *shape)
{
    uint32_t last_source = 0;
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        const struct sp_shape_edge *edge = &shape->edges[number];
        sp_buffer_uleb(output, edge->source - last_source);
        sp_buffer_sleb(output, (int64_t)edge->target - edge->source);
        sp_buffer_u8(output, (uint8_t)edge->kind);
        sp_buffer_uleb(output, edge->label);
        last_source = edge->source;
    }
}

static void write_calls(struct sp_buffer *output, const struct sp_shape *shape)
{
    const struct sp_shape_call *end = shape->calls + shape->call_count;
    uint32_t last_block = 0;
    int32_t last_line = 0;
    for (const struct sp_shape_call *call = shape->calls; call < end; call++) {
        sp_buffer_uleb(output, call->block - last_block);
        write_position(output, call->position, &last_line);
        last_block = call->block;
    }
    for (const struct sp_shape_call *call = shape->calls; call < end; call++)
        sp_buffer_string(output, call->callee ? call->callee : "");
}

static bool has_words(const struct sp_shape *shape)
{
    for (uint32_t block = 0; block < shape->block_count; block++)
        if (shape->blocks[block].vocabulary || shape->blocks[block].test_hash)
            return true;
    return shape->name_count;
}

static void write_vocabularies(struct sp_buffer *output, const struct sp_shape *shape)
{
    const struct sp_shape_block *end = shape->blocks + shape->block_count;
    for (const struct sp_shape_block *block = shape->blocks; block < end; block++) {
        sp_buffer_uleb(output, (uint64_t)__builtin_popcountll(block->vocabulary));
        for (uint64_t bits = block->vocabulary; bits; bits &= bits - 1)
            sp_buffer_uleb(output, (uint64_t)__builtin_ctzll(bits));
    }
}

static void write_tests(struct sp_buffer *output, const struct sp_shape *shape)
{
    for (uint32_t block = 0; block < shape->block_count; block++)
        sp_buffer_uleb(output, shape->blocks[block].test_hash);
}

static void write_names(struct sp_buffer *output, const struct sp_shape *shape)
{
    sp_buffer_uleb(output, shape->name_count);
    uint32_t last_block = 0;
    for (uint32_t name = 0; name < shape->name_count; name++) {
        sp_buffer_uleb(output, shape->names[name].block - last_block);
        sp_buffer_string(output, shape->names[name].text);
        last_block = shape->names[name].block;
    }
}

void sp_shape_write(struct sp_buffer *output, const struct sp_shape *shape)
{
    sp_buffer_string(output, shape->name);
    sp_buffer_string(output, shape->file);
    sp_buffer_uleb(output, shape->line);
    sp_buffer_uleb(output, shape->flags | (has_words(shape) ? HAS_WORDS : 0));
    sp_buffer_uleb(output, shape->block_count);
    sp_buffer_uleb(output, shape->edge_count);
    sp_buffer_uleb(output, shape->call_count);
    if (shape->block_count)
        write_blocks(output, shape);
    write_edges(output, shape);
    if (shape->call_count)
        write_calls(output, shape);
    if (has_words(shape)) {
        write_vocabularies(output, shape);
        write_tests(output, shape);
        write_names(output, shape);
    }
}

static struct sp_source_position read_position(struct sp_cursor *input, int32_t *last_line)
{
    *last_line = (int32_t)((uint32_t)*last_line + (uint32_t)sp_cursor_sleb(input));
    return (struct sp_source_position){*last_line, sp_cursor_uleb32(input)};
}

static void read_blocks(struct sp_cursor *input, struct sp_shape *shape)
{
    struct sp_shape_block *end = shape->blocks + shape->block_count;
    for (struct sp_shape_block *block = shape->blocks; block < end; block++) {
        block->strict_hash = sp_cursor_u32(input);
        block->loose_hash = sp_cursor_u32(input);
        block->callee_hash = sp_cursor_u32(input);
        block->size = sp_cursor_uleb32(input);
        block->flags = sp_cursor_uleb32(input);
    }
    int32_t last_line = 0;
    for (struct sp_shape_block *block = shape->blocks; block < end; block++)
        block->position = read_position(input, &last_line);
}

static void read_edges(struct sp_cursor *input, struct sp_shape *shape)
{
    uint32_t source = 0;
    for (uint32_t number = 0; number < shape->edge_count; number++) {
        source += sp_cursor_index(input, shape->block_count - source);
        uint64_t target = source + (uint64_t)sp_cursor_sleb(input);
        if (target >= shape->block_count)
            sp_cursor_fail(input, "an edge leads out of its function");
        struct sp_shape_edge *edge = &shape->edges[number];
        edge->source = source;
        edge->target = (uint32_t)target;
        edge->kind = (enum sp_edge_kind)sp_cursor_index(input, SP_EDGE_KIND_COUNT);
        edge->label = sp_cursor_uleb32(input);
    }
}

static void read_calls(struct sp_cursor *input, struct sp_shape *shape)
{
    struct sp_shape_call *end = shape->calls + shape->call_count;
    uint32_t block = 0;
    int32_t last_line = 0;
    for (struct sp_shape_call *call = shape->calls; call < end; call++) {
        block += sp_cursor_index(input, shape->block_count - block);
        call->block = block;
        call->position = read_position(input, &last_line);
    }
    for (struct sp_shape_call *call = shape->calls; call < end; call++) {
        const char *callee = sp_cursor_string(input);
        call->callee = *callee ? callee : NULL;
    }
}

static void read_vocabularies(struct sp_cursor *input, struct sp_shape *shape)
{
    for (uint32_t block = 0; block < shape->block_count; block++)
        for (uint32_t left = sp_cursor_index(input, SP_VOCABULARY_BITS + 1); left; left--)
            shape->blocks[block].vocabulary |= UINT64_C(1)
                                               << sp_cursor_index(input, SP_VOCABULARY_BITS);
}

static void read_tests(struct sp_cursor *input, struct sp_shape *shape)
{
    for (uint32_t block = 0; block < shape->block_count; block++)
        shape->blocks[block].test_hash = (uint16_t)sp_cursor_index(input, UINT16_MAX + 1);
}

static void read_names(struct sp_cursor *input, struct sp_arena *arena, struct sp_shape *shape)
{
    shape->name_count = sp_cursor_list(input, NAME_BYTES);
    shape->names = SP_ARENA_NEW(arena, struct sp_shape_name, shape->name_count);
    uint32_t block = 0;
    for (uint32_t name = 0; name < shape->name_count; name++) {
        block += sp_cursor_index(input, shape->block_count - block);
        shape->names[name] = (struct sp_shape_name){block, sp_cursor_string(input)};
    }
}

void sp_shape_read(struct sp_cursor *input, struct sp_arena *arena, struct sp_shape *shape)
{
    shape->name = sp_cursor_string(input);
    shape->file = sp_cursor_string(input);
    shape->line = sp_cursor_uleb32(input);
    uint32_t flags = sp_cursor_uleb32(input);
    shape->flags = flags & ~(uint32_t)HAS_WORDS;
    shape->block_count = sp_cursor_list(input, BLOCK_BYTES);
    shape->edge_count = sp_cursor_list(input, EDGE_BYTES);
    shape->call_count = sp_cursor_list(input, CALL_BYTES);
    shape->blocks = SP_ARENA_NEW(arena, struct sp_shape_block, shape->block_count);
    shape->edges = SP_ARENA_NEW(arena, struct sp_shape_edge, shape->edge_count);
    shape->calls = SP_ARENA_NEW(arena, struct sp_shape_call, shape->call_count);
    read_blocks(input, shape);
    read_edges(input, shape);
    read_calls(input, shape);
    shape->name_count = 0;
    if (flags & HAS_WORDS) {
        read_vocabularies(input, shape);
        read_tests(input, shape);
        read_names(input, arena, shape);
    }
    if (input->failure)
        shape->block_count = shape->edge_count = shape->call_count = shape->name_count = 0;
    shape->checksum = sp_shape_checksum(shape);
}

uint64_t sp_shape_size(const struct sp_shape *shape)
{
    uint64_t size = 0;
    for (uint32_t block = 0; block < shape->block_count; block++)
        size += shape->blocks[block].size;
    return size;
}
