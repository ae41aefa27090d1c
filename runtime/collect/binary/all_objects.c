#include "collect/binary/all_objects.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/count.h"
#include "base/memory.h"
#include "collect/advice.h"
#include "collect/binary/binaries.h"
#include "collect/binary/by_build_id.h"
#include "collect/binary/identify.h"
#include "collect/collect.h"

enum {
    /* A test suite can run hundreds of programs. */
    LISTED_OBJECTS = 20,
    /* With so many, it is no chance if none is in a file. */
    TELLING_SAMPLES = 100
};

struct attachment {
    struct sp_profile *profile;
    struct sp_recording *recording;
    const struct sp_notes *notes;
    uint64_t samples; /* in all objects */
    size_t listed;
};

static uint64_t samples_in(const struct sp_object *object)
{
    uint64_t total = 0;
    for (size_t number = 0; number < object->addresses.samples.count; number++)
        total = sp_count_add(total, object->addresses.samples.items[number].count);
    return total;
}

static bool has_counts(const struct sp_object *object)
{
    return sp_object_levels(object) != 0;
}

static int compare_by_samples(const void *left_item, const void *right_item)
{
    const struct sp_object *left = left_item;
    const struct sp_object *right = right_item;
    uint64_t left_samples = samples_in(left);
    uint64_t right_samples = samples_in(right);
    int order = SP_COMPARE(right_samples, left_samples);
    order = order ? order : strcmp(left->name, right->name);
    return order ? order : strcmp(left->build_id, right->build_id);
}

static bool is_same_file(const char *left_path, const char *right_path)
{
    struct stat left, right;
    return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

/* perf pads a short build id, and the sampler cuts a very long one. */
static bool is_file_of(const struct sp_object *object, const struct sp_elf *elf)
{
    const char *build_id = sp_elf_build_id(elf);
    size_t length = SP_MIN(strlen(build_id), strlen(object->build_id));
    if (*object->build_id)
        return length && strncmp(build_id, object->build_id, length) == 0;
    return is_same_file(object->name, sp_elf_path(elf));
}

static void list_object(struct attachment *work, const struct sp_object *object,
                        const char *verdict)
{
    uint64_t samples = samples_in(object);
    if (work->listed++ < LISTED_OBJECTS)
        sp_notes_add(work->notes, "%7" PRIu64 " samples %5.1f%%  %s: %s", samples,
                     sp_count_percent(samples, work->samples), object->name, verdict);
}

static bool has_probe_map(struct sp_elf *elf)
{
    struct sp_probe_map *map = NULL;
    struct sp_error ignored;
    bool found = sp_elf_read_probe_map(elf, &map, &ignored) && map;
    sp_probe_map_free(map);
    return found;
}

/* One bad file must not cost the samples of the others, so a failure is only a note. */
static void attach_file(struct attachment *work, struct sp_object *object, struct sp_elf *elf)
{
    if (!has_counts(object) && !has_probe_map(elf))
        return;
    struct sp_placement placement;
    if (has_counts(object) && *object->build_id) {
        if (!sp_join_is_recording_of(work->recording, object, elf, &placement)) {
            list_object(work, object,
                        "the file has the build id but not the code that ran, so only addresses "
                        "are kept; give the file that ran to 'staleprof convert --binary'");
            return;
        }
        if (placement.shift)
            sp_collect_place(&object->addresses, placement, elf);
    }
    struct sp_collect_totals totals;
    struct sp_error error;
    if (!sp_collect_object(work->profile, object, elf, &totals, &error)) {
        list_object(work, object, error.message);
        return;
    }
    /* The exported names of a stripped library are no list of its functions. */
    if (!sp_elf_facts(elf)->has_symbol_table)
        SP_ARRAY_DESTROY(&object->symbols);
    list_object(work, object, sp_collect_verdict(elf, &totals));
}

static struct sp_elf *open_held_file(const struct sp_object *object,
                                     const struct sp_held_file *held)
{
    if (strcmp(held->name, object->name) != 0)
        return NULL;
    struct sp_error ignored;
    char *path = sp_memory_format("/proc/self/fd/%d", held->descriptor);
    struct sp_elf *elf = sp_elf_open(path, &ignored);
    free(path);
    if (!elf || !*object->build_id || is_file_of(object, elf))
        return elf;
    sp_elf_close(elf);
    return NULL;
}

static struct sp_elf *open_file_of(const struct sp_object *object,
                                   const struct sp_object_options *options)
{
    struct sp_error ignored;
    struct sp_elf *elf = sp_elf_open(object->name, &ignored);
    if (elf && is_file_of(object, elf))
        return elf;
    sp_elf_close(elf);
    elf = NULL;
    for (size_t number = 0; options && number < options->held_file_count && !elf; number++)
        elf = open_held_file(object, &options->held_files[number]);
    return elf ? elf : sp_elf_open_by_build_id(object->build_id, &ignored);
}

static void attach_by_name(struct attachment *work, struct sp_object *object,
                           const struct sp_object_options *options)
{
    struct sp_elf *elf = open_file_of(object, options);
    if (elf)
        attach_file(work, object, elf);
    else if (has_counts(object) && !elf && access(object->name, F_OK) == 0 &&
             access(object->name, R_OK) != 0)
        list_object(work, object,
                    "the file may not be read, so only addresses are kept; give a readable copy to "
                    "'staleprof convert --binary'");
    else if (has_counts(object))
        list_object(work, object,
                    "the file is gone or has changed, so only addresses are kept; give a copy of "
                    "the old one to 'staleprof convert --binary'");
    sp_elf_close(elf);
}

/* Returns whether ELF is among the objects. */
static bool attach_binary(struct attachment *work, struct sp_elf *elf, bool *is_chosen)
{
    for (size_t number = 0; number < work->recording->objects.count; number++) {
        struct sp_object *object = &work->recording->objects.items[number];
        if (!is_file_of(object, elf))
            continue;
        if (!is_chosen[number])
            attach_file(work, object, elf);
        is_chosen[number] = true;
        return true;
    }
    return false;
}

static bool attach_chosen(struct attachment *work, const struct sp_object_options *options,
                          bool *is_chosen, struct sp_error *error)
{
    struct sp_binaries binaries = {0};
    struct sp_binary_request request = {.paths = options->binaries,
                                        .path_count = options->binary_count,
                                        .profiles = &work->profile,
                                        .profile_count = 1,
                                        .notes = work->notes};
    bool succeeded = sp_binaries_open(&binaries, &request, error);
    for (size_t number = 0; succeeded && number < binaries.list.count; number++) {
        struct sp_elf *elf = binaries.list.items[number].elf;
        if (!attach_binary(work, elf, is_chosen) && !options->are_optional)
            succeeded =
                SP_FAIL(error,
                        "%s: 0%% of the %" PRIu64 " samples are in this file, as no object with "
                        "its build id was run; name a file that was, or leave out --binary",
                        sp_elf_path(elf), work->samples);
    }
    sp_binaries_close(&binaries);
    return succeeded;
}

/* Returns whether any that is left was sampled. */
static bool drop_unwanted(struct sp_recording *recording, const bool *is_chosen)
{
    bool is_sampled = false;
    size_t kept = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        struct sp_object *object = &recording->objects.items[number];
        if (is_chosen[number] && (has_counts(object) || object->units.count)) {
            is_sampled |= sp_object_levels(object) & SP_LEVEL_ADDRESSES;
            recording->objects.items[kept++] = *object;
        } else {
            sp_object_destroy(object);
        }
    }
    recording->objects.count = kept;
    return is_sampled;
}

