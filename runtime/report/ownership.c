/* Decides which objects of a profile a binary answers for.
 *
 * The candidates are the objects that held its source files.  But a file may be in several: a
 * static library is in many programs, and a module is built in today and loaded tomorrow.  So an
 * object counts in full only if the binary is a later build of it, by its name, its "main" or its
 * hot code.  From any other the binary only borrows the samples of the files that it has. */
#include <ctype.h>
#include <string.h>

#include "apply/parameters.h"
#include "base/hash.h"
#include "io/file.h"
#include "report/builder.h"
#include "symbol/names.h"

/* Skips a version at TEXT, as in "libz.so.1.3", "lua5.4" and "gcc-12", but not in "sha256". */
static const char *skip_version(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    bool is_dotted = digits && text[digits] == '.' && isdigit((unsigned char)text[digits + 1]);
    text += is_dotted ? digits : 0;
    while ((*text == '.' || *text == '-') && isdigit((unsigned char)text[1]))
        text += 1 + strspn(text + 1, "0123456789");
    return text;
}

unsigned sp_report_name_likeness(const char *left, const char *right)
{
    left = sp_file_base_name(left);
    right = sp_file_base_name(right);
    if (*left && strcmp(left, right) == 0)
        return 2;
    for (;; left++, right++) {
        left = skip_version(left);
        right = skip_version(right);
        if (*left != *right || !*left)
            return *left == *right;
    }
}

uint64_t sp_report_package_key(uint64_t profile_hash, uint64_t key)
{
    return sp_hash_mix(profile_hash, key);
}

bool sp_outcome_is_held_by(const struct sp_outcome *unit, uint32_t object)
{
    for (uint32_t place = 0; place < unit->object_count; place++) {
        if (unit->objects[place] == object)
            return true;
    }
    return false;
}

static bool had_same_file(const struct sp_map_unit *unit, const struct sp_outcome *outcome)
{
    for (uint32_t place = 0; place < outcome->leftover_count; place++) {
        if (sp_report_name_likeness(outcome->leftovers[place].file, unit->path))
            return true;
    }
    return false;
}

/* The compiler takes counts from any old file that is a little alike, if only by its headers and
 * its boilerplate.  A profile by line lists only what ran, so there a little has to do. */
static bool is_held_by_chance(const struct sp_map_unit *unit, const struct sp_outcome *outcome)
{
    uint64_t own = 0;
    uint64_t found = 0;
    for (uint32_t number = 0; number < outcome->function_count; number++) {
        const struct sp_outcome_function *function = &outcome->functions[number];
        if (function->claims.count && !sp_outcome_key_has_probes(function->claims.items[0].key))
            return false;
        if (sp_report_is_inline(&unit->functions[number]))
            continue;
        own++;
        found += function->method != SP_FUNCTION_UNMATCHED && !function->old_file;
    }
    uint64_t possible = SP_MIN(own, found + outcome->leftover_count);
    return own && (!found || 100 * found < SAME_FILE_PERCENT * possible) &&
           !had_same_file(unit, outcome);
}

void sp_builder_drop_chance_holders(struct sp_report_builder *builder)
{
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        if (is_held_by_chance(&builder->map->units.items[unit], &builder->outcomes[unit]))
            builder->outcomes[unit].object_count = 0;
    }
}

/* Of the objects that held UNIT, takes in each recording those that held the most units.  A
 * recording is left out if another has at least twice as many: it is then of a program that shares
 * a file. */
static void take_best_holders(struct sp_report_builder *builder, const struct sp_outcome *unit,
                              const uint32_t *unit_counts, uint32_t *best_counts)
{
    const struct sp_digest *digest = &builder->digest;
    uint32_t best_of_all = 0;
    for (unsigned pass = 0; pass < 3; pass++) {
        for (uint32_t place = 0; place < unit->object_count; place++) {
            uint32_t object = unit->objects[place];
            if (object >= digest->object_count)
                continue;
            uint32_t *best = &best_counts[digest->objects[object].recording];
            *best = pass == 0 ? 0 : SP_MAX(*best, unit_counts[object]);
            best_of_all = SP_MAX(best_of_all, *best);
            if (pass == 2 && unit_counts[object] == *best && *best > best_of_all / 2)
                builder->roles[object] = SP_OBJECT_LENDER;
        }
    }
}

