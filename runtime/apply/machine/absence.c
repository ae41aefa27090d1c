/* A binary without counts may never have run, be the wrong one, or have been built wrongly.  Where
 * it has a probe map, the verdict of the report tells which. */
#include "apply/machine/absence.h"

#include <stdio.h>
#include <string.h>

#include "apply/parameters.h"
#include "collect/binary/identify.h"
#include "elf/for_report.h"
#include "elf/stripping.h"

/* The C runtime's few functions, which every binary has, are known by their lack of a size. */
static bool has_counts(const struct sp_counts *counts, const struct sp_program *program,
                       bool needs_size)
{
    for (size_t function = 0; function < program->functions.count; function++) {
        if (counts->functions[function].work &&
            (!needs_size || program->functions.items[function].symbol->size))
            return true;
    }
    return false;
}

/* On the build, as a set of one; empty if that had no profile. */
static uint32_t verdict_of_build(const struct sp_counter *counter)
{
    if (!counter->map)
        return 0;
    struct sp_error ignored;
    struct sp_report_binary binary = sp_report_binary_make(counter->program->elf);
    struct sp_report *report = sp_report_new(counter->map, &binary, NULL, &ignored);
    uint32_t verdicts = report ? SP_VERDICT_BIT(report->verdict) : 0;
    sp_report_free(report);
    sp_report_binary_destroy(&binary);
    return verdicts;
}

static bool has_run(uint32_t verdicts)
{
    return verdicts &
           ~(SP_VERDICT_BIT(SP_VERDICT_NOT_EXERCISED) | SP_VERDICT_BIT(SP_VERDICT_WRONG_PROGRAM));
}

static enum sp_counts_standing explain_verdicts(uint32_t verdicts, bool has_profile,
                                                const char *path, struct sp_error *error)
{
    const char *cause = NULL;
    if (verdicts & SP_VERDICT_BIT(SP_VERDICT_PARTLY_LINKED))
        cause = "its probe map has no code, as after a link with -flto but without the plugin; "
                "give the plugin's flags to the link too";
    else if (verdicts & SP_VERDICT_BIT(SP_VERDICT_PARTLY_BUILT))
        cause = "the code that ran was built without the plugin; give its flags to every compile";
    else if (!has_profile && (verdicts & SP_VERDICT_BIT(SP_VERDICT_UNOPTIMISED)))
        cause = "holds no counts, as it was compiled at -O0; compile it with -O2";
    else if (verdicts & SP_VERDICT_BIT(SP_VERDICT_ROTTED))
        cause = "the code that ran has changed too much to take the counts; record again";
    const char *fate = verdicts & SP_VERDICT_BIT(SP_VERDICT_MOVED_OUT)
                           ? "the code that ran has moved to a shared library; rewrite that"
                           : "the compiler has left no code of the work that was counted";
    sp_error_set(error, "%s: %s", path, cause ? cause : fate);
    return cause ? SP_COUNTS_UNUSABLE : SP_COUNTS_OPTIMISED_AWAY;
}

static enum sp_counts_standing explain_build(const struct sp_counter *counter, uint32_t verdicts,
                                             struct sp_error *error)
{
    const char *path = sp_elf_path(counter->program->elf);
    if (verdicts) {
        sp_error_set(error,
                     "%s: holds no counts, as it was built with the profile of another program; "
                     "name one of this program with --data",
                     path);
        return SP_COUNTS_UNKNOWN_BINARY;
    }
    sp_error_set(error, "%s: holds no counts, as %s; name a profile with --data", path,
                 sp_elf_is_stripped(counter->program->elf)
                     ? "it is stripped of its debug sections"
                     : "the plugin did not build it with a profile");
    return SP_COUNTS_UNUSABLE;
}

static enum sp_counts_standing explain_profile(const struct sp_counter *counter,
                                               const struct sp_profile *profile,
                                               struct sp_error *error)
{
    const struct sp_elf *elf = counter->program->elf;
    uint32_t levels = sp_profile_levels(profile);
    if (!(levels & SP_LEVELS_MACHINE) && levels != SP_LEVEL_ADDRESSES && !counter->map) {
        sp_error_set(error,
                     "%s: counts source code, and %s has no probe map to place it; %s, or record "
                     "it with \"staleprof record\"",
                     counter->profile_name, sp_elf_path(elf),
                     sp_elf_is_stripped(elf) ? "rewrite it before its debug sections are stripped"
                                             : "build that with the plugin");
        return SP_COUNTS_UNUSABLE;
    }
    if (levels == SP_LEVEL_ADDRESSES) {
        sp_join_explain(profile, counter->profile_name, elf, error);
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, "%s",
                 ", or convert the recording with --binary=THAT to use it on other builds");
        return SP_COUNTS_UNKNOWN_BINARY;
    }
    sp_error_set(error,
                 "%s: 0%% of the samples match a function of %s; name a profile of this program "
                 "or of an earlier release of it",
                 counter->profile_name, sp_elf_path(elf));
    return SP_COUNTS_UNKNOWN_BINARY;
}

static enum sp_counts_standing judge(const struct sp_counts *counts,
                                     const struct sp_counter *counter,
                                     const struct sp_profile *profile, struct sp_error *error)
{
    const char *path = sp_elf_path(counter->program->elf);
    bool is_counted = has_counts(counts, counter->program, false);
    uint32_t verdicts = profile ? counter->verdicts : verdict_of_build(counter);
    /* One that never ran may still share the C runtime, or an inline function, with one that did.
     */
    bool is_idle = !has_run(verdicts) && (verdicts & SP_VERDICT_BIT(SP_VERDICT_NOT_EXERCISED));
    if (is_counted && (!is_idle || counter->is_recorded))
        return SP_COUNTS_FOUND;
    if (has_run(verdicts))
        return explain_verdicts(verdicts, profile != NULL, path, error);
    if (is_idle || counter->is_recorded) {
        sp_error_set(error, "%s: not exercised: the profile has no samples of its functions", path);
        return SP_COUNTS_NOT_EXERCISED;
    }
    return profile ? explain_profile(counter, profile, error)
                   : explain_build(counter, verdicts, error);
}

void sp_counts_settle_standing(struct sp_counts *counts, const struct sp_counter *counter,
                               const struct sp_profile *profile, struct sp_error *error)
{
    counts->standing = judge(counts, counter, profile, error);
    bool is_little = 100 - sp_counts_share(counts, SP_COUNTED_NOWHERE) < CHANCE_MATCH ||
                     !has_counts(counts, counter->program, true);
    counts->is_chance_match =
        profile && is_little && !has_run(counter->verdicts) && !counter->is_recorded;
    counts->is_unoptimised = sp_counts_are_few(counts) &&
                             verdict_of_build(counter) == SP_VERDICT_BIT(SP_VERDICT_UNOPTIMISED);
    counts->has_moved_out = counter->verdicts & SP_VERDICT_BIT(SP_VERDICT_MOVED_OUT);
    if (counts->is_chance_match || counts->standing == SP_COUNTS_UNKNOWN_BINARY)
        counts->is_unknown_to_build =
            verdict_of_build(counter) == SP_VERDICT_BIT(SP_VERDICT_WRONG_PROGRAM);
}
