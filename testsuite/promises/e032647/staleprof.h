/* libstaleprof: open, walk, merge and write sampled profiles.
 *
 * Link with -lstaleprof -lzstd -lyaml -lz -lm, or ask "pkg-config --static staleprof".
 *
 * A call that fails returns null or -1, and staleprof_error() then tells why.  The library never
 * prints or exits.  Running out of memory is such a failure too: existing profiles stay usable,
 * but the memory that the failed call had taken, and the file that it had open, are not given back.
 *
 * A profile never changes once it exists, so any number of threads may use it at once.
 * The records that the walks pass are made by the library.  Later versions may add fields at their
 * ends and values to the enumeration, and will change nothing else. */
#ifndef STALEPROF_H
#define STALEPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct staleprof_profile staleprof_profile;

/* Such as "0.1.0". */
const char *staleprof_version(void);

/* Why this thread's last call failed, and the lines on what that call skipped or dropped; each ""
 * if there is nothing to say.  Valid until the thread next opens, walks, merges or writes. */
const char *staleprof_error(void);
const char *staleprof_notes(void);

/* Reads a profile of any format, which may be gzipped.  The caller closes the result. */
staleprof_profile *staleprof_open(const char *path);

/* Accepts null. */
void staleprof_close(staleprof_profile *profile);

/* An executable or library within one release, which is one recording or one foreign file. */
struct staleprof_object {
    size_t release;       /* counted from 0, oldest first */
    double weight;        /* of the release; the walks give counts without it */
    const char *name;     /* "" if unknown */
    const char *build_id; /* lower-case hex; "" if unknown */
};

/* A function that has counts.  A profile that has only addresses, such as perf.data, has none. */
struct staleprof_function {
    const struct staleprof_object *object;
    const char *name; /* as the assembler sees it */
    const char *file; /* "" if unknown */
    uint64_t samples; /* in its own code wherever that was inlined, without what it inlined */
    uint64_t entries;
};

/* What is counted, and what FIRST and SECOND of a count then hold.  A profile may tell of the same
 * executions in several kinds, so add up only one.
 *
 * A line can lie before its function's start: read it as an int64_t.  In a profile by clang's
 * probes it is the number of a probe.  An address is UINT64_MAX if it is outside the object, and is
 * an offset into the file or its text where the profile's format counts so, as perf.data does. */
enum staleprof_count_kind {
    STALEPROF_PROBE_BLOCK = 0,   /* a block of the source function's CFG */
    STALEPROF_PROBE_EDGE = 1,    /* two such blocks */
    STALEPROF_LINE = 2,          /* the line counted from the function's start, and discriminator */
    STALEPROF_MACHINE_BLOCK = 3, /* a block of the machine function */
    STALEPROF_MACHINE_EDGE = 4,  /* two such blocks */
    STALEPROF_OFFSET = 5,        /* an offset in FUNCTION, and for a branch one in TARGET */
    STALEPROF_BRANCH = 6,        /* the addresses of a taken branch and of its target */
    STALEPROF_RANGE = 7,         /* the first and last address of code that ran straight through */
    STALEPROF_ADDRESS = 8        /* a sampled address */
};

/* One count.  A function has its counts once for each place where it was inlined. */
struct staleprof_count {
    const struct staleprof_object *object;
    enum staleprof_count_kind kind;
    const char *function; /* null for addresses, and for code outside the object */
    const char *target;   /* null except for a branch between offsets */
    size_t inline_depth;  /* 0 for the function's own code */
    uint64_t first;
    uint64_t second;
    uint64_t count;
};

/* A visitor returns 0 to go on, or a positive number to end the walk, which then returns that
 * number.  A negative one ends it as a failure.  The visitor may call the library, but must not
 * close the profile being walked, nor leave by longjmp() or an exception.
 * A record is valid during the visit, and its strings until the profile is closed. */
typedef int staleprof_function_visitor(void *context, const struct staleprof_function *function);
typedef int staleprof_count_visitor(void *context, const struct staleprof_count *count);

/* Object by object, and in each the hottest function first. */
int staleprof_walk_functions(const staleprof_profile *profile, staleprof_function_visitor *visit,
                             void *context);

int staleprof_walk_counts(const staleprof_profile *profile, staleprof_count_visitor *visit,
                          void *context);

/* Combines COUNT profiles, in any order, into a new one that the caller closes; it does not depend
 * on them.  WEIGHTS, from 0.000001 to 1e9, may be null for all ones.  Unless KEEP is 0, only that
 * many of the newest versions of the program stay. */
staleprof_profile *staleprof_merge(staleprof_profile *const *profiles, const double *weights,
                                   size_t count, unsigned keep);

/* Replaces PATH, which stays whole after a failure; returns 0 or -1.  FORMAT is a name as for
 * "staleprof convert --format", or null for staleprof's own.  The path "-" is standard output. */
int staleprof_write(const staleprof_profile *profile, const char *path, const char *format);

#ifdef __cplusplus
}
#endif

#endif
