/* Carries counts between handlers that are no mates, but of one family.
 *
 * An old handler without a mate leaves its executions to the new one that is most like it, as when
 * two instructions were merged.  A new handler without a mate gets a part of those of the old one
 * that is most like it, as when an instruction was specialised: inference would give it nothing.
 * The dispatch runs as often as before.  A handler then behaves like its greatest giver. */
#include "apply/source/by_probes.h"
#include "base/count.h"

/* What a new handler is given. */
struct legacy {
    uint64_t total;  /* on the engine's scale */
    uint32_t giver;  /* of the greatest part */
    bool is_changed; /* it has more, or less, than its mate had */
};

struct estate {
    const struct sp_apply_recording *recording;
    struct sp_apply_pair *pair;
    const struct sp_handlers *old;
    const struct sp_handlers *new;
    struct legacy *legacies; /* by new handler */
    uint64_t budget;         /* of blocks to match */
    struct sp_arena arena;
};

static uint64_t executions(const struct estate *estate, uint32_t old_handler)
{
    return estate->pair->counts.edges[estate->old->items[old_handler].edge].count;
}

static uint32_t heir_of(const struct estate *estate, uint32_t old_handler)
{
    const struct sp_handler *handler = &estate->old->items[old_handler];
    return handler->mate != SP_NONE ? handler->mate : handler->relative;
}

static void give_to_heirs(struct estate *estate)
{
    for (uint32_t giver = 0; giver < estate->old->count; giver++) {
        uint64_t count = executions(estate, giver);
        if (!count || heir_of(estate, giver) == SP_NONE)
            continue;
        struct legacy *legacy = &estate->legacies[heir_of(estate, giver)];
        if (!legacy->total || count > executions(estate, legacy->giver))
            legacy->giver = giver;
        legacy->total =
            sp_count_add(legacy->total, sp_apply_scale(estate->recording->apply,
                                                       estate->recording->number, count));
        legacy->is_changed |= estate->old->items[giver].mate == SP_NONE;
    }
}

/* The new handler that has the executions of the old one which NEWCOMER is like, or SP_NONE. */
static uint32_t sponsor_of(const struct estate *estate, uint32_t newcomer)
{
    uint32_t relative = estate->new->items[newcomer].relative;
    if (relative == SP_NONE || estate->legacies[newcomer].total)
        return SP_NONE;
    return heir_of(estate, relative);
}

static void share_with_newcomers(struct estate *estate)
{
    uint32_t count = estate->new->count;
    uint32_t *sponsors = SP_ARENA_NEW(&estate->arena, uint32_t, count);
    uint32_t *dependants = SP_ARENA_NEW(&estate->arena, uint32_t, count);
    for (uint32_t taker = 0; taker < count; taker++) {
        sponsors[taker] = sponsor_of(estate, taker);
        if (sponsors[taker] != SP_NONE)
            dependants[sponsors[taker]]++;
    }
    const struct legacy *whole =
        SP_ARENA_COPY(&estate->arena, struct legacy, estate->legacies, count);
    for (uint32_t taker = 0; taker < count; taker++) {
        uint32_t sponsor = sponsors[taker];
        if (sponsor == SP_NONE || !whole[sponsor].total)
            continue;
        uint64_t part = sp_count_scale(whole[sponsor].total, FAMILY_PERCENT,
                                       UINT64_C(100) * dependants[sponsor]);
        estate->legacies[taker] = (struct legacy){part, whole[sponsor].giver, true};
        estate->legacies[sponsor].total = sp_count_subtract(estate->legacies[sponsor].total, part);
        estate->legacies[sponsor].is_changed = true;
    }
}

/* One large handler may have many relatives, and is matched with each. */
static bool can_afford(struct estate *estate, uint32_t giver, uint32_t taker)
{
    const struct sp_handler *old = &estate->old->items[giver];
    const struct sp_handler *new = &estate->new->items[taker];
    uint64_t cost = (uint64_t)(old->end - old->head) + (new->end - new->head);
    if (cost > estate->budget)
        return false;
    estate->budget -= cost;
    return true;
}

