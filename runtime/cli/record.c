/* staleprof record: runs a command under the sampler, or under perf, and writes its profile. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "collect/sampler_directory.h"
#include "elf/linked_file.h"
#include "formats/io.h"
#include "io/file.h"
#include "sampler/table.h"

#define SAMPLER_NAME "libstaleprof-sampler.so"

enum method {
    METHOD_AUTO,
    METHOD_RUN_AHEAD,
    METHOD_LBR,
    METHOD_PERF
};

enum {
    CONTINUE = -1,
    NOT_FOUND = 127,
    /* What one of perf's samples costs is about 5 microseconds. */
    PERF_RATE_FOR_ONE_PERCENT = 2000,
    HIGHEST_PERF_RATE = 20000,
    REMOVAL_ATTEMPTS = 10
};

struct request {
    const char *output;
    double overhead;
    enum method method;
    SP_ARRAY(const char *) binaries;
    struct sp_write_options write_options;
    bool is_quiet;
    char **command;
    char *directory;
    char *perf_data;
};

/* The directory of samples, while it is to be removed at exit.  Running out of memory exits too. */
static char *doomed_directory;

static int print_help(void)
{
    puts("Usage: staleprof record [OPTION]... [--] COMMAND [ARGUMENT]...\n"
         "Run COMMAND, sample it and its children, and write one profile.\n\n"
         "  -o, --output=FILE     where the profile goes (default: profile.afdo)\n"
         "      --overhead=PCT    how much slower COMMAND may run, from 0.01 to 100 (default: 2);\n"
         "                        a high value suits a short training run\n"
         "      --binary=ELF      keep only this executable or library; may be repeated\n"
         "      --method=NAME     run-ahead: branch traces without hardware support\n"
         "                        lbr: branch traces from the processor, through perf\n"
         "                        perf: plain samples through perf\n"
         "                        auto: run-ahead wherever it can reach (default)\n"
         "      --gcov-version=N  the version of the part that stock GCC reads (default: 2)\n"
         "  -q, --quiet           print no summary\n"
         "  -h, --help            print this help\n\n"
         "The exit status is COMMAND's; if that is 0 and there is no profile, it is 1.");
    return SP_EXIT_SUCCESS;
}

static int set_overhead(struct request *request, const char *text)
{
    char *end;
    request->overhead = strtod(text, &end);
    if (end != text && (!*end || strcmp(end, "%") == 0) && request->overhead >= SP_LEAST_OVERHEAD &&
        request->overhead <= SP_MOST_OVERHEAD)
        return CONTINUE;
    return sp_cli_misuse("record", "--overhead needs a percentage from %g to %g, not '%s'",
                         SP_LEAST_OVERHEAD, SP_MOST_OVERHEAD, text);
}

static int set_method(struct request *request, const char *text)
{
    static const char *const names[] = {"auto", "run-ahead", "lbr", "perf"};
    for (size_t number = 0; number < SP_COUNT_OF(names); number++) {
        if (strcmp(text, names[number]) == 0) {
            request->method = (enum method)number;
            return CONTINUE;
        }
    }
    return sp_cli_misuse("record", "unknown method '%s'; use auto, run-ahead, lbr or perf", text);
}

static int set_gcov_version(struct request *request, const char *text)
{
    if (text[0] < '1' || text[0] > '3' || text[1])
        return sp_cli_misuse("record", "--gcov-version needs 1, 2 or 3, not '%s'", text);
    request->write_options.gcov_version = (uint32_t)(text[0] - '0');
    return CONTINUE;
}

static int take_option(struct request *request, int option, char **arguments)
{
    switch (option) {
    case 'o':
        request->output = optarg;
        return CONTINUE;
    case 'b':
        SP_ARRAY_PUSH(&request->binaries, optarg);
        return CONTINUE;
    case 'q':
        request->is_quiet = true;
        return CONTINUE;
    case 'p':
        return set_overhead(request, optarg);
    case 'm':
        return set_method(request, optarg);
    case 'g':
        return set_gcov_version(request, optarg);
    case 'h':
        return print_help();
    default:
        return sp_cli_bad_option("record", option, arguments);
    }
}

