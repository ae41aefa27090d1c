/* Counts for machine blocks from the probes that left instructions in them.
 *
 * The counts of all the blocks that hold a witness of a probe add up to the count of that probe.
 * A sole witness so gives the count of its block outright.  Where the compiler has made copies,
 * by unrolling, peeling or threading, only their sum is known: the flow is solved with what is
 * certain, and each sum is then shared out as that solution suggests.
 *
 * The counts that GCC ended with, if it had a profile, settle whatever the witnesses leave open. */
#include "apply/machine/sources.h"

#include "apply/machine/contexts.h"
#include "apply/parameters.h"
#include "base/count.h"
#include "base/memory.h"

/* Far above any real count, and far enough below 2^64 for sums. */
static const double count_limit = 1e17;

struct sp_probe_source {
    struct sp_counter *counter;
    bool has_profile;
    struct sp_map_counts counts;
    double matched_percent;
    uint32_t *records; /* for each function of the program, its code record, or SP_NONE */
};

/* A probe in one inline context. */
struct probe {
    double count;
    double weight; /* of all its witnesses */
    uint32_t witness_count;
};

struct witness {
    uint32_t block; /* of the graph */
    uint32_t probe;
    uint32_t copies;
    enum sp_probe_role role;
};

struct testimony {
    SP_ARRAY(struct probe) probes;
    SP_ARRAY(struct witness) witnesses;
    bool has_copies;
};

struct sp_probe_source *sp_probes_open(struct sp_counter *counter,
                                       const struct sp_recording *recording, struct sp_error *error)
{
    const struct sp_program *program = counter->program;
    const struct sp_probe_map *map = counter->map;
    struct sp_probe_source *source = SP_ALLOCATE(struct sp_probe_source, 1);
    source->counter = counter;
    source->has_profile = recording != NULL;
    source->records = SP_ALLOCATE(uint32_t, program->functions.count);
    for (size_t function = 0; function < program->functions.count; function++)
        source->records[function] = SP_NONE;
    for (uint32_t record = 0; record < map->code.count; record++) {
        uint64_t address = map->code.items[record].blocks[0].address;
        uint32_t function = sp_program_function_at(program, address);
        if (function != SP_NONE && program->functions.items[function].parts[0].address == address)
            source->records[function] = record;
    }
    if (!recording)
        return source;
    if (!sp_map_counts_make(&source->counts, map, recording, counter->profile_name, error)) {
        sp_probes_close(source);
        return NULL;
    }
    struct sp_report_summary summary =
        sp_applied_units_summarise(&source->counts.units, map, program->elf);
    source->matched_percent = summary.matched_percent;
    counter->verdicts |= SP_VERDICT_BIT(summary.verdict);
    return source;
}

void sp_probes_close(struct sp_probe_source *source)
{
    if (!source)
        return;
    sp_map_counts_destroy(&source->counts);
    free(source->records);
    free(source);
}

bool sp_probes_answer_for(const struct sp_probe_source *source, uint32_t function)
{
    return source->has_profile && source->records[function] != SP_NONE;
}

/* Machine code cannot tell how much source code was lost.  So the loss is put in that proportion to
 * what was placed which the report gives, and the two say the same. */
void sp_probes_credit_losses(const struct sp_probe_source *source, uint64_t placed)
{
    struct sp_counter *counter = source->counter;
    double percent = source->matched_percent;
    double lost = percent > 0 ? (double)placed * (100 - percent) / percent : 0;
    sp_counter_credit(counter, SP_COUNTED_NOWHERE, (uint64_t)SP_MIN(lost, count_limit));
}

bool sp_probes_have_matched(const struct sp_probe_source *source)
{
    return source->matched_percent > 0;
}

static bool has_compiler_counts(const struct sp_map_code *code)
{
    for (uint32_t block = 0; block < code->block_count; block++) {
        if (code->blocks[block].has_count && code->blocks[block].count)
            return true;
    }
    return false;
}

enum sp_status sp_probes_status(const struct sp_probe_source *source, uint32_t function)
{
    uint32_t record = source->records[function];
    if (record == SP_NONE)
        return SP_STATUS_NEW;
    const struct sp_map_code *code = &source->counter->map->code.items[record];
    if (!source->has_profile)
        return has_compiler_counts(code) ? SP_STATUS_ANNOTATED : SP_STATUS_NEW;
    const struct sp_apply_function *apply =
        code->context_count ? source->counts.contexts[record][0].apply : NULL;
    return apply ? apply->status : SP_STATUS_NEW;
}

static uint64_t to_count(double executions)
{
    return (uint64_t)SP_MIN(executions * SP_COUNTS_UNIT + 0.5, count_limit);
}

