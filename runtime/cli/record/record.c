/* staleprof record: samples a command or running processes, and writes their profile. */
#include "cli/record/record.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/parameters.h"
#include "collect/sampler_directory.h"
#include "io/file.h"

enum {
    REMOVAL_ATTEMPTS = 10
};

/* The directory of samples, while it is to be removed at exit.  Running out of memory exits too. */
static char *doomed_directory;

static bool check_binaries(const struct sp_record_request *request, struct sp_error *error)
{
    for (size_t number = 0; number < request->binaries.count; number++) {
        struct sp_elf *elf = sp_elf_open(request->binaries.items[number], error);
        if (!elf)
            return false;
        sp_elf_close(elf);
    }
    return true;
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

static bool make_directory(struct sp_record_request *request, struct sp_error *error)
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

/* The usual complaints would be of a service that has the library loaded. */
static bool check_table(const struct sp_record_request *request, bool has_attached,
                        struct sp_error *error)
{
    char *table = sp_memory_format("%s/" SP_TABLE_NAME, request->directory);
    bool exists = access(table, F_OK) == 0;
    free(table);
    if (exists)
        return true;
    if (has_attached || access(request->directory, F_OK) != 0)
        return SP_FAIL(error,
                       "%s: no samples, as it was removed or emptied during the recording; set "
                       "TMPDIR to a directory that nothing cleans",
                       request->directory);
    return !request->needs_attaching ||
           SP_FAIL(error, "no samples: %s ended before it could be attached to; give it more to do",
                   request->command[0]);
}

static struct sp_profile *collect(const struct sp_record_request *request,
                                  const struct sp_object_options *options, struct sp_error *error)
{
    const struct sp_notes *notes = request->is_quiet ? NULL : &sp_cli_notes;
    if (!sp_record_uses_perf(request))
        return sp_collect_recording(request->directory, options, notes, error);
    struct sp_profile *profile = sp_profile_read(request->perf_data, notes, error);
    if (profile &&
        !sp_collect_attach(profile, &profile->recordings.items[0], options, notes, error)) {
        sp_profile_free(profile);
        return NULL;
    }
    return profile;
}

/* The same, with the help of the files that ATTACHER, which may be null, has kept open. */
static struct sp_profile *collect_attached(const struct sp_record_request *request,
                                           struct sp_attacher *attacher, double *agreement,
                                           struct sp_error *error)
{
    size_t count = 0;
    const struct sp_open_object *files =
        attacher ? sp_attacher_finish(attacher, request->is_quiet ? NULL : &sp_cli_notes, &count)
                 : NULL;
    struct sp_held_file *held = SP_ALLOCATE(struct sp_held_file, count);
    for (size_t number = 0; number < count; number++)
        held[number] = (struct sp_held_file){sp_collect_object_name(&files[number].object),
                                             files[number].descriptor};
    struct sp_object_options options = {.binaries = request->binaries.items,
                                        .binary_count = request->binaries.count,
                                        .held_files = held,
                                        .held_file_count = count,
                                        .agreement = agreement,
                                        .is_scratch = true,
                                        .is_raw = request->is_raw};
    bool has_table = check_table(request, attacher && sp_attacher_has_samples(attacher), error);
    struct sp_profile *profile = has_table ? collect(request, &options, error) : NULL;
    for (size_t number = 0; number < count; number++)
        free(held[number].name);
    free(held);
    return profile;
}

static bool check_agreement(const struct sp_record_request *request,
                            const struct sp_recording *recording, double agreement,
                            struct sp_error *error)
{
    if (!request->min_agreement || recording->source == SP_COUNTS_EXACT)
        return true;
    if (sp_record_uses_perf(request))
        return SP_FAIL(error, "--min-agreement cannot judge what perf has recorded; leave it out");
    if (recording->sample_count < ENOUGH_SAMPLES)
        return SP_FAIL(error,
                       "too little data: --min-agreement needs %d samples, and there are %llu; run "
                       "for longer, or raise --overhead",
                       ENOUGH_SAMPLES, (unsigned long long)recording->sample_count);
    return agreement >= request->min_agreement ||
           SP_FAIL(error,
                   "too little data: two halves of the samples agree to %.1f%%, below "
                   "--min-agreement=%g; run for longer, or raise --overhead",
                   agreement, request->min_agreement);
}

/* Returns whether the profile is written, and good enough. */
static bool write_profile(const struct sp_record_request *request, struct sp_attacher *attacher)
{
    struct sp_error error;
    sp_cli_progress("reading the samples");
    double agreement = 0;
    struct sp_profile *profile = collect_attached(request, attacher, &agreement, &error);
    if (profile)
        sp_cli_note_command(profile, request->recipe.items, request->recipe.count);
    bool is_written = profile && sp_profile_write(profile, request->output, &request->write_options,
                                                  &sp_cli_notes, &error);
    if (is_written && !request->is_quiet)
        sp_cli_say("wrote %s", request->output);
    bool is_good =
        is_written && check_agreement(request, &profile->recordings.items[0], agreement, &error);
    if (!is_good)
        sp_cli_fail(&error);
    const char *samples = sp_record_uses_perf(request) ? request->perf_data : request->directory;
    /* A second try could save these. */
    if (!is_written && (profile || request->binaries.count) && access(samples, F_OK) == 0) {
        sp_cli_say("the samples are kept in %s, for 'staleprof convert'", samples);
        doomed_directory = NULL;
    }
    sp_profile_free(profile);
    return is_good;
}

static int record(struct sp_record_request *request)
{
    struct sp_error error;
    sp_child_hold_signals();
    if (!sp_cli_check_output(request->output, &error) || !check_binaries(request, &error) ||
        !make_directory(request, &error))
        return sp_cli_fail(&error);
    struct sp_attacher *attacher = NULL;
    int status = SP_EXIT_SUCCESS;
    bool has_run = request->command ? sp_record_prepare_method(request, &error)
                                    : sp_record_processes(request, &attacher, &error);
    if (has_run && request->command)
        status = sp_record_command(request, &attacher);
    if (!has_run)
        status = sp_cli_fail(&error);
    else if (!write_profile(request, attacher) && status == SP_EXIT_SUCCESS)
        status = SP_EXIT_BAD_INPUT;
    sp_attacher_free(attacher);
    remove_directory();
    return status;
}

int sp_command_record(int count, char **arguments)
{
    struct sp_record_request request = {.output = "profile.afdo", .overhead = SP_DEFAULT_OVERHEAD};
    int status = sp_record_parse(&request, count, arguments);
    if (status == SP_RECORD_CONTINUE && request.command &&
        !(request.program = sp_child_find(request.command[0]))) {
        sp_cli_say("%s: command not found; check its name and PATH", request.command[0]);
        status = SP_RECORD_NOT_FOUND;
    }
    if (status == SP_RECORD_CONTINUE)
        status = record(&request);
    free(request.program);
    free(request.cgroup_directory);
    free(request.directory);
    free(request.perf_data);
    sp_words_destroy(&request.recipe);
    SP_ARRAY_DESTROY(&request.binaries);
    SP_ARRAY_DESTROY(&request.processes);
    return status;
}
