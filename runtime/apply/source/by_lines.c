/* The route through lines: finds each function's old selves, and judges whether they are it.
 *
 * Such a profile knows no units, and seldom files, so a name may be that of a static function
 * elsewhere or of one in another program.  A function whose lines and calls do not fit is taken
 * for rewritten only if much else in the unit fits; otherwise it is a namesake. */
#include "apply/source/by_lines.h"

#include <string.h>

#include "apply/source/by_probes.h"
#include "base/count.h"
#include "io/file.h"
#include "symbol/names.h"

/* One old function, with all its copies, laid over one of today's. */
struct finding {
    uint32_t function;
    sp_line_copies copies;
    struct sp_listing listing;
    bool is_good;
    double merit;
};

struct route {
    struct sp_apply *apply;
    uint32_t object;
    struct sp_line_forest forest;
    SP_ARRAY(struct finding) findings;
};

static const char *file_of(const struct sp_line_copy *copy)
{
    return copy->instance->file ? copy->instance->file : "";
}

static int compare_functions(const struct sp_line_copy *left, const struct sp_line_copy *right)
{
    int order = SP_COMPARE(sp_symbol_plain_hash(left->name), sp_symbol_plain_hash(right->name));
    return order ? order : strcmp(file_of(left), file_of(right));
}

static const char *claimed_name(const struct sp_line_copy *copy)
{
    return copy->is_inlined ? copy->name : copy->instance->name;
}

/* The copies of one old function end up together, and within them those that share a claim. */
static int compare_copies(const void *left_item, const void *right_item)
{
    const struct sp_line_copy *left = left_item;
    const struct sp_line_copy *right = right_item;
    int order = compare_functions(left, right);
    if (!order)
        order = strcmp(claimed_name(left), claimed_name(right));
    return order ? order : strcmp(left->instance->name, right->instance->name);
}

static bool is_from_elsewhere(const struct sp_shape *shape, const struct sp_line_copy *copy)
{
    return *file_of(copy) && *shape->file && !sp_apply_same_stem(file_of(copy), shape->file);
}

static bool has_same_name(const struct route *route, uint32_t function, const char *name)
{
    return sp_index_find(&route->forest.functions, sp_symbol_plain_hash(name)) == function;
}

static bool reaches(struct sp_line_agreement agreement, struct sp_line_agreement least)
{
    return agreement.lines >= least.lines &&
           (agreement.anchors < 0 || agreement.anchors >= least.anchors);
}

static struct finding examine(struct route *route, uint32_t function,
                              const struct sp_line_copy *copies, size_t count)
{
    const struct sp_shape *shape = &route->apply->request.functions[function];
    struct finding finding = {.function = function};
    for (size_t number = 0; number < count; number++)
        SP_ARRAY_PUSH(&finding.copies, copies[number]);
    sp_listing_init(&finding.listing, shape, &route->forest);
    struct sp_line_agreement agreement = sp_listing_align(&finding.listing, copies, count);
    /* A shape out of a probe map lacks most of its lines. */
    if (!shape->line_count)
        agreement.lines = 1;
    bool is_elsewhere = is_from_elsewhere(shape, copies);
    bool is_suspect = (is_elsewhere && shape->flags & SP_SHAPE_LOCAL) ||
                      !has_same_name(route, function, copies->name);
    finding.is_good = reaches(agreement, is_suspect ? close_agreement : fair_agreement);
    finding.merit = agreement.lines + SP_MAX(agreement.anchors, 0) + 4 * finding.is_good;
    if (!is_elsewhere)
        finding.merit += 1 + SP_MIN(sp_apply_shared_directories(file_of(copies), shape->file), 2U);
    if (is_suspect && !finding.is_good)
        finding.merit = -1;
    return finding;
}

static void destroy_finding(struct finding *finding)
{
    SP_ARRAY_DESTROY(&finding->copies);
    sp_listing_destroy(&finding->listing);
}