static int parse_arguments(struct request *request, int count, char **arguments)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"overhead", required_argument, NULL, 'p'},
        {"binary", required_argument, NULL, 'b'},
        {"method", required_argument, NULL, 'm'},
        {"gcov-version", required_argument, NULL, 'g'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "+:o:qh", options, NULL)) != -1;) {
        int status = take_option(request, option, arguments);
        if (status != CONTINUE)
            return status;
    }
    request->command = arguments + optind;
    return optind < count ? CONTINUE : sp_cli_misuse("record", "no command to run");
}

/* Better now than after an hour's run. */
static bool check_output(const char *path, struct sp_error *error)
{
    const char *slash = strrchr(path, '/');
    char *directory = sp_memory_format("%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool is_writable = access(exists && !S_ISREG(status.st_mode) ? path : directory, W_OK) == 0;
    int cause = !*path                              ? ENOENT
                : exists && S_ISDIR(status.st_mode) ? EISDIR
                : is_writable                       ? 0
                                                    : errno;
    free(directory);
    return !cause || SP_FAIL(error, "%s: cannot write: %s; choose another place with -o", path,
                             strerror(cause));
}

static bool check_binaries(const struct request *request, struct sp_error *error)
{
    for (size_t number = 0; number < request->binaries.count; number++) {
        struct sp_elf *elf = sp_elf_open(request->binaries.items[number], error);
        if (!elf)
            return false;
        sp_elf_close(elf);
    }
    return true;
}

static bool gains_privilege(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Why the sampler cannot be loaded into the program at PATH; null if it can. */
static const char *find_obstacle(const char *path)
{
    struct sp_error ignored;
    struct sp_elf *elf = sp_elf_open(path, &ignored);
    if (!elf) /* a script */
        return NULL;
    const struct sp_elf_facts *facts = sp_elf_facts(elf);
    const char *obstacle = NULL;
    if (sp_elf_image(elf)->arch != sp_arch_of_sampler())
        obstacle = "it is for another architecture than x86-64";
    else if (facts->is_static)
        obstacle = "it is linked statically";
    else if (facts->interpreter && strstr(facts->interpreter, "ld-musl"))
        obstacle = "it does not use glibc";
    else if (gains_privilege(path))
        obstacle = "it is setuid, setgid or has capabilities";
    sp_elf_close(elf);
    return obstacle;
}

/* Runs COMMAND under perf.  A trial says nothing. */
static int run_perf(const struct request *request, enum method method, char **command,
                    bool is_trial)
{
    double rate = SP_MIN(request->overhead * PERF_RATE_FOR_ONE_PERCENT, HIGHEST_PERF_RATE);
    char frequency[32];
    snprintf(frequency, sizeof frequency, "--freq=%.0f", rate);
    const char *const start[] = {"perf",    "record", "--quiet",         "--no-buildid-cache",
                                 frequency, "-o",     request->perf_data};
    SP_ARRAY(const char *) words = {0};
    for (size_t number = 0; number < SP_COUNT_OF(start); number++)
        SP_ARRAY_PUSH(&words, start[number]);
    SP_ARRAY_PUSH(&words, method == METHOD_LBR ? "--event=cycles:u" : "--event=task-clock:u");
    if (method == METHOD_LBR)
        SP_ARRAY_PUSH(&words, "--branch-filter=any,u");
    SP_ARRAY_PUSH(&words, "--");
    for (; *command; command++)
        SP_ARRAY_PUSH(&words, *command);
    SP_ARRAY_ADD(&words);
    int status = sp_child_run((char *const *)words.items, is_trial);
    SP_ARRAY_DESTROY(&words);
    return status;
}

static bool perf_works(const struct request *request, enum method method)
{
    char *command[] = {"/bin/sh", "-c", ":", NULL};
    bool works = run_perf(request, method, command, true) == 0;
    unlink(request->perf_data);
    return works;
}

static bool choose_method(struct request *request, const char *program, struct sp_error *error)
{
    if (request->method == METHOD_LBR && !perf_works(request, METHOD_LBR))
        return SP_FAIL(error, "perf is missing or cannot record branches here, as in most virtual "
                              "machines; leave out --method, and no hardware support is needed");
    if (request->method == METHOD_PERF && !perf_works(request, METHOD_PERF))
        return SP_FAIL(error, "perf is missing or is not allowed to record here; install it and "
                              "check kernel.perf_event_paranoid, or leave out --method");
    const char *obstacle = request->method <= METHOD_RUN_AHEAD ? find_obstacle(program) : NULL;
    if (obstacle && request->method == METHOD_AUTO)
        request->method = perf_works(request, METHOD_LBR)    ? METHOD_LBR
                          : perf_works(request, METHOD_PERF) ? METHOD_PERF
                                                             : METHOD_RUN_AHEAD;
    static const char *const outcomes[] = {
        [METHOD_RUN_AHEAD] = "only its children can be sampled without a working perf",
        [METHOD_LBR] = "using perf and the processor's branch records",
        [METHOD_PERF] = "using perf, whose plain samples make a weaker profile",
    };
    if (obstacle)
        sp_cli_say("%s: the sampler cannot be loaded, as %s; %s", request->command[0], obstacle,
                   outcomes[request->method]);
    return true;
}

/* Puts VALUE at the end of the list in the variable NAME. */
static void extend_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    char *list = old && *old ? sp_memory_format("%s:%s", old, value) : NULL;
    setenv(name, list ? list : value, true);
    free(list);
}

/* The name under which to preload LIBRARY.  In the longer one each child's dynamic linker fills in
 * its platform, and a 32-bit one finds an empty library instead of complaining. */
static char *name_to_preload(const struct request *request, const char *library)
{
    char *home = sp_memory_format("%.*s", (int)(sp_file_base_name(library) - library - 1), library);
    /* LD_PRELOAD has no way to quote its separators. */
    char *link = sp_memory_format("%s/home", request->directory);
    const char *directory = strpbrk(home, " :") && symlink(home, link) == 0 ? link : home;
    char *stand_in = sp_memory_format("%s/preload/i686/" SAMPLER_NAME, directory);
    char *name = sp_memory_format("%s/%s" SAMPLER_NAME, directory,
                                  access(stand_in, R_OK) == 0 ? "preload/${PLATFORM}/" : "");
    free(stand_in);
    free(link);
    free(home);
    return name;
}

static bool preload_sampler(const struct request *request, struct sp_error *error)
{
    char *library = sp_cli_find_companion(SAMPLER_NAME, error);
    if (!library)
        return false;
    char *path = name_to_preload(request, library);
    bool is_usable = !strpbrk(path, " :");
    if (is_usable)
        extend_variable("LD_PRELOAD", path);
    else
        sp_error_set(error,
                     "%s: a path with a space or colon cannot be preloaded; set TMPDIR to a "
                     "directory without them",
                     path);
    free(path);
    free(library);
    /* AddressSanitizer otherwise refuses to run behind any preloaded library. */
    extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    char overhead[32];
    snprintf(overhead, sizeof overhead, "%.3f", request->overhead);
    setenv(SP_OVERHEAD_VARIABLE, overhead, true);
    /* By this name, a process that outlives us cannot make the directory again. */
    char *directory = sp_memory_format("%s/.", request->directory);
    setenv(SP_DIRECTORY_VARIABLE, directory, true);
    free(directory);
    return is_usable;
}

static void empty_directory(const char *path)
{
    DIR *directory = opendir(path);
    for (struct dirent *entry; directory && (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    if (directory)
        closedir(directory);
}

/* Processes that outlive the command may still be making files. */
static void remove_directory(void)
{
    for (int attempt = 0; doomed_directory && attempt < REMOVAL_ATTEMPTS; attempt++) {
        empty_directory(doomed_directory);
        if (rmdir(doomed_directory) == 0)
            break;
    }
    doomed_directory = NULL;
}

static bool make_directory(struct request *request, struct sp_error *error)
{
    const char *parent = sp_file_temporary_directory();
    char *name = sp_memory_format("%s/staleprof-XXXXXX", parent);
    request->directory = mkdtemp(name) ? realpath(name, NULL) : NULL;
    doomed_directory = request->directory;
    atexit(remove_directory);
    if (request->directory)
        request->perf_data = sp_memory_format("%s/perf.data", request->directory);
    else
        sp_error_set(error, "%s: cannot make a directory for the samples: %s; set TMPDIR", parent,
                     strerror(errno));
    free(name);
    return request->directory != NULL;
}

static struct sp_profile *collect(const struct request *request, struct sp_error *error)
{
    struct sp_object_options options = {.binaries = request->binaries.items,
                                        .binary_count = request->binaries.count};
    const struct sp_notes *notes = request->is_quiet ? NULL : &sp_cli_notes;
    if (request->method < METHOD_LBR)
        return sp_collect_recording(request->directory, &options, notes, error);
    struct sp_profile *profile = sp_profile_read(request->perf_data, notes, error);
    if (profile &&
        !sp_collect_attach(profile, &profile->recordings.items[0], &options, notes, error)) {
        sp_profile_free(profile);
        return NULL;
    }
    return profile;
}

/* *KEEP_SAMPLES is set if there are some that a second try could save. */
static bool write_profile(const struct request *request, bool *keep_samples)
{
    struct sp_error error;
    sp_cli_progress("reading the samples");
    struct sp_profile *profile = collect(request, &error);
    bool is_written = profile && sp_profile_write(profile, request->output, &request->write_options,
                                                  &sp_cli_notes, &error);
    if (!is_written)
        sp_cli_fail(&error);
    else if (!request->is_quiet)
        sp_cli_say("wrote %s", request->output);
    const char *samples = request->method < METHOD_LBR ? request->directory : request->perf_data;
    *keep_samples =
        !is_written && (profile || request->binaries.count) && access(samples, F_OK) == 0;
    if (*keep_samples)
        sp_cli_say("the samples are kept in %s, for 'staleprof convert'", samples);
    sp_profile_free(profile);
    return is_written;
}

static int record(struct request *request, const char *program)
{
    struct sp_error error;
    sp_child_hold_signals();
    if (!check_output(request->output, &error) || !check_binaries(request, &error) ||
        !make_directory(request, &error))
        return sp_cli_fail(&error);
    bool keep_samples = false;
    int status;
    if (choose_method(request, program, &error) &&
        (request->method >= METHOD_LBR || preload_sampler(request, &error))) {
        status = request->method >= METHOD_LBR
                     ? run_perf(request, request->method, request->command, false)
                     : sp_child_run(request->command, false);
        if (!write_profile(request, &keep_samples) && status == 0)
            status = SP_EXIT_BAD_INPUT;
    } else {
        status = sp_cli_fail(&error);
    }
    if (keep_samples)
        doomed_directory = NULL;
    remove_directory();
    return status;
}

int sp_command_record(int count, char **arguments)
{
    struct request request = {.output = "profile.afdo", .overhead = SP_DEFAULT_OVERHEAD};
    int status = parse_arguments(&request, count, arguments);
    char *program = status == CONTINUE ? sp_child_find(request.command[0]) : NULL;
    if (program) {
        status = record(&request, program);
    } else if (status == CONTINUE) {
        sp_cli_say("%s: command not found; check its name and PATH", request.command[0]);
        status = NOT_FOUND;
    }
    free(program);
    free(request.directory);
    free(request.perf_data);
    SP_ARRAY_DESTROY(&request.binaries);
    return status;
}
