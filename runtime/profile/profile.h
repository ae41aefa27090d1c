/* The profile model: release, object, unit, function.
 *
 * Every input format is read into this.  An object holds its counts at up to five levels, and a
 * file fills those that it has:
 *
 *     units      by probe, with the old shapes     code built with the plugin
 *     lines      by line offset                    AutoFDO, LLVM, and code known through DWARF
 *     code       by machine block, with hashes     the rewriter, BOLT's YAML
 *     offsets    by symbol and offset              BOLT's fdata
 *     addresses  by address                        the sampler, perf
 *
 * The profile owns everything below it.  Strings and plain pointers come from its arena; each
 * SP_ARRAY is on the heap and is released by sp_profile_free(). */
#ifndef SP_PROFILE_PROFILE_H
#define SP_PROFILE_PROFILE_H

#include "base/arena.h"
#include "base/array.h"
#include "profile/levels/addresses.h"
#include "profile/levels/blocks.h"
#include "profile/levels/lines.h"
#include "profile/levels/probes.h"

/* A release's counts are multiplied by weight / SP_WEIGHT_ONE when they are used. */
#define SP_WEIGHT_ONE UINT64_C(1000000)

enum sp_level {
    SP_LEVEL_PROBES = 1 << 0,
    SP_LEVEL_LINES = 1 << 1,
    SP_LEVEL_CODE = 1 << 2,
    SP_LEVEL_OFFSETS = 1 << 3,
    SP_LEVEL_ADDRESSES = 1 << 4,
    SP_LEVELS_SOURCE = SP_LEVEL_PROBES | SP_LEVEL_LINES,
    SP_LEVELS_MACHINE = SP_LEVEL_CODE | SP_LEVEL_OFFSETS | SP_LEVEL_ADDRESSES,
};

/* An executable or a shared library. */
struct sp_object {
    const char *name;     /* its path when it was recorded; "" if unknown */
    const char *build_id; /* lower-case hex; "" if unknown */
    /* Every function that was in it, sampled or not, sorted bytewise; empty if unknown.
     * Functions that have probes are listed by their units instead. */
    SP_ARRAY(const char *) symbols;
    SP_ARRAY(struct sp_unit) units;
    struct sp_line_profile lines;
    struct sp_code_profile code;
    struct sp_offset_profile offsets;
    struct sp_address_profile addresses;
};

enum sp_count_source {
    SP_COUNTS_TRACED,  /* runs of consecutive branches: run-ahead bursts or LBR */
    SP_COUNTS_SAMPLED, /* single instruction pointers */
    SP_COUNTS_EXACT,   /* instrumentation */
    SP_COUNTS_UNKNOWN, /* a foreign file that does not say */
};

/* Something that a reader counted in its file, for people: "MMAP2 records", 10. */
struct sp_fact {
    const char *name;
    uint64_t count;
};

/* One recording, or one file of another tool. */
struct sp_recording {
    const char *method; /* how it was sampled, for people: "run-ahead, task clock" */
    const char *event;  /* perf's name for the sampled event; null if unknown */
    enum sp_count_source source;
    uint64_t period;       /* nanoseconds or events between samples; zero if unknown */
    uint64_t sample_count; /* bursts, branch stacks or plain samples; zero if unknown */
    uint64_t time;         /* seconds since 1970 when it was recorded; zero if unknown */
    uint64_t weight;
    SP_ARRAY(struct sp_fact) facts;
    SP_ARRAY(struct sp_object) objects;
};

struct sp_profile {
    struct sp_arena arena;
    SP_ARRAY(struct sp_recording) recordings;
};

struct sp_profile *sp_profile_new(void);
void sp_profile_free(struct sp_profile *profile);

/* These copy their strings.  The result moves when another of its kind is added. */
struct sp_recording *sp_profile_add_recording(struct sp_profile *profile, const char *method,
                                              enum sp_count_source source);
struct sp_object *sp_profile_add_object(struct sp_profile *profile, struct sp_recording *recording,
                                        const char *name, const char *build_id);
void sp_profile_add_fact(struct sp_profile *profile, struct sp_recording *recording,
                         const char *name, uint64_t count);

/* The enum sp_level bits at which there is something. */
uint32_t sp_object_levels(const struct sp_object *object);
uint32_t sp_recording_levels(const struct sp_recording *recording);
uint32_t sp_profile_levels(const struct sp_profile *profile);

/* What one level is called in messages and in JSON: "probes", "lines" and so on. */
const char *sp_level_name(enum sp_level level);

/* Releases the arrays of OBJECT, for taking it out of its release. */
void sp_object_destroy(struct sp_object *object);

#endif
