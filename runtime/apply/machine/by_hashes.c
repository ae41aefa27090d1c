/* Counts from the hashed machine blocks of another build.
 *
 * Where a function has the same blocks as before they are taken over by number.  Otherwise the
 * matcher pairs them, and a match is trusted by the method that found it.  A function in which too
 * little is found keeps its hotness and no more, since a wrong layout is worse than the old one. */
#include "apply/machine/sources.h"

#include "apply/engine.h"
#include "apply/machine/functions.h"
#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"
#include "disasm/bolt_blocks.h"
#include "match/blocks.h"
#include "symbol/names.h"

struct sp_hash_source {
    struct sp_counter *counter;
    const struct sp_object *object;
    bool is_traced;
    enum sp_sample_kind sample_kind;
    struct sp_code_pairs pairs;
    struct sp_outline outlines[SP_PART_LIMIT]; /* of the function at hand */
};

struct sp_hash_source *sp_hashes_open(struct sp_counter *counter,
                                      const struct sp_recording *recording,
                                      const struct sp_object *object)
{
    struct sp_hash_source *source = SP_ALLOCATE(struct sp_hash_source, 1);
    source->counter = counter;
    source->object = object;
    source->is_traced = recording->source != SP_COUNTS_SAMPLED;
    source->sample_kind = sp_sample_kind_of(recording);
    sp_code_pairs_make(&source->pairs, counter, object);
    return source;
}

static uint64_t in_units(uint64_t executions)
{
    return sp_count_multiply(executions, SP_COUNTS_UNIT);
}

static uint64_t work_of(const struct sp_code_block *block, uint64_t count)
{
    uint64_t work = sp_count_add(sp_count_multiply(count, block->instruction_count),
                                 sp_count_multiply(block->sample_count, SP_TYPICAL_BLOCK_SIZE));
    return in_units(work);
}

static uint64_t old_work(const struct sp_code_pair *pair)
{
    uint64_t work = 0;
    for (uint32_t part = 0; part < SP_PART_LIMIT && pair->old[part]; part++) {
        for (size_t place = 0; place < pair->old[part]->blocks.count; place++) {
            const struct sp_code_block *block = &pair->old[part]->blocks.items[place];
            work = sp_count_add(work, work_of(block, sp_machine_block_runs(block)));
        }
    }
    return work;
}

void sp_hashes_close(struct sp_hash_source *source, bool has_probes)
{
    if (!source)
        return;
    const struct sp_object *object = source->object;
    for (size_t number = 0; number < source->pairs.pairs.count; number++) {
        const struct sp_code_pair *pair = &source->pairs.pairs.items[number];
        bool lacked_probes =
            object->symbols.count &&
            bsearch((const void *)&pair->old_shape.shape.name, (const void *)object->symbols.items,
                    object->symbols.count, sizeof(const char *), sp_names_compare);
        if (!pair->now[0] && (!has_probes || (object->units.count && lacked_probes)))
            sp_counter_credit(source->counter, SP_COUNTED_NOWHERE, old_work(pair));
    }
    for (size_t part = 0; part < SP_PART_LIMIT; part++)
        sp_outline_destroy(&source->outlines[part]);
    sp_code_pairs_destroy(&source->pairs);
    free(source);
}

static const struct sp_code_pair *pair_of(const struct sp_hash_source *source, uint32_t function)
{
    uint32_t number = source->pairs.pair_of[function];
    return number == SP_NONE ? NULL : &source->pairs.pairs.items[number];
}

bool sp_hashes_have_counts(const struct sp_hash_source *source, uint32_t function)
{
    const struct sp_code_pair *pair = pair_of(source, function);
    return pair && (pair->old[0]->entry_count || old_work(pair));
}

bool sp_hashes_are_unchanged(const struct sp_hash_source *source, uint32_t function)
{
    const struct sp_code_pair *pair = pair_of(source, function);
    return source->object->code.hashes == SP_CODE_HASHES_OWN && source->is_traced &&
           sp_shape_body_hash(&pair->old_shape.shape) == sp_shape_body_hash(&pair->new_shape.shape);
}

static bool has_successor(const struct sp_code_block *block, uint32_t id)
{
    for (size_t number = 0; number < block->successors.count; number++) {
        if (block->successors.items[number].block == id)
            return true;
    }
    return false;
}

