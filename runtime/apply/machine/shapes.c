/* Blocks of nops come and go with alignment, and lone jumps with the layout.  Both are taken out,
 * and their edges joined, so that the same source gives the same graph more often.
 *
 * A profile from BOLT lists only the blocks that ran.  One that is named as a successor but not
 * listed becomes a block without hashes, which can be matched by its position. */
#include "apply/machine/functions.h"

#include <string.h>

#include "apply/parameters.h"
#include "base/count.h"
#include "base/hash.h"
#include "disasm/bolt_blocks.h"
#include "elf/unique_names.h"
#include "symbol/names.h"

enum {
    PASSING_LIMIT = 8 /* empty blocks in a row, which may also be a loop */
};

struct maker {
    enum sp_code_hashes hashes;
    bool uses_neighbours;
    const struct sp_index *callees;
    struct sp_arena *arena;
    uint16_t empty_hash;
    struct sp_index listed;  /* by part and id: the place in the part's blocks */
    struct sp_index numbers; /* by part and id: the block of the shape */
    SP_ARRAY(struct sp_shape_origin) origins;
    SP_ARRAY(struct sp_shape_edge) edges;
    SP_ARRAY(const struct sp_code_successor *) edge_origins;
    SP_ARRAY(struct sp_shape_call) calls;
};

static uint64_t key_of(uint32_t part, uint32_t id)
{
    return (uint64_t)part << 32 | id;
}

uint64_t sp_machine_block_runs(const struct sp_code_block *block)
{
    uint64_t leaving = 0;
    for (size_t number = 0; number < block->successors.count; number++)
        leaving = sp_count_add(leaving, block->successors.items[number].count);
    uint64_t count = SP_MAX(block->count, leaving);
    uint64_t calls = 0;
    for (size_t number = 0; number < block->calls.count; number++) {
        const struct sp_code_call *call = &block->calls.items[number];
        calls = sp_count_add(number && call[-1].offset == call->offset ? calls : 0, call->count);
        count = SP_MAX(count, calls);
    }
    return count;
}

static bool is_empty(const struct maker *maker, const struct sp_code_block *block)
{
    return maker->hashes != SP_CODE_HASHES_OPAQUE && block->id && block->successors.count <= 1 &&
           sp_hash_field(block->hash, SP_HASH_LOOSE) == maker->empty_hash;
}

static const struct sp_code_block *find_listed(const struct maker *maker,
                                               const struct sp_code_function *function,
                                               uint32_t part, uint32_t id)
{
    uint32_t place = sp_index_find(&maker->listed, key_of(part, id));
    return place == SP_NONE ? NULL : &function->blocks.items[place];
}

static uint32_t number_of(struct maker *maker, uint32_t part, uint32_t id,
                          const struct sp_code_block *block)
{
    uint32_t next = (uint32_t)maker->origins.count;
    uint32_t number = sp_index_intern(&maker->numbers, key_of(part, id), next);
    if (number == next)
        SP_ARRAY_PUSH(&maker->origins, (struct sp_shape_origin){part, id, block, 0});
    return number;
}

static int compare_offsets(const void *left_item, const void *right_item)
{
    const struct sp_code_block *left = *(const struct sp_code_block *const *)left_item;
    const struct sp_code_block *right = *(const struct sp_code_block *const *)right_item;
    int order = SP_COMPARE(sp_hash_field(left->hash, SP_HASH_OFFSET),
                           sp_hash_field(right->hash, SP_HASH_OFFSET));
    return order ? order : SP_COMPARE(left->id, right->id);
}

static void add_blocks(struct maker *maker, const struct sp_code_function *function, uint32_t part,
                       bool is_depth_first)
{
    SP_ARRAY(const struct sp_code_block *) order = {0};
    for (uint32_t place = 0; place < function->blocks.count; place++) {
        const struct sp_code_block *block = &function->blocks.items[place];
        sp_index_set(&maker->listed, key_of(part, block->id), place);
        if (!is_empty(maker, block))
            SP_ARRAY_PUSH(&order, block);
    }
    if (is_depth_first)
        SP_ARRAY_SORT(&order, compare_offsets);
    uint32_t entry = number_of(maker, part, 0, find_listed(maker, function, part, 0));
    maker->origins.items[entry].count = function->entry_count;
    for (size_t place = 0; place < order.count; place++)
        number_of(maker, part, order.items[place]->id, order.items[place]);
    SP_ARRAY_DESTROY(&order);
}

