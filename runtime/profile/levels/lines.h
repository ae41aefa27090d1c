/* Counts by line offset and discriminator, in inline trees, as AutoFDO and LLVM keep them. */
#ifndef SP_PROFILE_LEVELS_LINES_H
#define SP_PROFILE_LEVELS_LINES_H

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "cfg/shape.h"

/* Readers refuse deeper inline trees, so walkers may recurse. */
#define SP_MAX_INLINE_DEPTH 256

struct sp_line_target {
    const char *name;
    uint64_t count;
};

struct sp_line_count {
    struct sp_source_position position;
    uint64_t count;
    SP_ARRAY(struct sp_line_target) targets;
};

/* A function's own code, or one inlined copy of it. */
struct sp_line_instance {
    const char *name;
    const char *file;               /* null if unknown */
    struct sp_source_position site; /* of the inlined call, in the parent */
    uint64_t head_count;            /* entries; top level only */
    uint64_t total_count;           /* with the inlinees */
    uint64_t timestamp;             /* first sample; zero if unknown */
    uint64_t checksum;              /* LLVM's CFG checksum; zero if absent */
    uint32_t attributes;            /* LLVM's */
    SP_ARRAY(struct sp_line_count) lines;
    SP_ARRAY(struct sp_line_instance) inlinees;
};

enum sp_line_flag {
    SP_LINES_LLVM_PROBES = 1 << 0, /* positions are clang's probe numbers, not lines */
    SP_LINES_CONTEXTS = 1 << 1,    /* top-level names are contexts: "[main:3 @ f]" */
    SP_LINES_MD5_NAMES = 1 << 2,   /* names are MD5 hashes, in decimal */
    SP_LINES_FLOW_SENSITIVE = 1 << 3,
    SP_LINES_PREINLINED = 1 << 4,
    SP_LINES_PARTIAL = 1 << 5,
    SP_LINES_UNIQUE_SUFFIXES = 1 << 6, /* names keep clang's ".__uniq." suffix */
};

struct sp_line_profile {
    SP_ARRAY(struct sp_line_instance) functions;
    uint32_t flags;
};

void sp_line_profile_destroy(struct sp_line_profile *profile);

/* The function that a name stands for: "f" of the context "[main:3 @ f]", else NAME itself. */
const char *sp_line_leaf_name(const char *name, struct sp_arena *arena);

void sp_line_instance_destroy(struct sp_line_instance *instance);

/* Sets the total of INSTANCE, and of all that it inlined, to the sum of their lines. */
void sp_line_instance_sum(struct sp_line_instance *instance);

/* As sp_object_append(), for lines alone. */
void sp_line_profile_append(struct sp_line_profile *target, const struct sp_line_profile *source,
                            uint64_t weight, struct sp_arena *arena);

/* Sorts functions by name, file and checksum, lines by position, targets by name, and inlinees by
 * site and then like functions. */
void sp_line_profile_normalise(struct sp_line_profile *profile);

/* The same for a format that knows a function by its name alone.  Namesakes are added up, and keep
 * a file only if they agree on it.  Of two with different checksums the hotter stays; returns
 * whether any was dropped so. */
bool sp_line_profile_join_namesakes(struct sp_line_profile *profile);

int sp_compare_positions(struct sp_source_position left, struct sp_source_position right);

#endif