/* An empty block has the address of the next, which may run more often. */
static uint32_t block_of(const struct sp_graph *graph, const struct sp_map_block *block)
{
    return block->size ? sp_cfg_block_at(&graph->cfg, block->address) : SP_NONE;
}

/* Returns whether there are any. */
static bool take_compiler_counts(struct sp_graph *graph, const struct sp_map_code *code)
{
    for (uint32_t number = code->block_count; number-- > 0;) {
        const struct sp_map_block *mapped = &code->blocks[number];
        uint32_t block = block_of(graph, mapped);
        if (block == SP_NONE || !mapped->has_count)
            continue;
        graph->flow.blocks[block].count = mapped->count;
        graph->flow.blocks[block].evidence = SP_CONFIDENCE_FIRM;
    }
    return has_compiler_counts(code);
}

static bool is_measured(const struct sp_context_counts *context)
{
    return context->blocks && context->apply->status == SP_STATUS_ANNOTATED;
}

static void add_witness(struct testimony *testimony, struct sp_index *numbers, uint32_t block,
                        const struct sp_map_probe *mapped, const struct sp_context_counts *context)
{
    uint32_t next = (uint32_t)testimony->probes.count;
    uint32_t probe =
        sp_index_intern(numbers, (uint64_t)mapped->context << 32 | mapped->block, next);
    if (probe == next)
        SP_ARRAY_ADD(&testimony->probes)->count =
            context->entry_count * context->blocks[mapped->block];
    struct probe *heard = &testimony->probes.items[probe];
    heard->witness_count++;
    testimony->has_copies |=
        heard->witness_count > 1 && heard->count > 0 && mapped->role != SP_PROBE_WITNESS_MOVABLE;
    SP_ARRAY_PUSH(&testimony->witnesses,
                  (struct witness){block, probe, SP_MAX(mapped->copies, 1), mapped->role});
}

static struct testimony hear_witnesses(const struct sp_graph *graph, const struct sp_map_code *code,
                                       const struct sp_context_counts *contexts)
{
    struct testimony testimony = {0};
    struct sp_index numbers = {0};
    for (uint32_t number = 0; number < code->block_count; number++) {
        const struct sp_map_block *mapped = &code->blocks[number];
        uint32_t block = block_of(graph, mapped);
        for (uint32_t place = 0; block != SP_NONE && place < mapped->probe_count; place++) {
            const struct sp_map_probe *probe = &mapped->probes[place];
            if (is_measured(&contexts[probe->context]))
                add_witness(&testimony, &numbers, block, probe, &contexts[probe->context]);
        }
    }
    sp_index_destroy(&numbers);
    return testimony;
}

/* From the witness whose word is worth least. */
enum rank {
    RANK_NONE,
    RANK_SOLE_MOVABLE,
    RANK_COPIED_BRANCH,
    RANK_COPIED_EFFECT,
    RANK_SOLE_BRANCH,
    RANK_SOLE_EFFECT,
};

/* What the witnesses in one block say of its count. */
struct verdict {
    double ceiling; /* it cannot have run more often than this */
    double count;
    enum rank rank; /* of the witness that COUNT is from */
};

/* All copies of what never ran did not run.  Pieces of a computation are not copies of it. */
static enum rank rank_of(const struct witness *witness, const struct probe *probe, bool is_solved)
{
    bool is_effect = witness->role == SP_PROBE_WITNESS_EFFECT;
    bool is_sole = probe->witness_count == 1 || probe->count <= 0;
    if (witness->role == SP_PROBE_WITNESS_MOVABLE)
        return is_sole ? RANK_SOLE_MOVABLE : RANK_NONE;
    if (is_sole)
        return is_effect ? RANK_SOLE_EFFECT : RANK_SOLE_BRANCH;
    if (!is_solved)
        return RANK_NONE;
    return is_effect ? RANK_COPIED_EFFECT : RANK_COPIED_BRANCH;
}

/* A path may have been threaded around a branch, so of equal witnesses the lowest is believed. */
static void hear(struct verdict *verdict, const struct witness *witness, const struct probe *probe,
                 double weight, bool is_solved)
{
    if (witness->role != SP_PROBE_WITNESS_MOVABLE)
        verdict->ceiling = SP_MIN(verdict->ceiling, probe->count / witness->copies);
    enum rank rank = rank_of(witness, probe, is_solved);
    if (rank == RANK_NONE || rank < verdict->rank)
        return;
    double count = probe->count * weight / probe->weight;
    verdict->count = rank > verdict->rank ? count : SP_MIN(verdict->count, count);
    verdict->rank = rank;
}

