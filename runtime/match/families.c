/* Pairs the handlers of two dispatches.
 *
 * Equal names pair first.  The rest are compared by the words of their names, the vocabulary of
 * their blocks and their callees.  Each of these weighs as much as it is rare, so a prefix that all
 * names have, or the code that fetches the next instruction, counts for nothing. */
#include <limits.h>
#include <math.h>

#include "base/hash.h"
#include "base/heap.h"
#include "base/index.h"
#include "match/handlers.h"
#include "match/parameters.h"
#include "match/similarity.h"
#include "symbol/names.h"

enum {
    WEIGHT_UNIT = 16
};

enum aspect {
    NAME,
    BODY,
    ASPECT_COUNT
};

struct member {
    SP_ARRAY(struct sp_feature) features[ASPECT_COUNT];
    struct sp_feature_list sets[ASPECT_COUNT];
    bool is_ambiguous; /* the other side uses its name more often, or less */
    double best_similarity;
};

struct families {
    struct sp_handlers *sides;
    struct member *members[2];
    struct sp_index holders; /* for each trait, how many handlers have it */
    SP_ARRAY(struct sp_pair) offers;
    struct sp_heap queue;
    struct sp_arena arena;
};

static void join_if_free(struct sp_handlers *sides, struct sp_pair pair)
{
    struct sp_handler *old = &sides[SP_OLD].items[pair.index[SP_OLD]];
    struct sp_handler *new = &sides[SP_NEW].items[pair.index[SP_NEW]];
    if (old->mate != SP_NONE || new->mate != SP_NONE)
        return;
    old->mate = pair.index[SP_NEW];
    new->mate = pair.index[SP_OLD];
    old->relative = new->relative = SP_NONE;
}

/* Two cases now share a body, or no longer do. */
static void relate_namesakes(struct families *families, struct sp_pair pair)
{
    for (int side = SP_OLD; side <= SP_NEW; side++) {
        struct sp_handler *handler = &families->sides[side].items[pair.index[side]];
        if (handler->mate == SP_NONE) {
            handler->relative = pair.index[!side];
            families->members[side][pair.index[side]].best_similarity = 1;
        }
    }
}

/* Several switches may have the same cases.  Unless they are as many as before, names cannot tell
 * which is which, and neither can similarity. */
static void pair_by_names(struct families *families)
{
    struct sp_pairing pairing = {0};
    struct sp_index uses[2] = {0};
    for (int side = SP_OLD; side <= SP_NEW; side++) {
        for (uint32_t number = 0; number < families->sides[side].count; number++) {
            const struct sp_handler *handler = &families->sides[side].items[number];
            for (uint32_t name = 0; name < handler->name_count; name++) {
                uint64_t key = sp_hash_string(handler->names[name].text);
                sp_pairing_add(&pairing, side, key, number);
                sp_index_set(&uses[side], key, sp_index_intern(&uses[side], key, 0) + 1);
            }
        }
    }
    sp_pairing_run(&pairing, SP_REPEATS_IF_AS_MANY);
    for (size_t place = 0; place < pairing.pairs.count; place++)
        join_if_free(families->sides, pairing.pairs.items[place]);
    for (size_t place = 0; place < pairing.pairs.count; place++)
        relate_namesakes(families, pairing.pairs.items[place]);
    for (int side = SP_OLD; side <= SP_NEW; side++) {
        for (uint32_t number = 0; number < families->sides[side].count; number++) {
            uint64_t key = sp_hash_string(families->sides[side].items[number].names[0].text);
            uint32_t others = sp_index_find(&uses[!side], key);
            families->members[side][number].is_ambiguous =
                others != SP_NONE && others != sp_index_find(&uses[side], key);
        }
    }
    sp_index_destroy(&uses[SP_OLD]);
    sp_index_destroy(&uses[SP_NEW]);
    sp_pairing_destroy(&pairing);
}

static void add_feature(struct member *member, enum aspect aspect, uint64_t value)
{
    SP_ARRAY_PUSH(&member->features[aspect], (struct sp_feature){sp_hash_mix(aspect, value), 0});
}

/* Whatever the locale. */
static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* "LOAD_NAME" and "LoadName" have the same two words.  Runs of letters within a word count too, so
 * that "ADDI" is like "ADD". */
static void add_words(struct member *member, const char *name)
{
    uint64_t word = 0;
    uint32_t last_three = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '_')
            continue;
        uint8_t letter = (uint8_t)(is_upper(*at) ? *at - 'A' + 'a' : *at);
        word = sp_hash_mix(word, letter);
        last_three = (last_three << CHAR_BIT | letter) & 0xffffff;
        if (last_three > letter)
            add_feature(member, NAME, last_three);
        if (!at[1] || at[1] == '_' || (*at >= 'a' && *at <= 'z' && is_upper(at[1]))) {
            add_feature(member, NAME, word);
            word = last_three = 0;
        }
    }
}

