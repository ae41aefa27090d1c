/* Tells whether the profile did anything for the binaries that were built with it.
 *
 * One binary without samples may be a part of the package that never ran, so it gets only a
 * message.  A whole package without any was given the wrong profile, and fails. */
#include "cli/binaries.h"
#include "cli/cli.h"
#include "cli/wrap/wrap.h"
#include "elf/for_report.h"
#include "elf/stripping.h"

enum fit {
    FIT_UNTOLD, /* the binary is stripped or damaged */
    FIT_PLAIN,  /* it was built without a profile */
    FIT_FOUND,
    FIT_IDLE,   /* it has no samples, but is related to code that has */
    FIT_FOREIGN /* the profile knows nothing of it */
};

/* Names the binary that did most of the recorded work, if the profile knows its name. */
static void describe_profile(const struct sp_digest *digest, struct sp_buffer *text)
{
    const struct sp_digest_object *busiest = NULL;
    for (uint32_t number = 0; number < digest->object_count; number++) {
        if (!busiest || digest->objects[number].work > busiest->work)
            busiest = &digest->objects[number];
    }
    sp_buffer_format(text, "the profile");
    if (busiest && *busiest->name)
        sp_buffer_format(text, " of '%s'", busiest->name);
}

static enum fit fit_of_report(const struct sp_report *report)
{
    if (report->verdict == SP_VERDICT_WRONG_PROGRAM)
        return FIT_FOREIGN;
    return report->verdict == SP_VERDICT_NOT_EXERCISED ? FIT_IDLE : FIT_FOUND;
}

/* Describes the profile in PROFILE, if that is still empty and the binary tells of one. */
static enum fit find_fit(const char *path, struct sp_buffer *profile)
{
    struct sp_error ignored;
    struct sp_elf *elf = sp_elf_open(path, &ignored);
    struct sp_probe_map *map = NULL;
    enum fit fit = FIT_UNTOLD;
    if (elf && sp_elf_read_probe_map(elf, &map, &ignored) && !sp_elf_is_stripped(elf))
        fit = FIT_PLAIN;
    if (map) {
        struct sp_report_binary binary = sp_report_binary_make(elf);
        struct sp_report *report = sp_report_new(map, &binary, NULL, &ignored);
        if (report)
            fit = fit_of_report(report);
        if (report && !profile->size)
            describe_profile(&report->digest, profile);
        sp_report_free(report);
        sp_report_binary_destroy(&binary);
    }
    sp_probe_map_free(map);
    sp_elf_close(elf);
    return fit;
}

bool sp_wrap_tell_if_unfit(const char *path)
{
    struct sp_buffer profile = {0};
    enum fit fit = find_fit(path, &profile);
    if (fit == FIT_IDLE)
        sp_cli_say("%s: not exercised, so not optimised: %s has no samples of it", path,
                   sp_buffer_text(&profile));
    else if (fit == FIT_FOREIGN)
        sp_cli_say("warning: %s is not optimised: %s knows none of its code; either it was not "
                   "exercised, or that is the wrong profile",
                   path, sp_buffer_text(&profile));
    sp_buffer_destroy(&profile);
    return fit == FIT_IDLE || fit == FIT_FOREIGN;
}

/* For when none shows a profile.  A stripped one may have had it. */
static bool check_plain_binaries(const struct sp_found_binaries *binaries, bool has_untold,
                                 struct sp_error *error)
{
    if (!binaries->list.count)
        sp_cli_say("warning: there is no program or library to check; name the build's directory");
    else if (has_untold)
        sp_cli_say("warning: no program or library shows that it got a profile; they are stripped, "
                   "or were built without one");
    else
        return SP_FAIL(error,
                       "neither %s nor any other program or library was built with a profile; "
                       "give 'staleprof wrap' one, and let the build call the compiler through it",
                       binaries->list.items[0].path);
    return true;
}

static bool check_binaries(const struct sp_found_binaries *binaries, struct sp_error *error)
{
    struct sp_buffer profile = {0};
    const char *unfit = NULL;
    bool has_untold = false;
    enum fit fit = FIT_UNTOLD;
    for (size_t number = 0; fit != FIT_FOUND && number < binaries->list.count; number++) {
        const char *path = binaries->list.items[number].path;
        fit = find_fit(path, &profile);
        has_untold |= fit == FIT_UNTOLD;
        if (!unfit && (fit == FIT_IDLE || fit == FIT_FOREIGN))
            unfit = path;
    }
    bool is_well = fit == FIT_FOUND;
    if (!is_well && unfit)
        sp_error_set(error,
                     "%s fits neither %s nor any other program or library of the package, so "
                     "none is optimised; name one that was recorded on them, or on an earlier "
                     "release",
                     sp_buffer_text(&profile), unfit);
    else if (!is_well)
        is_well = check_plain_binaries(binaries, has_untold, error);
    sp_buffer_destroy(&profile);
    return is_well;
}

bool sp_wrap_check(const char *const *paths, size_t count, struct sp_error *error)
{
    struct sp_found_binaries binaries = {0};
    bool is_well = sp_found_binaries_search(&binaries, paths, count, error) &&
                   check_binaries(&binaries, error);
    sp_found_binaries_destroy(&binaries);
    return is_well;
}
