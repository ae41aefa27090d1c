/* The machine functions of an old profile and of the binary at hand, as shapes that are made in one
 * way for both (shapes.c), and paired (functions.c). */
#ifndef SP_APPLY_MACHINE_FUNCTIONS_H
#define SP_APPLY_MACHINE_FUNCTIONS_H

#include "apply/machine/sources.h"
#include "base/index.h"
#include "cfg/shape.h"

/* Where a block of the shape comes from. */
struct sp_shape_origin {
    uint32_t part;
    uint32_t id;
    const struct sp_code_block *block; /* null if the profile only names it as a successor */
    uint64_t count;                    /* by sp_machine_block_runs(), or by what leads to it */
};

/* A function with its cold part, without the blocks that hold only nops or a jump. */
struct sp_machine_shape {
    struct sp_shape shape;
    struct sp_shape_origin *origins;
    /* The first step of each edge; null where several edges have become one. */
    const struct sp_code_successor **edge_origins;
};

struct sp_shape_style {
    enum sp_code_hashes hashes; /* of the old side, which decides what can be compared */
    bool is_depth_first;
    bool uses_neighbours;           /* which tells blocks apart, but changes with mere padding */
    const struct sp_index *callees; /* the plain name hashes of the calls to keep; null for all */
};

/* PARTS[1] may be null.  The result points into PARTS, and otherwise comes from ARENA. */
struct sp_machine_shape sp_machine_shape_make(const struct sp_code_function *const *parts,
                                              const struct sp_shape_style *style,
                                              struct sp_arena *arena);

/* The count of BLOCK by its own word, its edges and its calls. */
uint64_t sp_machine_block_runs(const struct sp_code_block *block);

/* A part that is not known is null. */
struct sp_code_pair {
    const struct sp_code_function *old[SP_PART_LIMIT];
    const struct sp_code_function *now[SP_PART_LIMIT];
    struct sp_machine_shape old_shape; /* of the main parts, with all their calls */
    struct sp_machine_shape new_shape;
};

struct sp_code_pairs {
    SP_ARRAY(struct sp_code_pair) pairs; /* one for each old function */
    uint32_t *pair_of;                   /* for each function of the binary; or SP_NONE */
    struct sp_code_profile code;         /* today's, without counts */
    struct sp_arena arena;
};

void sp_code_pairs_make(struct sp_code_pairs *pairs, const struct sp_counter *counter,
                        const struct sp_object *object);
void sp_code_pairs_destroy(struct sp_code_pairs *pairs);

#endif
