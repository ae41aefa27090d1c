/* staleprof rewrite: a new layout for a linked file. */
#include "cli/rewrite/rewrite.h"

#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/numbers_and_names.h"

/* The new file is as executable as the old; it is never set-user-ID. */
static unsigned mode_like(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_mode & 0777 : 0777;
}

static bool save(struct sp_rewrite_job *job)
{
    const struct sp_rewrite_command *command = job->command;
    if (command->saved_profile &&
        !sp_counts_save_yaml(job->counts, job->program, command->saved_profile, &job->error))
        return false;
    const struct sp_buffer *file = sp_rewriter_file(job->rewriter);
    if (!sp_file_replace(command->output, file->bytes, file->size, mode_like(job->input),
                         &job->error))
        return false;
    sp_rewrite_print(job, command->output);
    return true;
}

/* With nothing to do, the output is the input. */
static bool pass_on(struct sp_rewrite_job *job)
{
    const struct sp_image *image = sp_elf_image(job->elf);
    const char *output = job->command->output;
    sp_cli_say("%s", job->error.message);
    return sp_cli_is_same_file(job->input, output) ||
           sp_file_replace(output, image->bytes, image->size, mode_like(job->input), &job->error);
}

/* Users of BOLT bring a YAML file up to date in this way, and that loses nothing. */
static bool would_lose_profile(const struct sp_rewrite_command *command,
                               const struct sp_profile *profile)
{
    uint32_t levels = sp_profile_levels(profile);
    bool is_like_yaml = (levels & SP_LEVEL_CODE) && !(levels & ~(SP_LEVEL_CODE | SP_LEVEL_PROBES));
    return command->saved_profile && !is_like_yaml &&
           sp_cli_is_same_file(command->profile, command->saved_profile);
}

static bool run(struct sp_rewrite_job *job)
{
    const struct sp_rewrite_command *command = job->command;
    struct stat status;
    if (stat(job->input, &status) == 0 && S_ISDIR(status.st_mode))
        return SP_FAIL(&job->error, "%s: a directory; give --in-place instead of -o", job->input);
    if (command->profile && sp_cli_is_same_file(command->profile, command->output))
        return SP_FAIL(&job->error,
                       "%s: the output would replace the profile; give it another name",
                       command->output);
    if (command->saved_profile && sp_cli_is_same_output(command->output, command->saved_profile))
        return SP_FAIL(&job->error, "%s: -o and -w both name it; give -w another name",
                       command->output);
    sp_cli_progress(job->input);
    sp_rewrite_job_open(job);
    struct sp_profile *profile = NULL;
    if (job->state == SP_JOB_READY && command->profile &&
        !(profile = sp_rewrite_read_profile(command, &job->error)))
        return false;
    if (profile && would_lose_profile(command, profile)) {
        sp_profile_free(profile);
        return SP_FAIL(&job->error,
                       "%s: -w would replace the profile by YAML, which holds less; give -w "
                       "another name",
                       command->saved_profile);
    }
    sp_cli_progress("matching the profile, and laying out the code");
    sp_rewrite_job_run(job, profile);
    sp_profile_free(profile);
    if (job->state == SP_JOB_REWRITTEN)
        return save(job);
    bool is_idle = job->state == SP_JOB_ALREADY_REWRITTEN || job->state == SP_JOB_NOT_EXERCISED ||
                   job->state == SP_JOB_NOTHING_TO_DO;
    return is_idle && !command->saved_profile && pass_on(job);
}

static int rewrite_to_output(const struct sp_rewrite_command *command)
{
    struct sp_rewrite_job job = {
        .command = command, .input = command->input, .notes = sp_cli_notes};
    int status = run(&job) ? SP_EXIT_SUCCESS : sp_cli_fail(&job.error);
    sp_rewrite_job_destroy(&job);
    return status;
}

int sp_command_rewrite(int count, char **arguments)
{
    struct sp_rewrite_command command = {0};
    int status = sp_rewrite_parse(count, arguments, &command);
    if (status == SP_CLI_PROCEED)
        status =
            command.replaces_inputs ? sp_rewrite_in_place(&command) : rewrite_to_output(&command);
    sp_selection_destroy(&command.selection);
    SP_ARRAY_DESTROY(&command.paths);
    return status;
}