static void add_body(struct member *member, const struct sp_handlers *handlers,
                     const struct sp_handler *handler)
{
    const struct sp_shape *shape = &handlers->shape;
    uint64_t vocabulary = 0;
    for (uint32_t block = handler->head; block < handler->end; block++) {
        vocabulary |= shape->blocks[block].vocabulary;
        add_feature(member, BODY, shape->blocks[block].strict_hash);
    }
    for (unsigned bit = 0; bit < SP_VOCABULARY_BITS; bit++) {
        if (vocabulary >> bit & 1)
            add_feature(member, BODY, bit);
    }
    for (uint32_t call = handlers->first_call[handler->head];
         call < handlers->first_call[handler->end]; call++) {
        if (shape->calls[call].callee)
            add_feature(member, BODY, sp_symbol_base_hash(shape->calls[call].callee));
    }
}

static void collect_traits(struct families *families, enum sp_side side, uint32_t number)
{
    const struct sp_handler *handler = &families->sides[side].items[number];
    struct member *member = &families->members[side][number];
    for (uint32_t name = 0; name < handler->name_count; name++)
        add_words(member, handler->names[name].text);
    add_body(member, &families->sides[side], handler);
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        SP_ARRAY_COMBINE(&member->features[aspect], sp_feature_compare, NULL);
        for (size_t place = 0; place < member->features[aspect].count; place++) {
            uint64_t key = member->features[aspect].items[place].key;
            sp_index_set(&families->holders, key, sp_index_intern(&families->holders, key, 0) + 1);
        }
    }
}

/* A trait weighs the bits that it takes to single out its holders. */
static void weigh_traits(struct families *families, struct member *member)
{
    uint32_t all = families->sides[SP_OLD].count + families->sides[SP_NEW].count;
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        struct sp_feature_list *set = &member->sets[aspect];
        set->count = member->features[aspect].count;
        set->features = SP_ARENA_COPY(&families->arena, struct sp_feature,
                                      member->features[aspect].items, set->count);
        SP_ARRAY_DESTROY(&member->features[aspect]);
        for (struct sp_feature *feature = set->features; feature < set->features + set->count;
             feature++) {
            uint32_t holders = sp_index_find(&families->holders, feature->key);
            feature->weight = (uint64_t)(WEIGHT_UNIT * log2((double)all / holders));
            set->weight += feature->weight;
        }
    }
}

static void compare(struct families *families, struct sp_pair pair)
{
    const struct member *old = &families->members[SP_OLD][pair.index[SP_OLD]];
    const struct member *new = &families->members[SP_NEW][pair.index[SP_NEW]];
    unsigned single_count = 0;
    for (int side = SP_OLD; side <= SP_NEW; side++)
        single_count += families->sides[side].items[pair.index[side]].mate == SP_NONE;
    if (!single_count || old->is_ambiguous || new->is_ambiguous)
        return;
    double names = sp_similarity_of_sets(&old->sets[NAME], &new->sets[NAME]);
    double similarity =
        handler_limits.name_share * names +
        (1 - handler_limits.name_share) * sp_similarity_of_sets(&old->sets[BODY], &new->sets[BODY]);
    for (int side = SP_OLD; side <= SP_NEW; side++) {
        struct sp_handler *handler = &families->sides[side].items[pair.index[side]];
        struct member *member = &families->members[side][pair.index[side]];
        if (handler->mate == SP_NONE && similarity > member->best_similarity) {
            member->best_similarity = similarity;
            bool is_related = similarity >= handler_limits.least_for_relatives[side] &&
                              names >= handler_limits.least_in_names;
            handler->relative = is_related ? pair.index[!side] : SP_NONE;
        }
    }
    if (single_count == 2 && similarity >= handler_limits.least_for_mates) {
        sp_heap_push(&families->queue, -similarity, (uint32_t)families->offers.count);
        SP_ARRAY_PUSH(&families->offers, pair);
    }
}

static void pair_by_similarity(struct families *families)
{
    struct sp_handlers *sides = families->sides;
    for (int side = SP_OLD; side <= SP_NEW; side++)
        for (uint32_t number = 0; number < sides[side].count; number++)
            collect_traits(families, side, number);
    for (int side = SP_OLD; side <= SP_NEW; side++)
        for (uint32_t number = 0; number < sides[side].count; number++)
            weigh_traits(families, &families->members[side][number]);
    for (uint32_t old = 0; old < sides[SP_OLD].count; old++)
        for (uint32_t new = 0; new < sides[SP_NEW].count; new ++)
            compare(families, (struct sp_pair){{old, new}});
    for (struct sp_heap_item item; sp_heap_pop(&families->queue, &item);) {
        struct sp_pair pair = families->offers.items[item.value];
        double best = SP_MAX(families->members[SP_OLD][pair.index[SP_OLD]].best_similarity,
                             families->members[SP_NEW][pair.index[SP_NEW]].best_similarity);
        if (-item.key >= handler_limits.least_share_of_best * best)
            join_if_free(sides, pair);
    }
}

void sp_handlers_pair(struct sp_handlers *sides)
{
    struct families families = {.sides = sides};
    for (int side = SP_OLD; side <= SP_NEW; side++)
        families.members[side] = SP_ARENA_NEW(&families.arena, struct member, sides[side].count);
    pair_by_names(&families);
    if ((uint64_t)sides[SP_OLD].count * sides[SP_NEW].count <= COMPARISON_LIMIT)
        pair_by_similarity(&families);
    sp_index_destroy(&families.holders);
    SP_ARRAY_DESTROY(&families.offers);
    sp_heap_destroy(&families.queue);
    sp_arena_destroy(&families.arena);
}