/* Another signature is looked for only if nothing says that the function is old, or an overload. */
static void find_copies(struct route *route, uint32_t function, sp_line_copies *copies)
{
    const struct sp_shape *shape = &route->apply->request.functions[function];
    const char *name = sp_forest_spelling(&route->forest, shape->name, &route->forest.arena);
    bool is_inline = shape->flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER);
    uint32_t limit = is_inline ? INLINE_TREE_LIMIT : TREE_LIMIT;
    sp_forest_find(&route->forest, name, sp_symbol_is_numbered(name), limit, copies);
    if (!copies->count && !is_inline &&
        !sp_store_lists_symbol(route->apply->store, route->object, shape->name))
        sp_forest_find(&route->forest, name, true, limit, copies);
    SP_ARRAY_SORT(copies, compare_copies);
}

/* An old name that another of today's functions bears is that one's, unless it is a lambda's. */
static bool is_spoken_for(const struct route *route, uint32_t function, const char *name)
{
    uint32_t bearer = sp_index_find(&route->forest.functions, sp_symbol_plain_hash(name));
    return bearer != SP_NONE && bearer != function && !sp_symbol_is_numbered(name);
}

static void find_function(struct route *route, uint32_t function)
{
    sp_line_copies copies = {0};
    find_copies(route, function, &copies);
    struct finding best = {0};
    unsigned tried = 0;
    for (size_t first = 0, end = 0; first < copies.count; first = end) {
        const struct sp_line_copy *copy = &copies.items[first];
        while (end < copies.count && !compare_functions(copy, &copies.items[end]))
            end++;
        bool is_likely = has_same_name(route, function, copy->name) &&
                         !is_from_elsewhere(&route->apply->request.functions[function], copy);
        if (is_spoken_for(route, function, copy->name) || (!is_likely && ++tried > NAMESAKE_LIMIT))
            continue;
        struct finding finding = examine(route, function, copy, end - first);
        finding.merit += is_likely ? 0.25 : 0;
        if (finding.merit > best.merit) {
            destroy_finding(&best);
            best = finding;
        } else {
            destroy_finding(&finding);
        }
    }
    if (best.copies.count)
        SP_ARRAY_PUSH(&route->findings, best);
    SP_ARRAY_DESTROY(&copies);
}

/* Whether most of what the unit must have exported is on the symbol list. */
static bool is_mostly_listed(const struct route *route)
{
    uint32_t counts[2] = {0, 0};
    for (uint32_t function = 0; function < route->apply->request.function_count; function++) {
        const struct sp_shape *shape = &route->apply->request.functions[function];
        if (!(shape->flags & (SP_SHAPE_LOCAL | SP_SHAPE_SHARED)) &&
            strcmp(shape->name, "main") != 0)
            counts[sp_store_lists_symbol(route->apply->store, route->object, shape->name)]++;
    }
    return counts[true] > counts[false];
}

static bool is_believed(const struct route *route)
{
    uint64_t counts[2] = {0, 0};
    for (size_t number = 0; number < route->findings.count; number++) {
        const struct finding *finding = &route->findings.items[number];
        if (!(finding->listing.shape->flags & (SP_SHAPE_SHARED | SP_SHAPE_IN_HEADER)))
            counts[finding->is_good]++;
    }
    if (!counts[true])
        return route->forest.object->has_symbol_list && is_mostly_listed(route);
    return 100 * counts[false] <= DISTRUST_PERCENT * (counts[false] + counts[true]);
}

/* Several functions share a bare name, so each claims its work under its own.  This tells the
 * report that the bare one is not lost. */
static void claim_bare_name(const struct route *route, const struct finding *finding)
{
    struct sp_outcome_function *outcome = &route->apply->functions[finding->function].outcome;
    const char *last = "";
    for (size_t number = 0; number < finding->copies.count; number++) {
        const struct sp_line_copy *copy = &finding->copies.items[number];
        const char *name = copy->instance->name;
        if (!copy->is_inlined || copy->name == name || strcmp(name, last) == 0)
            continue;
        last = name;
        *SP_ARRAY_ADD(&outcome->claims) = (struct sp_outcome_claim){
            .object = route->object, .key = sp_outcome_key(route->object, SP_NONE, name)};
    }
}

