/* From counts by address to counts by probe.
 *
 * Each inlined copy of a source function is an instance with a graph of its own.  Its witnesses
 * give counts to some of its blocks; the flow solver finds the rest, and the edges.  An instance
 * is entered as often as its call site runs, so evidence is passed twice: up from callee to
 * caller, whose block may have left no instruction of its own, and then down again.
 *
 * GCC may split a function into a head, which it inlines, and a ".part" that all heads call.
 * No one copy of such a function is a whole flow, so all of them share one instance. */
#include "collect/parameters.h"
#include "collect/probes/order.h"
#include "collect/probes/probes.h"

#include "base/count.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "base/search.h"
#include "disasm/coverage.h"
#include "infer/blank_flow.h"
#include "probemap/chunks.h"

struct ways_in {
    uint32_t count;
    uint32_t fork; /* a block that branches here, or zero */
};

struct instance {
    uint64_t function_id;
    const struct sp_shape *shape;
    struct sp_flow_graph flow; /* evidence at first, then the solution */
    struct ways_in *ways_in;   /* by block */
    uint64_t *copies;          /* by block: how often its probe instruction is surely in the code */
    bool is_shared;
    uint32_t accumulator_context;
};

/* A target seen at an indirect call, kept until its instance is in the accumulator. */
struct seen_target {
    struct instance *instance;
    uint32_t call;
    const char *name;
    uint64_t count;
};

struct collector {
    const struct sp_elf *elf;
    const struct sp_address_profile *addresses;
    struct sp_coverage coverage;
    struct sp_order order;
    struct sp_accumulator *accumulator;
    struct sp_index shared_by_function;
    struct sp_empty_inlinees inlinees;
    SP_ARRAY(struct instance *) shared;
    SP_ARRAY(struct seen_target) targets;
    struct instance ***instances; /* by code and context; null for code that never ran */
    struct sp_arena arena;
};

/* One machine function; INSTANCES is null for a context without a shape. */
struct code_walk {
    const struct sp_map_code *code;
    struct instance **instances;
    struct sp_index inlined_calls; /* by context and call probe */
};

static struct instance *new_instance(struct collector *collector,
                                     const struct sp_map_context *context)
{
    struct instance *instance = SP_ARENA_NEW(&collector->arena, struct instance, 1);
    instance->function_id = context->function_id;
    instance->shape = context->shape;
    instance->flow = sp_blank_flow_make(context->shape, &collector->arena);
    instance->ways_in =
        SP_ARENA_NEW(&collector->arena, struct ways_in, context->shape->block_count);
    instance->copies = SP_ARENA_NEW(&collector->arena, uint64_t, context->shape->block_count);
    for (uint32_t number = 0; number < context->shape->edge_count; number++) {
        const struct sp_shape_edge *edge = &context->shape->edges[number];
        instance->ways_in[edge->target].count++;
        if (edge->kind == SP_EDGE_CONDITION)
            instance->ways_in[edge->target].fork = edge->source;
    }
    return instance;
}

static void share_split_function(struct collector *collector, const struct sp_map_code *code)
{
    for (uint32_t number = 0; number < code->context_count; number++) {
        const struct sp_map_context *context = &code->contexts[number];
        uint32_t next = (uint32_t)collector->shared.count;
        if (!context->shape || context->function_id != code->function_id ||
            sp_index_intern(&collector->shared_by_function, context->function_id, next) != next)
            continue;
        SP_ARRAY_PUSH(&collector->shared, new_instance(collector, context));
        collector->shared.items[next]->is_shared = true;
    }
}

static struct instance *instance_for(struct collector *collector,
                                     const struct sp_map_context *context)
{
    if (!context->shape)
        return NULL;
    uint32_t shared = sp_index_find(&collector->shared_by_function, context->function_id);
    return shared == SP_NONE ? new_instance(collector, context) : collector->shared.items[shared];
}

static uint64_t samples_in(const struct sp_address_profile *addresses,
                           const struct sp_map_block *block)
{
    const struct sp_sample *samples = addresses->samples.items;
    size_t number = SP_SEARCH_FROM(samples, addresses->samples.count, address, block->address);
    uint64_t total = 0;
    for (; number < addresses->samples.count &&
           samples[number].address - block->address < block->size;
         number++)
        total = sp_count_add(total, samples[number].count);
    return total;
}