/* Objects without samples stay too, as one of them may turn out to have a probe map. */
static bool keep_raw(struct attachment *work, struct sp_error *error)
{
    for (size_t number = 0; number < work->recording->objects.count; number++) {
        const struct sp_object *object = &work->recording->objects.items[number];
        if (has_counts(object))
            list_object(work, object,
                        *object->build_id ? "addresses only"
                                          : "no build id, so only --binary can name it later; link "
                                            "it with --build-id");
    }
    return sp_recording_levels(work->recording) ||
           SP_FAIL(error,
                   "0%% of the %" PRIu64 " samples are in an ELF file; give the program more "
                   "to do, or raise --overhead",
                   work->samples);
}

bool sp_collect_attach(struct sp_profile *profile, struct sp_recording *recording,
                       const struct sp_object_options *options, const struct sp_notes *notes,
                       struct sp_error *error)
{
    struct attachment work = {profile, recording, notes, recording->sample_count, 0};
    SP_ARRAY_SORT(&recording->objects, compare_by_samples);
    if (options && options->is_raw)
        return keep_raw(&work, error);
    size_t binary_count = options ? options->binary_count : 0;
    bool *is_chosen = SP_ALLOCATE(bool, recording->objects.count);
    bool succeeded = !binary_count || attach_chosen(&work, options, is_chosen, error);
    for (size_t number = 0; !binary_count && number < recording->objects.count; number++) {
        attach_by_name(&work, &recording->objects.items[number], options);
        is_chosen[number] = true;
    }
    if (work.listed > LISTED_OBJECTS)
        sp_notes_add(notes, "and %zu more objects, which 'staleprof show' lists",
                     work.listed - LISTED_OBJECTS);
    if (succeeded && !drop_unwanted(recording, is_chosen))
        succeeded = SP_FAIL(
            error, "0%% of the %" PRIu64 " samples are in %s; %s", work.samples,
            binary_count ? "the chosen binaries" : "an ELF file",
            work.samples < TELLING_SAMPLES ? "give the program more to do, or raise --overhead"
            : binary_count ? "the work is done elsewhere, so leave out --binary to see where"
                           : "the code that ran was generated at run time");
    free(is_chosen);
    sp_profile_normalise(profile);
    return succeeded;
}