static void claim(const struct route *route, const struct finding *finding, bool is_used)
{
    struct sp_outcome_function *outcome = &route->apply->functions[finding->function].outcome;
    claim_bare_name(route, finding);
    struct sp_outcome_claim *made = NULL;
    for (size_t number = 0; number < finding->copies.count; number++) {
        const struct sp_line_copy *copy = &finding->copies.items[number];
        uint64_t key = sp_outcome_key(route->object, SP_NONE, claimed_name(copy));
        if (!made || made->key != key) {
            made = SP_ARRAY_ADD(&outcome->claims);
            *made = (struct sp_outcome_claim){.object = route->object, .key = key};
        }
        for (size_t place = 0; place < copy->instance->lines.count; place++) {
            const struct sp_line_count *line = &copy->instance->lines.items[place];
            enum sp_match_kind match_kind = SP_MATCH_KIND_POORLY_MATCHED;
            if (is_used)
                match_kind = sp_listing_places(&finding->listing, line->position)
                                 ? SP_MATCH_KIND_BY_LINE
                                 : SP_MATCH_KIND_UNMATCHED;
            made->work[match_kind] = sp_count_add(made->work[match_kind],
                                                  sp_count_multiply(line->count, copy->multiple));
        }
    }
}

/* With clang's probes only calls are placed, so they must be in the function's hottest code. */
static bool calls_show_heat(const struct route *route, const struct finding *finding,
                            const struct sp_mapped_counts *evidence)
{
    uint64_t hottest_line = 0;
    for (size_t number = 0; number < finding->copies.count; number++) {
        const struct sp_line_instance *instance = finding->copies.items[number].instance;
        for (size_t line = 0; line < instance->lines.count; line++)
            hottest_line = SP_MAX(hottest_line, instance->lines.items[line].count);
    }
    uint64_t least = sp_apply_scale(route->apply, route->forest.object->recording, hottest_line) /
                     HOT_CALL_DIVISOR;
    for (uint32_t block = 0; block < finding->listing.shape->block_count; block++)
        if (evidence->blocks[block].count > least)
            return true;
    return false;
}

static void note_match(const struct route *route, const struct finding *finding)
{
    const struct sp_shape *shape = finding->listing.shape;
    const struct sp_line_copy *copy = finding->copies.items;
    bool is_named_alike = has_same_name(route, finding->function, copy->name);
    const char *old_name =
        sp_arena_string(&route->apply->arena, is_named_alike ? shape->name : copy->name);
    sp_apply_note_match(route->apply, finding->function,
                        is_named_alike ? SP_FUNCTION_BY_NAME : SP_FUNCTION_BY_BASE_NAME, old_name,
                        file_of(copy), is_from_elsewhere(shape, copy));
}

static void submit(const struct route *route, const struct finding *finding, bool unit_is_believed)
{
    struct sp_apply *apply = route->apply;
    struct sp_apply_state *state = &apply->functions[finding->function];
    state->facts.has_run = true;
    if (!finding->is_good && !unit_is_believed) {
        state->outcome.reason = SP_REASON_NAMESAKE;
        claim(route, finding, false);
        return;
    }
    const struct sp_line_copy *copies = finding->copies.items;
    size_t count = finding->copies.count;
    struct sp_mapped_counts *evidence =
        sp_listing_count(apply, finding->function, &finding->listing, copies, count);
    evidence->is_good = finding->is_good;
    if (finding->is_good)
        sp_listing_add_targets(apply, finding->function, &finding->listing, copies, count);
    if (route->forest.object->line_flags & SP_LINES_LLVM_PROBES) {
        evidence->is_good &= calls_show_heat(route, finding, evidence);
        state->outcome.reason = SP_REASON_CLANG_PROBES;
        apply->remark =
            "the profile counts clang's pseudo-probes, which have no meaning in GCC, so it "
            "gives function hotness and call counts only; use a line-based profile for more";
    }
    if (evidence->work || evidence->entry_count)
        SP_ARRAY_PUSH(&state->evidence, evidence);
    state->facts.is_listed = true;
    note_match(route, finding);
    claim(route, finding, evidence->is_good);
}

