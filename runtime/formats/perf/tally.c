#include "formats/perf/tally.h"

#include <inttypes.h>
#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "formats/perf/perf.h"
#include "profile/paths.h"

/* Where Linux on a PC is linked, and runs unless it is randomised. */
#define USUAL_KERNEL_TEXT UINT64_C(0xffffffff81000000)

/* A longer run between two branches means that the stack has a gap. */
#define LONGEST_RANGE (UINT64_C(1) << 20)

/* The counts of one event in one file. */
struct sp_perf_bin {
    uint32_t event;
    uint32_t file; /* SP_NONE for addresses outside all mappings */
    struct sp_address_profile addresses;
    struct sp_index branches;
    struct sp_index ranges;
    struct sp_index samples;
};

struct place {
    uint32_t file;
    uint64_t offset;
};

/* The mappings that one sample sees.  Most of its addresses are in the one that was found last. */
struct view {
    const struct sp_perf_maps *maps;
    const struct sp_perf_space *space;
    const struct sp_perf_mapping *last;
};

struct sp_perf_event *sp_perf_tally_event(struct sp_perf_tally *tally, uint32_t number)
{
    while (tally->events.count <= number)
        SP_ARRAY_PUSH(&tally->events, (struct sp_perf_event){0});
    return &tally->events.items[number];
}

static const char *path_of(const struct sp_perf_tally *tally, uint32_t file)
{
    return strchr(tally->files.list.items[file], ' ') + 1;
}

uint32_t sp_perf_tally_file(struct sp_perf_tally *tally, const char *path, const char *build_id)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(path);
    if (strncmp(path, SP_PERF_KERNEL_PATH, strlen(SP_PERF_KERNEL_PATH)) == 0)
        length = strlen(SP_PERF_KERNEL_PATH);
    else if (length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0)
        length -= strlen(deleted);
    if (*build_id)
        sp_perf_tally_build_id(tally, path, build_id);
    tally->scratch.size = 0;
    sp_buffer_format(&tally->scratch, "%s %.*s", build_id, (int)length, path);
    return sp_names_intern(&tally->files, sp_buffer_text(&tally->scratch));
}

void sp_perf_tally_build_id(struct sp_perf_tally *tally, const char *path, const char *build_id)
{
    if (sp_names_intern(&tally->paths_with_ids, path) == tally->ids_of_paths.count)
        SP_ARRAY_PUSH(&tally->ids_of_paths, sp_arena_string(&tally->arena, build_id));
}

static bool is_kernel(const struct sp_perf_tally *tally, uint32_t file)
{
    return strcmp(path_of(tally, file), SP_PERF_KERNEL_PATH) == 0;
}

bool sp_perf_is_anonymous(const char *path)
{
    return sp_path_names_memory(path) || strstr(path, "/libhugetlbfs.tmp.");
}

/* Its "file offset" is the address at which its text runs, and old releases of perf map it from
 * zero.  The addresses of a randomised kernel are counted from there, and others are kept. */
static void adjust_kernel(struct sp_perf_tally *tally, struct sp_perf_mapping *mapping)
{
    uint64_t text = mapping->file_offset;
    if (!mapping->start && text < mapping->size) {
        mapping->start = text;
        mapping->size -= text;
    }
    tally->is_kernel_moved = text && text != USUAL_KERNEL_TEXT;
    mapping->file_offset = mapping->start - (tally->is_kernel_moved ? text : 0);
}

bool sp_perf_tally_map(struct sp_perf_tally *tally, uint32_t pid, struct sp_perf_mapping mapping)
{
    if (is_kernel(tally, mapping.file))
        adjust_kernel(tally, &mapping);
    bool has_build_id = *tally->files.list.items[mapping.file] != ' ';
    mapping.is_anonymous = !has_build_id && sp_perf_is_anonymous(path_of(tally, mapping.file));
    /* Such memory has its address for an offset, which differs from process to process. */
    if (mapping.is_anonymous && mapping.file_offset == mapping.start)
        mapping.file_offset = 0;
    return sp_perf_maps_add(&tally->maps, pid, mapping);
}

static struct place locate(struct view *view, uint64_t address)
{
    const struct sp_perf_mapping *mapping = view->last;
    if (!mapping || address - mapping->start >= mapping->size) {
        mapping = view->last = sp_perf_space_find(view->space, address);
        if (!mapping)
            mapping =
                sp_perf_space_find(sp_perf_maps_space(view->maps, SP_PERF_KERNEL_PID), address);
        if (!mapping)
            return (struct place){SP_NONE, address};
    }
    return (struct place){mapping->file, address - mapping->start + mapping->file_offset};
}

static struct sp_perf_bin *bin_for(struct sp_perf_tally *tally, uint32_t event, uint32_t file)
{
    struct sp_perf_bin *last = tally->bins.count ? &tally->bins.items[tally->last_bin] : NULL;
    if (last && last->event == event && last->file == file)
        return last;
    uint32_t next = (uint32_t)tally->bins.count;
    tally->last_bin = sp_index_intern(&tally->bin_index, (uint64_t)event << 32 | file, next);
    if (tally->last_bin == next)
        SP_ARRAY_PUSH(&tally->bins, (struct sp_perf_bin){.event = event, .file = file});
    return &tally->bins.items[tally->last_bin];
}