static uint64_t ranges_from(const struct sp_address_profile *addresses,
                            const struct sp_map_block *block)
{
    const struct sp_range *ranges = addresses->ranges.items;
    size_t number = SP_SEARCH_FROM(ranges, addresses->ranges.count, first, block->address);
    uint64_t total = 0;
    for (; number < addresses->ranges.count && ranges[number].first - block->address < block->size;
         number++)
        total = sp_count_add(total, ranges[number].count);
    return total;
}

/* Plain samples give only a density, here for each 16 bytes, which is about one block. */
static uint64_t executions_of(const struct collector *collector, const struct sp_map_block *block)
{
    enum {
        DENSITY_BYTES = 16
    };
    if (collector->addresses->ranges.count)
        return sp_coverage_maximum(&collector->coverage, block->address, block->address + 1);
    uint64_t samples = samples_in(collector->addresses, block);
    return samples ? SP_MAX(sp_count_scale(samples, DENSITY_BYTES, block->size), 1) : 0;
}

/* Computation that sits beside the test which used to guard it now runs on both outcomes, as
 * after conversion to a conditional move.  Its count says nothing about its own block. */
static bool is_speculated(const struct instance *instance, const struct sp_map_block *block,
                          const struct sp_map_probe *probe)
{
    uint32_t fork = instance->ways_in[probe->block].fork;
    if (probe->role != SP_PROBE_WITNESS_MOVABLE || !fork)
        return false;
    for (uint32_t number = 0; number < block->probe_count; number++) {
        if (block->probes[number].context == probe->context && block->probes[number].block == fork)
            return true;
    }
    return false;
}

/* Merging equal tails makes any count too high.  Only a branch where ways join can also be too
 * low, since that is where jump threading bypasses it. */
static enum sp_bias bias_of(const struct instance *instance, const struct sp_map_probe *probe)
{
    if (probe->role == SP_PROBE_WITNESS_EFFECT)
        return SP_BIAS_VERY_HIGH;
    return instance->ways_in[probe->block].count > 1 ? SP_BIAS_NONE : SP_BIAS_HIGH;
}

static void add_witnesses(const struct collector *collector, const struct code_walk *walk,
                          const struct sp_map_block *block)
{
    bool is_traced = collector->addresses->ranges.count > 0;
    uint64_t count = executions_of(collector, block);
    for (uint32_t number = 0; number < block->probe_count; number++) {
        const struct sp_map_probe *probe = &block->probes[number];
        struct instance *instance = walk->instances[probe->context];
        /* The entries of a split function's inlined heads have no probe instruction. */
        if (!instance || (instance->is_shared && probe->block == 0) ||
            is_speculated(instance, block, probe))
            continue;
        struct sp_flow_block *probed = &instance->flow.blocks[probe->block];
        bool is_firm = probe->role != SP_PROBE_WITNESS_MOVABLE && (is_traced || count);
        probed->bias = is_traced ? bias_of(instance, probe) : SP_BIAS_LOW;
        probed->count = sp_count_add(probed->count, sp_count_multiply(count, probe->copies));
        probed->evidence =
            SP_MAX(probed->evidence, is_firm ? SP_CONFIDENCE_FIRM : SP_CONFIDENCE_WEAK);
        if (probe->role != SP_PROBE_WITNESS_MOVABLE || probe->copies > 1)
            instance->copies[probe->block] += probe->copies;
    }
}

static bool is_arm_of(const struct instance *instance, uint32_t block, uint32_t fork)
{
    return instance->ways_in[block].fork == fork && instance->ways_in[block].count == 1;
}

/* Only a hint, since which way round the move chooses is inferred. */
static void count_arms(struct instance *instance, const struct sp_map_test *move,
                       const struct sp_choices *choices)
{
    const struct sp_shape *shape = instance->shape;
    for (size_t edge = SP_SEARCH_FROM(shape->edges, shape->edge_count, source, move->block);
         edge < shape->edge_count && shape->edges[edge].source == move->block; edge++) {
        uint32_t target = shape->edges[edge].target;
        struct sp_flow_block *arm = &instance->flow.blocks[target];
        if (!is_arm_of(instance, target, move->block) || arm->evidence == SP_CONFIDENCE_FIRM)
            continue;
        arm->count = (uint64_t)((target == move->arm ? choices->arm : choices->other) + 0.5);
        arm->evidence = SP_CONFIDENCE_WEAK;
    }
}