/* Without fingerprints, a listed function has to be taken for unchanged. */
static void note_facts(const struct route *route, uint32_t function)
{
    const char *name = route->apply->request.functions[function].name;
    struct sp_apply_facts *facts = &route->apply->functions[function].facts;
    struct sp_arena arena = {0};
    facts->has_run |=
        sp_forest_mentions(&route->forest, sp_forest_spelling(&route->forest, name, &arena));
    sp_arena_destroy(&arena);
    facts->is_silent = !route->apply->functions[function].evidence.count;
    if (!sp_store_lists_symbol(route->apply->store, route->object, name))
        return;
    facts->is_listed = facts->is_same = facts->had_code = true;
    sp_apply_note_match(route->apply, function, SP_FUNCTION_BY_NAME, name, NULL, false);
    if (!(route->forest.object->line_flags & SP_LINES_PARTIAL))
        facts->silent_samples = sp_count_add(facts->silent_samples,
                                             sp_apply_object_samples(route->apply, route->object));
}

/* A function with internal linkage can be inlined only into those of its own unit. */
static void find_bare_names(struct route *route)
{
    const struct sp_shape *shapes = route->apply->request.functions;
    uint32_t count = route->apply->request.function_count;
    sp_forest_index_bare_names(&route->forest, shapes, count);
    for (uint32_t function = 0; route->forest.bearers.count && function < count; function++)
        if (!(shapes[function].flags & SP_SHAPE_SHARED))
            sp_forest_open(&route->forest, shapes[function].name, INLINE_TREE_LIMIT);
}

static void read_object(struct sp_apply *apply, uint32_t object, const bool *is_taken)
{
    struct route route = {
        .apply = apply,
        .object = object,
        .forest = {.store = apply->store, .object = sp_store_object(apply->store, object)},
    };
    uint32_t function_count = apply->request.function_count;
    for (uint32_t function = 0; function < function_count; function++) {
        const char *name = sp_forest_spelling(
            &route.forest, apply->request.functions[function].name, &route.forest.arena);
        sp_index_set(&route.forest.functions, sp_symbol_plain_hash(name), function);
    }
    if (!(route.forest.object->line_flags & SP_LINES_MD5_NAMES))
        find_bare_names(&route);
    for (uint32_t function = 0; function < function_count; function++)
        if (!is_taken[function] && apply->request.functions[function].block_count)
            find_function(&route, function);

    bool unit_is_believed = is_believed(&route);
    for (size_t number = 0; number < route.findings.count; number++) {
        submit(&route, &route.findings.items[number], unit_is_believed);
        destroy_finding(&route.findings.items[number]);
    }
    for (uint32_t function = 0; function < function_count && unit_is_believed; function++)
        if (!is_taken[function])
            note_facts(&route, function);
    if (unit_is_believed)
        SP_ARRAY_PUSH(&apply->objects, object);
    SP_ARRAY_DESTROY(&route.findings);
    sp_forest_destroy(&route.forest);
}

static bool has_claim_on(const struct sp_apply *apply, uint32_t function, uint32_t recording)
{
    const struct sp_outcome_function *outcome = &apply->functions[function].outcome;
    return outcome->claims.count &&
           sp_store_object(apply->store, outcome->claims.items[outcome->claims.count - 1].object)
                   ->recording == recording;
}

void sp_apply_read_lines(struct sp_apply *apply, uint32_t recording)
{
    const struct sp_store_recording *stored = sp_store_recording(apply->store, recording);
    bool *is_taken = SP_ARENA_NEW(&apply->arena, bool, apply->request.function_count);
    for (uint32_t function = 0; function < apply->request.function_count; function++)
        is_taken[function] = has_claim_on(apply, function, recording);
    for (uint32_t object = stored->first_object;
         object < stored->first_object + stored->object_count; object++)
        if (sp_store_object(apply->store, object)->line_function_count)
            read_object(apply, object, is_taken);
}