/* The block of the shape that control reaches from block ID, past any empty ones. */
static uint32_t follow(struct maker *maker, const struct sp_code_function *function, uint32_t part,
                       uint32_t id)
{
    const struct sp_code_block *block = find_listed(maker, function, part, id);
    for (int passed = 0;
         passed < PASSING_LIMIT && block && is_empty(maker, block) && block->successors.count;
         passed++) {
        id = block->successors.items[0].block;
        block = find_listed(maker, function, part, id);
    }
    return number_of(maker, part, id, block);
}

/* Our own hashes label an arm of a branch alike whichever way round the compiler has put it.  With
 * BOLT's, it is known only among blocks with the same operations, of which the condition is one. */
static uint32_t label_of(const struct maker *maker, const struct sp_code_block *block,
                         size_t successor)
{
    if (maker->hashes == SP_CODE_HASHES_OPAQUE || block->successors.count != 2)
        return 0;
    if (maker->hashes == SP_CODE_HASHES_OWN)
        return 1 + ((sp_hash_field(block->hash, SP_HASH_STRICT) ^ successor) & 1);
    return (uint32_t)sp_hash_mix(sp_hash_field(block->hash, SP_HASH_LOOSE), successor) | 1;
}

static void add_edges(struct maker *maker, const struct sp_code_function *function, uint32_t source)
{
    struct sp_shape_origin origin = maker->origins.items[source];
    size_t count = origin.block->successors.count;
    struct sp_index joined = {0};
    for (size_t number = 0; number < count; number++) {
        const struct sp_code_successor *successor = &origin.block->successors.items[number];
        uint32_t target = follow(maker, function, origin.part, successor->block);
        uint64_t *entering = &maker->origins.items[target].count;
        *entering = sp_count_add(*entering, successor->count);
        uint32_t next = (uint32_t)maker->edges.count;
        uint32_t edge = sp_index_intern(&joined, target, next);
        if (edge != next) {
            maker->edge_origins.items[edge] = NULL;
            continue;
        }
        enum sp_edge_kind kind = count == 1   ? SP_EDGE_PLAIN
                                 : count == 2 ? SP_EDGE_CONDITION
                                              : SP_EDGE_CASE;
        SP_ARRAY_PUSH(
            &maker->edges,
            (struct sp_shape_edge){source, target, label_of(maker, origin.block, number), kind});
        SP_ARRAY_PUSH(&maker->edge_origins, successor);
    }
    sp_index_destroy(&joined);
}

/* Whether CALL can be a direct call of another function's start. */
static bool is_anchor(const struct sp_code_block *block, size_t number)
{
    const struct sp_code_call *call = &block->calls.items[number];
    return call->callee && !call->entry && !sp_symbol_cold_owner_length(call->callee) &&
           !(number && call[-1].offset == call->offset) &&
           !(number + 1 < block->calls.count && call[1].offset == call->offset);
}

/* Returns the hash of the names called. */
static uint32_t add_calls(struct maker *maker, const struct sp_code_block *block, uint32_t number)
{
    uint64_t hash = 0;
    for (size_t place = 0; place < block->calls.count; place++) {
        if (!is_anchor(block, place))
            continue;
        const struct sp_code_call *call = &block->calls.items[place];
        const char *name = sp_arena_substring(maker->arena, call->callee,
                                              sp_unique_name_symbol_length(call->callee));
        uint64_t plain = sp_symbol_plain_hash(name);
        if (maker->callees && sp_index_find(maker->callees, plain) == SP_NONE)
            continue;
        hash = sp_hash_mix(hash, plain) | 1;
        SP_ARRAY_PUSH(&maker->calls, (struct sp_shape_call){.block = number, .callee = name});
    }
    return (uint32_t)hash;
}

/* Machine code names nothing, so a block is known by the company that it keeps: one bit each for
 * its own operations, for those of its successors, and for those of its predecessors. */
static uint64_t vocabulary_of(uint64_t loose, uint64_t neighbours)
{
    return UINT64_C(1) << loose % 32 | UINT64_C(1) << (32 + (neighbours >> 8) % 16) |
           UINT64_C(1) << (48 + neighbours % 16);
}

/* BOLT's strict field cannot be computed here, so the number of instructions stands in for it.
 * Unrolled loops and an interpreter's handlers repeat their blocks, which only the hashes of their
 * neighbours tell apart. */