static void add_chosen_arms(const struct collector *collector, const struct code_walk *walk,
                            const struct sp_map_block *block)
{
    uint32_t code = (uint32_t)(walk->code - collector->order.map->code.items);
    for (uint32_t number = 0; number < block->test_count; number++) {
        const struct sp_map_test *move = &block->tests[number];
        const struct sp_choices *choices = sp_order_choices(&collector->order, code, move);
        struct instance *instance = choices ? walk->instances[move->context] : NULL;
        if (instance && !instance->is_shared && is_arm_of(instance, move->arm, move->block))
            count_arms(instance, move, choices);
    }
}

static void add_called_targets(struct collector *collector, const struct code_walk *walk,
                               const struct sp_map_block *block)
{
    const struct sp_address_profile *addresses = collector->addresses;
    if (block->call == SP_NONE || !walk->instances[block->call_context])
        return;
    for (size_t number = SP_SEARCH_FROM(addresses->branches.items, addresses->branches.count, from,
                                        block->address);
         number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        if (branch->from != block->address)
            break;
        const struct sp_elf_function *callee = sp_elf_function_at(collector->elf, branch->to);
        if (callee)
            SP_ARRAY_PUSH(&collector->targets,
                          (struct seen_target){walk->instances[block->call_context], block->call,
                                               callee->name, branch->count});
    }
}

/* Code that left no instruction although it calls something was most likely proved dead in this
 * context, while a block that only chose a value may well have run. */
static void guess_probabilities(struct instance *instance)
{
    for (uint32_t number = 0; number < instance->flow.edge_count; number++) {
        struct sp_flow_edge *edge = &instance->flow.edges[number];
        const struct sp_flow_block *target = &instance->flow.blocks[edge->target];
        bool has_vanished = target->evidence == SP_CONFIDENCE_NONE &&
                            instance->shape->blocks[edge->target].callee_hash;
        edge->probability = has_vanished || target->is_dead_end ? UNLIKELY_WEIGHT : LIKELY_WEIGHT;
    }
}

/* Unrolling copies a loop's body but drops most copies of the test at its head.  A test that is
 * there half as often as the body it guards, and ran less, is no measure of the loop. */
static void discount_dropped_tests(struct instance *instance)
{
    for (uint32_t body = 0; body < instance->flow.block_count; body++) {
        uint32_t test = instance->ways_in[body].fork;
        if (!test || instance->ways_in[body].count > 1 || instance->ways_in[test].count < 2 ||
            !instance->copies[test] || instance->copies[body] < 2 * instance->copies[test])
            continue;
        struct sp_flow_block *tested = &instance->flow.blocks[test];
        if (tested->count < instance->flow.blocks[body].count) {
            tested->count = instance->flow.blocks[body].count;
            tested->evidence = SP_CONFIDENCE_WEAK;
            tested->bias = SP_BIAS_LOW;
        }
    }
}

/* When a block where ways join is copied into one of them, its store may take the tag of the value
 * that it stores.  The sign is that the next block has more copies, and ran far more often. */
static void doubt_copied_stores(struct instance *instance)
{
    struct sp_flow_graph *flow = &instance->flow;
    for (uint32_t number = 0; number < flow->edge_count; number++) {
        const struct sp_shape_edge *edge = &instance->shape->edges[number];
        struct sp_flow_block *join = &flow->blocks[edge->source];
        if (edge->kind == SP_EDGE_PLAIN && join->bias == SP_BIAS_VERY_HIGH &&
            instance->ways_in[edge->source].count > 1 &&
            !instance->shape->blocks[edge->source].callee_hash &&
            instance->copies[edge->target] > instance->copies[edge->source] &&
            flow->blocks[edge->target].count / 2 > join->count)
            join->evidence = SP_CONFIDENCE_WEAK;
    }
}

static void solve(struct instance *instance)
{
    doubt_copied_stores(instance);
    discount_dropped_tests(instance);
    guess_probabilities(instance);
    instance->flow.entry_count = instance->flow.blocks[0].count;
    instance->flow.entry_evidence = instance->flow.blocks[0].evidence;
    sp_flow_infer(&instance->flow);
}

/* The caller's block that runs exactly as often as the context is entered, or null. */
static struct sp_flow_block *call_site_of(const struct code_walk *walk, uint32_t number)
{
    const struct sp_map_context *context = &walk->code->contexts[number];
    const struct instance *callee = walk->instances[number];
    if (context->parent == SP_NONE || !callee || callee->is_shared)
        return NULL;
    const struct instance *caller = walk->instances[context->parent];
    if (!caller || caller->is_shared)
        return NULL;
    const struct sp_shape_call *call = &caller->shape->calls[context->call];
    return call->callee ? &caller->flow.blocks[call->block] : NULL;
}

