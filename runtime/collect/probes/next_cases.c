/* Counts which case of a switch follows which.
 *
 * A burst shows machine blocks, and an optimised dispatch may be a table, a tree or a few tests.
 * So a case is known by its marks: the first blocks after its edge that have a witness.
 *
 *     dispatch -> 5 (no witness) -> 6 (a store) or 7 (a call)      6 and 7 mark the edge to 5
 *
 * A call that was inlined may leave its block no witness, so those of the callee mark it too.
 *
 * Other code may run a mark too, by a jump or because GCC merged equal tails.  So only the first
 * mark after the switch's own witness counts, and if the switch runs again before any, its case is
 * not known.  Computed gotos are left out: testing for their next case gains nothing. */
#include "collect/probes/order.h"

#include "base/memory.h"
#include "cfg/edges.h"

/* One dispatch in one context, and what the present burst has shown of it. */
struct dispatch {
    size_t burst;
    uint32_t last_case; /* an edge, or SP_NONE */
    bool is_choosing;   /* it has run, and its case has not been seen yet */
};

/* What a witness of one source block means.  A dispatch may also mark a case of another. */
struct meaning {
    bool is_firm; /* its witness is a call, a store or a branch */
    bool has_inlined_call;
    uint32_t marked_edge;
    struct dispatch *marked;
    struct dispatch *dispatch;
};

struct context {
    struct meaning *blocks; /* null if the function has no dispatch */
    struct dispatch *dispatches;
    uint32_t dispatch_count;
};

struct reader {
    struct sp_order *order;
    struct context **contexts; /* by code; null until it is visited */
    size_t burst;
    double weight;
    struct sp_arena arena;
};

/* Whether EDGE is the first of a dispatch. */
static bool starts_dispatch(const struct sp_shape *shape, uint32_t edge)
{
    const struct sp_shape_edge *first = &shape->edges[edge];
    return first->kind == SP_EDGE_CASE && (!edge || first[-1].source != first->source) &&
           shape->edge_count - edge >= SP_DISPATCH_TARGETS &&
           first[SP_DISPATCH_TARGETS - 1].source == first->source;
}

struct marker {
    const struct sp_shape *shape;
    struct meaning *blocks;
    struct sp_apply_side in;
    struct sp_apply_side out;
    SP_ARRAY(uint32_t) pending;
};

/* Goes down the blocks that have one way in, which no other case reaches.  A computation may have
 * been hoisted, so it is a mark only where nothing follows.  An inlined call is always one, but
 * some ways through it may lack a witness. */
static void mark_case(struct marker *marker, struct dispatch *dispatch, uint32_t edge)
{
    const struct sp_shape_edge *edges = marker->shape->edges;
    SP_ARRAY_PUSH(&marker->pending, edges[edge].target);
    while (marker->pending.count) {
        uint32_t block = marker->pending.items[--marker->pending.count];
        struct meaning *meaning = &marker->blocks[block];
        size_t before = marker->pending.count;
        for (uint32_t way = marker->out.first[block];
             !meaning->is_firm && way < marker->out.first[block + 1]; way++) {
            const struct sp_shape_edge *next = &edges[marker->out.edges[way]];
            if (sp_apply_degree(marker->in, next->target) == 1 && block != edges[edge].source)
                SP_ARRAY_PUSH(&marker->pending, next->target);
        }
        if (marker->pending.count > before && !meaning->has_inlined_call)
            continue;
        meaning->marked = dispatch;
        meaning->marked_edge = edge;
    }
}

static void mark_cases(struct context *context, const struct sp_shape *shape)
{
    struct sp_arena arena = {0};
    struct marker marker = {.shape = shape,
                            .blocks = context->blocks,
                            .in = sp_apply_edges_in(shape, &arena),
                            .out = sp_apply_edges_out(shape, &arena)};
    struct dispatch *next = context->dispatches;
    for (uint32_t edge = 0; edge < shape->edge_count; edge++) {
        struct meaning *source = &context->blocks[shape->edges[edge].source];
        if (starts_dispatch(shape, edge))
            source->dispatch = next++;
        if (source->dispatch)
            mark_case(&marker, source->dispatch, edge);
    }
    SP_ARRAY_DESTROY(&marker.pending);
    sp_arena_destroy(&arena);
}

static void open_context(struct context *context, const struct sp_shape *shape,
                         struct sp_arena *arena)
{
    for (uint32_t edge = 0; shape && edge < shape->edge_count; edge++)
        context->dispatch_count += starts_dispatch(shape, edge);
    if (!context->dispatch_count)
        return;
    context->blocks = SP_ARENA_NEW(arena, struct meaning, shape->block_count);
    context->dispatches = SP_ARENA_NEW(arena, struct dispatch, context->dispatch_count);
}

/* The block of its parent from which an inlined context is called; null if that has no dispatch. */
static struct meaning *calling_block(const struct sp_map_code *code, const struct context *contexts,
                                     uint32_t inlined)
{
    const struct sp_map_context *callee = &code->contexts[inlined];
    if (callee->parent == SP_NONE || !contexts[callee->parent].blocks)
        return NULL;
    const struct sp_shape *caller = code->contexts[callee->parent].shape;
    return &contexts[callee->parent].blocks[caller->calls[callee->call].block];
}

