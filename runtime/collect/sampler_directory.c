#include "collect/sampler_directory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/version.h"
#include "collect/parameters.h"
#include "collect/probes/probes.h"
#include "collect/traces/live_table.h"
#include "collect/traces/traces.h"

#define MORE_DATA "run for longer, or raise --overhead"

struct collector {
    struct sp_bursts bursts;
    struct sp_profile *profile;
    struct sp_recording *recording;
    uint32_t *places; /* in the recording, for each object of the table; or SP_NONE */
    uint64_t ends[SP_END_KINDS];
    double agreement;
};

static const char *method_of(const struct sp_table_header *header)
{
    /* Most threads start on their CPU clock, so a little of that says nothing. */
    uint64_t task_clock = header->timer_time[SP_TIMER_TASK_CLOCK];
    if (!task_clock)
        return "run-ahead, thread CPU clock";
    if (header->timer_time[SP_TIMER_CPU_CLOCK] > task_clock / 4)
        return "run-ahead, task clock and thread CPU clock";
    return "run-ahead, task clock";
}

static uint64_t covered_time(const struct sp_table_header *header)
{
    return sp_count_add(header->timer_time[SP_TIMER_TASK_CLOCK],
                        header->timer_time[SP_TIMER_CPU_CLOCK]);
}

