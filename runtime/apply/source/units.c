/* Finds today's unit in a recording.
 *
 * Paths move, files are renamed, and a recursive make compiles many files as "util.c".  So each of
 * today's functions votes, by name and by body, for the old units that had it, and the path only
 * adds to the votes.  No function is decoded unless units tie.  Those that still tie after a look
 * at their blocks are all taken: mostly they are one unit, linked into several objects. */
#include <string.h>

#include "apply/source/by_probes.h"
#include "io/file.h"
#include "symbol/names.h"

struct candidate {
    uint32_t unit;
    uint64_t votes;
};

struct election {
    struct sp_apply_recording *recording;
    SP_ARRAY(struct candidate) candidates;
    struct sp_index places; /* by unit */
};

static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

bool sp_apply_same_stem(const char *left, const char *right)
{
    left = sp_file_base_name(left);
    right = sp_file_base_name(right);
    size_t length = stem_length(left);
    return length == stem_length(right) && memcmp(left, right, length) == 0;
}

uint32_t sp_apply_shared_directories(const char *left, const char *right)
{
    const char *left_end = sp_file_base_name(left);
    const char *right_end = sp_file_base_name(right);
    uint32_t count = 0;
    while (left_end > left && right_end > right && left_end[-1] == right_end[-1]) {
        left_end--;
        right_end--;
        count += *left_end != '/' && (left_end == left || left_end[-1] == '/') &&
                 (right_end == right || right_end[-1] == '/');
    }
    return count;
}

static void add_votes(struct election *election, uint32_t unit, uint32_t votes)
{
    uint32_t next = (uint32_t)election->candidates.count;
    uint32_t place = sp_index_intern(&election->places, unit, next);
    if (place == next)
        SP_ARRAY_ADD(&election->candidates)->unit = unit;
    election->candidates.items[place].votes += votes;
}

/* Returns whether anything has the key. */
static bool vote(struct election *election, enum sp_store_key key, uint64_t hash, uint32_t votes,
                 uint32_t limit)
{
    struct sp_store_numbers numbers = sp_apply_recording_find(election->recording, key, hash);
    uint32_t last_unit = SP_NONE;
    for (uint32_t place = 0; numbers.count <= limit && place < numbers.count; place++) {
        uint32_t unit = sp_store_unit_of(election->recording->apply->store, numbers.items[place]);
        if (unit != last_unit)
            add_votes(election, unit, votes);
        last_unit = unit;
    }
    return numbers.count > 0;
}

static void collect_votes(struct election *election, uint32_t excluded_flags, uint32_t limit)
{
    const struct sp_apply_request *request = &election->recording->apply->request;
    for (uint32_t function = 0; function < request->function_count; function++) {
        const struct sp_shape *shape = &request->functions[function];
        if (shape->flags & excluded_flags)
            continue;
        if (!vote(election, SP_KEY_PLAIN_NAME, sp_symbol_plain_hash(shape->name), NAME_VOTES,
                  limit))
            vote(election, SP_KEY_BASE_NAME, sp_symbol_base_hash(shape->name), BASE_NAME_VOTES,
                 limit);
        bool is_distinctive = sp_shape_size(shape) >= DISTINCTIVE_SIZE;
        vote(election, SP_KEY_BODY, election->recording->today[function].body_hash,
             is_distinctive ? BODY_VOTES : 1, limit);
    }
}

/* The last resort, for a file in which every function was both renamed and edited. */
static void nominate_by_path(struct election *election)
{
    const struct sp_apply *apply = election->recording->apply;
    const struct sp_store_recording *recording =
        sp_store_recording(apply->store, election->recording->number);
    for (uint32_t number = 0; number < recording->object_count; number++) {
        const struct sp_store_object *object =
            sp_store_object(apply->store, recording->first_object + number);
        for (uint32_t unit = object->first_unit; unit < object->first_unit + object->unit_count;
             unit++) {
            if (sp_apply_same_stem(sp_store_unit(apply->store, unit)->path,
                                   apply->request.unit_path))
                add_votes(election, unit, 0);
        }
    }
}

static void add_path_votes(struct election *election)
{
    const struct sp_apply *apply = election->recording->apply;
    for (size_t place = 0; place < election->candidates.count; place++) {
        struct candidate *candidate = &election->candidates.items[place];
        const char *path = sp_store_unit(apply->store, candidate->unit)->path;
        if (!sp_apply_same_stem(path, apply->request.unit_path))
            continue;
        uint32_t directories = sp_apply_shared_directories(path, apply->request.unit_path);
        candidate->votes += candidate->votes / 4 + STEM_VOTES;
        candidate->votes += SP_MIN(directories, DIRECTORY_VOTE_LIMIT);
    }
}

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item;
    const struct candidate *right = right_item;
    if (left->votes != right->votes)
        return SP_COMPARE(right->votes, left->votes);
    return SP_COMPARE(left->unit, right->unit);
}

static void keep_winners(struct election *election)
{
    SP_ARRAY_SORT(&election->candidates, compare_candidates);
    size_t count = 0;
    while (count < election->candidates.count &&
           election->candidates.items[count].votes == election->candidates.items[0].votes)
        count++;
    election->candidates.count = count;
}

static bool winners_are_one_unit(const struct election *election)
{
    const struct sp_store *store = election->recording->apply->store;
    const struct candidate *candidates = election->candidates.items;
    for (size_t place = 1; place < election->candidates.count; place++) {
        if (sp_store_unit(store, candidates[place].unit)->id !=
            sp_store_unit(store, candidates[0].unit)->id)
            return false;
    }
    return true;
}

static uint64_t unit_similarity(const struct sp_apply *apply, uint32_t number)
{
    const struct sp_store_unit *unit = sp_store_unit(apply->store, number);
    uint64_t similarity = 0;
    for (uint32_t place = 0; place < unit->function_count; place++) {
        const struct sp_function *old =
            sp_store_function(apply->store, unit->first_function + place);
        uint32_t function = old ? sp_apply_function_named(apply, old->shape.name) : SP_NONE;
        if (function != SP_NONE && !(old->shape.flags & SP_SHAPE_SHARED))
            similarity += sp_similarity_of_shapes(&old->shape, &apply->request.functions[function]);
    }
    return similarity;
}

static void break_ties(struct election *election)
{
    if (winners_are_one_unit(election))
        return;
    election->candidates.count = SP_MIN(election->candidates.count, RIVAL_LIMIT);
    for (size_t place = 0; place < election->candidates.count; place++) {
        struct candidate *candidate = &election->candidates.items[place];
        candidate->votes = unit_similarity(election->recording->apply, candidate->unit);
    }
    keep_winners(election);
}

void sp_apply_find_units(struct sp_apply_recording *recording)
{
    struct election election = {.recording = recording};
    uint32_t limit = COMMON_NAME_LIMIT;
    collect_votes(&election, SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER, limit);
    /* A file may do nothing but include others, or have only a "main" among hundreds. */
    if (!election.candidates.count)
        collect_votes(&election, SP_SHAPE_SHARED, limit);
    if (!election.candidates.count)
        nominate_by_path(&election);
    add_path_votes(&election);
    keep_winners(&election);
    break_ties(&election);
    for (size_t place = 0; place < election.candidates.count; place++)
        SP_ARRAY_PUSH(&recording->units, election.candidates.items[place].unit);
    SP_ARRAY_DESTROY(&election.candidates);
    sp_index_destroy(&election.places);
}