static struct sp_shape_block describe(struct maker *maker, const struct sp_code_block *block,
                                      uint32_t number)
{
    bool is_opaque = maker->hashes == SP_CODE_HASHES_OPAQUE;
    bool has_neighbours = maker->uses_neighbours && !is_opaque;
    uint64_t loose =
        is_opaque ? block->instruction_count : sp_hash_field(block->hash, SP_HASH_LOOSE);
    uint64_t neighbours = has_neighbours ? sp_hash_field(block->hash, SP_HASH_NEIGHBOURS) : 0;
    uint64_t strict = maker->hashes == SP_CODE_HASHES_OWN
                          ? sp_hash_field(block->hash, SP_HASH_STRICT) >> 1
                          : sp_hash_mix(block->instruction_count, neighbours);
    return (struct sp_shape_block){.strict_hash = (uint32_t)sp_hash_mix(loose, strict) | 1,
                                   .loose_hash = (uint32_t)loose + 1,
                                   .callee_hash = add_calls(maker, block, number),
                                   .size = block->instruction_count,
                                   .flags = block->successors.count ? 0 : SP_BLOCK_RETURNS,
                                   .vocabulary =
                                       has_neighbours ? vocabulary_of(loose, neighbours) : 0};
}

/* Our own hash is enough where few blocks share it, and survives a change next door. */
static void tell_repeats_apart(const struct maker *maker, struct sp_shape *shape)
{
    struct sp_index counts = {0};
    for (uint32_t number = 0; number < shape->block_count; number++) {
        uint32_t hash = shape->blocks[number].strict_hash;
        sp_index_set(&counts, hash, sp_index_intern(&counts, hash, 0) + 1);
    }
    for (uint32_t number = 0; number < shape->block_count; number++) {
        const struct sp_code_block *block = maker->origins.items[number].block;
        uint32_t *hash = &shape->blocks[number].strict_hash;
        if (block && sp_index_find(&counts, *hash) > FEW_REPEATS)
            *hash =
                (uint32_t)sp_hash_mix(*hash, sp_hash_field(block->hash, SP_HASH_NEIGHBOURS)) | 1;
    }
    sp_index_destroy(&counts);
}

static struct sp_machine_shape finish(struct maker *maker, const char *name)
{
    struct sp_arena *arena = maker->arena;
    struct sp_shape shape = {
        .name = sp_arena_substring(arena, name, sp_unique_name_symbol_length(name)),
        .file = "",
        .flags = strchr(name, '/') ? SP_SHAPE_LOCAL : 0,
        .blocks = SP_ARENA_NEW(arena, struct sp_shape_block, maker->origins.count),
        .edges = SP_ARENA_COPY(arena, struct sp_shape_edge, maker->edges.items, maker->edges.count),
        .block_count = (uint32_t)maker->origins.count,
        .edge_count = (uint32_t)maker->edges.count};
    for (uint32_t number = 0; number < shape.block_count; number++) {
        struct sp_shape_origin *origin = &maker->origins.items[number];
        if (!origin->block)
            continue;
        shape.blocks[number] = describe(maker, origin->block, number);
        uint64_t own = sp_machine_block_runs(origin->block);
        origin->count = SP_MAX(origin->count, own);
    }
    if (maker->uses_neighbours && maker->hashes == SP_CODE_HASHES_OWN)
        tell_repeats_apart(maker, &shape);
    shape.calls =
        SP_ARENA_COPY(arena, struct sp_shape_call, maker->calls.items, maker->calls.count);
    shape.call_count = (uint32_t)maker->calls.count;
    shape.checksum = sp_shape_checksum(&shape);
    return (struct sp_machine_shape){
        shape,
        SP_ARENA_COPY(arena, struct sp_shape_origin, maker->origins.items, shape.block_count),
        SP_ARENA_COPY(arena, const struct sp_code_successor *,
                      (const void *)maker->edge_origins.items, shape.edge_count)};
}

struct sp_machine_shape sp_machine_shape_make(const struct sp_code_function *const *parts,
                                              const struct sp_shape_style *style,
                                              struct sp_arena *arena)
{
    struct maker maker = {.hashes = style->hashes,
                          .uses_neighbours = style->uses_neighbours,
                          .callees = style->callees,
                          .arena = arena,
                          .empty_hash = (uint16_t)sp_hash_string("")};
    for (uint32_t part = 0; part < SP_PART_LIMIT && parts[part]; part++)
        add_blocks(&maker, parts[part], part, style->is_depth_first);
    for (uint32_t number = 0; number < maker.origins.count; number++) {
        if (maker.origins.items[number].block)
            add_edges(&maker, parts[maker.origins.items[number].part], number);
    }
    struct sp_machine_shape result = finish(&maker, parts[0]->name);
    sp_index_destroy(&maker.listed);
    sp_index_destroy(&maker.numbers);
    SP_ARRAY_DESTROY(&maker.origins);
    SP_ARRAY_DESTROY(&maker.edges);
    SP_ARRAY_DESTROY(&maker.edge_origins);
    SP_ARRAY_DESTROY(&maker.calls);
    return result;
}