/* Replaces the counts of blocks by evidence.  With IS_SOLVED they share out the sums first. */
static void weigh_witnesses(struct testimony *testimony, struct sp_flow_graph *flow, bool is_solved)
{
    struct probe *probes = testimony->probes.items;
    double *weights = SP_ALLOCATE(double, flow->block_count);
    struct verdict *verdicts = SP_ALLOCATE(struct verdict, flow->block_count);
    for (uint32_t block = 0; block < flow->block_count; block++) {
        weights[block] = (double)flow->blocks[block].count + 1e-3;
        verdicts[block].ceiling = count_limit;
    }
    for (size_t probe = 0; probe < testimony->probes.count; probe++)
        probes[probe].weight = 0;
    for (size_t number = 0; number < testimony->witnesses.count; number++) {
        const struct witness *witness = &testimony->witnesses.items[number];
        probes[witness->probe].weight += weights[witness->block] * witness->copies;
    }
    for (size_t number = 0; number < testimony->witnesses.count; number++) {
        const struct witness *witness = &testimony->witnesses.items[number];
        hear(&verdicts[witness->block], witness, &probes[witness->probe], weights[witness->block],
             is_solved);
    }
    for (uint32_t block = 0; block < flow->block_count; block++) {
        const struct verdict *verdict = &verdicts[block];
        flow->blocks[block].count = to_count(SP_MIN(verdict->count, verdict->ceiling));
        flow->blocks[block].evidence = verdict->rank >= RANK_SOLE_BRANCH ? SP_CONFIDENCE_FIRM
                                       : verdict->rank                   ? SP_CONFIDENCE_WEAK
                                                                         : SP_CONFIDENCE_NONE;
        /* Threading may have led the hot path around a branch, which then runs less than it did. */
        flow->blocks[block].bias = verdict->rank == RANK_SOLE_BRANCH ? SP_BIAS_HIGH : SP_BIAS_LOW;
    }
    free(weights);
    free(verdicts);
}

static void add_targets(struct sp_counter *counter, const struct sp_map_code *code,
                        const struct sp_context_counts *contexts, const struct sp_map_block *mapped)
{
    const struct sp_context_counts *context = &contexts[mapped->call_context];
    struct sp_graph *graph = &counter->graph;
    if (!is_measured(context) || sp_cfg_instruction_at(&graph->cfg, mapped->address) == SP_NONE)
        return;
    uint32_t block = code->contexts[mapped->call_context].shape->calls[mapped->call].block;
    double scale = context->entry_count * context->blocks[block] /
                   (double)SP_MAX(context->apply->block_counts[block], 1);
    struct sp_site_values targets =
        sp_site_histogram(context->apply->values, SP_VALUE_CALL_TARGET, mapped->call);
    for (uint32_t number = 0; number < targets.count; number++) {
        const struct sp_site_value *target = &targets.items[number];
        *SP_ARRAY_ADD(&graph->outgoing_calls) =
            (struct sp_branch){mapped->address, sp_counter_find(counter, target->name),
                               to_count((double)target->count * scale), 0};
    }
}

static uint64_t count_by_witnesses(struct sp_counter *counter, const struct sp_map_code *code,
                                   const struct sp_context_counts *contexts)
{
    struct sp_graph *graph = &counter->graph;
    struct sp_flow_graph *flow = &graph->flow;
    if (take_compiler_counts(graph, code))
        sp_counter_keep_as_estimate(counter);
    struct testimony testimony = hear_witnesses(graph, code, contexts);
    weigh_witnesses(&testimony, flow, false);
    if (testimony.has_copies) {
        sp_flow_infer_with_hub(flow);
        weigh_witnesses(&testimony, flow, true);
    }
    for (uint32_t number = 0; number < code->block_count; number++) {
        if (code->blocks[number].call != SP_NONE)
            add_targets(counter, code, contexts, &code->blocks[number]);
    }
    SP_ARRAY_DESTROY(&testimony.probes);
    SP_ARRAY_DESTROY(&testimony.witnesses);
    return sp_counter_work(counter);
}

bool sp_probes_count(struct sp_probe_source *source)
{
    struct sp_counter *counter = source->counter;
    uint32_t function = counter->graph.cfg.function;
    uint32_t record = source->records[function];
    const struct sp_map_code *code = &counter->map->code.items[record];
    if (!source->has_profile) {
        take_compiler_counts(&counter->graph, code);
        sp_graph_scale(&counter->graph, SP_COUNTS_UNIT, APPLY_SAMPLE_UNIT);
        sp_counter_credit(counter, SP_COUNTED_BY_COMPILER, sp_counter_work(counter));
        return true;
    }
    const struct sp_context_counts *contexts = source->counts.contexts[record];
    if (sp_probes_status(source, function) != SP_STATUS_ANNOTATED) {
        counter->graph.flow.entry_count = to_count(contexts[0].entry_count);
        return false;
    }
    sp_counter_credit(counter, SP_COUNTED_BY_PROBES, count_by_witnesses(counter, code, contexts));
    return true;
}