static bool is_same_block(const struct sp_hash_source *source, const struct sp_code_block *old,
                          const struct sp_code_block *now)
{
    for (size_t number = 0; number < old->successors.count; number++) {
        if (!has_successor(now, old->successors.items[number].block))
            return false;
    }
    /* Some writers give no hashes. */
    if (source->object->code.hashes == SP_CODE_HASHES_OPAQUE || !old->hash)
        return old->instruction_count == now->instruction_count;
    return sp_hash_field(old->hash, SP_HASH_LOOSE) == sp_hash_field(now->hash, SP_HASH_LOOSE);
}

static bool has_same_blocks(const struct sp_hash_source *source, const struct sp_code_pair *pair)
{
    for (uint32_t part = 0; part < SP_PART_LIMIT && pair->old[part]; part++) {
        const struct sp_code_function *old = pair->old[part];
        const struct sp_code_function *now = pair->now[part];
        if (!now || source->object->code.is_depth_first || old->block_count != now->block_count)
            return false;
        for (size_t place = 0; place < old->blocks.count; place++) {
            const struct sp_code_block *block = &old->blocks.items[place];
            if (block->id >= now->blocks.count ||
                !is_same_block(source, block, &now->blocks.items[block->id]))
                return false;
        }
    }
    return true;
}

/* Plain samples miss many blocks that do run. */
static struct sp_apply_count block_count(const struct sp_hash_source *source,
                                         const struct sp_shape_origin *old)
{
    uint64_t samples = old->block ? old->block->sample_count : 0;
    bool is_firm = source->is_traced || samples;
    return (struct sp_apply_count){.count = source->is_traced ? old->count : samples,
                                   .evidence = is_firm ? SP_CONFIDENCE_FIRM : SP_CONFIDENCE_WEAK,
                                   .is_matched = true};
}

/* Edges that are all zero below a block that ran were not counted at all. */
static bool has_edge_counts(const struct sp_hash_source *source, const struct sp_shape_origin *old)
{
    bool is_counted = !old->count;
    for (size_t number = 0; !is_counted && number < old->block->successors.count; number++)
        is_counted = old->block->successors.items[number].count;
    return source->is_traced && is_counted;
}

static void set_block(struct sp_hash_source *source, const struct sp_shape_origin *now,
                      uint64_t count, enum sp_confidence evidence)
{
    uint32_t number = source->outlines[now->part].blocks.items[now->id].first;
    source->counter->graph.flow.blocks[number].count = count;
    source->counter->graph.flow.blocks[number].evidence = evidence;
}

static void set_edge(struct sp_hash_source *source, const struct sp_shape_origin *now,
                     size_t successor, uint64_t count, enum sp_confidence evidence)
{
    const struct sp_outline *outline = &source->outlines[now->part];
    size_t place = outline->blocks.items[now->id].first_successor + successor;
    uint32_t number = outline->successors.items[place].edge;
    source->counter->graph.flow.edges[number].count = count;
    source->counter->graph.flow.edges[number].evidence = evidence;
}

/* The targets of a block's indirect call, if it has one; direct calls follow from its count. */
static void set_targets(struct sp_hash_source *source, const struct sp_code_block *old,
                        const struct sp_shape_origin *now)
{
    struct sp_graph *graph = &source->counter->graph;
    const struct sp_outline_block *block = &source->outlines[now->part].blocks.items[now->id];
    uint32_t first = graph->cfg.blocks.items[block->first].first_instruction;
    const struct sp_instruction *site = NULL;
    for (uint32_t place = 0; old->calls.count && place < block->instruction_count; place++) {
        const struct sp_instruction *instruction = &graph->cfg.instructions.items[first + place];
        if (instruction->kind == SP_INSTRUCTION_INDIRECT_CALL ||
            instruction->kind == SP_INSTRUCTION_INDIRECT_JUMP)
            site = instruction;
    }
    for (size_t number = 0; site && number < old->calls.count; number++) {
        const struct sp_code_call *call = &old->calls.items[number];
        bool is_direct = !call->callee || call->entry;
        for (size_t other = 0; !is_direct && other < now->block->calls.count; other++)
            is_direct = !sp_compare_optional(now->block->calls.items[other].callee, call->callee);
        if (!is_direct)
            *SP_ARRAY_ADD(&graph->outgoing_calls) =
                (struct sp_branch){site->address, sp_counter_find(source->counter, call->callee),
                                   in_units(call->count), 0};
    }
}

