/* Matches functions, by a list of passes from the most certain to the least.
 *
 * A pass pairs the free functions that agree in some of name, file and body.  Names come first,
 * except those with a lambda's number in them, which pass from one function to the next when
 * another is added above.  What names leave over is searched for renames (renames.c).
 * A static function of another unit comes last, and only if its body bears the name out. */
#include "match/functions.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "io/file.h"
#include "match/function_table.h"
#include "match/parameters.h"
#include "symbol/names.h"

enum key_part {
    NAME = 1 << 0,
    PLAIN_NAME = 1 << 1,
    BASE_NAME = 1 << 2,
    BODY = 1 << 3,
    FILE_NAME = 1 << 4,
    PLACE = 1 << 5,
    CODE = 1 << 6,
};

enum entrants {
    END, /* of a list */
    OWN,
    OWN_NAMED, /* not numbered */
    OWN_NUMBERED,
    FOREIGN_GLOBAL,
    FOREIGN,
};

struct pass {
    enum entrants entrants;
    unsigned key;
    enum sp_repeats repeats;
    bool (*confirms)(struct sp_function_table *function_table,
                     struct sp_pair pair); /* may be null */
};

static bool has_substantial_body(struct sp_function_table *function_table, struct sp_pair pair)
{
    return sp_shape_size(function_table->entries[SP_NEW][pair.index[SP_NEW]].shape) >=
           SUBSTANTIAL_SIZE;
}

static bool have_like_bodies(struct sp_function_table *function_table, struct sp_pair pair)
{
    return sp_similarity_of_bodies(
               sp_function_table_feature_set(function_table, SP_OLD, pair.index[SP_OLD]),
               sp_function_table_feature_set(function_table, SP_NEW, pair.index[SP_NEW])) >=
           rename_weights.least_moved_similarity;
}

struct sp_match_passes {
    const struct pass *before_renames;
    const struct pass *after_renames;
};

static const struct pass unit_before[] = {
    {OWN_NAMED, NAME | FILE_NAME | BODY, SP_REPEATS_IF_AS_MANY, NULL},
    {OWN_NAMED, NAME | BODY, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, NAME | FILE_NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, PLAIN_NAME | BODY, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, PLAIN_NAME | FILE_NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, PLAIN_NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NUMBERED, BASE_NAME | BODY, SP_REPEATS_IF_AS_MANY, NULL},
    {OWN_NUMBERED, PLAIN_NAME | BODY, SP_REPEATS_NEVER, NULL},
    {FOREIGN_GLOBAL, PLAIN_NAME | BODY, SP_REPEATS_ALWAYS, NULL},
    {FOREIGN_GLOBAL, PLAIN_NAME | FILE_NAME, SP_REPEATS_ALWAYS, NULL},
    {FOREIGN_GLOBAL, PLAIN_NAME, SP_REPEATS_NEVER, NULL},
    {.entrants = END},
};

static const struct pass unit_after[] = {
    {OWN_NAMED, BASE_NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NUMBERED, BASE_NAME, SP_REPEATS_IF_AS_MANY, NULL},
    {OWN, PLAIN_NAME | BODY, SP_REPEATS_ALWAYS, NULL},
    {FOREIGN, PLAIN_NAME | FILE_NAME | BODY, SP_REPEATS_ALWAYS, NULL},
    {FOREIGN, PLAIN_NAME | BODY, SP_REPEATS_ALWAYS, NULL},
    {FOREIGN, PLAIN_NAME | FILE_NAME, SP_REPEATS_NEVER, have_like_bodies},
    {FOREIGN, PLAIN_NAME, SP_REPEATS_NEVER, have_like_bodies},
    {FOREIGN, BODY, SP_REPEATS_NEVER, has_substantial_body},
    {.entrants = END},
};

/* The place is the path of the unit.  Many units may hold a copy of one static function. */
static const struct pass program_before[] = {
    {OWN, PLAIN_NAME | PLACE | BODY, SP_REPEATS_ALWAYS, NULL},
    {OWN, PLAIN_NAME | BODY, SP_REPEATS_ALWAYS, NULL},
    {OWN_NAMED, PLAIN_NAME | PLACE, SP_REPEATS_ALWAYS, NULL},
    {OWN_NAMED, PLAIN_NAME | FILE_NAME, SP_REPEATS_ALWAYS, NULL},
    {OWN_NAMED, PLAIN_NAME, SP_REPEATS_ALWAYS, NULL},
    {OWN_NUMBERED, BASE_NAME | BODY, SP_REPEATS_IF_AS_MANY, NULL},
    {.entrants = END},
};

/* The place is the name with BOLT's number.  That changes with the order of linking, so it comes
 * last.  Equal code shows a rename even if the profile lists few of the function's blocks. */
static const struct pass machine_before[] = {
    {OWN, PLAIN_NAME | CODE, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, NAME | BODY, SP_REPEATS_IF_AS_MANY, NULL},
    {OWN_NAMED, NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, PLAIN_NAME | BODY, SP_REPEATS_NEVER, NULL},
    {OWN_NAMED, PLAIN_NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NUMBERED, BASE_NAME | BODY, SP_REPEATS_IF_AS_MANY, NULL},
    {OWN, CODE, SP_REPEATS_NEVER, NULL},
    {.entrants = END},
};

static const struct pass whole_after[] = {
    {OWN_NAMED, BASE_NAME, SP_REPEATS_NEVER, NULL},
    {OWN_NUMBERED, BASE_NAME, SP_REPEATS_IF_AS_MANY, NULL},
    {OWN, PLAIN_NAME | BODY, SP_REPEATS_ALWAYS, NULL},
    {OWN, PLAIN_NAME | PLACE, SP_REPEATS_NEVER, NULL},
    {.entrants = END},
};

