#include "cli/inputs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/count.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"
#include "collect/traces/live_table.h"
#include "elf/build_ids.h"
#include "io/file.h"

/* Times */

/* "10m", "-10min" or "10 minutes ago"; a bare number could be meant in several ways. */
static bool parse_age(const char *text, uint64_t *moment)
{
    static const struct {
        const char *name;
        uint64_t seconds;
    } units[] = {
        {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"weeks", 604800}};
    text += *text == '-';
    char *rest;
    uint64_t count = strtoull(text, &rest, 10);
    rest += strspn(rest, " ");
    size_t length = strcspn(rest, " ");
    if (*text < '0' || *text > '9' || !length ||
        (rest[length] && strcmp(rest + length, " ago") != 0))
        return false;
    for (size_t unit = 0; unit < SP_COUNT_OF(units); unit++) {
        if (strncmp(rest, units[unit].name, length) == 0) {
            *moment = sp_count_subtract((uint64_t)time(NULL),
                                        sp_count_multiply(count, units[unit].seconds));
            return true;
        }
    }
    return false;
}

/* TEXT is "Z", " UTC" as "show" prints it, or such as "+01:00".  *OFFSET is in seconds. */
static bool parse_zone(const char *text, long *offset)
{
    struct tm parts = {0};
    const char *rest = strcmp(text, " UTC") == 0 ? "" : strptime(text, " %z", &parts);
    *offset = parts.tm_gmtoff;
    return rest && !*rest;
}

/* The C library would take 31 February for a day in March. */
static bool is_in_calendar(struct tm parts)
{
    struct tm day = {.tm_year = parts.tm_year, .tm_mon = parts.tm_mon, .tm_mday = parts.tm_mday};
    timegm(&day);
    return day.tm_mon == parts.tm_mon;
}

/* In local time, unless it ends in a zone. */
static bool parse_date(const char *text, uint64_t *moment)
{
    static const char *const forms[] = {"%F %T", "%FT%T", "%F %R", "%FT%R", "%F"};
    for (size_t form = 0; form < SP_COUNT_OF(forms); form++) {
        struct tm parts = {.tm_isdst = -1};
        const char *zone = strptime(text, forms[form], &parts);
        long offset = 0;
        if (!zone || (*zone && !parse_zone(zone, &offset)) || !is_in_calendar(parts))
            continue;
        time_t seconds = *zone ? timegm(&parts) - offset : mktime(&parts);
        *moment = (uint64_t)SP_MAX(seconds, 0);
        return true;
    }
    return false;
}

static int take_time(const char *command, const char *name, uint64_t *moment)
{
    uint32_t seconds;
    if (*optarg == '@' && sp_cli_parse_count(optarg + 1, &seconds))
        *moment = seconds;
    else if (!parse_age(optarg, moment) && !parse_date(optarg, moment))
        return sp_cli_misuse(command,
                             "--%s needs a time such as 10m, 2h, '2030-01-31 12:00' or "
                             "@SECONDS, not '%s'",
                             name, optarg);
    /* Zero would say that there is no bound. */
    *moment = SP_MAX(*moment, 1);
    return SP_CLI_PROCEED;
}

int sp_input_take_option(const char *command, int option, char **arguments,
                         struct sp_input_options *options)
{
    switch (option) {
    case SP_OPTION_DEBUG_DIRECTORY:
        SP_ARRAY_PUSH(&options->debug_directories, optarg);
        return SP_CLI_PROCEED;
    case SP_OPTION_RAW:
        options->is_raw = true;
        return SP_CLI_PROCEED;
    case SP_OPTION_SINCE:
        return take_time(command, "since", &options->window.since);
    case SP_OPTION_UNTIL:
        return take_time(command, "until", &options->window.until);
    default:
        return sp_cli_bad_option(command, option, arguments);
    }
}

bool sp_input_start(const struct sp_input_options *options, struct sp_error *error)
{
    for (size_t number = 0; number < options->debug_directories.count; number++) {
        const char *path = options->debug_directories.items[number];
        if (access(path, R_OK) != 0)
            return SP_FAIL(error, "%s: cannot read: %s; check the path given to --debug-dir", path,
                           strerror(errno));
    }
    if (!options->is_raw)
        sp_build_ids_start(options->debug_directories.items, options->debug_directories.count);
    return true;
}

/* A name that is missing is taken for a file's if it has an extension, unless it is known better.
 */
bool sp_input_is_sampler_directory(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) && !sp_is_perf_directory(path);
    struct sp_error ignored;
    return (errno == ENOENT || errno == ENOTDIR) && *path && strcmp(path, "-") != 0 &&
           (!strchr(sp_file_base_name(path), '.') || !sp_table_check_writers(path, &ignored));
}

bool sp_input_keep_window(struct sp_profile *profile, const char *path,
                          const struct sp_input_options *options, struct sp_error *error)
{
    if (!sp_time_window_is_bounded(options->window))
        return true;
    for (size_t number = 0; number < profile->recordings.count; number++)
        if (!profile->recordings.items[number].time)
            return SP_FAIL(
                error, "%s: it does not say when it was recorded; leave out --since and --until",
                path);
    struct sp_profile *kept = sp_profile_new();
    for (size_t number = 0; number < profile->recordings.count; number++)
        if (sp_time_window_holds(options->window, profile->recordings.items[number].time))
            sp_profile_append(kept, &profile->recordings.items[number]);
    struct sp_profile whole = *profile;
    *profile = *kept;
    *kept = whole;
    sp_profile_free(kept);
    return true;
}
