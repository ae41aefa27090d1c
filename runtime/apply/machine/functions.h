/* Pairs the machine functions of an old profile with those of the binary at hand. */
#ifndef SP_APPLY_MACHINE_FUNCTIONS_H
#define SP_APPLY_MACHINE_FUNCTIONS_H

#include "apply/machine/shapes.h"
#include "apply/machine/sources.h"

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
