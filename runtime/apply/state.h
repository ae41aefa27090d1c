/* What the steps of applying a profile share.
 *
 * A route is a front end.  It reads one recording and leaves three things with each of today's
 * functions: evidence (mapped counts), facts (what the symbol list says) and claims (which old
 * functions it used, for the report).  The later steps see only these, whatever the route. */
#ifndef SP_APPLY_STATE_H
#define SP_APPLY_STATE_H

#include "apply/apply.h"
#include "apply/engine.h"
#include "apply/match_records.h"
#include "base/names.h"

struct sp_apply_facts {
    bool is_listed; /* it was in a profiled program */
    bool has_run;   /* sampled, or seen to be called */
    bool is_same;   /* its body is what it was then */
    bool is_silent; /* a profile by line knows its unit, and has no count for it */
    bool had_code;  /* that body was in a binary, where a sample could find it */
    /* Traces of the objects that held this very code, to compare with cold_samples. */
    uint64_t silent_samples;
};

struct sp_apply_state {
    struct sp_apply_function result;
    struct sp_outcome_function outcome; /* routes fill in the names, the method and the claims */
    struct sp_apply_facts facts;
    SP_ARRAY(struct sp_mapped_counts *) evidence;
    /* In any order, and with repeats, until sp_apply_finish_calls(). */
    SP_ARRAY(struct sp_site_value) values;
    SP_ARRAY(struct sp_apply_origin) origins;
    SP_ARRAY(struct sp_apply_context) contexts;
    /* The sum of the evidence, or null. */
    struct sp_mapped_counts *sum;
    bool is_called; /* from code with counts, or from code that may run for all we know */
};

struct sp_apply {
    struct sp_store *store;
    struct sp_apply_request request;
    struct sp_apply_summary summary;
    struct sp_engine engine;
    struct sp_apply_state *functions;
    struct sp_names names;     /* of today's functions */
    uint32_t *named_functions; /* for each of NAMES */
    uint64_t greatest_weight;  /* among the recordings */
    uint64_t divisor;          /* of the scale */
    const char *remark;
    SP_ARRAY(uint32_t) objects; /* the store's objects that held this unit; ascending at the end */
    SP_ARRAY(struct sp_outcome_old) leftovers; /* old functions of this unit that nothing took */
    struct sp_arena arena;
};

/* For routes. */

/* What weighs the counts of RECORDING and brings them to one scale; and a count so scaled. */
struct sp_scale sp_apply_scale_of(const struct sp_apply *apply, uint32_t recording);
uint64_t sp_apply_scale(const struct sp_apply *apply, uint32_t recording, uint64_t count);

/* How many traces fell into OBJECT, or the like for other kinds of counts. */
uint64_t sp_apply_object_samples(const struct sp_apply *apply, uint32_t object);

/* Today's function called NAME, or SP_NONE.  NAME may be null. */
uint32_t sp_apply_function_named(const struct sp_apply *apply, const char *name);

/* Notes what FUNCTION was in an old recording.  Of several, the most certain match is kept. */
void sp_apply_note_match(struct sp_apply *apply, uint32_t function, enum sp_function_method method,
                         const char *old_name, const char *old_file, bool has_moved);

/* The routes. */

void sp_apply_read_probes(struct sp_apply *apply, uint32_t recording_number);

/* After the probes, for the functions that these did not find. */
void sp_apply_read_lines(struct sp_apply *apply, uint32_t recording);

/* The steps after them, in order. */

/* Gives counts to the functions that have evidence of their own. */
void sp_apply_count_sampled(struct sp_apply *apply);

/* Gives counts to the functions that these call. */
void sp_apply_count_callees(struct sp_apply *apply);

/* Treats the functions that are left, and finds the cold blocks of the others. */
void sp_apply_find_cold(struct sp_apply *apply);

/* How a block of a function with counts was found. */
enum sp_match_kind sp_apply_block_method(const struct sp_apply_state *state, uint32_t block);

/* Turns the values, origins and contexts of a function with counts into results. */
void sp_apply_finish_calls(struct sp_apply *apply, uint32_t function);

#endif
