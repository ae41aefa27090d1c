/* How a profile matched a whole program: the outcomes of its units, taken together.
 *
 * Samples are weighted work.  They count only in the objects of the profile that the program was,
 * so a library is not blamed for the samples of the programs that used it. */
#ifndef SP_REPORT_REPORT_H
#define SP_REPORT_REPORT_H

#include "apply/match_records.h"
#include "base/names.h"
#include "probemap/probe_map.h"

enum sp_verdict {
    SP_VERDICT_GOOD,
    SP_VERDICT_AGING,
    SP_VERDICT_ROTTED,
    SP_VERDICT_WRONG_PROGRAM,
    SP_VERDICT_PARTLY_BUILT,  /* much hot code was compiled without the profile */
    SP_VERDICT_UNOPTIMISED,   /* much hot code was compiled at -O0 */
    SP_VERDICT_PARTLY_LINKED, /* the link-time optimiser ran without the plugin */
    SP_VERDICT_FEW_SAMPLES,
    SP_VERDICT_COUNT
};

/* One of today's functions, or one that only the profile has. */
struct sp_report_function {
    const char *name;
    const char *file;
    const struct sp_outcome_function *outcome; /* null for the latter kind */
    bool is_outside;                           /* in the program, but built without the profile */
    bool is_unoptimised;                       /* it was given counts, but its code has none */
    uint32_t block_count;
    double samples;
    double kept_samples;
};

struct sp_report_recording {
    const struct sp_digest_recording *stored;
    bool is_related; /* otherwise it is another program's, and is not counted */
    double samples;
    double kept_samples;
};

struct sp_report {
    enum sp_verdict verdict;
    double matched_percent;

    double samples; /* the sum of the next two */
    double samples_by_match_kind[SP_MATCH_KIND_COUNT];
    double gone_samples;
    double outside_samples;     /* in code built without the profile; not a part of SAMPLES */
    double unoptimised_samples; /* a part of SAMPLES */
    double samples_by_method[SP_FUNCTION_METHOD_COUNT];
    uint64_t trace_count;

    uint64_t functions_by_status[SP_STATUS_COUNT];
    uint64_t functions_by_method[SP_FUNCTION_METHOD_COUNT];
    uint64_t function_count; /* today's */
    uint64_t gone_function_count;

    uint64_t blocks_by_method[SP_MATCH_KIND_COUNT]; /* in annotated functions */
    uint64_t block_count;
    uint64_t cold_block_count;

    size_t unit_count;
    size_t fitted_unit_count;
    size_t other_profile_unit_count; /* most units decide which profile is reported */

    SP_ARRAY(struct sp_report_recording) recordings;
    SP_ARRAY(const char *) objects;                /* the names of those that count */
    SP_ARRAY(struct sp_report_function) functions; /* most samples first */
    struct sp_arena arena;
};

/* SYMBOLS has the plain hashes of the program's functions.  MAP must outlive the report, and NAME
 * is for messages.  Fails if no unit was built with a profile. */
struct sp_report *sp_report_new(const struct sp_probe_map *map, const struct sp_index *symbols,
                                const char *name, struct sp_error *error);
void sp_report_free(struct sp_report *report);

/* What the report would say had the plugin left OUTCOMES, one for each unit of MAP, and DIGEST. */
double sp_report_matched_percent(const struct sp_probe_map *map, const struct sp_index *symbols,
                                 struct sp_outcome *outcomes, struct sp_digest digest);

#endif