static struct context *open_code(const struct sp_map_code *code, struct sp_arena *arena)
{
    struct context *contexts = SP_ARENA_NEW(arena, struct context, code->context_count);
    for (uint32_t number = 0; number < code->context_count; number++) {
        open_context(&contexts[number], code->contexts[number].shape, arena);
        struct meaning *caller = calling_block(code, contexts, number);
        if (caller)
            caller->has_inlined_call = true;
    }
    for (uint32_t block = 0; block < code->block_count; block++) {
        for (uint32_t number = 0; number < code->blocks[block].probe_count; number++) {
            const struct sp_map_probe *probe = &code->blocks[block].probes[number];
            if (contexts[probe->context].blocks && probe->role != SP_PROBE_WITNESS_MOVABLE)
                contexts[probe->context].blocks[probe->block].is_firm = true;
        }
    }
    for (uint32_t number = 0; number < code->context_count; number++) {
        if (contexts[number].blocks)
            mark_cases(&contexts[number], code->contexts[number].shape);
    }
    return contexts;
}

static struct dispatch *in_this_burst(const struct reader *reader, struct dispatch *dispatch)
{
    if (dispatch->burst != reader->burst)
        *dispatch = (struct dispatch){.burst = reader->burst, .last_case = SP_NONE};
    return dispatch;
}

/* NEXT is the case that has begun, with SP_NONE as its site if it is not known. */
static void begin_case(const struct reader *reader, struct dispatch *dispatch,
                       struct sp_code_site next)
{
    if (dispatch->last_case != SP_NONE)
        sp_order_note(reader->order,
                      (struct sp_code_site){next.code, next.context, dispatch->last_case},
                      SP_VALUE_NEXT_CASE, next.site, reader->weight);
    dispatch->last_case = next.site;
    dispatch->is_choosing = false;
}

static void pass_block(const struct reader *reader, uint32_t code, uint32_t context,
                       const struct meaning *meaning)
{
    if (!meaning || !meaning->marked)
        return;
    struct dispatch *dispatch = in_this_burst(reader, meaning->marked);
    if (dispatch->is_choosing)
        begin_case(reader, dispatch, (struct sp_code_site){code, context, meaning->marked_edge});
}

static void pass_mark(const struct reader *reader, uint32_t code, const struct sp_map_probe *probe)
{
    const struct context *context = &reader->contexts[code][probe->context];
    /* Nothing leads from the last case of one call to the first of the next. */
    for (uint32_t number = 0; !probe->block && number < context->dispatch_count; number++)
        context->dispatches[number].burst = 0;
    if (context->blocks)
        pass_block(reader, code, probe->context, &context->blocks[probe->block]);
}

static void pass_inlined_calls(const struct reader *reader, uint32_t code, uint32_t context)
{
    const struct sp_map_code *mapped = &reader->order->map->code.items[code];
    for (; context != SP_NONE; context = mapped->contexts[context].parent)
        pass_block(reader, code, mapped->contexts[context].parent,
                   calling_block(mapped, reader->contexts[code], context));
}

static void pass_dispatch(const struct reader *reader, uint32_t code,
                          const struct sp_map_probe *probe)
{
    const struct meaning *blocks = reader->contexts[code][probe->context].blocks;
    if (!blocks || !blocks[probe->block].dispatch)
        return;
    struct dispatch *dispatch = in_this_burst(reader, blocks[probe->block].dispatch);
    if (dispatch->is_choosing)
        begin_case(reader, dispatch, (struct sp_code_site){code, probe->context, SP_NONE});
    dispatch->is_choosing = true;
}

static void read_burst(void *state, const struct sp_visited_burst *burst)
{
    struct reader *reader = state;
    reader->burst++;
    reader->weight = burst->traced->weight;
    for (const struct sp_visit *visit = burst->visits; visit < burst->visits + burst->count;
         visit++) {
        if (visit->code == SP_NONE || !visit->is_entered)
            continue;
        const struct sp_map_code *code = &reader->order->map->code.items[visit->code];
        if (!reader->contexts[visit->code])
            reader->contexts[visit->code] = open_code(code, &reader->arena);
        /* A handler may share its machine block with the dispatch that ends it. */
        const struct sp_map_block *block = &code->blocks[visit->block];
        for (uint32_t number = 0; number < block->probe_count; number++)
            pass_mark(reader, visit->code, &block->probes[number]);
        for (uint32_t number = 0; number < block->probe_count; number++)
            pass_inlined_calls(reader, visit->code, block->probes[number].context);
        for (uint32_t number = 0; number < block->probe_count; number++)
            pass_dispatch(reader, visit->code, &block->probes[number]);
    }
}

void sp_order_read_next_cases(struct sp_order *order)
{
    struct reader reader = {.order = order};
    reader.contexts = SP_ARENA_NEW(&reader.arena, struct context *, order->map->code.count);
    sp_order_replay(order, read_burst, &reader);
    sp_arena_destroy(&reader.arena);
}