/* The old COUNT of a block or edge of the greatest giver, as it is in the taker. */
static struct sp_apply_count inherited(const struct estate *estate, const struct legacy *legacy,
                                       struct sp_apply_count count, bool is_sure)
{
    count.count = sp_count_scale(count.count, legacy->total, executions(estate, legacy->giver));
    if (!is_sure)
        count.evidence = SP_MIN(count.evidence, SP_CONFIDENCE_WEAK);
    return count;
}

static void inherit(struct estate *estate, uint32_t taker)
{
    const struct legacy *legacy = &estate->legacies[taker];
    struct sp_apply_old_counts counts = estate->pair->counts;
    struct sp_mapped_counts *evidence = estate->pair->evidence;
    struct sp_slice old = sp_handlers_slice(estate->old, legacy->giver, &estate->arena);
    struct sp_slice new = sp_handlers_slice(estate->new, taker, &estate->arena);
    struct sp_block_match match = sp_match_slices(&old, &new, &estate->arena);
    bool is_mate = estate->new->items[taker].mate == legacy->giver;
    for (uint32_t block = 0; block < new.shape.block_count; block++) {
        uint32_t whole = new.whole_block[block];
        if (whole == SP_NONE)
            continue;
        evidence->block_methods[whole] = match.method[block];
        evidence->blocks[whole] = (struct sp_apply_count){0};
        if (match.old_block[block] != SP_NONE)
            evidence->blocks[whole] =
                inherited(estate, legacy, counts.blocks[old.whole_block[match.old_block[block]]],
                          is_mate && match.method[block] != SP_BLOCK_BY_POSITION);
    }
    for (uint32_t edge = 0; edge < new.shape.edge_count; edge++) {
        struct sp_apply_count *count = &evidence->edges[new.whole_edge[edge]];
        if (match.old_edge[edge] == SP_NONE)
            *count = (struct sp_apply_count){.is_new = count->is_new};
        else
            *count = inherited(estate, legacy, counts.edges[old.whole_edge[match.old_edge[edge]]],
                               !edge || (is_mate && match.method[new.shape.edges[edge].source] !=
                                                        SP_BLOCK_BY_POSITION));
    }
}

/* Those blocks of a handler without a mate count as matched that its heir has too. */
static void note_match_kinds(struct estate *estate, uint32_t giver, uint32_t heir)
{
    struct sp_slice old = sp_handlers_slice(estate->old, giver, &estate->arena);
    struct sp_slice new = sp_handlers_slice(estate->new, heir, &estate->arena);
    struct sp_block_match match = sp_match_slices(&old, &new, &estate->arena);
    for (uint32_t block = SP_SLICE_HEAD; block < new.shape.block_count; block++) {
        if (match.old_block[block] != SP_NONE)
            estate->pair->match_kinds[old.whole_block[match.old_block[block]]] =
                match.method[block];
    }
}

void sp_apply_carry_handlers(const struct sp_apply_recording *recording, struct sp_apply_pair *pair)
{
    const struct sp_handlers *sides = pair->match.handlers;
    if (!sides)
        return;
    struct estate estate = {.recording = recording,
                            .pair = pair,
                            .old = &sides[SP_OLD],
                            .new = &sides[SP_NEW],
                            .budget = FAMILY_BLOCK_LIMIT};
    estate.legacies = SP_ARENA_NEW(&estate.arena, struct legacy, estate.new->count);
    give_to_heirs(&estate);
    share_with_newcomers(&estate);
    for (uint32_t taker = 0; taker < estate.new->count; taker++) {
        const struct legacy *legacy = &estate.legacies[taker];
        if (legacy->is_changed && legacy->total && can_afford(&estate, legacy->giver, taker))
            inherit(&estate, taker);
    }
    for (uint32_t giver = 0; giver < estate.old->count; giver++) {
        uint32_t heir = estate.old->items[giver].relative;
        if (heir != SP_NONE && executions(&estate, giver) && can_afford(&estate, giver, heir))
            note_match_kinds(&estate, giver, heir);
    }
    sp_arena_destroy(&estate.arena);
}
