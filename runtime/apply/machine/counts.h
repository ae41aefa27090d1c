/* Counts for the machine code of one binary, from the best source that a recording has for each
 * function: branches recorded in this very build, an old build's probes, or its block hashes. */
#ifndef SP_APPLY_MACHINE_COUNTS_H
#define SP_APPLY_MACHINE_COUNTS_H

#include "apply/apply.h"
#include "base/error.h"
#include "disasm/cfg.h"
#include "profile/profile.h"

/* What one observed execution is worth, so that rare paths keep their proportions. */
#define SP_COUNTS_UNIT 64

/* How samples found their blocks. */
enum sp_count_method {
    SP_COUNTED_BY_ADDRESS,
    SP_COUNTED_BY_OFFSET,
    SP_COUNTED_BY_PROBES,
    SP_COUNTED_BY_COMPILER, /* the counts that the plugin left in the probe map */
    SP_COUNTED_BY_STRICT_HASH,
    SP_COUNTED_BY_CALLS,
    SP_COUNTED_BY_LOOSE_HASH,
    SP_COUNTED_BY_POSITION,
    SP_COUNTED_NOWHERE,
    SP_COUNT_METHOD_COUNT
};

/* The arrays are numbered as by sp_cfg_build(), and are null unless the status is ANNOTATED.
 * A function without counts keeps its place whatever the reason, so its status is left at NEW. */
struct sp_function_counts {
    enum sp_status status;
    uint64_t entry_count;
    uint64_t work;          /* count times bytes, summed over the blocks */
    uint64_t *block_counts; /* with the edges, a consistent flow */
    uint64_t *edge_counts;
    /* For each block, whether the profile shows that it did not run.  Any other zero only means
     * that nothing is known of it, as for new code. */
    bool *is_cold;
};

/* A call or tail call between two functions of the program, by their numbers. */
struct sp_counted_call {
    uint32_t caller;
    uint32_t callee;
    uint64_t site; /* the address of the instruction */
    uint64_t count;
};

/* Whether a binary has counts, or why not. */
enum sp_counts_standing {
    SP_COUNTS_FOUND,
    SP_COUNTS_NOT_EXERCISED,  /* the profile is of its package, but it never ran */
    SP_COUNTS_OPTIMISED_AWAY, /* the profile fits, but no code is left of what ran */
    SP_COUNTS_UNKNOWN_BINARY, /* the profile does not know it */
    SP_COUNTS_UNUSABLE        /* it was built so that it cannot take them */
};

struct sp_counts {
    enum sp_counts_standing standing;
    bool is_chance_match; /* no more matched than would in an unrelated program */
    bool
        is_unknown_to_build; /* for that, or an unknown binary: its build's profile was no better */
    bool is_unoptimised;     /* where little matched: its hot code was compiled at -O0 */
    bool has_moved_out;      /* much of the recorded code is now in a shared library */
    bool pads_jumps;         /* see enum sp_padding */
    struct sp_function_counts *functions;    /* one for each function of the program */
    SP_ARRAY(struct sp_counted_call) calls;  /* sorted by site, then callee */
    uint64_t matched[SP_COUNT_METHOD_COUNT]; /* the profile's work; only the shares mean anything */
    struct sp_arena arena;
};

/* PROFILE is anything that sp_profile_read() gives, and NAME its path, for messages.  With a null
 * PROFILE the counts are those that the plugin left in the probe map.  It is an error if no
 * function gets any. */
struct sp_counts *sp_counts_new(const struct sp_program *program, const struct sp_profile *profile,
                                const char *name, struct sp_error *error);

/* The same, but it is no error: ERROR then explains the standing. */
struct sp_counts *sp_counts_find(const struct sp_program *program, const struct sp_profile *profile,
                                 const char *name, struct sp_error *error);
void sp_counts_free(struct sp_counts *counts);

/* Whether much of the profile was not found in the binary. */
bool sp_counts_are_few(const struct sp_counts *counts);

/* Makes a note if much of the profile NAME was not found in the binary PATH. */
void sp_counts_remark_on_losses(const struct sp_counts *counts, const char *name, const char *path,
                                const struct sp_notes *notes);

/* The percentage of the profile's work that METHOD placed. */
double sp_counts_share(const struct sp_counts *counts, enum sp_count_method method);

/* A phrase for reports, such as "by strict hash". */
const char *sp_count_method_text(enum sp_count_method method);

/* Replaces the contents of PROFILE, which has offsets or hashed blocks, by counts at the addresses
 * of ELF, as if that had been recorded.  It is an error if less than half of them match. */
bool sp_counts_readdress(struct sp_profile *profile, const char *name, const struct sp_elf *elf,
                         const struct sp_notes *notes, struct sp_error *error);

/* Writes the counts as BOLT's YAML for the program, with probes if it has a map. */
bool sp_counts_save_yaml(const struct sp_counts *counts, const struct sp_program *program,
                         const char *path, struct sp_error *error);

#endif
