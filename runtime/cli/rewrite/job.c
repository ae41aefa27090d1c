/* Rewrites one binary, in memory.  Nothing here prints, so several may be at work at once. */
#include <string.h>

#include "cli/rewrite/rewrite.h"
#include "elf/stripping.h"

static enum sp_job_state select_functions(struct sp_rewrite_job *job)
{
    const struct sp_rewrite_command *command = job->command;
    /* Most names of a list are absent from most binaries of a tree. */
    bool is_alone = command->paths.count == 1 && strcmp(job->input, command->input) == 0;
    if (!sp_selection_apply(&command->selection, job->program, &job->selected,
                            is_alone ? &job->notes : NULL, &job->error))
        return SP_JOB_FAILED;
    size_t count = job->program->functions.count;
    if (!count || memchr(job->selected.is_excluded, false, count))
        return SP_JOB_READY;
    /* Otherwise it would be marked as rewritten, and a corrected command would pass it over. */
    sp_error_set(&job->error,
                 "%s: --funcs and --skip-funcs leave none of its functions to rewrite; name them "
                 "as 'nm' does",
                 job->input);
    return SP_JOB_REFUSED;
}

static enum sp_job_state open_input(struct sp_rewrite_job *job)
{
    job->elf = sp_elf_open(job->input, &job->error);
    if (!job->elf)
        return SP_JOB_UNREADABLE;
    if (sp_elf_facts(job->elf)->is_debug_file) {
        sp_error_set(&job->error,
                     "%s: a debug file, which has no code; name the program or library itself, "
                     "before its debug information is split off",
                     job->input);
        return SP_JOB_UNREADABLE;
    }
    /* -w and --random ask for more than a good layout, which it has. */
    if (sp_is_rewritten(sp_elf_image(job->elf)) && !job->command->saved_profile &&
        !job->command->options.is_random) {
        sp_error_set(&job->error,
                     "%s: already rewritten, and left as it is; to lay it out by another profile, "
                     "link it again",
                     job->input);
        return SP_JOB_ALREADY_REWRITTEN;
    }
    job->program = sp_program_open(job->elf, &job->error);
    if (!job->program)
        return SP_JOB_UNREADABLE;
    if (!sp_rewriter_accepts(job->program, &job->error))
        return SP_JOB_REFUSED;
    if (job->command->selection.order.count && !job->program->pointers.has_relocations) {
        sp_error_set(&job->error,
                     "%s: without relocations its functions cannot be put in order; link it with "
                     "-Wl,-q, or leave out --function-order",
                     job->input);
        return SP_JOB_REFUSED;
    }
    return select_functions(job);
}

void sp_rewrite_job_open(struct sp_rewrite_job *job)
{
    job->state = open_input(job);
}

static enum sp_job_state state_for(enum sp_counts_standing standing)
{
    switch (standing) {
    case SP_COUNTS_FOUND:
        return SP_JOB_READY;
    case SP_COUNTS_NOT_EXERCISED:
        return SP_JOB_NOT_EXERCISED;
    case SP_COUNTS_OPTIMISED_AWAY:
        return SP_JOB_NOTHING_TO_DO;
    case SP_COUNTS_UNKNOWN_BINARY:
        return SP_JOB_UNKNOWN;
    default:
        return SP_JOB_REFUSED;
    }
}

static enum sp_job_state find_counts(struct sp_rewrite_job *job, const struct sp_profile *profile)
{
    const struct sp_rewrite_command *command = job->command;
    job->counts = sp_counts_find(job->program, profile, command->profile, &job->error);
    if (!job->counts)
        return SP_JOB_FAILED;
    if (job->counts->standing != SP_COUNTS_FOUND)
        return state_for(job->counts->standing);
    if (command->replaces_inputs && job->counts->is_chance_match) {
        sp_error_set(&job->error,
                     "%s: hardly any samples match the code of %s; name a profile of this "
                     "program or of an earlier release of it",
                     command->profile, job->input);
        return SP_JOB_UNKNOWN;
    }
    sp_counts_remark_on_losses(job->counts, command->profile, job->input, &job->notes);
    return SP_JOB_READY;
}

void sp_rewrite_job_run(struct sp_rewrite_job *job, const struct sp_profile *profile)
{
    struct sp_rewrite_options options = job->command->options;
    options.is_excluded = job->selected.is_excluded;
    options.order = job->selected.order.items;
    options.order_count = job->selected.order.count;
    if (job->state == SP_JOB_READY && !options.is_random)
        job->state = find_counts(job, profile);
    /* An order needs no counts. */
    if (job->counts && job->counts->standing != SP_COUNTS_FOUND && !profile &&
        options.order_count && !job->command->saved_profile) {
        sp_counts_free(job->counts);
        job->counts = NULL;
        job->state = SP_JOB_READY;
    }
    if (job->state != SP_JOB_READY)
        return;
    job->rewriter =
        sp_rewrite_and_check(job->program, job->counts, &options, &job->notes, &job->error);
    job->state = job->rewriter ? SP_JOB_REWRITTEN : SP_JOB_FAILED;
}

void sp_rewrite_job_destroy(struct sp_rewrite_job *job)
{
    sp_rewriter_free(job->rewriter);
    sp_counts_free(job->counts);
    sp_program_close(job->program);
    sp_elf_close(job->elf);
    sp_selected_destroy(&job->selected);
}