const struct sp_match_passes sp_unit_passes = {unit_before, unit_after};
const struct sp_match_passes sp_program_passes = {program_before, whole_after};
const struct sp_match_passes sp_machine_passes = {machine_before, whole_after};

static bool takes_part(const struct sp_function_table_entry *entry, enum sp_side side,
                       enum entrants entrants)
{
    if (entry->mate != SP_NONE ||
        (side == SP_OLD && entry->is_foreign != (entrants >= FOREIGN_GLOBAL)))
        return false;
    if (entrants == FOREIGN_GLOBAL)
        return !entry->is_numbered && (side == SP_NEW || !(entry->shape->flags & SP_SHAPE_LOCAL));
    return entrants == OWN || entrants == FOREIGN ||
           entry->is_numbered == (entrants == OWN_NUMBERED);
}

static uint64_t key_of(const struct sp_function_table_entry *entry, unsigned parts)
{
    uint64_t key = parts & BODY ? entry->body_hash : 0;
    if (parts & NAME)
        key = sp_hash_mix(key, entry->name_hash);
    if (parts & PLAIN_NAME)
        key = sp_hash_mix(key, entry->plain_hash);
    if (parts & BASE_NAME)
        key = sp_hash_mix(key, entry->base_hash);
    if (parts & PLACE)
        key = sp_hash_mix(key, entry->place);
    if (parts & CODE)
        key = sp_hash_mix(key, entry->code);
    if (parts & FILE_NAME && entry->shape->file)
        key = sp_hash_mix(key, sp_hash_string(sp_file_base_name(entry->shape->file)));
    return key;
}

/* A function's place in the order in which repeats are paired. */
struct place {
    const struct sp_function_table_entry *entry;
    uint32_t index;
};

/* Numbered functions go by line, and the instances of one template by name, numbers by value. */
static int compare_places(const void *left_item, const void *right_item)
{
    const struct place *left = left_item;
    const struct place *right = right_item;
    int order = SP_COMPARE(left->entry->is_numbered, right->entry->is_numbered);
    if (!order && left->entry->is_numbered) {
        const struct sp_shape *first = left->entry->shape;
        const struct sp_shape *second = right->entry->shape;
        order = SP_COMPARE(first->line, second->line);
        if (!order)
            order = SP_COMPARE(strlen(first->name), strlen(second->name));
        if (!order)
            order = strcmp(first->name, second->name);
    }
    return order ? order : SP_COMPARE(left->index, right->index);
}

static struct place *sort_places(struct sp_function_table *function_table, enum sp_side side)
{
    struct place *places =
        SP_ARENA_NEW(&function_table->arena, struct place, function_table->count[side]);
    for (uint32_t index = 0; index < function_table->count[side]; index++)
        places[index] = (struct place){&function_table->entries[side][index], index};
    sp_array_sort(places, function_table->count[side], sizeof *places, compare_places);
    return places;
}

static void run_passes(struct sp_function_table *function_table, struct place *const *places,
                       const struct pass *passes)
{
    struct sp_pairing pairing = {0};
    for (const struct pass *pass = passes; pass->entrants != END; pass++) {
        for (int side = SP_OLD; side <= SP_NEW; side++) {
            for (uint32_t rank = 0; rank < function_table->count[side]; rank++) {
                const struct place *place = &places[side][rank];
                if (takes_part(place->entry, side, pass->entrants))
                    sp_pairing_add(&pairing, side, key_of(place->entry, pass->key), place->index);
            }
        }
        sp_pairing_run(&pairing, pass->repeats);
        for (size_t i = 0; i < pairing.pairs.count; i++)
            if (!pass->confirms || pass->confirms(function_table, pairing.pairs.items[i]))
                sp_function_table_join(function_table, pairing.pairs.items[i]);
    }
    sp_pairing_destroy(&pairing);
}

static struct sp_function_table_entry make_entry(const struct sp_match_candidate *function)
{
    const char *name = function->shape->name;
    return (struct sp_function_table_entry){
        .shape = function->shape,
        .name_hash = sp_hash_string(name),
        .plain_hash = sp_symbol_plain_hash(name),
        .base_hash = sp_symbol_base_hash(name),
        .body_hash = function->body_hash,
        .place = function->place,
        .code = function->code,
        .mate = SP_NONE,
        .is_foreign = function->is_foreign,
        .is_numbered = sp_symbol_is_numbered(name),
    };
}

struct sp_function_match *sp_match_functions(const struct sp_match_passes *passes,
                                             const struct sp_match_candidate *old_functions,
                                             uint32_t old_count,
                                             const struct sp_match_candidate *new_functions,
                                             uint32_t new_count, struct sp_arena *arena)
{
    struct sp_function_table function_table = {
        .count = {old_count, new_count},
        .result = SP_ARENA_NEW(arena, struct sp_function_match, new_count),
    };
    for (int side = SP_OLD; side <= SP_NEW; side++)
        function_table.entries[side] = SP_ARENA_NEW(
            &function_table.arena, struct sp_function_table_entry, function_table.count[side]);
    for (uint32_t index = 0; index < old_count; index++)
        function_table.entries[SP_OLD][index] = make_entry(&old_functions[index]);
    for (uint32_t index = 0; index < new_count; index++) {
        function_table.entries[SP_NEW][index] = make_entry(&new_functions[index]);
        function_table.result[index].old_function = SP_NONE;
    }

    struct place *places[] = {sort_places(&function_table, SP_OLD),
                              sort_places(&function_table, SP_NEW)};
    run_passes(&function_table, places, passes->before_renames);
    sp_function_table_find_renames(&function_table);
    run_passes(&function_table, places, passes->after_renames);
    sp_arena_destroy(&function_table.arena);
    return function_table.result;
}