/* The best evidence on the straight path from the entry, which is a measure of the entry count. */
static struct sp_flow_block entry_evidence(const struct instance *instance)
{
    const struct sp_flow_graph *flow = &instance->flow;
    struct sp_flow_block best = flow->blocks[0];
    uint32_t block = 0;
    for (uint32_t number = 0; number < flow->edge_count; number++) {
        const struct sp_flow_edge *edge = &flow->edges[number];
        bool forks = number + 1 < flow->edge_count && edge[1].source == block;
        if (edge->source != block || forks || instance->ways_in[edge->target].count > 1)
            break;
        block = edge->target;
        if (flow->blocks[block].evidence > best.evidence)
            best = flow->blocks[block];
    }
    return best;
}

static void pass_evidence_up(const struct code_walk *walk)
{
    for (uint32_t context = walk->code->context_count; context-- > 0;) {
        struct sp_flow_block *site = call_site_of(walk, context);
        if (!site)
            continue;
        struct sp_flow_block entry = entry_evidence(walk->instances[context]);
        if (entry.evidence > site->evidence ||
            (entry.evidence == SP_CONFIDENCE_FIRM && entry.count > site->count)) {
            site->count = entry.count;
            site->evidence = entry.evidence;
        }
    }
}

/* The stack ends at a split function, whose own callers are not told apart. */
static uint32_t list_frames(const struct code_walk *walk, uint32_t number, struct sp_frame *frames)
{
    const struct sp_map_context *contexts = walk->code->contexts;
    uint32_t count = 0;
    while (contexts[number].parent != SP_NONE && !walk->instances[number]->is_shared) {
        uint32_t parent = contexts[number].parent;
        if (!walk->instances[parent])
            break;
        frames[count++] = (struct sp_frame){contexts[parent].function_id, contexts[number].call};
        number = parent;
    }
    return count;
}

/* A promoted indirect call that was then inlined shows its target as a context. */
static void add_inlined_target(struct collector *collector, const struct code_walk *walk,
                               uint32_t number)
{
    const struct sp_map_context *context = &walk->code->contexts[number];
    struct instance *caller = context->parent == SP_NONE ? NULL : walk->instances[context->parent];
    if (caller && !caller->shape->calls[context->call].callee)
        SP_ARRAY_PUSH(&collector->targets,
                      (struct seen_target){caller, context->call, context->shape->name,
                                           walk->instances[number]->flow.entry_count});
}

/* FRAMES holds the caller's own frames from its second place on. */
static void add_vanished_callees(struct collector *collector, const struct code_walk *walk,
                                 uint32_t context, struct sp_frame *frames, uint32_t frame_count)
{
    const struct instance *caller = walk->instances[context];
    for (uint32_t call = 0; call < caller->shape->call_count; call++) {
        uint64_t count = caller->flow.blocks[caller->shape->calls[call].block].count;
        frames[0] = (struct sp_frame){caller->function_id, call};
        if (count && sp_index_find(&walk->inlined_calls, sp_hash_mix(context, call)) == SP_NONE)
            sp_empty_inlinees_add_call(&collector->inlinees, frames, frame_count + 1, count);
    }
}

static void solve_downwards(struct collector *collector, const struct code_walk *walk)
{
    for (uint32_t context = 0; context < walk->code->context_count; context++) {
        struct instance *instance = walk->instances[context];
        if (!instance || instance->is_shared)
            continue;
        const struct sp_flow_block *site = call_site_of(walk, context);
        if (site) {
            instance->flow.blocks[0].count = site->count;
            instance->flow.blocks[0].evidence = SP_MAX(site->evidence, SP_CONFIDENCE_WEAK);
        }
        solve(instance);
        struct sp_frame frames[1 + SP_MAP_DEPTH_LIMIT];
        uint32_t frame_count = list_frames(walk, context, frames + 1);
        instance->accumulator_context =
            sp_accumulator_add_flow(collector->accumulator, instance->function_id, frames + 1,
                                    frame_count, &instance->flow);
        add_inlined_target(collector, walk, context);
        add_vanished_callees(collector, walk, context, frames, frame_count);
    }
}

