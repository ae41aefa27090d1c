/* A depth-first search finishes an inner header before an outer one.  The loop of a header is
 * what reaches it backwards from among its descendants.  That walk gives up at a block of an
 * earlier loop, so each block is taken once, and the cost is linear. */
#include "cfg/loops.h"

#include "base/array.h"
#include "cfg/edges.h"

struct search {
    const struct sp_shape *shape;
    struct sp_apply_side in;
    uint32_t *preorder; /* from 1; zero until the block is found */
    uint32_t *headers;  /* of the first loop that took the block */
    bool *is_outer;     /* by header */
    SP_ARRAY(uint32_t) pending;
};

/* When a block is finished, all that were found after it are its descendants. */
static void add_predecessors(struct search *search, uint32_t block, uint32_t header)
{
    for (uint32_t place = search->in.first[block]; place < search->in.first[block + 1]; place++) {
        uint32_t source = search->shape->edges[search->in.edges[place]].source;
        if (search->preorder[source] >= search->preorder[header])
            SP_ARRAY_PUSH(&search->pending, source);
    }
}

static void find_loop(struct search *search, uint32_t header)
{
    add_predecessors(search, header, header);
    if (search->pending.count)
        search->headers[header] = header;
    while (search->pending.count) {
        uint32_t block = search->pending.items[--search->pending.count];
        if (search->headers[block] == SP_NONE) {
            search->headers[block] = header;
            add_predecessors(search, block, header);
        } else if (search->headers[block] != header) {
            search->is_outer[header] = true;
        }
    }
}

static void search_depth_first(struct search *search, struct sp_arena *scratch)
{
    const struct sp_shape *shape = search->shape;
    struct sp_apply_side out = sp_apply_edges_out(shape, scratch);
    uint32_t *next = SP_ARENA_COPY(scratch, uint32_t, out.first, shape->block_count);
    uint32_t *stack = SP_ARENA_NEW(scratch, uint32_t, shape->block_count);
    uint32_t found = search->preorder[0] = 1;
    for (uint32_t depth = 1; depth;) {
        uint32_t block = stack[depth - 1];
        if (next[block] == out.first[block + 1]) {
            find_loop(search, block);
            depth--;
            continue;
        }
        uint32_t target = shape->edges[out.edges[next[block]++]].target;
        if (!search->preorder[target]) {
            search->preorder[target] = ++found;
            stack[depth++] = target;
        }
    }
}

uint32_t *sp_shape_innermost_loops(const struct sp_shape *shape, struct sp_arena *arena)
{
    struct sp_arena scratch = {0};
    struct search search = {
        .shape = shape,
        .in = sp_apply_edges_in(shape, &scratch),
        .preorder = SP_ARENA_NEW(&scratch, uint32_t, shape->block_count),
        .headers = SP_ARENA_NEW(arena, uint32_t, shape->block_count),
        .is_outer = SP_ARENA_NEW(&scratch, bool, shape->block_count),
    };
    for (uint32_t block = 0; block < shape->block_count; block++)
        search.headers[block] = SP_NONE;
    search_depth_first(&search, &scratch);
    for (uint32_t block = 0; block < shape->block_count; block++) {
        if (search.headers[block] != SP_NONE && search.is_outer[search.headers[block]])
            search.headers[block] = SP_NONE;
    }
    SP_ARRAY_DESTROY(&search.pending);
    sp_arena_destroy(&scratch);
    return search.headers;
}
