/* What the steps of fitting share.
 *
 * A route reads one release and leaves three things with each of today's functions: evidence (old
 * counts, carried over to today's shape), facts (what the symbol list says) and claims (which old
 * functions it used, for the report).  The later steps see only these, whatever the route. */
#ifndef SP_APPLY_STATE_H
#define SP_APPLY_STATE_H

#include "apply/apply.h"
#include "apply/match_records.h"
#include "apply/parameters.h"
#include "base/names.h"
#include "infer/flow.h"

struct sp_fit_count {
    uint64_t count;
    uint8_t evidence; /* enum sp_evidence; without any, a matched count is a mere guess */
    bool is_matched;  /* otherwise nothing is known */
    bool is_new;      /* an edge of a branch that the old code did not have */
};

/* What one old function says about one of today's.  Counts are scaled by sp_fit_scale(). */
struct sp_fit_evidence {
    struct sp_fit_count *blocks;
    struct sp_fit_count *edges;
    uint8_t *block_methods; /* enum sp_block_method; zero if matched by line */
    uint64_t entry_count;
    uint64_t work;     /* of the old function, matched or not */
    bool is_good;      /* otherwise only the entry count and the work are used */
    bool is_borrowed;  /* from a caller, out of which this code was moved */
    bool proves_zeros; /* its object has the samples to call a block cold */
};

struct sp_fit_facts {
    bool is_listed; /* it was in a profiled program */
    bool has_run;   /* sampled, or seen to be called */
    bool is_same;   /* its body is what it was then */
    bool is_silent; /* a profile by line knows its unit, and has no count for it */
    bool had_code;  /* that body was in a binary, where a sample could find it */
    /* Traces of the objects that held this very code, to compare with cold_samples. */
    uint64_t silent_samples;
};

struct sp_fit_state {
    struct sp_fit_function result;
    struct sp_outcome_function outcome; /* routes fill in the names, the method and the claims */
    struct sp_fit_facts facts;
    SP_ARRAY(struct sp_fit_evidence *) evidence;
    /* In any order, and with repeats, until sp_fit_finish_calls(). */
    SP_ARRAY(struct sp_call_target) targets;
    SP_ARRAY(struct sp_fit_origin) origins;
    SP_ARRAY(struct sp_fit_context) contexts;
    /* The sum of the evidence, or null. */
    struct sp_fit_evidence *sum;
    bool is_called; /* from code with counts, or from code that may run for all we know */
};

struct sp_fit {
    struct sp_store *store;
    struct sp_fit_request request;
    struct sp_fit_summary summary;
    struct sp_fit_state *functions;
    struct sp_names names;     /* of today's functions */
    uint32_t *named_functions; /* for each of NAMES */
    uint64_t greatest_weight;  /* among the releases */
    uint64_t divisor;          /* of the scale */
    uint64_t hot_count;        /* by sp_fit_parameters.hot_millionths */
    bool is_exact;             /* no release was sampled */
    const char *remark;
    SP_ARRAY(uint32_t) objects; /* the store's objects that held this unit; ascending at the end */
    SP_ARRAY(struct sp_outcome_old) leftovers; /* old functions of this unit that nothing took */
    struct sp_arena arena;
};

/* For routes. */

/* A count of RELEASE, weighted and on the scale of the fit. */
uint64_t sp_fit_scale(const struct sp_fit *fit, uint32_t release, uint64_t count);

/* How many traces fell into OBJECT, or the like for other kinds of counts. */
uint64_t sp_fit_object_samples(const struct sp_fit *fit, uint32_t object);

/* Today's function called NAME, or SP_NONE.  NAME may be null. */
uint32_t sp_fit_function_named(const struct sp_fit *fit, const char *name);

/* Evidence in which nothing is matched yet.  It counts once it is in its function's array. */
struct sp_fit_evidence *sp_fit_evidence_new(struct sp_fit *fit, uint32_t function);

/* Notes what FUNCTION was in an old release.  Of several, the most certain match is kept. */
void sp_fit_note_match(struct sp_fit *fit, uint32_t function, enum sp_function_method method,
                       const char *old_name, const char *old_file, bool has_moved);

/* The routes. */

void sp_fit_read_probes(struct sp_fit *fit, uint32_t release_number);

/* After the probes, for the functions that these did not find. */
void sp_fit_read_lines(struct sp_fit *fit, uint32_t release);

/* The steps after them, in order. */

/* Gives counts to the functions that have evidence of their own. */
void sp_fit_count_sampled(struct sp_fit *fit);

/* Gives counts to the functions that these call. */
void sp_fit_count_callees(struct sp_fit *fit);

/* Treats the functions that are left, and finds the cold blocks of the others. */
void sp_fit_find_cold(struct sp_fit *fit);

/* How a block of a function with counts was found. */
enum sp_fate sp_fit_block_method(const struct sp_fit_state *state, uint32_t block);

/* Turns the targets, origins and contexts of a function with counts into results. */
void sp_fit_finish_calls(struct sp_fit *fit, uint32_t function);

#endif
