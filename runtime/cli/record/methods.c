/* Chooses how a command is sampled, and starts it so. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "attach/reach.h"
#include "base/memory.h"
#include "cli/record/record.h"
#include "io/file.h"

#define SAMPLER_NAME "libstaleprof-sampler.so"

enum {
    /* What one of perf's samples costs is about 5 microseconds. */
    PERF_RATE_FOR_ONE_PERCENT = 2000,
    HIGHEST_PERF_RATE = 20000
};

static bool gains_privilege(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Why the command's program cannot be sampled by the method asked for; null if it can. */
static const char *find_obstacle(const struct sp_record_request *request)
{
    enum sp_program_kind kind = sp_reach_kind_of_file(request->program);
    if (kind == SP_PROGRAM_UNKNOWN)
        return NULL;
    if (kind == SP_PROGRAM_FOREIGN)
        return "it is for another architecture than this machine";
    struct sp_error ignored;
    bool needs_library = request->method == SP_METHOD_RUN_AHEAD;
    if (gains_privilege(request->program) &&
        (request->method != SP_METHOD_ATTACH || geteuid() != 0))
        return "it is setuid, setgid or has capabilities";
    if (kind == SP_PROGRAM_GLIBC || (!needs_library && sp_reach_may_trace(&ignored)))
        return NULL;
    if (kind == SP_PROGRAM_STATIC)
        return needs_library ? "it is linked statically"
                             : "it is linked statically, and ptrace is not allowed here";
    return needs_library ? "it does not use glibc"
                         : "it does not use glibc, and ptrace is not allowed here";
}

/* Starts COMMAND under perf.  A trial says nothing. */
static pid_t start_perf(const struct sp_record_request *request, enum sp_record_method method,
                        char **command, bool is_trial)
{
    double rate = SP_MIN(request->overhead * PERF_RATE_FOR_ONE_PERCENT, HIGHEST_PERF_RATE);
    char frequency[32];
    snprintf(frequency, sizeof frequency, "--freq=%.0f", rate);
    const char *const start[] = {"perf",    "record", "--quiet",         "--no-buildid-cache",
                                 frequency, "-o",     request->perf_data};
    SP_ARRAY(const char *) words = {0};
    for (size_t number = 0; number < SP_COUNT_OF(start); number++)
        SP_ARRAY_PUSH(&words, start[number]);
    SP_ARRAY_PUSH(&words, method == SP_METHOD_LBR ? "--event=cycles:u" : "--event=task-clock:u");
    if (method == SP_METHOD_LBR)
        SP_ARRAY_PUSH(&words, "--branch-filter=any,u");
    SP_ARRAY_PUSH(&words, "--");
    for (; *command; command++)
        SP_ARRAY_PUSH(&words, *command);
    SP_ARRAY_ADD(&words);
    pid_t child = sp_child_start((char *const *)words.items, is_trial);
    SP_ARRAY_DESTROY(&words);
    return child;
}

static bool perf_works(const struct sp_record_request *request, enum sp_record_method method)
{
    char *command[] = {"/bin/sh", "-c", ":", NULL};
    bool works = sp_child_wait(start_perf(request, method, command, true), NULL, NULL) == 0;
    unlink(request->perf_data);
    return works;
}

static bool is_installed(const char *command)
{
    char *path = sp_child_find(command);
    bool is_found = path != NULL;
    free(path);
    return is_found;
}

static bool choose_method(struct sp_record_request *request, struct sp_error *error)
{
    if (sp_record_uses_perf(request) && !is_installed("perf"))
        return SP_FAIL(error, "perf is missing; install it, or leave out --method");
    if (request->method == SP_METHOD_LBR && !perf_works(request, SP_METHOD_LBR))
        return SP_FAIL(error, "perf cannot record branches here, as in most virtual "
                              "machines; leave out --method, and no hardware support is needed");
    if (request->method == SP_METHOD_PERF && !perf_works(request, SP_METHOD_PERF))
        return SP_FAIL(error, "perf cannot record here; "
                              "check kernel.perf_event_paranoid, or leave out --method");
    if (request->method == SP_METHOD_ATTACH && !sp_reach_may_trace(error))
        return false;
    const char *obstacle = sp_record_uses_perf(request) ? NULL : find_obstacle(request);
    enum sp_program_kind kind = sp_reach_kind_of_file(request->program);
    bool lacks_glibc = kind == SP_PROGRAM_STATIC || kind == SP_PROGRAM_MUSL;
    request->needs_attaching = !obstacle && (request->method == SP_METHOD_ATTACH ||
                                             (request->method == SP_METHOD_AUTO && lacks_glibc));
    if (obstacle && request->method == SP_METHOD_AUTO)
        request->method = perf_works(request, SP_METHOD_LBR)    ? SP_METHOD_LBR
                          : perf_works(request, SP_METHOD_PERF) ? SP_METHOD_PERF
                                                                : SP_METHOD_RUN_AHEAD;
    static const char *const outcomes[] = {
        [SP_METHOD_RUN_AHEAD] = "only its children can be sampled without a working perf",
        [SP_METHOD_ATTACH] = "only its children can be sampled",
        [SP_METHOD_LBR] = "using perf and the processor's branch records",
        [SP_METHOD_PERF] = "using perf, whose plain samples make a weaker profile",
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
static char *name_to_preload(const struct sp_record_request *request, const char *library)
{
    char *home = sp_memory_format("%.*s", (int)(sp_file_base_name(library) - library - 1), library);
    /* LD_PRELOAD has no way to quote its separators. */
    char *link = sp_memory_format("%s/home", request->directory);
    const char *directory = strpbrk(home, " :") && symlink(home, link) == 0 ? link : home;
    char *by_platform = sp_memory_format("%s/preload/" SAMPLER_NAME, directory);
    char *name = sp_memory_format("%s/%s" SAMPLER_NAME, directory,
                                  access(by_platform, R_OK) == 0 ? "preload/${PLATFORM}/" : "");
    free(by_platform);
    free(link);
    free(home);
    return name;
}

static bool preload_sampler(const struct sp_record_request *request, struct sp_error *error)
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

bool sp_record_prepare_method(struct sp_record_request *request, struct sp_error *error)
{
    return choose_method(request, error) &&
           (request->method > SP_METHOD_RUN_AHEAD || preload_sampler(request, error));
}

pid_t sp_record_start_command(const struct sp_record_request *request)
{
    return sp_record_uses_perf(request)
               ? start_perf(request, request->method, request->command, false)
               : sp_child_start(request->command, false);
}
