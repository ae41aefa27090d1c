/* Finds handlers, and cuts them out.
 *
 * Blocks are in the order of the source, so a handler runs from one target of its dispatch to the
 * next.  That keeps the part of it to which other handlers jump, which dominators would not.  The
 * widest dispatch goes first, and a switch within one of its handlers is just code. */
#include "match/handlers.h"

#include "base/hash.h"
#include "base/index.h"

enum {
    STAND_IN_SIZE = 4, /* enough for its hash to be believed */
    STAND_IN_LOOSE_HASH = 1
};

/* A block, with what it is sorted by. */
struct ranked_block {
    uint32_t rank;
    uint32_t index;
};

struct finder {
    struct sp_handlers found;
    uint32_t *first_predecessor; /* by block */
    SP_ARRAY(struct ranked_block) targets;
};

static int compare_ranks(const void *left_item, const void *right_item)
{
    const struct ranked_block *left = left_item;
    const struct ranked_block *right = right_item;
    if (left->rank != right->rank)
        return SP_COMPARE(left->rank, right->rank);
    return SP_COMPARE(left->index, right->index);
}

static void index_by_block(struct sp_handlers *handlers, struct sp_arena *arena)
{
    const struct sp_shape *shape = &handlers->shape;
    size_t size = (size_t)shape->block_count + 1;
    handlers->first_edge = SP_ARENA_NEW(arena, uint32_t, size);
    handlers->first_call = SP_ARENA_NEW(arena, uint32_t, size);
    handlers->first_name = SP_ARENA_NEW(arena, uint32_t, size);
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        handlers->first_edge[shape->edges[edge].source + 1]++;
    for (uint32_t call = 0; call < shape->call_count; call++)
        handlers->first_call[shape->calls[call].block + 1]++;
    for (uint32_t name = 0; name < shape->name_count; name++)
        handlers->first_name[shape->names[name].block + 1]++;
    for (uint32_t block = 0; block < shape->block_count; block++) {
        handlers->first_edge[block + 1] += handlers->first_edge[block];
        handlers->first_call[block + 1] += handlers->first_call[block];
        handlers->first_name[block + 1] += handlers->first_name[block];
    }
}

static uint32_t degree_of(const struct sp_handlers *handlers, uint32_t block)
{
    return handlers->first_edge[block + 1] - handlers->first_edge[block];
}

static bool is_dispatch(const struct sp_handlers *handlers, uint32_t block)
{
    if (degree_of(handlers, block) < SP_DISPATCH_TARGETS)
        return false;
    enum sp_edge_kind kind = handlers->shape.edges[handlers->first_edge[block]].kind;
    return kind == SP_EDGE_CASE || kind == SP_EDGE_COMPUTED;
}

/* The last handler ends where others join it. */
static uint32_t end_of_last(const struct finder *finder, uint32_t head)
{
    uint32_t end = head + 1;
    while (end < finder->found.shape.block_count && finder->first_predecessor[end] >= head &&
           finder->found.owner[end] == SP_NONE)
        end++;
    return end;
}

static void add_handler(struct sp_handlers *handlers, uint32_t edge, uint32_t end)
{
    const struct sp_shape *shape = &handlers->shape;
    uint32_t head = shape->edges[edge].target;
    uint32_t block = head;
    for (; block < end && handlers->owner[block] == SP_NONE; block++) {
        /* GCC puts the jump that all computed gotos share among their targets. */
        if (block == head || block != shape->edges[edge].source)
            handlers->owner[block] = handlers->count;
    }
    handlers->items[handlers->count++] = (struct sp_handler){
        .edge = edge,
        .head = head,
        .end = block,
        .names = shape->names + handlers->first_name[head],
        .name_count = handlers->first_name[head + 1] - handlers->first_name[head],
        .mate = SP_NONE,
        .relative = SP_NONE};
}

static void add_handlers_of(struct finder *finder, uint32_t dispatch)
{
    struct sp_handlers *found = &finder->found;
    finder->targets.count = 0;
    for (uint32_t edge = found->first_edge[dispatch]; edge < found->first_edge[dispatch + 1];
         edge++)
        SP_ARRAY_PUSH(&finder->targets,
                      (struct ranked_block){found->shape.edges[edge].target, edge});
    SP_ARRAY_SORT(&finder->targets, compare_ranks);
    for (size_t place = 0; place < finder->targets.count; place++) {
        const struct ranked_block *target = &finder->targets.items[place];
        uint32_t head = target->rank;
        if (!head || found->owner[head] != SP_NONE ||
            found->first_name[head] == found->first_name[head + 1])
            continue;
        bool is_last = place + 1 == finder->targets.count;
        uint32_t end = is_last ? end_of_last(finder, head) : target[1].rank;
        if (head < end)
            add_handler(found, target->index, end);
    }
}

