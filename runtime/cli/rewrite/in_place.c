/* staleprof rewrite --in-place: every binary of a package that the profile can improve.
 *
 * A package has many that it cannot, and that is no failure.  It is one if nothing was rewritten
 * although something should have been. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/binaries.h"
#include "cli/cli.h"
#include "cli/parallel.h"
#include "cli/rewrite/rewrite.h"
#include "io/contents.h"

struct task {
    struct sp_rewrite_job job;
    struct sp_buffer notes; /* strings, each with its NUL, that wait for their turn */
};

struct batch {
    const struct sp_rewrite_command *command;
    struct sp_profile *profile;
    struct sp_found_binaries binaries;
    struct task *tasks;
    size_t counts[SP_JOB_STATE_COUNT];
};

static void keep_note(void *notes, const char *message)
{
    sp_buffer_string(notes, message);
}

static void rewrite_one(void *context, size_t number)
{
    struct batch *batch = context;
    struct task *task = &batch->tasks[number];
    task->job = (struct sp_rewrite_job){.command = batch->command,
                                        .input = batch->binaries.list.items[number].path,
                                        .notes = {keep_note, &task->notes}};
    sp_rewrite_job_open(&task->job);
    sp_rewrite_job_run(&task->job, batch->profile);
}

/* Build systems name each target as it is linked, so a lone file may be one that never ran.  It is
 * taken for that if the profile of its build had nothing for it either. */
static bool is_bystander(const struct batch *batch, const struct sp_rewrite_job *job)
{
    return job->state == SP_JOB_UNKNOWN && !batch->binaries.has_directory &&
           job->counts->is_unknown_to_build;
}

static void tell(const struct batch *batch, const struct sp_rewrite_job *job)
{
    bool has_company = batch->binaries.list.count > 1;
    if (job->state == SP_JOB_REWRITTEN) {
        if (batch->command->prints_statistics && has_company)
            printf("%s%s:\n", batch->counts[SP_JOB_REWRITTEN] ? "\n" : "", job->input);
        sp_rewrite_print(job, job->input);
    } else if (job->state == SP_JOB_UNKNOWN && has_company) {
        sp_cli_say("%s: not exercised: the profile has no samples of its functions", job->input);
    } else {
        sp_cli_say("%s", job->error.message);
    }
}

static void finish_one(void *context, size_t number)
{
    struct batch *batch = context;
    const struct sp_found_binary *binary = &batch->binaries.list.items[number];
    struct task *task = &batch->tasks[number];
    struct sp_rewrite_job *job = &task->job;
    for (size_t start = 0; start < task->notes.size;) {
        const char *note = (const char *)task->notes.bytes + start;
        sp_cli_say("%s", note);
        start += strlen(note) + 1;
    }
    if (is_bystander(batch, job)) {
        job->state = SP_JOB_NOT_EXERCISED;
        sp_error_set(&job->error, "%s: not exercised, or the profile is of another program",
                     job->input);
    }
    if (job->state == SP_JOB_UNREADABLE && binary->is_named)
        job->state = SP_JOB_FAILED;
    if (job->state == SP_JOB_REWRITTEN &&
        !sp_file_change_contents(binary->links.items, binary->links.count,
                                 sp_rewriter_file(job->rewriter), &job->error))
        job->state = SP_JOB_FAILED;
    tell(batch, job);
    batch->counts[job->state]++;
    sp_rewrite_job_destroy(job);
    sp_buffer_destroy(&task->notes);
    if (number + 1 < batch->binaries.list.count)
        sp_cli_progress(binary[1].path);
}

static void add_figure(struct sp_buffer *text, size_t count, const char *what)
{
    if (count)
        sp_buffer_format(text, "; %zu %s", count, what);
}

static void sum_up(const struct batch *batch)
{
    const size_t *counts = batch->counts;
    struct sp_buffer rest = {0};
    add_figure(&rest, counts[SP_JOB_NOT_EXERCISED] + counts[SP_JOB_UNKNOWN], "not exercised");
    add_figure(&rest, counts[SP_JOB_ALREADY_REWRITTEN], "already rewritten");
    add_figure(&rest,
               counts[SP_JOB_NOTHING_TO_DO] + counts[SP_JOB_REFUSED] + counts[SP_JOB_UNREADABLE],
               "left alone");
    add_figure(&rest, counts[SP_JOB_FAILED], "failed");
    sp_cli_say("rewrote %zu of %zu binaries%s", counts[SP_JOB_REWRITTEN],
               batch->binaries.list.count, sp_buffer_text(&rest));
    sp_buffer_destroy(&rest);
}

static int conclude(const struct batch *batch)
{
    const size_t *counts = batch->counts;
    bool has_company = batch->binaries.list.count > 1;
    if (has_company)
        sum_up(batch);
    if (counts[SP_JOB_FAILED])
        return SP_EXIT_BAD_INPUT;
    if (counts[SP_JOB_REWRITTEN] || counts[SP_JOB_ALREADY_REWRITTEN] ||
        counts[SP_JOB_NOTHING_TO_DO])
        return SP_EXIT_SUCCESS;
    if (counts[SP_JOB_NOT_EXERCISED] && !counts[SP_JOB_REFUSED])
        return SP_EXIT_SUCCESS;
    if (has_company && counts[SP_JOB_UNKNOWN] && !counts[SP_JOB_REFUSED])
        sp_cli_say("the profile knows none of these binaries; name one that was recorded on them, "
                   "or on an earlier release");
    return SP_EXIT_BAD_INPUT;
}

static bool prepare(struct batch *batch, struct sp_error *error)
{
    const struct sp_rewrite_command *command = batch->command;
    if (!sp_found_binaries_build(&batch->binaries, command->paths.items, command->paths.count,
                                 error))
        return false;
    if (command->profile)
        batch->profile = sp_rewrite_read_profile(command, error);
    return !command->profile || batch->profile;
}

int sp_rewrite_in_place(const struct sp_rewrite_command *command)
{
    struct batch batch = {.command = command};
    struct sp_error error;
    int status;
    if (prepare(&batch, &error)) {
        batch.tasks = SP_ALLOCATE(struct task, batch.binaries.list.count);
        sp_cli_progress(batch.binaries.list.items[0].path);
        sp_cli_in_parallel(batch.binaries.list.count, rewrite_one, finish_one, &batch);
        status = conclude(&batch);
    } else {
        status = sp_cli_fail(&error);
    }
    free(batch.tasks);
    sp_profile_free(batch.profile);
    sp_found_binaries_destroy(&batch.binaries);
    return status;
}