static struct instance **collect_code(struct collector *collector, const struct sp_map_code *code)
{
    struct code_walk walk = {
        .code = code,
        .instances = SP_ARENA_NEW(&collector->arena, struct instance *, code->context_count)};
    for (uint32_t number = 0; number < code->context_count; number++) {
        const struct sp_map_context *context = &code->contexts[number];
        walk.instances[number] = instance_for(collector, context);
        sp_index_set(&walk.inlined_calls, sp_hash_mix(context->parent, context->call), 0);
    }
    for (uint32_t block = 0; block < code->block_count; block++) {
        add_witnesses(collector, &walk, &code->blocks[block]);
        add_called_targets(collector, &walk, &code->blocks[block]);
    }
    for (uint32_t block = 0; block < code->block_count; block++)
        add_chosen_arms(collector, &walk, &code->blocks[block]);
    pass_evidence_up(&walk);
    solve_downwards(collector, &walk);
    sp_index_destroy(&walk.inlined_calls);
    return walk.instances;
}

bool sp_code_is_displaced(const struct sp_elf *elf, const struct sp_map_code *code)
{
    const struct sp_map_block *entry = &code->blocks[0];
    const struct sp_elf_function *symbol = sp_elf_function_at(elf, entry->address);
    return symbol && symbol->address != entry->address;
}

static uint64_t count_starting_in(const struct sp_address_profile *addresses,
                                  const struct sp_map_code *code)
{
    uint64_t total = 0;
    for (uint32_t number = 0; number < code->block_count; number++) {
        const struct sp_map_block *block = &code->blocks[number];
        uint64_t count =
            addresses->ranges.count ? ranges_from(addresses, block) : samples_in(addresses, block);
        total = sp_count_add(total, count);
    }
    return total;
}

static void close_shared_instances(struct collector *collector)
{
    for (size_t number = 0; number < collector->shared.count; number++) {
        struct instance *instance = collector->shared.items[number];
        solve(instance);
        instance->accumulator_context = sp_accumulator_add_flow(
            collector->accumulator, instance->function_id, NULL, 0, &instance->flow);
    }
}

static uint64_t collect_all_code(struct collector *collector, const struct sp_probe_map *map)
{
    uint64_t total = 0;
    for (size_t number = 0; number < map->code.count; number++) {
        if (map->code.items[number].is_fragment)
            share_split_function(collector, &map->code.items[number]);
    }
    for (size_t number = 0; number < map->code.count; number++) {
        const struct sp_map_code *code = &map->code.items[number];
        if (sp_code_is_displaced(collector->elf, code))
            continue;
        for (uint32_t context = 0; context < code->context_count; context++) {
            if (code->contexts[context].shape)
                sp_accumulator_mark_emitted(collector->accumulator,
                                            code->contexts[context].function_id);
        }
        uint64_t count = count_starting_in(collector->addresses, code);
        if (count)
            collector->instances[number] = collect_code(collector, code);
        total = sp_count_add(total, count);
    }
    close_shared_instances(collector);
    return total;
}

static void add_values_from_order(const struct collector *collector)
{
    const struct sp_order *order = &collector->order;
    for (size_t number = 0; number < order->values.count; number++) {
        const struct sp_seen_value *seen = &order->values.items[number];
        struct instance *const *instances = collector->instances[seen->site.code];
        if (instances && instances[seen->site.context])
            sp_accumulator_add_value(collector->accumulator,
                                     instances[seen->site.context]->accumulator_context,
                                     sp_seen_value_round(seen));
    }
}

uint64_t sp_collect_probes(struct sp_profile *profile, struct sp_object *object,
                           const struct sp_elf *elf, const struct sp_probe_map *map)
{
    struct collector collector = {
        .elf = elf,
        .addresses = &object->addresses,
        .coverage = sp_coverage_make(&object->addresses, elf),
        .order = sp_order_read(object->bursts, map, elf),
        .accumulator = sp_accumulator_new(map),
    };
    collector.inlinees = sp_empty_inlinees_make(map, collector.accumulator);
    collector.instances = SP_ARENA_NEW(&collector.arena, struct instance **, map->code.count);
    uint64_t total = collect_all_code(&collector, map);
    add_values_from_order(&collector);
    sp_order_destroy(&collector.order);
    for (size_t number = 0; number < collector.targets.count; number++) {
        const struct seen_target *target = &collector.targets.items[number];
        sp_accumulator_add_target(collector.accumulator, target->instance->accumulator_context,
                                  target->call, target->name, target->count);
    }
    sp_accumulator_finish(collector.accumulator, profile, object);
    sp_accumulator_free(collector.accumulator);
    sp_coverage_destroy(&collector.coverage);
    sp_index_destroy(&collector.shared_by_function);
    sp_empty_inlinees_destroy(&collector.inlinees);
    SP_ARRAY_DESTROY(&collector.shared);
    SP_ARRAY_DESTROY(&collector.targets);
    sp_arena_destroy(&collector.arena);
    return total;
}