static bool is_unchanged(const struct sp_table_object *object)
{
    struct stat status;
    return stat(object->path, &status) == 0 && (uint64_t)status.st_size == object->file_size &&
           (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec ==
               object->modified;
}

/* Without a build id only the name leads to the file, so a changed file must lose its name. */
char *sp_collect_object_name(const struct sp_table_object *object)
{
    if (!object->build_id_size && !is_unchanged(object))
        return sp_memory_format("%s (as of %" PRIu64 ")", object->path, object->modified);
    char *resolved = realpath(object->path, NULL);
    return resolved ? resolved : sp_memory_format("%s", object->path);
}

/* One file can have been loaded by several paths. */
static void add_objects(struct collector *collector)
{
    const struct sp_bursts *bursts = &collector->bursts;
    struct sp_names identities = {0};
    collector->places = SP_ALLOCATE(uint32_t, bursts->objects.count);
    for (size_t number = 0; number < bursts->objects.count; number++) {
        const struct sp_table_object *object = &bursts->objects.items[number];
        collector->places[number] = SP_NONE;
        if (!object->is_ready)
            continue;
        char build_id[2 * sizeof object->build_id + 1] = "";
        for (size_t place = 0; place < object->build_id_size; place++)
            snprintf(build_id + 2 * place, 3, "%02x", object->build_id[place]);
        char *name = sp_collect_object_name(object);
        uint32_t place = sp_names_intern(&identities, *build_id ? build_id : name);
        struct sp_recording *recording = collector->recording;
        struct stat status;
        if (place == recording->objects.count)
            sp_profile_add_object(collector->profile, recording, name, build_id);
        else if (stat(recording->objects.items[place].name, &status) != 0)
            recording->objects.items[place].name =
                sp_arena_string(&collector->profile->arena, name);
        collector->places[number] = place;
        free(name);
    }
    sp_names_destroy(&identities);
}

/* Null for code without a file. */
static struct sp_address_profile *addresses_of(const struct collector *collector, uint32_t object)
{
    uint32_t place = collector->places[object];
    return place == SP_NONE ? NULL : &collector->recording->objects.items[place].addresses;
}

static void add_step(const struct collector *collector, const struct sp_step *step, uint64_t count)
{
    struct sp_address_profile *source = addresses_of(collector, step->object);
    struct sp_address_profile *target = addresses_of(collector, step->target_object);
    if (source) {
        *SP_ARRAY_ADD(&source->ranges) =
            (struct sp_range){.first = step->first, .last = step->last, .count = count};
        *SP_ARRAY_ADD(&source->branches) = (struct sp_branch){
            .from = step->last,
            .to = target == source ? step->target : SP_ADDRESS_OUTSIDE,
            .count = count,
        };
    }
    if (target && target != source)
        *SP_ARRAY_ADD(&target->branches) =
            (struct sp_branch){.from = SP_ADDRESS_OUTSIDE, .to = step->target, .count = count};
}

static void add_counts(struct collector *collector)
{
    struct sp_bursts *bursts = &collector->bursts;
    double *counts = sp_weigh_steps(bursts, &collector->agreement);
    for (size_t step = 0; step < bursts->steps.count; step++) {
        /* What was seen at all must not be rounded to never. */
        if (counts[step] > 0)
            add_step(collector, &bursts->steps.items[step], (uint64_t)fmax(counts[step] + 0.5, 1));
    }
    free(counts);
    for (size_t number = 0; number < bursts->list.count; number++) {
        const struct sp_traced_burst *burst = &bursts->list.items[number];
        struct sp_address_profile *addresses = addresses_of(collector, burst->origin_object);
        if (addresses)
            *SP_ARRAY_ADD(&addresses->samples) = (struct sp_sample){burst->origin, 1};
        collector->ends[burst->end]++;
    }
    for (size_t number = 0; number < collector->recording->objects.count; number++)
        sp_address_profile_normalise(&collector->recording->objects.items[number].addresses);
}

static void add_facts(const struct collector *collector)
{
    static const char *const names[SP_END_KINDS] = {
        [SP_END_FULL_LENGTH] = "bursts of full length",
        [SP_END_SYSTEM_CALL] = "bursts ended by a system call",
        [SP_END_NOT_MODELLED] = "bursts ended by an instruction that is not modelled",
        [SP_END_FAULT] = "bursts ended by a fault",
        [SP_END_NO_ROOM] = "bursts ended for lack of room",
    };
    for (size_t end = SP_END_FULL_LENGTH; end < SP_END_KINDS; end++) {
        if (collector->ends[end])
            sp_profile_add_fact(collector->profile, collector->recording, names[end],
                                collector->ends[end]);
    }
}

static void summarise(const struct collector *collector, const struct sp_notes *notes)
{
    const struct sp_table_header *header = &collector->bursts.header;
    uint64_t samples = collector->recording->sample_count;
    uint64_t own_time = sp_count_subtract(covered_time(header), header->sampler_time);
    sp_notes_add(notes, "%" PRIu64 " samples in %.2f s of CPU time (%s); %.1f%% of full length",
                 samples, (double)own_time / 1e9, collector->recording->method,
                 sp_count_percent(collector->ends[SP_END_FULL_LENGTH], samples));
    sp_notes_add(notes, "overhead: about %.1f%%", sp_count_percent(header->sampler_time, own_time));
    if (header->is_paused)
        sp_notes_add(notes, "sampling is paused");
    /* Each running thread may have one under way. */
    uint64_t lost = SP_MAX(header->lost, collector->bursts.damaged);
    if (lost > samples / 100)
        sp_notes_add(notes, "%" PRIu64 " samples were lost; check the free space for the table",
                     lost);
    if (samples < ENOUGH_SAMPLES)
        sp_notes_add(notes, "too little data: fewer than %d samples; " MORE_DATA, ENOUGH_SAMPLES);
    else if (collector->agreement < ENOUGH_AGREEMENT)
        sp_notes_add(notes,
                     "too little data: two halves of the samples agree to only %.0f%%; " MORE_DATA,
                     collector->agreement);
    else
        sp_notes_add(notes, "enough data: two halves of the samples agree to %.0f%%",
                     collector->agreement);
}

/* The table's times are those of all its samples. */
static void scale_to_window(struct sp_bursts *bursts)
{
    struct sp_table_header *header = &bursts->header;
    uint64_t kept = bursts->list.count;
    uint64_t all = kept + bursts->passed_over;
    header->sampler_time = sp_count_scale(header->sampler_time, kept, all);
    for (size_t kind = 0; kind < SP_TIMER_KINDS; kind++)
        header->timer_time[kind] = sp_count_scale(header->timer_time[kind], kept, all);
}

/* *TIME is that of the last sample, or else of the file. */
static bool read_table(struct collector *collector, const char *directory,
                       struct sp_time_window window, uint64_t *time, struct sp_error *error)
{
    struct sp_bursts *bursts = &collector->bursts;
    char *path = sp_memory_format("%s/" SP_TABLE_NAME, directory);
    struct stat status;
    bool exists = stat(path, &status) == 0 && status.st_size > 0;
    bool is_read = exists ? sp_bursts_read(bursts, path, window, error)
                          : sp_table_explain_absence(directory, error);
    free(path);
    if (!exists || !is_read)
        return false;
    *time = 0;
    for (size_t number = 0; number < bursts->list.count; number++)
        *time = SP_MAX(*time, bursts->list.items[number].time);
    if (!*time)
        *time = (uint64_t)status.st_mtime;
    if (bursts->passed_over)
        scale_to_window(bursts);
    return true;
}

static bool misses_window(const struct sp_bursts *bursts)
{
    return sp_time_window_is_bounded(bursts->window) && !bursts->path.count && !bursts->undated &&
           (bursts->passed_over || !(bursts->header.lost || bursts->damaged));
}

static bool check_samples(const struct sp_bursts *bursts, const char *directory, bool is_scratch,
                          struct sp_error *error)
{
    if (bursts->path.count)
        return true;
    if (bursts->undated)
        return SP_FAIL(error,
                       "%s: its samples are from an older sampler, which did not date them; "
                       "leave out --since and --until",
                       directory);
    if (bursts->passed_over)
        return SP_FAIL(error,
                       "%s: none of its %" PRIu64 " samples is from that time; choose a wider "
                       "window",
                       directory, bursts->passed_over);
    if (bursts->header.is_paused)
        return SP_FAIL(error,
                       "%s: no samples, as sampling is paused; run 'staleprof sampler resume'",
                       directory);
    if (bursts->header.lost || bursts->damaged)
        return SP_FAIL(error, "%s: no samples, as all were lost; check the free space", directory);
    sp_error_set(error,
                 "no samples: the %" PRIu32 " program(s) that ran used too little CPU time outside "
                 "the kernel; give them more to do, or raise %s",
                 bursts->header.process_count, is_scratch ? "--overhead" : SP_OVERHEAD_VARIABLE);
    if (!is_scratch)
        sp_error_prefix(error, "%s", directory);
    return false;
}

static void make_recording(struct collector *collector, uint64_t time)
{
    const struct sp_bursts *bursts = &collector->bursts;
    collector->recording =
        sp_profile_add_recording(collector->profile, method_of(&bursts->header), SP_COUNTS_TRACED);
    collector->recording->sample_count = bursts->list.count;
    collector->recording->period = covered_time(&bursts->header) / SP_MAX(bursts->list.count, 1);
    collector->recording->time = time;
    collector->recording->lacks_jump_erratum = !bursts->may_have_jump_erratum;
    add_objects(collector);
    add_counts(collector);
    add_facts(collector);
}

static bool collect_samples(struct collector *collector, const char *directory, uint64_t time,
                            const struct sp_object_options *options, const struct sp_notes *notes,
                            struct sp_error *error)
{
    if (options && options->may_miss_window && misses_window(&collector->bursts))
        return true;
    if (!check_samples(&collector->bursts, directory, options && options->is_scratch, error))
        return false;
    make_recording(collector, time);
    if (options && options->agreement)
        *options->agreement = collector->agreement;
    struct sp_recording *recording = collector->recording;
    struct sp_object_bursts *lent =
        sp_bursts_lend(&collector->bursts, collector->places, recording);
    bool is_attached = sp_collect_attach(collector->profile, recording, options, notes, error);
    sp_bursts_take_back(lent, recording);
    if (is_attached)
        summarise(collector, notes);
    return is_attached;
}

/* The table then only tells which objects were loaded. */
static bool collect_exact_counts(struct collector *collector, const char *directory,
                                 const struct sp_notes *notes, struct sp_error *error)
{
    collector->recording = sp_profile_add_recording(collector->profile, "", SP_COUNTS_EXACT);
    add_objects(collector);
    sp_notes_add(notes,
                 "the program counts its edges exactly, so those counts replace the samples");
    return sp_exact_collect(collector->profile, collector->recording, directory, error);
}

struct sp_profile *sp_collect_recording(const char *directory,
                                        const struct sp_object_options *options,
                                        const struct sp_notes *notes, struct sp_error *error)
{
    struct collector collector = {.profile = sp_profile_new()};
    uint64_t time;
    struct sp_time_window window = options ? options->window : (struct sp_time_window){0};
    bool succeeded = read_table(&collector, directory, window, &time, error);
    if (succeeded && sp_exact_is_present(directory))
        succeeded = collect_exact_counts(&collector, directory, notes, error);
    else if (succeeded)
        succeeded = collect_samples(&collector, directory, time, options, notes, error);
    if (succeeded && collector.recording)
        sp_recipe_list_add(&collector.recording->recipe.versions, "staleprof " SP_VERSION,
                           &collector.profile->arena);
    if (!succeeded)
        sp_profile_free(collector.profile);
    sp_bursts_destroy(&collector.bursts);
    free(collector.places);
    return succeeded ? collector.profile : NULL;
}
