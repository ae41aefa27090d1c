/* The public API, but for the walks.
 *
 * The core takes it that allocation never fails, and calls a handler if it does.  Here that handler
 * jumps back to the start of the call, which is safe because a call changes nothing that existed
 * before it. */
#include "api/api.h"

#include <setjmp.h>

#include "base/memory.h"
#include "base/version.h"
#include "formats/io.h"
#include "profile/merge.h"

static _Thread_local jmp_buf *escape;
static _Thread_local struct sp_error last_error;
static _Thread_local struct sp_error last_notes;

static void leave_call(void)
{
    if (escape)
        longjmp(*escape, 1);
}

__attribute__((constructor)) static void install_handler(void)
{
    sp_memory_on_exhaustion(leave_call);
}

static void keep_note(void *context, const char *message)
{
    (void)context;
    sp_error_set(&last_notes, "%s%s\n", last_notes.message, message);
}

bool sp_api_run(sp_api_task *task, void *job)
{
    static const struct sp_notes notes = {.receive = keep_note};
    jmp_buf here;
    jmp_buf *outer = escape; /* a visitor may call the library */
    last_error.message[0] = last_notes.message[0] = '\0';
    if (setjmp(here)) {
        escape = outer;
        return SP_FAIL(&last_error, "out of memory; free some, or raise the limit");
    }
    escape = &here;
    bool is_done = task(job, &notes, &last_error);
    escape = outer;
    if (is_done)
        last_error.message[0] = '\0'; /* that of a call which a visitor made */
    return is_done;
}

const char *staleprof_version(void)
{
    return SP_VERSION;
}

const char *staleprof_error(void)
{
    return last_error.message;
}

const char *staleprof_notes(void)
{
    return last_notes.message;
}

struct open_job {
    const char *path;
    struct sp_profile *result;
};

static bool open_profile(void *data, const struct sp_notes *notes, struct sp_error *error)
{
    struct open_job *job = data;
    if (!job->path)
        return SP_FAIL(error, "staleprof_open: the path is null");
    job->result = sp_profile_read(job->path, notes, error);
    return job->result != NULL;
}

staleprof_profile *staleprof_open(const char *path)
{
    struct open_job job = {.path = path};
    return sp_api_run(open_profile, &job) ? (staleprof_profile *)job.result : NULL;
}

void staleprof_close(staleprof_profile *profile)
{
    sp_profile_free((struct sp_profile *)profile);
}

struct merge_job {
    staleprof_profile *const *profiles;
    const double *weights;
    size_t count;
    struct sp_merge_options options;
    struct sp_profile *result;
};

static bool fill_inputs(const struct merge_job *job, struct sp_merge_input *inputs,
                        struct sp_error *error)
{
    for (size_t number = 0; number < job->count; number++) {
        inputs[number].profile = sp_api_model(job->profiles[number]);
        inputs[number].weight = sp_weight_of(job->weights ? job->weights[number] : 1);
        if (!inputs[number].profile)
            return SP_FAIL(error, "staleprof_merge: profile %zu is null", number);
        if (!inputs[number].weight)
            return SP_FAIL(error, "staleprof_merge: weight %zu is not from 0.000001 to 1e9",
                           number);
    }
    return true;
}

static bool merge_profiles(void *data, const struct sp_notes *notes, struct sp_error *error)
{
    struct merge_job *job = data;
    if (!job->count || !job->profiles)
        return SP_FAIL(error, "staleprof_merge: there are no profiles");
    struct sp_merge_input *inputs = SP_ALLOCATE(struct sp_merge_input, job->count);
    if (fill_inputs(job, inputs, error))
        job->result = sp_profile_merge(inputs, job->count, &job->options, notes, error);
    free(inputs);
    return job->result != NULL;
}

staleprof_profile *staleprof_merge(staleprof_profile *const *profiles, const double *weights,
                                   size_t count, unsigned keep)
{
    struct merge_job job = {profiles, weights, count, {.keep = keep}, NULL};
    return sp_api_run(merge_profiles, &job) ? (staleprof_profile *)job.result : NULL;
}

struct write_job {
    const struct sp_profile *profile;
    const char *path;
    struct sp_write_options options;
};

static bool write_profile(void *data, const struct sp_notes *notes, struct sp_error *error)
{
    const struct write_job *job = data;
    if (!job->profile || !job->path)
        return SP_FAIL(error, "staleprof_write: the profile or the path is null");
    return sp_profile_write(job->profile, job->path, &job->options, notes, error);
}

int staleprof_write(const staleprof_profile *profile, const char *path, const char *format)
{
    struct write_job job = {sp_api_model(profile), path, {.format = format}};
    return sp_api_run(write_profile, &job) ? 0 : -1;
}