struct sp_handlers sp_handlers_find(const struct sp_shape *shape, struct sp_arena *arena)
{
    struct finder finder = {
        .found = {.shape = *shape,
                  .items = SP_ARENA_NEW(arena, struct sp_handler, shape->name_count),
                  .owner = SP_ARENA_NEW(arena, uint32_t, shape->block_count)},
        .first_predecessor = SP_ARENA_NEW(arena, uint32_t, shape->block_count)};
    index_by_block(&finder.found, arena);
    SP_ARRAY(struct ranked_block) dispatches = {0};
    for (uint32_t block = 0; block < shape->block_count; block++) {
        finder.found.owner[block] = finder.first_predecessor[block] = SP_NONE;
        if (is_dispatch(&finder.found, block))
            SP_ARRAY_PUSH(&dispatches,
                          (struct ranked_block){~degree_of(&finder.found, block), block});
    }
    for (uint32_t edge = shape->edge_count; edge-- > 0;)
        finder.first_predecessor[shape->edges[edge].target] = shape->edges[edge].source;
    SP_ARRAY_SORT(&dispatches, compare_ranks);
    for (size_t place = 0; place < dispatches.count; place++) {
        if (finder.found.owner[dispatches.items[place].index] == SP_NONE)
            add_handlers_of(&finder, dispatches.items[place].index);
    }
    SP_ARRAY_DESTROY(&dispatches);
    SP_ARRAY_DESTROY(&finder.targets);
    return finder.found;
}

/* A block outside is known by its name, if it has one. */
static struct sp_shape_block stand_in(const struct sp_handlers *handlers, uint32_t block)
{
    const struct sp_shape *shape = &handlers->shape;
    uint32_t name = handlers->first_name[block];
    uint64_t hash = name < handlers->first_name[block + 1] ? sp_hash_string(shape->names[name].text)
                                                           : shape->blocks[block].strict_hash;
    return (struct sp_shape_block){.strict_hash = (uint32_t)sp_hash_mix(1, hash),
                                   .loose_hash = STAND_IN_LOOSE_HASH,
                                   .size = STAND_IN_SIZE};
}

static struct sp_slice empty_slice(const struct sp_handlers *handlers,
                                   const struct sp_handler *handler, struct sp_arena *arena)
{
    size_t edge_room = 1;
    for (uint32_t block = handler->head; block < handler->end; block++)
        edge_room += handlers->owner[block] == SP_NONE ? 0 : degree_of(handlers, block);
    size_t block_room = edge_room + handler->end - handler->head;
    size_t call_room = handlers->first_call[handler->end] - handlers->first_call[handler->head];
    return (struct sp_slice){
        .shape = {.name = handler->names[0].text,
                  .file = "",
                  .blocks = SP_ARENA_NEW(arena, struct sp_shape_block, block_room),
                  .edges = SP_ARENA_NEW(arena, struct sp_shape_edge, edge_room),
                  .calls = SP_ARENA_NEW(arena, struct sp_shape_call, call_room)},
        .whole_block = SP_ARENA_NEW(arena, uint32_t, block_room),
        .whole_edge = SP_ARENA_NEW(arena, uint32_t, edge_room)};
}

static uint32_t add_block(struct sp_slice *slice, struct sp_shape_block block, uint32_t whole)
{
    slice->whole_block[slice->shape.block_count] = whole;
    slice->shape.blocks[slice->shape.block_count] = block;
    return slice->shape.block_count++;
}

static void add_edge(struct sp_slice *slice, struct sp_shape_edge edge, uint32_t whole)
{
    slice->whole_edge[slice->shape.edge_count] = whole;
    slice->shape.edges[slice->shape.edge_count++] = edge;
}

/* NUMBERS leads from the blocks of the whole shape to those of the slice. */
static void add_edges_and_calls(const struct sp_handlers *handlers, struct sp_slice *slice,
                                uint32_t source, struct sp_index *numbers)
{
    uint32_t block = slice->whole_block[source];
    for (uint32_t number = handlers->first_edge[block]; number < handlers->first_edge[block + 1];
         number++) {
        struct sp_shape_edge edge = handlers->shape.edges[number];
        uint32_t target = sp_index_intern(numbers, edge.target, slice->shape.block_count);
        if (target == slice->shape.block_count)
            add_block(slice, stand_in(handlers, edge.target), SP_NONE);
        add_edge(slice, (struct sp_shape_edge){source, target, edge.label, edge.kind}, number);
    }
    for (uint32_t number = handlers->first_call[block]; number < handlers->first_call[block + 1];
         number++) {
        struct sp_shape_call call = handlers->shape.calls[number];
        call.block = source;
        slice->shape.calls[slice->shape.call_count++] = call;
    }
}

struct sp_slice sp_handlers_slice(const struct sp_handlers *handlers, uint32_t handler,
                                  struct sp_arena *arena)
{
    const struct sp_handler *cut = &handlers->items[handler];
    struct sp_slice slice = empty_slice(handlers, cut, arena);
    struct sp_index numbers = {0};
    add_block(&slice, (struct sp_shape_block){0}, SP_NONE);
    for (uint32_t block = cut->head; block < cut->end; block++) {
        if (handlers->owner[block] == handler)
            sp_index_set(&numbers, block, add_block(&slice, handlers->shape.blocks[block], block));
    }
    add_edge(&slice, (struct sp_shape_edge){0, SP_SLICE_HEAD, 0, SP_EDGE_PLAIN}, cut->edge);
    for (uint32_t source = SP_SLICE_HEAD, end = slice.shape.block_count; source < end; source++)
        add_edges_and_calls(handlers, &slice, source, &numbers);
    sp_index_destroy(&numbers);
    return slice;
}
