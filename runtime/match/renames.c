/* Finds the functions whose names have changed.
 *
 * A free new function is compared with the free old ones that share its body, its base name or a
 * rare feature, and with those that its matched callers used to call in its place.  A pair is
 * accepted when each is clearly the other's best.  Look-alikes that nothing tells apart thus stay
 * unmatched rather than be swapped.  Each function meets a bounded number of others. */
#include "base/index.h"
#include "base/memory.h"
#include "base/search.h"
#include "match/blocks.h"
#include "match/function_table.h"
#include "match/parameters.h"
#include "symbol/names.h"

/* A function filed under a feature, or under the new function that is called in its place. */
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
    struct sp_function_table *function_table;
    struct sp_index by_name[2]; /* the functions that were free at the start */
    posting_list features;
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

static bool is_free(const struct sp_function_table_entry *entry)
{
    return entry->mate == SP_NONE && !entry->is_foreign;
}

static void file_old_functions(struct search *search)
{
    struct sp_function_table *function_table = search->function_table;
    for (uint32_t index = 0; index < function_table->count[SP_OLD]; index++) {
        const struct sp_function_table_entry *entry = &function_table->entries[SP_OLD][index];
        if (!is_free(entry))
            continue;
        SP_ARRAY_PUSH(&search->features, (struct posting){entry->body_hash, index});
        SP_ARRAY_PUSH(&search->features, (struct posting){entry->base_hash, index});
        const struct sp_feature_list *sets =
            sp_function_table_feature_set(function_table, SP_OLD, index)->sets;
        for (int kind = SP_FEATURE_STRICT; kind <= SP_FEATURE_CALLEE; kind++)
            for (size_t i = 0; i < sets[kind].count; i++)
                SP_ARRAY_PUSH(&search->features,
                              (struct posting){sets[kind].features[i].key, index});
    }
    SP_ARRAY_SORT(&search->features, compare_postings);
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
        if (old_callee != SP_NONE &&
            search->function_table->entries[SP_OLD][old_callee].plain_hash !=
                search->function_table->entries[SP_NEW][callee].plain_hash)
            SP_ARRAY_PUSH(&search->votes, (struct posting){callee, old_callee});
    }
    sp_arena_destroy(&arena);
}

static void collect_votes(struct search *search)
{
    struct sp_function_table *function_table = search->function_table;
    for (uint32_t index = 0; index < function_table->count[SP_NEW]; index++) {
        struct sp_function_table_entry *caller = &function_table->entries[SP_NEW][index];
        if (caller->mate == SP_NONE || caller->has_voted)
            continue;
        caller->has_voted = true;
        collect_votes_of(search, function_table->entries[SP_OLD][caller->mate].shape,
                         caller->shape);
    }
    SP_ARRAY_COMBINE(&search->votes, compare_postings, NULL);
}

static void rate(struct search *search, struct sp_pair pair, bool is_called_instead)
{
    const struct sp_function_table_entry *old =
        &search->function_table->entries[SP_OLD][pair.index[SP_OLD]];
    const struct sp_function_table_entry *new =
        &search->function_table->entries[SP_NEW][pair.index[SP_NEW]];
    const struct sp_feature_set *feature_set =
        sp_function_table_feature_set(search->function_table, SP_NEW, pair.index[SP_NEW]);
    bool same_body = old->body_hash == new->body_hash;
    bool same_base_name = old->base_hash == new->base_hash;
    double similarity = same_body ? 1 : 0;
    if (old->shape->block_count)
        similarity = sp_similarity_of_bodies(old->feature_set, feature_set);

    bool is_plausible = same_body;
    if (same_base_name || is_called_instead)
        is_plausible |= similarity >= rename_weights.least_similarity_with_hint;
    else if (similarity >= rename_weights.least_similarity)
        is_plausible |= sp_shape_size(new->shape) >= SUBSTANTIAL_SIZE;
    if (!is_plausible)
        return;

    double names = sp_similarity_of_names(old->feature_set, feature_set);
    double score = similarity + rename_weights.same_body * same_body +
                   rename_weights.same_base_name * same_base_name +
                   rename_weights.called_instead * is_called_instead;
    if (old->is_numbered)
        score += rename_weights.same_name * (old->plain_hash == new->plain_hash);
    else if (names >= rename_weights.least_name_similarity)
        score += rename_weights.name_similarity * names;
    SP_ARRAY_PUSH(&search->candidates, (struct candidate){pair, score});
}