static void copy_block(struct sp_hash_source *source, const struct sp_shape_origin *old,
                       const struct sp_shape_origin *now)
{
    set_targets(source, old->block, now);
    if (!has_edge_counts(source, old))
        return;
    for (size_t number = 0; number < now->block->successors.count; number++) {
        uint64_t count = 0;
        for (size_t other = 0; other < old->block->successors.count; other++) {
            const struct sp_code_successor *successor = &old->block->successors.items[other];
            if (successor->block == now->block->successors.items[number].block)
                count = sp_count_add(count, successor->count);
        }
        set_edge(source, now, number, in_units(count), SP_CONFIDENCE_FIRM);
    }
}

static void copy_part(struct sp_hash_source *source, const struct sp_code_pair *pair, uint32_t part)
{
    const struct sp_code_function *function = pair->old[part];
    uint64_t *counts = SP_ALLOCATE(uint64_t, function->block_count);
    counts[0] = function->entry_count;
    for (size_t place = 0; place < function->blocks.count; place++) {
        const struct sp_code_block *block = &function->blocks.items[place];
        for (size_t number = 0; number < block->successors.count; number++) {
            const struct sp_code_successor *successor = &block->successors.items[number];
            counts[successor->block] = sp_count_add(counts[successor->block], successor->count);
        }
    }
    for (size_t place = 0; place < function->blocks.count; place++) {
        const struct sp_code_block *block = &function->blocks.items[place];
        uint64_t own = sp_machine_block_runs(block);
        uint32_t id = block->id;
        counts[id] = source->is_traced ? SP_MAX(counts[id], own) : block->sample_count;
        copy_block(source, &(struct sp_shape_origin){part, id, block, counts[id]},
                   &(struct sp_shape_origin){part, id, &pair->now[part]->blocks.items[id], 0});
    }
    for (uint32_t id = 0; id < function->block_count; id++)
        set_block(source, &(struct sp_shape_origin){.part = part, .id = id}, in_units(counts[id]),
                  counts[id] ? SP_CONFIDENCE_FIRM : SP_CONFIDENCE_WEAK);
    free(counts);
}

/* A call that only one side has is new, renamed, indirect or was never sampled: it proves nothing
 * against a block. */
static struct sp_index common_callees(const struct sp_code_pair *pair)
{
    struct sp_index old = {0};
    struct sp_index common = {0};
    const struct sp_shape *shape = &pair->old_shape.shape;
    for (uint32_t call = 0; call < shape->call_count; call++)
        sp_index_set(&old, sp_symbol_plain_hash(shape->calls[call].callee), 0);
    shape = &pair->new_shape.shape;
    for (uint32_t call = 0; call < shape->call_count; call++) {
        uint64_t hash = sp_symbol_plain_hash(shape->calls[call].callee);
        if (sp_index_find(&old, hash) != SP_NONE)
            sp_index_set(&common, hash, 0);
    }
    sp_index_destroy(&old);
    return common;
}

static enum sp_count_method credit_for(const struct sp_hash_source *source,
                                       enum sp_block_method method)
{
    bool has_strict_hashes = source->object->code.hashes == SP_CODE_HASHES_OWN;
    if (method <= SP_BLOCK_BY_STRICT_HASH)
        return has_strict_hashes || method == SP_BLOCK_IDENTICAL ? SP_COUNTED_BY_STRICT_HASH
                                                                 : SP_COUNTED_BY_LOOSE_HASH;
    return method == SP_BLOCK_BY_CALLS      ? SP_COUNTED_BY_CALLS
           : method == SP_BLOCK_BY_POSITION ? SP_COUNTED_BY_POSITION
                                            : SP_COUNTED_BY_LOOSE_HASH;
}

/* The blocks of one function, paired. */
struct pairing {
    struct sp_machine_shape old;
    struct sp_machine_shape now;
    struct sp_block_match match;
    uint64_t placed[SP_BLOCK_METHOD_COUNT]; /* old work */
    struct sp_arena arena;
};

static void pair_blocks(const struct sp_hash_source *source, const struct sp_code_pair *pair,
                        bool uses_neighbours, struct pairing *pairing)
{
    struct sp_index callees = common_callees(pair);
    const struct sp_code_profile *code = &source->object->code;
    struct sp_shape_style style = {code->hashes, code->is_depth_first, uses_neighbours, &callees};
    pairing->old = sp_machine_shape_make(pair->old, &style, &pairing->arena);
    const struct sp_code_function *parts[] = {pair->now[0], pair->old[1] ? pair->now[1] : NULL};
    style.is_depth_first = false;
    pairing->now = sp_machine_shape_make(parts, &style, &pairing->arena);
    sp_index_destroy(&callees);
    pairing->match = sp_match_blocks(&pairing->old.shape, &pairing->now.shape, &pairing->arena);
    for (uint32_t number = 0; number < pairing->now.shape.block_count; number++) {
        uint32_t old = pairing->match.old_block[number];
        const struct sp_code_block *block = old == SP_NONE ? NULL : pairing->old.origins[old].block;
        uint64_t *sum = &pairing->placed[pairing->match.method[number]];
        if (block)
            *sum = sp_count_add(*sum, work_of(block, sp_machine_block_runs(block)));
    }
}

