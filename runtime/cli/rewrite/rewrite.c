/* staleprof rewrite: a new layout for a linked file. */
#include "cli/rewrite/rewrite.h"

#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/numbers_and_names.h"

struct job {
    struct sp_rewrite_command command;
    struct sp_elf *elf;
    struct sp_program *program;
    struct sp_counts *counts;
    struct sp_rewriter *rewriter;
    bool *is_excluded;
};

/* BOLT calls a local function "name/1", and its users write their patterns so. */
static bool exclude(struct job *job, const char *pattern, size_t length, struct sp_error *error)
{
    size_t name_length = SP_MIN(strcspn(pattern, "/"), length);
    char *anchored = sp_memory_format("^(%.*s)$", (int)name_length, pattern);
    regex_t compiled;
    bool is_valid = regcomp(&compiled, anchored, REG_EXTENDED | REG_NOSUB) == 0;
    free(anchored);
    if (!is_valid)
        return SP_FAIL(error, "--skip-funcs: '%.*s' is no regular expression; see regex(7)",
                       (int)length, pattern);
    for (size_t number = 0; number < job->program->functions.count; number++) {
        const struct sp_machine_function *function = &job->program->functions.items[number];
        for (uint32_t alias = 0; alias < function->alias_count; alias++)
            job->is_excluded[number] |=
                regexec(&compiled, function->symbol[alias].name, 0, NULL, 0) == 0;
    }
    regfree(&compiled);
    return true;
}

static bool apply_exclusions(struct job *job, struct sp_error *error)
{
    job->is_excluded = SP_ALLOCATE(bool, job->program->functions.count);
    job->command.options.is_excluded = job->is_excluded;
    for (size_t number = 0; number < job->command.exclusions.count; number++) {
        for (const char *list = job->command.exclusions.items[number]; *list;
             list += *list == ',') {
            size_t length = strcspn(list, ",");
            if (length && !exclude(job, list, length, error))
                return false;
            list += length;
        }
    }
    return true;
}

static bool read_counts(struct job *job, struct sp_error *error)
{
    const char *path = job->command.profile;
    if (job->command.options.is_random)
        return true;
    sp_cli_progress("matching the profile");
    struct sp_profile *profile = path ? sp_profile_read(path, &sp_cli_notes, error) : NULL;
    if (path && !profile)
        return false;
    job->counts = sp_counts_new(job->program, profile, path, &sp_cli_notes, error);
    sp_profile_free(profile);
    return job->counts;
}

/* The new file is as executable as the old; it is never set-user-ID. */
static unsigned mode_like(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_mode & 0777 : 0777;
}

static bool run(struct job *job, struct sp_error *error)
{
    const struct sp_rewrite_command *command = &job->command;
    if (command->profile && sp_cli_is_same_file(command->profile, command->output))
        return SP_FAIL(error, "%s: the output would replace the profile; give it another name",
                       command->output);
    sp_cli_progress(command->input);
    job->elf = sp_elf_open(command->input, error);
    job->program = job->elf ? sp_program_open(job->elf, error) : NULL;
    if (!job->program || !sp_rewriter_accepts(job->program, error) ||
        !apply_exclusions(job, error) || !read_counts(job, error))
        return false;
    sp_cli_progress("laying out the code and checking it");
    job->rewriter =
        sp_rewrite_and_check(job->program, job->counts, &command->options, &sp_cli_notes, error);
    if (!job->rewriter)
        return false;
    if (command->saved_profile &&
        !sp_counts_save_yaml(job->counts, job->program, command->saved_profile, error))
        return false;
    const struct sp_buffer *file = sp_rewriter_file(job->rewriter);
    if (!sp_file_replace(command->output, file->bytes, file->size, mode_like(command->input),
                         error))
        return false;
    sp_rewrite_print(command, job->program, job->counts, sp_rewriter_report(job->rewriter));
    return true;
}

int sp_command_rewrite(int count, char **arguments)
{
    struct job job = {0};
    struct sp_error error;
    int status = sp_rewrite_parse(count, arguments, &job.command);
    if (status == SP_CLI_PROCEED && job.command.replaces_inputs)
        job.command.output = job.command.input;
    if (status == SP_CLI_PROCEED)
        status = run(&job, &error) ? SP_EXIT_SUCCESS : sp_cli_fail(&error);
    sp_rewriter_free(job.rewriter);
    sp_counts_free(job.counts);
    sp_program_close(job.program);
    sp_elf_close(job.elf);
    free(job.is_excluded);
    SP_ARRAY_DESTROY(&job.command.exclusions);
    SP_ARRAY_DESTROY(&job.command.paths);
    return status;
}