/* Rates all the free functions filed under KEY, or none if they are too many. */
static void meet(struct search *search, uint32_t new_function, const posting_list *list,
                 uint64_t key)
{
    size_t start = SP_SEARCH_FROM(list->items, list->count, key, key);
    size_t end = start;
    while (end < list->count && list->items[end].key == key && end - start <= RENAME_CANDIDATES)
        end++;
    if (end - start > RENAME_CANDIDATES || search->met_count >= RENAME_CANDIDATES)
        return;
    for (size_t i = start; i < end; i++) {
        uint32_t old_function = list->items[i].old_function;
        if (search->last_met[old_function] == search->visit ||
            !is_free(&search->function_table->entries[SP_OLD][old_function]))
            continue;
        search->last_met[old_function] = search->visit;
        search->met_count++;
        rate(search, (struct sp_pair){{old_function, new_function}}, list == &search->votes);
    }
}

static void find_candidates(struct search *search, uint32_t index)
{
    const struct sp_function_table_entry *entry = &search->function_table->entries[SP_NEW][index];
    search->visit++;
    search->met_count = 0;
    meet(search, index, &search->votes, index);
    meet(search, index, &search->features, entry->body_hash);
    meet(search, index, &search->features, entry->base_hash);
    const struct sp_feature_list *sets =
        sp_function_table_feature_set(search->function_table, SP_NEW, index)->sets;
    static const enum sp_feature_kind kinds[] = {SP_FEATURE_STRICT, SP_FEATURE_CALLEE,
                                                 SP_FEATURE_LOOSE};
    for (size_t kind = 0; kind < SP_COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < sets[kinds[kind]].count; i++)
            meet(search, index, &search->features, sets[kinds[kind]].features[i].key);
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
        standings[side] = SP_ALLOCATE(struct standing, search->function_table->count[side]);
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
        if (candidate->score >= rival + rename_weights.margin) {
            sp_function_table_join(search->function_table, candidate->pair);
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
    struct sp_function_table *function_table = search->function_table;
    search->last_met =
        SP_ARENA_NEW(&function_table->arena, uint32_t, function_table->count[SP_OLD]);
    file_old_functions(search);
    for (int round = 0; round < RENAME_ROUNDS; round++) {
        collect_votes(search);
        search->candidates.count = 0;
        for (uint32_t index = 0; index < function_table->count[SP_NEW]; index++)
            if (is_free(&function_table->entries[SP_NEW][index]))
                find_candidates(search, index);
        if (!accept_clear_winners(search))
            break;
    }
}

void sp_function_table_find_renames(struct sp_function_table *function_table)
{
    struct search search = {.function_table = function_table};
    for (int side = SP_OLD; side <= SP_NEW; side++)
        for (uint32_t index = 0; index < function_table->count[side]; index++)
            if (is_free(&function_table->entries[side][index]))
                sp_index_set(&search.by_name[side], function_table->entries[side][index].plain_hash,
                             index);
    if (search.by_name[SP_OLD].count && search.by_name[SP_NEW].count)
        run_rounds(&search);
    sp_index_destroy(&search.by_name[SP_OLD]);
    sp_index_destroy(&search.by_name[SP_NEW]);
    SP_ARRAY_DESTROY(&search.features);
    SP_ARRAY_DESTROY(&search.votes);
    SP_ARRAY_DESTROY(&search.candidates);
}
