/* The route through probes: one recording's units against today's. */
#ifndef SP_APPLY_SOURCE_BY_PROBES_H
#define SP_APPLY_SOURCE_BY_PROBES_H

#include "apply/state.h"
#include "match/similarity.h"

/* One of today's functions with one old function.  Several pairs may share the former. */
struct sp_apply_pair {
    uint32_t function;
    uint32_t number; /* in the store */
    uint32_t object;
    const struct sp_function *old;
    enum sp_function_method method;
    bool is_foreign;      /* of another unit */
    bool is_incomparable; /* its fingerprints were computed in another way */
    /* The rest is set if the old function was sampled. */
    struct sp_apply_old_counts counts;
    struct sp_block_match match;
    uint8_t *match_kinds;   /* enum sp_match_kind, for each old block */
    uint64_t folded_work;   /* of old callees whose blocks were found in today's function */
    uint64_t absorbed_work; /* of those that have vanished into it without a trace */
    bool calls_new_function;
    bool is_rewritten;                 /* too little of its work was found */
    bool is_contradictory;             /* its counts are no flow, and say nothing but that it ran */
    struct sp_mapped_counts *evidence; /* null if it was not sampled */
};

struct sp_apply_recording {
    struct sp_apply *apply;
    uint32_t number;
    uint32_t first_function; /* the store's numbers within the recording */
    uint32_t end_function;
    struct sp_match_candidate *today;     /* for each of today's functions */
    SP_ARRAY(uint32_t) units;             /* that today's unit was */
    SP_ARRAY(struct sp_apply_pair) pairs; /* by today's function */
    bool *is_paired;                      /* for each of today's functions */
    struct sp_index new_names;            /* from an old name's hash to today's function */
    struct sp_arena arena;
};

/* The functions of this recording with HASH. */
struct sp_store_numbers sp_apply_recording_find(const struct sp_apply_recording *recording,
                                                enum sp_store_key key, uint64_t hash);

/* Today's name for what was OLD_NAME, which may be null. */
const char *sp_apply_new_name(const struct sp_apply_recording *recording, const char *old_name);

/* Whether two paths name files that differ at most in directory and extension. */
bool sp_apply_same_stem(const char *left, const char *right);

/* How many directories two paths share, counted from the file upwards. */
uint32_t sp_apply_shared_directories(const char *left, const char *right);

/* Those of NUMBERS that are at least FIRST and less than END. */
struct sp_store_numbers sp_apply_numbers_between(struct sp_store_numbers numbers, uint32_t first,
                                                 uint32_t end);

/* The steps, in order. */
void sp_apply_find_units(struct sp_apply_recording *recording);
void sp_apply_pair_functions(struct sp_apply_recording *recording);
void sp_apply_carry_counts(struct sp_apply_recording *recording, struct sp_apply_pair *pair);
void sp_apply_carry_handlers(const struct sp_apply_recording *recording,
                             struct sp_apply_pair *pair);
void sp_apply_follow_moves(struct sp_apply_recording *recording, struct sp_apply_pair *pair);
void sp_apply_carry_calls(struct sp_apply_recording *recording, const struct sp_apply_pair *pair);

/* The sum of some contexts of SHAPE, with the evidence that follows from theirs. */
struct sp_apply_old_counts sp_apply_sum_contexts(const struct sp_apply_recording *recording,
                                                 const struct sp_shape *shape,
                                                 const struct sp_context *contexts,
                                                 uint32_t context_count, struct sp_arena *arena);

/* Whether blocks have the counts of the edges into them, as in every profile that we make. */
bool sp_apply_counts_agree(const struct sp_shape *shape, struct sp_apply_old_counts counts);

/* The work of one block of an old shape. */
uint64_t sp_apply_block_work(const struct sp_shape *shape, struct sp_apply_old_counts counts,
                             uint32_t block);

#endif
