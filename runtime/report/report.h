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
    SP_VERDICT_MOVED_OUT,     /* much hot code is now imported from a shared library */
    SP_VERDICT_FEW_SAMPLES,
    SP_VERDICT_NOT_EXERCISED,
    /* The next two are only for a binary among others. */
    SP_VERDICT_NO_PROFILE,
    SP_VERDICT_STRIPPED,
    SP_VERDICT_COUNT
};

/* For sets of verdicts. */
#define SP_VERDICT_BIT(verdict) (UINT32_C(1) << (verdict))

/* What a linked file tells beside its probe map.  The sets hold plain hashes of symbols. */
struct sp_report_binary {
    const char *path;
    struct sp_index functions;
    struct sp_index imports;
    bool is_stripped;
};

/* One of today's functions, or one that only the profile has. */
struct sp_report_function {
    const char *name;
    const char *file;
    const char *binary;
    const struct sp_outcome_function *outcome; /* null for the latter kind */
    bool is_outside;                           /* in the program, but built without the profile */
    bool is_unoptimised;                       /* it was given counts, but its code has none */
    bool is_inline;                            /* many units may have a copy */
    uint32_t block_count;
    uint64_t entry_count;
    double samples;
    double kept_samples;
};

struct sp_report_recording {
    const struct sp_digest_recording *stored;
    bool is_related; /* otherwise it is another program's, and is not counted */
    double samples;
    double kept_samples;
};

/* An old function that a binary answers for. */
struct sp_report_share {
    uint64_t key;
    uint64_t work;
    uint32_t object;
    bool is_used; /* otherwise the binary has just its source file */
    /* Filled in by the package. */
    const struct sp_report_binary *binary;
    uint64_t profile_hash;
    double rank;
};

/* The best claims within a package, each by its sp_report_package_key(). */
struct sp_report_neighbours {
    struct sp_index rank_of_object;
    SP_ARRAY(double) ranks;
    struct sp_index share_of_key;
    SP_ARRAY(struct sp_report_share) shares;
};

struct sp_report {
    enum sp_verdict verdict;
    double matched_percent;

    double samples; /* the sum of the next two */
    double samples_by_match_kind[SP_MATCH_KIND_COUNT];
    double gone_samples;
    double outside_samples;     /* in code built without the profile; not a part of SAMPLES */
    double unreached_samples;   /* the part of those that had the plugin when it was recorded */
    double assembly_samples;    /* another part of those, which no flag would reach */
    double unoptimised_samples; /* a part of SAMPLES */
    double unlinked_samples;    /* a part of SAMPLES, in binaries whose map has no code */
    double imported_samples;    /* a part of GONE_SAMPLES, in code that a shared library has now */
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

    struct sp_digest digest;
    double *ranks; /* for each object, the strength of the binary's claim to be its later build */
    SP_ARRAY(struct sp_report_share) shares;
    struct sp_arena arena;
};

/* MAP and BINARY must outlive the report.  NEIGHBOURS is null for a binary on its own.  Fails if no
 * unit was built with a profile. */
struct sp_report *sp_report_new(const struct sp_probe_map *map,
                                const struct sp_report_binary *binary,
                                const struct sp_report_neighbours *neighbours,
                                struct sp_error *error);
void sp_report_free(struct sp_report *report);

struct sp_report_summary {
    enum sp_verdict verdict;
    double matched_percent;
};

/* What the report would say had the plugin left OUTCOMES, one for each unit of MAP, and DIGEST. */
struct sp_report_summary sp_report_summarise(const struct sp_probe_map *map,
                                             const struct sp_report_binary *binary,
                                             struct sp_outcome *outcomes, struct sp_digest digest);

/* Sorts the rows of a report whose samples are all entered, and works out its totals. */
void sp_report_settle(struct sp_report *report);

/* The verdict on a settled report, if the profile is of this program. */
enum sp_verdict sp_report_judge(const struct sp_report *report);

/* WORK in OBJECT, times the weight of its recording. */
double sp_digest_samples(const struct sp_digest *digest, uint32_t object, uint64_t work);

/* 2 for equal file names, 1 for those that differ only in a version, and else 0. */
unsigned sp_report_name_likeness(const char *left, const char *right);

/* Tells KEY, an object's number or an old function's key, from that of another profile. */
uint64_t sp_report_package_key(uint64_t profile_hash, uint64_t key);

/* The same for all copies of an inline function, by whichever path their header was included. */
uint64_t sp_report_inline_key(const char *name, const char *file);

#endif
