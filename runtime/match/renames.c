/* Finds the functions whose names have changed.
 *
 * A free new function is compared with the free old ones that share its body, its base name or a
 * rare trait, and with those that its matched callers used to call in its place.  A pair is
 * accepted when each is clearly the other's best.  Look-alikes that nothing tells apart thus stay
 * unmatched rather than be swapped.  Each function meets a bounded number of others. */
#include "base/index.h"
#include "base/memory.h"
#include "base/search.h"
#include "match/blocks.h"
#include "match/function_table.h"
#include "symbol/names.h"

enum {
    MOST_ROUNDS = 4,
    MOST_CANDIDATES = 48, /* for one function, and with one trait */
};

static const struct {
    double same_body;
    double same_base_name;
    double same_name; /* of a numbered function, so only a hint */
    double called_instead;
    double name_likeness;
    double least_name_likeness; /* less is chance */
    double least_likeness;      /* of bodies, with nothing else in favour */
    double least_likeness_with_hint;
    double margin;
} weights = {
    .same_body = 1,
    .same_base_name = 0.75,
    .same_name = 0.1,
    .called_instead = 0.6,
    .name_likeness = 0.3,
    .least_name_likeness = 0.4,
    .least_likeness = 0.6,
    .least_likeness_with_hint = 0.25,
    .margin = 0.03,
};

/* A function filed under a trait, or under the new function that is called in its place. */
struct posting {
    uint64_t key;
    uint32_t old_function;
};

typedef SP_ARRAY(struct posting) posting_list;

struct candidate {
    struct sp_pair pair;
    double score;
};

struct search {
    struct sp_roster *roster;
    struct sp_index by_name[2]; /* the functions that were free at the start */
    posting_list traits;
    posting_list votes;
    SP_ARRAY(struct candidate) candidates;
    uint32_t *last_met; /* by old function: the visit in which it was last rated */
    uint32_t visit;
    uint32_t met_count;
};

static int compare_postings(const void *left_item, const void *right_item)
{
    const struct posting *left = left_item;
    const struct posting *right = right_item;
    int order = SP_COMPARE(left->key, right->key);
    return order ? order : SP_COMPARE(left->old_function, right->old_function);
}

static bool is_free(const struct sp_roster_entry *entry)
{
    return entry->mate == SP_NONE && !entry->is_foreign;
}

static void file_old_functions(struct search *search)
{
    struct sp_roster *roster = search->roster;
    for (uint32_t index = 0; index < roster->count[SP_OLD]; index++) {
        const struct sp_roster_entry *entry = &roster->entries[SP_OLD][index];
        if (!is_free(entry))
            continue;
        SP_ARRAY_PUSH(&search->traits, (struct posting){entry->body_hash, index});
        SP_ARRAY_PUSH(&search->traits, (struct posting){entry->base_hash, index});
        const struct sp_trait_set *sets = sp_roster_portrait(roster, SP_OLD, index)->sets;
        for (int kind = SP_TRAIT_STRICT; kind <= SP_TRAIT_CALLEE; kind++)
            for (size_t i = 0; i < sets[kind].count; i++)
                SP_ARRAY_PUSH(&search->traits, (struct posting){sets[kind].traits[i].key, index});
    }
    SP_ARRAY_SORT(&search->traits, compare_postings);
}

static uint32_t find_callee(const struct search *search, enum sp_side side,
                            const struct sp_shape_call *call)
{
    if (!call->callee)
        return SP_NONE;
    return sp_index_find(&search->by_name[side], sp_symbol_plain_hash(call->callee));
}

static bool calls_free_function(const struct search *search, enum sp_side side,
                                const struct sp_shape *shape)
{
    for (uint32_t call = 0; call < shape->call_count; call++)
        if (find_callee(search, side, &shape->calls[call]) != SP_NONE)
            return true;
    return false;
}

static void collect_votes_of(struct search *search, const struct sp_shape *old,
                             const struct sp_shape *new)
{
    if (!calls_free_function(search, SP_OLD, old) || !calls_free_function(search, SP_NEW, new))
        return;
    struct sp_arena arena = {0};
    const uint32_t *old_call = sp_match_blocks(old, new, &arena).old_call;
    for (uint32_t call = 0; call < new->call_count; call++) {
        uint32_t callee = find_callee(search, SP_NEW, &new->calls[call]);
        if (callee == SP_NONE || old_call[call] == SP_NONE)
            continue;
        uint32_t old_callee = find_callee(search, SP_OLD, &old->calls[old_call[call]]);
        /* A numbered name that is still called may well mean another function. */
        if (old_callee != SP_NONE && search->roster->entries[SP_OLD][old_callee].plain_hash !=
                                         search->roster->entries[SP_NEW][callee].plain_hash)
            SP_ARRAY_PUSH(&search->votes, (struct posting){callee, old_callee});
    }
    sp_arena_release(&arena);
}

static void collect_votes(struct search *search)
{
    struct sp_roster *roster = search->roster;
    for (uint32_t index = 0; index < roster->count[SP_NEW]; index++) {
        struct sp_roster_entry *caller = &roster->entries[SP_NEW][index];
        if (caller->mate == SP_NONE || caller->has_voted)
            continue;
        caller->has_voted = true;
        collect_votes_of(search, roster->entries[SP_OLD][caller->mate].shape, caller->shape);
    }
    SP_ARRAY_COMBINE(&search->votes, compare_postings, NULL);
}

