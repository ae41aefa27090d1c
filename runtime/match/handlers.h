/* The handlers of a dispatch: the named runs of blocks to which a switch or computed goto leads.
 *
 * A regenerated interpreter keeps little but the names of its handlers.  These are paired first,
 * and each pair is then matched alone, where blocks that every handler has are unique again. */
#ifndef SP_MATCH_HANDLERS_H
#define SP_MATCH_HANDLERS_H

#include "base/arena.h"
#include "cfg/shape.h"
#include "match/pair_by_key.h"

struct sp_handler {
    uint32_t edge; /* from the dispatch */
    uint32_t head;
    uint32_t end; /* its blocks are among those from HEAD up to this */
    const struct sp_shape_name *names;
    uint32_t name_count;
    /* Handlers of the other side, or SP_NONE.  Mates are one to one.  A handler without a mate may
     * have a relative: the one that is most like it. */
    uint32_t mate;
    uint32_t relative;
};

struct sp_handlers {
    struct sp_shape shape;
    struct sp_handler *items;
    uint32_t count;
    /* By block.  The last three have one more entry, at which the last block's items end. */
    uint32_t *owner; /* a handler, or SP_NONE */
    uint32_t *first_edge;
    uint32_t *first_call;
    uint32_t *first_name;
};

/* One handler as a function.  Each block outside it to which it leads has a stand-in. */
struct sp_slice {
    struct sp_shape shape;
    uint32_t *whole_block; /* SP_NONE for the entry and the stand-ins */
    uint32_t *whole_edge;  /* the edge from the entry is the one from the dispatch */
};

/* The head of a slice. */
#define SP_SLICE_HEAD 1

struct sp_handlers sp_handlers_find(const struct sp_shape *shape, struct sp_arena *arena);

struct sp_slice sp_handlers_slice(const struct sp_handlers *handlers, uint32_t handler,
                                  struct sp_arena *arena);

/* families.c: sets the mates and relatives of the old and the new handlers. */
void sp_handlers_pair(struct sp_handlers *sides);

#endif