/* Pairs that share a key take the keys after it. */
static void add_branch(struct sp_perf_bin *bin, struct sp_branch branch)
{
    for (uint64_t key = sp_hash_mix(branch.from, branch.to);; key++) {
        uint32_t next = (uint32_t)bin->addresses.branches.count;
        uint32_t number = sp_index_intern(&bin->branches, key, next);
        if (number == next) {
            SP_ARRAY_PUSH(&bin->addresses.branches, branch);
            return;
        }
        struct sp_branch *sum = &bin->addresses.branches.items[number];
        if (sum->from == branch.from && sum->to == branch.to) {
            sum->count = sp_count_add(sum->count, branch.count);
            sum->mispredicted = sp_count_add(sum->mispredicted, branch.mispredicted);
            return;
        }
    }
}

static void add_range(struct sp_perf_bin *bin, struct sp_range range)
{
    for (uint64_t key = sp_hash_mix(range.first, range.last);; key++) {
        uint32_t next = (uint32_t)bin->addresses.ranges.count;
        uint32_t number = sp_index_intern(&bin->ranges, key, next);
        if (number == next) {
            SP_ARRAY_PUSH(&bin->addresses.ranges, range);
            return;
        }
        struct sp_range *sum = &bin->addresses.ranges.items[number];
        if (sum->first == range.first && sum->last == range.last) {
            sum->count = sp_count_add(sum->count, range.count);
            return;
        }
    }
}

static void add_address(struct sp_perf_bin *bin, uint64_t address, uint64_t count)
{
    uint32_t next = (uint32_t)bin->addresses.samples.count;
    uint32_t number = sp_index_intern(&bin->samples, address, next);
    if (number == next)
        SP_ARRAY_PUSH(&bin->addresses.samples, (struct sp_sample){.address = address});
    struct sp_sample *sum = &bin->addresses.samples.items[number];
    sum->count = sp_count_add(sum->count, count);
}

static void add_taken(struct sp_perf_tally *tally, const struct sp_perf_sample *sample,
                      struct place from, struct place to, bool is_mispredicted)
{
    struct sp_branch branch = {from.offset, to.offset, sample->count,
                               is_mispredicted ? sample->count : 0};
    if (from.file != to.file) {
        struct sp_branch arrival = branch;
        arrival.from = SP_ADDRESS_OUTSIDE;
        add_branch(bin_for(tally, sample->event, to.file), arrival);
        branch.to = SP_ADDRESS_OUTSIDE;
    }
    add_branch(bin_for(tally, sample->event, from.file), branch);
}

/* Some Intel cores store the newest entry twice.  A real repeat is a short loop. */
static bool repeats_newest(const struct sp_perf_sample *sample)
{
    const struct sp_perf_branch *branches = sample->branches;
    return sample->branch_count > 1 && branches[0].from == branches[1].from &&
           branches[0].to == branches[1].to && branches[0].from - branches[0].to > LONGEST_RANGE;
}

static void add_stack(struct sp_perf_tally *tally, const struct sp_perf_sample *sample,
                      struct view *view)
{
    struct place newer_from = {0};
    bool has_newer = false;
    for (size_t number = repeats_newest(sample); number < sample->branch_count; number++) {
        const struct sp_perf_branch *branch = &sample->branches[number];
        if (!branch->from && !branch->to) {
            has_newer = false;
            continue;
        }
        struct place from = locate(view, branch->from);
        struct place to = locate(view, branch->to);
        add_taken(tally, sample, from, to, branch->is_mispredicted);
        if (has_newer && to.file == newer_from.file &&
            newer_from.offset - to.offset <= LONGEST_RANGE)
            add_range(bin_for(tally, sample->event, to.file),
                      (struct sp_range){
                          .first = to.offset, .last = newer_from.offset, .count = sample->count});
        newer_from = from;
        has_newer = true;
    }
}

void sp_perf_tally_add(struct sp_perf_tally *tally, const struct sp_perf_sample *sample)
{
    if (tally->pid && sample->pid != tally->pid)
        return;
    struct sp_perf_event *event = sp_perf_tally_event(tally, sample->event);
    event->sample_count = sp_count_add(event->sample_count, sample->count);
    event->period_sum = sp_count_add(event->period_sum, sample->period);
    event->has_branches |= sample->branch_count > 0;
    struct view view = {&tally->maps, sp_perf_maps_space(&tally->maps, sample->pid), NULL};
    if (sample->has_address) {
        struct place place = {sample->file, sample->address};
        if (place.file == SP_NONE)
            place = locate(&view, sample->address);
        add_address(bin_for(tally, sample->event, place.file), place.offset, sample->count);
    }
    add_stack(tally, sample, &view);
}