/* Makes the candidates lenders.  Returns whether there are any. */
static bool find_candidates(struct sp_report_builder *builder)
{
    const struct sp_digest *digest = &builder->digest;
    struct sp_arena *arena = &builder->report->arena;
    uint32_t *unit_counts = SP_ARENA_NEW(arena, uint32_t, digest->object_count);
    uint32_t *best_counts = SP_ARENA_NEW(arena, uint32_t, digest->recording_count);
    bool has_any = false;
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        const struct sp_outcome *outcome = &builder->outcomes[unit];
        for (uint32_t place = 0; place < outcome->object_count; place++) {
            if (outcome->objects[place] < digest->object_count) {
                unit_counts[outcome->objects[place]]++;
                has_any = true;
            }
        }
    }
    for (size_t unit = 0; unit < builder->map->units.count; unit++)
        take_best_holders(builder, &builder->outcomes[unit], unit_counts, best_counts);
    return has_any;
}

/* The outcome of the unit that defines "main", or null. */
static const struct sp_outcome *find_main_unit(const struct sp_report_builder *builder)
{
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        for (uint32_t number = 0; number < builder->outcomes[unit].function_count; number++) {
            if (strcmp(builder->map->units.items[unit].functions[number].name, "main") == 0)
                return &builder->outcomes[unit];
        }
    }
    return NULL;
}

/* The part of OBJECT's work that is in the binary's source files, or in functions that it has from
 * elsewhere.  Any binary may have what a header defines, so that is no sign. */
static double coverage(const struct sp_report_builder *builder, uint32_t object)
{
    const struct sp_digest *digest = &builder->digest;
    double work = 0;
    for (size_t place = 0; place < builder->uses.count; place++) {
        const struct sp_report_use *use = &builder->uses.items[place];
        if (use->claim->object == object && !builder->report->functions.items[use->row].is_inline)
            work += (double)sp_outcome_claim_work(use->claim);
    }
    for (size_t unit = 0; unit < builder->map->units.count; unit++) {
        const struct sp_outcome *outcome = &builder->outcomes[unit];
        for (uint32_t place = 0; place < outcome->leftover_count; place++) {
            if (outcome->leftovers[place].object == object &&
                sp_outcome_is_held_by(outcome, object))
                work += (double)outcome->leftovers[place].work;
        }
    }
    for (uint32_t place = 0; place < digest->hot_function_count; place++) {
        const struct sp_outcome_old *old = &digest->hot_functions[place];
        if (old->object == object && sp_names_find(&builder->names, old->name) == SP_NONE &&
            sp_index_find(&builder->binary->functions, sp_symbol_plain_hash(old->name)) != SP_NONE)
            work += (double)old->work;
    }
    double total = (double)digest->objects[object].work;
    return work < total ? work / total : 1;
}

static unsigned likeness(const struct sp_report_builder *builder, uint32_t object)
{
    return sp_report_name_likeness(builder->binary->path, builder->digest.objects[object].name);
}

/* How strong the signs are that the binary is a later build of OBJECT; zero if it is none. */
static double rank(const struct sp_report_builder *builder, uint32_t object, bool has_namesake,
                   const struct sp_outcome *main_unit)
{
    double covered = coverage(builder, object);
    bool is_own = likeness(builder, object) || !*builder->digest.objects[object].name;
    if (!is_own && !has_namesake)
        is_own =
            main_unit ? sp_outcome_is_held_by(main_unit, object) : 100 * covered >= CHANCE_MATCH;
    return is_own ? 1 + 2 * likeness(builder, object) + covered : 0;
}

