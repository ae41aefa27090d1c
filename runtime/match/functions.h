/* Pairs old functions with new ones, one to one. */
#ifndef SP_MATCH_FUNCTIONS_H
#define SP_MATCH_FUNCTIONS_H

#include "base/arena.h"
#include "cfg/shape.h"

/* From the most certain to the least.  The values are stored in probe maps. */
enum sp_function_method {
    SP_FUNCTION_UNMATCHED,
    SP_FUNCTION_BY_NAME,
    SP_FUNCTION_BY_PLAIN_NAME, /* without clone and LTO suffixes */
    SP_FUNCTION_BY_BODY,       /* renamed, with equal checksum and fingerprints */
    SP_FUNCTION_BY_BASE_NAME,  /* another signature, scope or lambda number */
    SP_FUNCTION_BY_SIMILARITY, /* similar body and callers */
    SP_FUNCTION_METHOD_COUNT
};

/* A function that never ran has a shape without blocks, but still its body hash. */
struct sp_match_candidate {
    const struct sp_shape *shape;
    uint64_t body_hash;
    /* Of another unit, which may well still have it: taken by name or on an equal body only.
     * A static one comes after the unit's own functions, and its name alone is not enough. */
    bool is_foreign;
    /* Hashes for the passes that ask: of where it was, which tells static namesakes apart, and of
     * its machine code. */
    uint64_t place;
    uint64_t code;
};

/* The lists of passes: for a unit of today against an old one and its foreign candidates, for two
 * whole programs by their probes, and for two binaries. */
struct sp_match_passes;
extern const struct sp_match_passes sp_unit_passes, sp_program_passes, sp_machine_passes;

struct sp_function_match {
    uint32_t old_function; /* or SP_NONE */
    enum sp_function_method method;
};

/* The result has an entry for each new function, and comes from ARENA. */
struct sp_function_match *sp_match_functions(const struct sp_match_passes *passes,
                                             const struct sp_match_candidate *old_functions,
                                             uint32_t old_count,
                                             const struct sp_match_candidate *new_functions,
                                             uint32_t new_count, struct sp_arena *arena);

#endif