static const char *build_id_of(struct sp_perf_tally *tally, uint32_t file)
{
    const char *entry = tally->files.list.items[file];
    if (*entry != ' ')
        return sp_arena_substring(&tally->arena, entry, strcspn(entry, " "));
    uint32_t path = sp_names_find(&tally->paths_with_ids, path_of(tally, file));
    return path == SP_NONE ? "" : tally->ids_of_paths.items[path];
}

static void append_addresses(struct sp_address_profile *sum, const struct sp_address_profile *part)
{
    for (size_t number = 0; number < part->branches.count; number++)
        SP_ARRAY_PUSH(&sum->branches, part->branches.items[number]);
    for (size_t number = 0; number < part->ranges.count; number++)
        SP_ARRAY_PUSH(&sum->ranges, part->ranges.items[number]);
    for (size_t number = 0; number < part->samples.count; number++)
        SP_ARRAY_PUSH(&sum->samples, part->samples.items[number]);
}

static enum sp_address_space space_of(const struct sp_perf_tally *tally, uint32_t file)
{
    if (file == SP_NONE)
        return SP_ADDRESSES_VIRTUAL;
    if (!is_kernel(tally, file))
        return SP_ADDRESSES_FILE_OFFSETS;
    return tally->is_kernel_moved ? SP_ADDRESSES_TEXT_OFFSETS : SP_ADDRESSES_VIRTUAL;
}

/* Files with one build id are one object, whatever their paths.  OBJECTS finds them again. */
static void move_bin(struct sp_perf_tally *tally, struct sp_perf_bin *bin, struct sp_index *objects,
                     struct sp_profile *profile, struct sp_recording *recording)
{
    /* Without any mappings the addresses are taken for those of one fixed executable. */
    const char *path = tally->files.list.count ? "[unknown]" : "";
    const char *build_id = "";
    if (bin->file != SP_NONE) {
        path = path_of(tally, bin->file);
        build_id = build_id_of(tally, bin->file);
    }
    uint64_t key = sp_hash_string(*build_id ? build_id : path);
    uint32_t next = (uint32_t)recording->objects.count;
    uint32_t number = sp_index_intern(objects, key, next);
    if (number == next)
        sp_profile_add_object(profile, recording, path, build_id)->addresses.space =
            space_of(tally, bin->file);
    append_addresses(&recording->objects.items[number].addresses, &bin->addresses);
    sp_address_profile_destroy(&bin->addresses);
}

static int compare_bins(const void *left_item, const void *right_item)
{
    const struct sp_perf_bin *left = left_item;
    const struct sp_perf_bin *right = right_item;
    int order = SP_COMPARE(left->event, right->event);
    return order ? order : SP_COMPARE(left->file, right->file);
}

static struct sp_recording *add_recording(struct sp_profile *profile,
                                          const struct sp_perf_event *event)
{
    struct sp_recording *recording =
        event->has_branches
            ? sp_profile_add_recording(profile, "perf, branch stacks", SP_COUNTS_TRACED)
            : sp_profile_add_recording(profile, "perf, plain samples", SP_COUNTS_SAMPLED);
    recording->event = sp_arena_string(&profile->arena, event->name);
    recording->sample_count = event->sample_count;
    recording->period = sp_count_scale(event->period_sum, 1, event->sample_count);
    return recording;
}

void sp_perf_tally_finish(struct sp_perf_tally *tally, struct sp_profile *profile)
{
    struct sp_recording *recording = NULL;
    struct sp_index objects = {0};
    SP_ARRAY_SORT(&tally->bins, compare_bins);
    for (size_t number = 0; number < tally->bins.count; number++) {
        struct sp_perf_bin *bin = &tally->bins.items[number];
        if (!recording || bin->event != bin[-1].event) {
            recording = add_recording(profile, &tally->events.items[bin->event]);
            sp_index_destroy(&objects);
        }
        move_bin(tally, bin, &objects, profile, recording);
    }
    sp_index_destroy(&objects);
}

bool sp_perf_tally_check_process(const struct sp_perf_tally *tally, const char *name,
                                 struct sp_error *error)
{
    if (!tally->pid || tally->bins.count)
        return true;
    return SP_FAIL(error,
                   "%s: has no samples of process %" PRIu32 "; \"perf script -F pid,comm\" lists "
                   "the processes",
                   name, tally->pid);
}

void sp_perf_tally_destroy(struct sp_perf_tally *tally)
{
    for (size_t number = 0; number < tally->bins.count; number++) {
        struct sp_perf_bin *bin = &tally->bins.items[number];
        sp_address_profile_destroy(&bin->addresses);
        sp_index_destroy(&bin->branches);
        sp_index_destroy(&bin->ranges);
        sp_index_destroy(&bin->samples);
    }
    SP_ARRAY_DESTROY(&tally->bins);
    SP_ARRAY_DESTROY(&tally->events);
    SP_ARRAY_DESTROY(&tally->ids_of_paths);
    sp_perf_maps_destroy(&tally->maps);
    sp_names_destroy(&tally->files);
    sp_names_destroy(&tally->paths_with_ids);
    sp_index_destroy(&tally->bin_index);
    sp_buffer_destroy(&tally->scratch);
    sp_arena_destroy(&tally->arena);
}