static bool is_carried(const struct pairing *pairing, uint32_t block, enum sp_block_method weakest)
{
    return pairing->match.old_block[block] != SP_NONE && pairing->match.method[block] <= weakest;
}

static const struct sp_mapped_counts *transfer(const struct sp_hash_source *source,
                                               struct pairing *pairing)
{
    const struct sp_machine_shape *old = &pairing->old;
    struct sp_apply_old_counts counts = {
        SP_ARENA_NEW(&pairing->arena, struct sp_apply_count, old->shape.block_count),
        SP_ARENA_NEW(&pairing->arena, struct sp_apply_count, old->shape.edge_count)};
    for (uint32_t block = 0; block < old->shape.block_count; block++)
        counts.blocks[block] = block_count(source, &old->origins[block]);
    for (uint32_t edge = 0; edge < old->shape.edge_count; edge++) {
        if (old->edge_origins[edge] &&
            has_edge_counts(source, &old->origins[old->shape.edges[edge].source]))
            counts.edges[edge] = (struct sp_apply_count){.count = old->edge_origins[edge]->count,
                                                         .evidence = SP_CONFIDENCE_FIRM,
                                                         .is_matched = true};
    }
    struct sp_mapped_counts *mapped = sp_mapped_counts_new(&pairing->now.shape, &pairing->arena);
    sp_engine_transfer(counts, (struct sp_scale){SP_COUNTS_UNIT, 1}, &pairing->match,
                       &pairing->now.shape, mapped);
    return mapped;
}

/* Puts on the graph the counts of the blocks that WEAKEST or a surer method has found. */
static void carry(struct sp_hash_source *source, struct pairing *pairing,
                  enum sp_block_method weakest)
{
    const struct sp_machine_shape *now = &pairing->now;
    const struct sp_mapped_counts *mapped = transfer(source, pairing);
    for (uint32_t block = 0; block < now->shape.block_count; block++) {
        if (!is_carried(pairing, block, weakest))
            continue;
        const struct sp_code_block *old =
            pairing->old.origins[pairing->match.old_block[block]].block;
        set_block(source, &now->origins[block], mapped->blocks[block].count,
                  mapped->blocks[block].evidence);
        if (old)
            set_targets(source, old, &now->origins[block]);
    }
    for (uint32_t edge = 0; edge < now->shape.edge_count; edge++) {
        uint32_t block = now->shape.edges[edge].source;
        const struct sp_shape_origin *origin = &now->origins[block];
        if (mapped->edges[edge].is_matched && now->edge_origins[edge] &&
            is_carried(pairing, block, weakest))
            set_edge(source, origin,
                     (size_t)(now->edge_origins[edge] - origin->block->successors.items),
                     mapped->edges[edge].count, mapped->edges[edge].evidence);
    }
}

/* Returns whether enough is placed to go by. */
static bool settle_credit(const struct sp_hash_source *source, const uint64_t *placed,
                          uint64_t work)
{
    bool is_good = sp_engine_accepts(&sp_rewriter_policy, placed, 0, work);
    for (unsigned method = SP_BLOCK_IDENTICAL; is_good && method < SP_BLOCK_METHOD_COUNT;
         method++) {
        sp_counter_credit(source->counter, credit_for(source, method), placed[method]);
        work = sp_count_subtract(work, placed[method]);
    }
    sp_counter_credit(source->counter, SP_COUNTED_NOWHERE, work);
    return is_good;
}

/* BOLT counts only the calls of a function that it cannot instrument, yet lists its blocks. */
static bool lacks_edge_counts(const struct sp_code_function *function)
{
    bool has_edges = false;
    for (size_t place = 0; place < function->blocks.count; place++) {
        const struct sp_code_block *block = &function->blocks.items[place];
        for (size_t number = 0; number < block->successors.count; number++) {
            if (block->successors.items[number].count)
                return false;
            has_edges = true;
        }
    }
    return has_edges;
}