static void rate(struct search *search, struct sp_pair pair, bool is_called_instead)
{
    const struct sp_roster_entry *old = &search->roster->entries[SP_OLD][pair.index[SP_OLD]];
    const struct sp_roster_entry *new = &search->roster->entries[SP_NEW][pair.index[SP_NEW]];
    const struct sp_portrait *portrait =
        sp_roster_portrait(search->roster, SP_NEW, pair.index[SP_NEW]);
    bool same_body = old->body_hash == new->body_hash;
    bool same_base_name = old->base_hash == new->base_hash;
    double likeness = same_body ? 1 : 0;
    if (old->shape->block_count)
        likeness = sp_likeness_of_bodies(old->portrait, portrait);

    bool is_plausible = same_body;
    if (same_base_name || is_called_instead)
        is_plausible |= likeness >= weights.least_likeness_with_hint;
    else if (likeness >= weights.least_likeness)
        is_plausible |= sp_roster_is_substantial(new->shape);
    if (!is_plausible)
        return;

    double names = sp_likeness_of_names(old->portrait, portrait);
    double score = likeness + weights.same_body * same_body +
                   weights.same_base_name * same_base_name +
                   weights.called_instead * is_called_instead;
    if (old->is_numbered)
        score += weights.same_name * (old->plain_hash == new->plain_hash);
    else if (names >= weights.least_name_likeness)
        score += weights.name_likeness * names;
    SP_ARRAY_PUSH(&search->candidates, (struct candidate){pair, score});
}

/* Rates all the free functions filed under KEY, or none if they are too many. */
static void meet(struct search *search, uint32_t new_function, const posting_list *list,
                 uint64_t key)
{
    size_t start = SP_SEARCH_FROM(list->items, list->count, key, key);
    size_t end = start;
    while (end < list->count && list->items[end].key == key && end - start <= MOST_CANDIDATES)
        end++;
    if (end - start > MOST_CANDIDATES || search->met_count >= MOST_CANDIDATES)
        return;
    for (size_t i = start; i < end; i++) {
        uint32_t old_function = list->items[i].old_function;
        if (search->last_met[old_function] == search->visit ||
            !is_free(&search->roster->entries[SP_OLD][old_function]))
            continue;
        search->last_met[old_function] = search->visit;
        search->met_count++;
        rate(search, (struct sp_pair){{old_function, new_function}}, list == &search->votes);
    }
}

static void find_candidates(struct search *search, uint32_t index)
{
    const struct sp_roster_entry *entry = &search->roster->entries[SP_NEW][index];
    search->visit++;
    search->met_count = 0;
    meet(search, index, &search->votes, index);
    meet(search, index, &search->traits, entry->body_hash);
    meet(search, index, &search->traits, entry->base_hash);
    const struct sp_trait_set *sets = sp_roster_portrait(search->roster, SP_NEW, index)->sets;
    static const enum sp_trait_kind kinds[] = {SP_TRAIT_STRICT, SP_TRAIT_CALLEE, SP_TRAIT_LOOSE};
    for (size_t kind = 0; kind < SP_COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < sets[kinds[kind]].count; i++)
            meet(search, index, &search->traits, sets[kinds[kind]].traits[i].key);
}

/* The two best scores that a function has with any other. */
struct standing {
    double best;
    double second;
};

static void note_score(struct standing *standing, double score)
{
    standing->second = SP_MAX(standing->second, SP_MIN(standing->best, score));
    standing->best = SP_MAX(standing->best, score);
}

static bool accept_clear_winners(struct search *search)
{
    struct standing *standings[2];
    for (int side = SP_OLD; side <= SP_NEW; side++) {
        standings[side] = SP_ALLOCATE(struct standing, search->roster->count[side]);
        for (size_t i = 0; i < search->candidates.count; i++) {
            const struct candidate *candidate = &search->candidates.items[i];
            note_score(&standings[side][candidate->pair.index[side]], candidate->score);
        }
    }
    bool has_accepted = false;
    for (size_t i = 0; i < search->candidates.count; i++) {
        const struct candidate *candidate = &search->candidates.items[i];
        double rival = SP_MAX(standings[SP_OLD][candidate->pair.index[SP_OLD]].second,
                              standings[SP_NEW][candidate->pair.index[SP_NEW]].second);
        if (candidate->score >= rival + weights.margin) {
            sp_roster_join(search->roster, candidate->pair);
            has_accepted = true;
        }
    }
    free(standings[SP_OLD]);
    free(standings[SP_NEW]);
    return has_accepted;
}

/* One pair settled may settle its rivals, and its calls may show further renames. */
static void run_rounds(struct search *search)
{
    struct sp_roster *roster = search->roster;
    search->last_met = SP_ARENA_NEW(&roster->arena, uint32_t, roster->count[SP_OLD]);
    file_old_functions(search);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        collect_votes(search);
        search->candidates.count = 0;
        for (uint32_t index = 0; index < roster->count[SP_NEW]; index++)
            if (is_free(&roster->entries[SP_NEW][index]))
                find_candidates(search, index);
        if (!accept_clear_winners(search))
            break;
    }
}

void sp_roster_find_renames(struct sp_roster *roster)
{
    struct search search = {.roster = roster};
    for (int side = SP_OLD; side <= SP_NEW; side++)
        for (uint32_t index = 0; index < roster->count[side]; index++)
            if (is_free(&roster->entries[side][index]))
                sp_index_set(&search.by_name[side], roster->entries[side][index].plain_hash, index);
    if (search.by_name[SP_OLD].count && search.by_name[SP_NEW].count)
        run_rounds(&search);
    sp_index_release(&search.by_name[SP_OLD]);
    sp_index_release(&search.by_name[SP_NEW]);
    SP_ARRAY_RELEASE(&search.traits);
    SP_ARRAY_RELEASE(&search.votes);
    SP_ARRAY_RELEASE(&search.candidates);
}
