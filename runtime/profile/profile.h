/* The profile model, into which every format is read and from which every format is written.
 *
 * A profile has to outlive the code that it was taken on, and counts on different CFGs cannot be
 * added.  So it is a list of recordings that stay side by side, each with a weight, until they are
 * applied to today's code.  A recording holds objects: the executable and its libraries.
 *
 * Tools disagree on what a count belongs to, and most conversions lose something.  So an object
 * keeps its counts at up to five levels, and a file fills those that it has:
 *
 *     units      by pseudo-probe, with the old shapes   code built with the plugin
 *     lines      by line offset                         AutoFDO, LLVM, and code known through DWARF
 *     code       by machine block, with hashes          the rewriter, BOLT's YAML
 *     offsets    by symbol and offset                   BOLT's fdata
 *     addresses  by address                             the sampler, perf
 *
 * Last month's perf run, merged with today's run of a build with the plugin, looks like this:
 *
 *     recording "perf", weight 0.5
 *         object /usr/bin/app      lines: main, with parse inlined at line +4
 *     recording "run-ahead", weight 1
 *         object build/app         units: app.c, with main and parse, each a shape with counts
 *                                  code: main, 12 blocks
 *         object libc.so.6         addresses: 0x9a3f0 -> 0x9a410, 57 times
 *
 * Each level has one file under levels/, which ends in its table of operations.  Code that copies,
 * adds, stores or sums up an object calls the functions below, and names no level.  To add, append
 * and then normalise: readers, too, push items in any order and leave the rest to that.
 *
 * The profile owns everything below it.  Strings and plain pointers come from its arena; each
 * SP_ARRAY is on the heap and is freed by sp_profile_free(). */
#ifndef SP_PROFILE_PROFILE_H
#define SP_PROFILE_PROFILE_H

#include "base/arena.h"
#include "base/array.h"
#include "profile/levels/addresses.h"
#include "profile/levels/blocks.h"
#include "profile/levels/lines.h"
#include "profile/levels/offsets.h"
#include "profile/levels/probes.h"
#include "profile/recipe.h"

/* A recording's counts are multiplied by weight / SP_WEIGHT_ONE when they are used. */
#define SP_WEIGHT_ONE UINT64_C(1000000)

enum sp_level {
    SP_LEVEL_PROBES = 1 << 0,
    SP_LEVEL_LINES = 1 << 1,
    SP_LEVEL_CODE = 1 << 2,
    SP_LEVEL_OFFSETS = 1 << 3,
    SP_LEVEL_ADDRESSES = 1 << 4,
    SP_LEVELS_SOURCE = SP_LEVEL_PROBES | SP_LEVEL_LINES,
    SP_LEVELS_MACHINE = SP_LEVEL_CODE | SP_LEVEL_OFFSETS | SP_LEVEL_ADDRESSES,
    SP_LEVELS_ALL = SP_LEVELS_SOURCE | SP_LEVELS_MACHINE,
};

/* An executable or a shared library. */
struct sp_object {
    const char *name;     /* its path when it was recorded, or the end of that; "" if unknown */
    const char *build_id; /* lower-case hex; "" if unknown */
    /* Every function that was in it, sampled or not, sorted bytewise; empty if unknown.
     * Functions that have probes are listed by their units instead. */
    SP_ARRAY(const char *) symbols;
    SP_ARRAY(struct sp_unit) units;
    struct sp_line_profile lines;
    struct sp_code_profile code;
    struct sp_offset_profile offsets;
    struct sp_address_profile addresses;
    /* The order behind the addresses, while a sampler's table is being collected.  Never stored. */
    const struct sp_object_bursts *bursts;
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
    uint64_t period_remainder; /* of the division that gave a sum of recordings its mean period */
    bool lacks_jump_erratum;   /* all its processors are known to gain nothing from padded jumps */
    struct sp_recipe recipe;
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

/* Frees the counts at LEVELS. */
void sp_object_drop_levels(struct sp_object *object, uint32_t levels);

/* Frees the arrays of OBJECT, for taking it out of its recording. */
void sp_object_destroy(struct sp_object *object);

/* Frees the recordings that IS_KEPT does not mark; for null, all. */
void sp_profile_keep_recordings(struct sp_profile *profile, const bool *is_kept);

#define SP_MAX_FIGURES 8

struct sp_totals {
    struct sp_fact
        figures[SP_MAX_FIGURES]; /* named as in JSON; after the last the names are null */
    uint64_t work; /* as in weight.h; for offsets and addresses, the sum of the counts */
};

struct sp_totals sp_object_totals(const struct sp_object *object, enum sp_level level);

/* Why the counts of two objects at LEVELS cannot be added, with the remedy; null if they can. */
const char *sp_object_conflict(const struct sp_object *left, const struct sp_object *right,
                               uint32_t levels);

/* Appends deep copies of SOURCE's counts at LEVELS, times WEIGHT / SP_WEIGHT_ONE, and its symbol
 * list.  ARENA belongs to the profile of TARGET.  Probes are never scaled, since rounding would
 * break their flow: with them, WEIGHT is one.  The caller sees to it that there is no conflict:
 * the line flags, the kind of hashes and the address space are taken over from SOURCE. */
void sp_object_append(struct sp_object *target, const struct sp_object *source, uint32_t levels,
                      uint64_t weight, struct sp_arena *arena);

/* Adds a deep copy of RECORDING, which is in another profile. */
struct sp_recording *sp_profile_append(struct sp_profile *profile,
                                       const struct sp_recording *recording);

/* A new profile with deep copies of all recordings. */
struct sp_profile *sp_profile_copy(const struct sp_profile *profile);

/* Brings all levels and the symbol list into the canonical order, in which equal objects are equal
 * item by item.  Items that count the same thing are added up; those with different CFGs never are.
 * Units are sorted by path and id.  ARENA is the profile's. */
void sp_object_normalise(struct sp_object *object, struct sp_arena *arena);

/* Every object.  Recordings and objects keep their order. */
void sp_profile_normalise(struct sp_profile *profile);

#endif
