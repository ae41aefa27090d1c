/* The public API.
 *
 * The core takes it that allocation never fails, and calls a handler if it does.  Here that handler
 * jumps back to the start of the call, which is safe because a call changes nothing that existed
 * before it. */
#include <staleprof.h>

#include <setjmp.h>

#include "base/memory.h"
#include "base/version.h"
#include "formats/io.h"
#include "profile/merge.h"
#include "profile/weight.h"

/* A staleprof_profile is a struct sp_profile under another name. */
static const struct sp_profile *model_of(const staleprof_profile *profile)
{
    return (const struct sp_profile *)profile;
}

typedef bool task_function(void *job, const struct sp_notes *notes, struct sp_error *error);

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

/* Runs TASK, keeps its notes and error for this thread, and makes a failure of exhausted memory. */
static bool run_task(task_function *task, void *job)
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
    return run_task(open_profile, &job) ? (staleprof_profile *)job.result : NULL;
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
        inputs[number].profile = model_of(job->profiles[number]);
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
    return run_task(merge_profiles, &job) ? (staleprof_profile *)job.result : NULL;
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
    struct write_job job = {model_of(profile), path, {.format = format}};
    return run_task(write_profile, &job) ? 0 : -1;
}

/* The walks.  Once a visitor has asked to stop, it is not called again. */

struct walk {
    const struct sp_profile *profile;
    staleprof_function_visitor *visit_function;
    staleprof_count_visitor *visit_count;
    void *context;
    int result;
    struct staleprof_object object;
    struct staleprof_count count; /* with the function at hand */
};

static void visit_functions(struct walk *walk, const struct sp_object *object)
{
    struct sp_work_list list = {0};
    sp_work_list_fill(&list, object);
    for (size_t number = 0; number < list.functions.count && !walk->result; number++) {
        const struct sp_function_work *work = &list.functions.items[number];
        struct staleprof_function function = {&walk->object, work->name, work->file, work->work,
                                              work->entry_count};
        walk->result = walk->visit_function(walk->context, &function);
    }
    SP_ARRAY_DESTROY(&list.functions);
}

static void enter(struct walk *walk, const char *function, size_t inline_depth)
{
    walk->count = (struct staleprof_count){
        .object = &walk->object, .function = function, .inline_depth = inline_depth};
}

static void report(struct walk *walk, enum staleprof_count_kind kind, uint64_t first,
                   uint64_t second, uint64_t count)
{
    walk->count.kind = kind;
    walk->count.first = first;
    walk->count.second = second;
    walk->count.count = count;
    if (!walk->result)
        walk->result = walk->visit_count(walk->context, &walk->count);
}

static void visit_probes(struct walk *walk, const struct sp_function *function)
{
    const struct sp_shape *shape = &function->shape;
    for (uint32_t number = 0; number < function->context_count; number++) {
        const struct sp_context *context = &function->contexts[number];
        enter(walk, shape->name, context->frame_count);
        for (uint32_t block = 0; block < shape->block_count; block++)
            report(walk, STALEPROF_PROBE_BLOCK, block, 0, context->block_counts[block]);
        for (uint32_t edge = 0; edge < shape->edge_count; edge++)
            report(walk, STALEPROF_PROBE_EDGE, shape->edges[edge].source, shape->edges[edge].target,
                   context->edge_counts[edge]);
    }
}

static void visit_lines(struct walk *walk, const struct sp_line_instance *instance, size_t depth)
{
    enter(walk, instance->name, depth);
    for (size_t number = 0; number < instance->lines.count; number++) {
        const struct sp_line_count *line = &instance->lines.items[number];
        report(walk, STALEPROF_LINE, (uint64_t)line->position.line_offset,
               line->position.discriminator, line->count);
    }
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        visit_lines(walk, &instance->inlinees.items[inlinee], depth + 1);
}

static void visit_code(struct walk *walk, const struct sp_code_function *function)
{
    enter(walk, function->name, 0);
    for (size_t number = 0; number < function->blocks.count; number++) {
        const struct sp_code_block *block = &function->blocks.items[number];
        report(walk, STALEPROF_MACHINE_BLOCK, block->id, 0, sp_code_block_count(block));
        for (size_t edge = 0; edge < block->successors.count; edge++)
            report(walk, STALEPROF_MACHINE_EDGE, block->id, block->successors.items[edge].block,
                   block->successors.items[edge].count);
    }
}

static void visit_addresses(struct walk *walk, const struct sp_address_profile *addresses)
{
    enter(walk, NULL, 0);
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        report(walk, STALEPROF_BRANCH, branch->from, branch->to, branch->count);
    }
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        report(walk, STALEPROF_RANGE, range->first, range->last, range->count);
    }
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        report(walk, STALEPROF_ADDRESS, sample->address, 0, sample->count);
    }
}

static void visit_counts(struct walk *walk, const struct sp_object *object)
{
    for (size_t unit = 0; unit < object->units.count; unit++)
        for (uint32_t number = 0; number < object->units.items[unit].function_count; number++)
            visit_probes(walk, &object->units.items[unit].functions[number]);
    for (size_t number = 0; number < object->lines.functions.count; number++)
        visit_lines(walk, &object->lines.functions.items[number], 0);
    for (size_t number = 0; number < object->code.functions.count; number++)
        visit_code(walk, &object->code.functions.items[number]);
    for (size_t number = 0; number < object->offsets.records.count; number++) {
        const struct sp_offset_record *record = &object->offsets.records.items[number];
        enter(walk, record->from.symbol, 0);
        walk->count.target = record->to.symbol;
        report(walk, STALEPROF_OFFSET, record->from.offset, record->to.offset, record->count);
    }
    visit_addresses(walk, &object->addresses);
}

static bool visit_objects(void *job, const struct sp_notes *notes, struct sp_error *error)
{
    (void)notes;
    struct walk *walk = job;
    if (!walk->profile || (!walk->visit_function && !walk->visit_count))
        return SP_FAIL(error, "staleprof_walk: the profile or the visitor is null");
    for (size_t number = 0; number < walk->profile->recordings.count; number++) {
        const struct sp_recording *recording = &walk->profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count && !walk->result; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            walk->object = (struct staleprof_object){
                number, (double)recording->weight / SP_WEIGHT_ONE, object->name, object->build_id};
            if (walk->visit_function)
                visit_functions(walk, object);
            else
                visit_counts(walk, object);
        }
    }
    /* A visitor that passes on the -1 of one of our calls keeps that call's message. */
    if (walk->result < 0 && !*error->message)
        sp_error_set(error, "staleprof_walk: the visitor failed with %d", walk->result);
    return walk->result >= 0;
}

int staleprof_walk_functions(const staleprof_profile *profile, staleprof_function_visitor *visit,
                             void *context)
{
    struct walk walk = {.profile = model_of(profile), .visit_function = visit, .context = context};
    return run_task(visit_objects, &walk) ? walk.result : -1;
}

int staleprof_walk_counts(const staleprof_profile *profile, staleprof_count_visitor *visit,
                          void *context)
{
    struct walk walk = {.profile = model_of(profile), .visit_count = visit, .context = context};
    return run_task(visit_objects, &walk) ? walk.result : -1;
}