/* Without a symbol list a new callee looks like a silent one, but those are far more. */
static void discount_silent_callees(const struct sp_hash_source *source)
{
    struct sp_graph *graph = &source->counter->graph;
    bool *is_unusual = SP_ALLOCATE(bool, graph->flow.block_count);
    for (size_t number = 0; number < graph->cfg.instructions.count; number++) {
        const struct sp_instruction *site = &graph->cfg.instructions.items[number];
        uint32_t callee = site->kind == SP_INSTRUCTION_CALL
                              ? sp_program_function_at(graph->program, site->target)
                              : SP_NONE;
        if (callee != SP_NONE && !pair_of(source, callee))
            is_unusual[sp_cfg_block_at(&graph->cfg, site->address)] = true;
    }
    sp_engine_discount(&graph->flow, is_unusual);
    free(is_unusual);
}

static const struct sp_code_pair *begin_function(struct sp_hash_source *source)
{
    const struct sp_counter *counter = source->counter;
    for (uint32_t part = 0; part < SP_PART_LIMIT; part++)
        sp_outline_build(&source->outlines[part], counter->program, &counter->graph.cfg, part);
    return pair_of(source, counter->graph.cfg.function);
}

bool sp_hashes_count(struct sp_hash_source *source)
{
    const struct sp_code_pair *pair = begin_function(source);
    uint64_t work = old_work(pair);
    struct pairing pairing = {0};
    if (source->is_traced && lacks_edge_counts(pair->old[0])) {
        pairing.placed[SP_BLOCK_UNMATCHED] = work;
    } else if (has_same_blocks(source, pair)) {
        for (uint32_t part = 0; part < SP_PART_LIMIT && pair->old[part]; part++)
            copy_part(source, pair, part);
        pairing.placed[SP_BLOCK_IDENTICAL] = work;
    } else {
        pair_blocks(source, pair, true, &pairing);
        carry(source, &pairing, SP_BLOCK_BY_POSITION);
        discount_silent_callees(source);
        sp_arena_destroy(&pairing.arena);
    }
    if (!settle_credit(source, pairing.placed, work)) {
        source->counter->graph.flow.entry_count = in_units(pair->old[0]->entry_count);
        return false;
    }
    if (!source->is_traced)
        sp_graph_normalise_samples(&source->counter->graph, source->sample_kind);
    return true;
}

/* The percentage of the graph's work in blocks that have their old strict hash. */
static double share_of_new_work(const struct sp_hash_source *source, const struct pairing *pairing)
{
    const struct sp_flow_block *blocks = source->counter->graph.flow.blocks;
    uint64_t work = 0;
    for (uint32_t number = 0; number < pairing->now.shape.block_count; number++) {
        const struct sp_shape_origin *origin = &pairing->now.origins[number];
        const struct sp_outline_block *block =
            &source->outlines[origin->part].blocks.items[origin->id];
        if (is_carried(pairing, number, SP_BLOCK_BY_STRICT_HASH))
            work = sp_count_add(
                work, sp_count_multiply(blocks[block->first].count, block->instruction_count));
    }
    return sp_count_percent(work, sp_counter_work(source->counter));
}

/* Both sides are asked, since one copy of a peeled loop matches the whole of the old loop. */
void sp_hashes_refine(struct sp_hash_source *source)
{
    if (source->object->code.hashes != SP_CODE_HASHES_OWN || !source->is_traced)
        return;
    const struct sp_code_pair *pair = begin_function(source);
    struct pairing pairing = {0};
    pair_blocks(source, pair, false, &pairing);
    uint64_t strict =
        sp_count_add(pairing.placed[SP_BLOCK_IDENTICAL], pairing.placed[SP_BLOCK_BY_STRICT_HASH]);
    if (sp_count_percent(strict, old_work(pair)) >= REFINING_PERCENT &&
        share_of_new_work(source, &pairing) >= REFINING_PERCENT) {
        struct sp_graph *graph = &source->counter->graph;
        sp_counter_keep_as_estimate(source->counter);
        for (uint32_t block = 0; block < graph->flow.block_count; block++)
            graph->flow.blocks[block].evidence =
                SP_MIN(graph->flow.blocks[block].evidence, SP_CONFIDENCE_WEAK);
        size_t outgoing_call_count = graph->outgoing_calls.count;
        carry(source, &pairing, SP_BLOCK_BY_CALLS);
        graph->outgoing_calls.count = outgoing_call_count; /* the probes have named the targets */
    }
    sp_arena_destroy(&pairing.arena);
}