/* The rank of the package's best claim to OBJECT; zero if there is none. */
static double best_rank(const struct sp_report_builder *builder, uint32_t object)
{
    const struct sp_report_neighbours *neighbours = builder->neighbours;
    uint64_t key = sp_report_package_key(builder->digest.profile_hash, object);
    uint32_t place = neighbours ? sp_index_find(&neighbours->rank_of_object, key) : SP_NONE;
    return place == SP_NONE ? 0 : neighbours->ranks.items[place];
}

static void find_own_objects(struct sp_report_builder *builder)
{
    const struct sp_digest *digest = &builder->digest;
    bool *has_namesake = SP_ARENA_NEW(&builder->report->arena, bool, digest->recording_count);
    for (uint32_t object = 0; object < digest->object_count; object++) {
        if (builder->roles[object] && likeness(builder, object))
            has_namesake[digest->objects[object].recording] = true;
    }
    const struct sp_outcome *main_unit = find_main_unit(builder);
    for (uint32_t object = 0; object < digest->object_count; object++) {
        if (!builder->roles[object])
            continue;
        double own_rank =
            rank(builder, object, has_namesake[digest->objects[object].recording], main_unit);
        if (own_rank > 0 && own_rank >= best_rank(builder, object)) {
            builder->roles[object] = SP_OBJECT_OWN;
            builder->report->ranks[object] = own_rank;
        }
    }
}

/* Only functions with probes count, since nearly every program calls the C library. */
static bool calls_recorded_code(const struct sp_report_builder *builder)
{
    for (uint32_t place = 0; place < builder->digest.hot_function_count; place++) {
        const struct sp_outcome_old *old = &builder->digest.hot_functions[place];
        if (sp_outcome_key_has_probes(old->key) &&
            sp_index_find(&builder->binary->imports, sp_symbol_plain_hash(old->name)) != SP_NONE)
            return true;
    }
    return false;
}

static bool is_system_header(const char *file)
{
    return strncmp(file, "/usr/", strlen("/usr/")) == 0 || strstr(file, "/include/c++/");
}

static bool shares_own_header(const struct sp_report *report)
{
    for (size_t row = 0; row < report->functions.count; row++) {
        const struct sp_report_function *function = &report->functions.items[row];
        if (function->is_inline && function->outcome->method == SP_FUNCTION_BY_NAME &&
            !is_system_header(function->file))
            return true;
    }
    return false;
}

/* An object that ran under the binary's name, and that no other binary answers for. */
static bool is_orphaned_namesake(const struct sp_report_builder *builder, uint32_t object)
{
    return builder->digest.objects[object].work && likeness(builder, object) &&
           best_rank(builder, object) <= 0;
}

bool sp_builder_is_bystander(const struct sp_report_builder *builder)
{
    for (uint32_t object = 0; object < builder->digest.object_count; object++) {
        if (is_orphaned_namesake(builder, object))
            return false;
    }
    return builder->neighbours || calls_recorded_code(builder) ||
           (!find_main_unit(builder) && shares_own_header(builder->report));
}

bool sp_builder_choose_objects(struct sp_report_builder *builder)
{
    struct sp_arena *arena = &builder->report->arena;
    uint32_t count = builder->digest.object_count;
    builder->roles = SP_ARENA_NEW(arena, enum sp_object_role, count);
    builder->report->ranks = SP_ARENA_NEW(arena, double, count);
    if (find_candidates(builder)) {
        find_own_objects(builder);
        return true;
    }
    /* The report on the wrong program shows what the profile has instead. */
    bool is_wrong_program = !sp_builder_is_bystander(builder);
    for (uint32_t object = 0; is_wrong_program && object < count; object++) {
        if (!builder->neighbours || is_orphaned_namesake(builder, object))
            builder->roles[object] = SP_OBJECT_OWN;
    }
    return false;
}

bool sp_builder_is_taken(const struct sp_report_builder *builder, uint64_t key)
{
    const struct sp_report_neighbours *neighbours = builder->neighbours;
    if (!neighbours)
        return false;
    uint32_t place = sp_index_find(&neighbours->share_of_key,
                                   sp_report_package_key(builder->digest.profile_hash, key));
    return place != SP_NONE && neighbours->shares.items[place].binary != builder->binary;
}
