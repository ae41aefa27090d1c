/* Counts that name their places exactly: by address, or by symbol and offset.
 *
 * Addresses are known to be of this build.  Offsets carry no such proof, so each record is tried
 * against the instruction that it names, and a function is counted as far as its records fit. */
#include "apply/machine/sources.h"

#include <string.h>

#include "apply/parameters.h"
#include "base/count.h"
#include "base/memory.h"
#include "base/search.h"
#include "collect/binary/address_spaces.h"
#include "collect/blocks.h"
#include "symbol/names.h"

struct sp_exact_source {
    struct sp_counter *counter;
    enum sp_count_method method;
    enum sp_sample_kind sample_kind;
    struct sp_object copy; /* virtual addresses; from offsets, branches include falling through */
    struct sp_arena arena;
    struct sp_coverage coverage;
    bool *is_sampled;
    /* For each function, from offsets: its calls, and the counts that lie beyond its end. */
    uint64_t *entries;
    uint64_t *strays;
};

static struct sp_exact_source *new_source(struct sp_counter *counter,
                                          const struct sp_recording *recording,
                                          enum sp_count_method method)
{
    struct sp_exact_source *source = SP_ALLOCATE(struct sp_exact_source, 1);
    source->counter = counter;
    source->method = method;
    source->sample_kind = sp_sample_kind_of(recording);
    source->entries = SP_ARENA_NEW(&source->arena, uint64_t, counter->program->functions.count);
    source->strays = SP_ARENA_NEW(&source->arena, uint64_t, counter->program->functions.count);
    return source;
}

struct sp_exact_source *sp_exact_from_addresses(struct sp_counter *counter,
                                                const struct sp_recording *recording,
                                                const struct sp_object *object,
                                                struct sp_placement placement)
{
    struct sp_exact_source *source = new_source(counter, recording, SP_COUNTED_BY_ADDRESS);
    struct sp_address_profile *addresses = &source->copy.addresses;
    sp_object_append(&source->copy, object, SP_LEVEL_ADDRESSES, SP_WEIGHT_ONE, &source->arena);
    sp_collect_place(addresses, placement, counter->program->elf);
    sp_collect_infer_ranges(counter->program, addresses);
    source->coverage = sp_coverage_make(addresses, counter->program->elf);
    source->is_sampled = sp_graph_find_sampled(counter->program, addresses);
    return source;
}

/* From the hash of a plain name to the one symbol with suffixes that has it, or to NAMESAKES. */
#define NAMESAKES (SP_NONE - 1)

static uint64_t suffixed_key(const char *name)
{
    char *symbol = sp_memory_format("%.*s", (int)sp_unique_name_symbol_length(name), name);
    uint64_t key = sp_symbol_plain_hash(symbol) + (sp_symbol_cold_owner_length(symbol) > 0);
    free(symbol);
    return key;
}

static struct sp_index index_plain_names(const struct sp_elf *elf)
{
    struct sp_index index = {0};
    size_t count;
    const struct sp_elf_function *symbols = sp_elf_functions(elf, &count);
    for (uint32_t number = 0; number < count; number++) {
        uint64_t key = suffixed_key(symbols[number].name);
        if (sp_index_intern(&index, key, number) != number)
            sp_index_set(&index, key, NAMESAKES);
    }
    return index;
}

/* The symbol of this name; or else the only one that differs in clone and LTO suffixes alone. */
static const struct sp_elf_function *
find_symbol(const struct sp_counter *counter, const struct sp_index *plain_names, const char *name)
{
    if (!name || strstr(name, "@PLT"))
        return NULL;
    uint64_t address = sp_counter_find(counter, name);
    if (address != SP_ADDRESS_OUTSIDE)
        return sp_elf_function_at(counter->program->elf, address);
    uint32_t number = sp_index_find(plain_names, suffixed_key(name));
    return number < NAMESAKES ? &counter->names.symbols[number] : NULL;
}

static uint64_t address_of(const struct sp_elf_function *symbol, uint64_t offset)
{
    return symbol && offset < symbol->extent ? symbol->address + offset : SP_ADDRESS_OUTSIDE;
}

static void add_record(struct sp_exact_source *source, const struct sp_index *plain_names,
                       const struct sp_offset_record *record, bool is_sample)
{
    struct sp_counter *counter = source->counter;
    const struct sp_elf_function *symbol = find_symbol(counter, plain_names, record->from.symbol);
    uint32_t function =
        symbol ? sp_program_function_at(counter->program, symbol->address) : SP_NONE;
    uint64_t from = address_of(symbol, record->from.offset);
    struct sp_address_profile *addresses = &source->copy.addresses;
    if (function == SP_NONE && record->from.symbol && !strstr(record->from.symbol, "@PLT"))
        sp_counter_credit(
            counter, SP_COUNTED_NOWHERE,
            sp_count_multiply(record->count, (uint64_t)WORK_PER_RECORD * SP_COUNTS_UNIT));
    uint64_t to =
        address_of(find_symbol(counter, plain_names, record->to.symbol), record->to.offset);
    uint32_t callee = sp_program_function_at(counter->program, to);
    if (callee != SP_NONE && callee != function && !record->to.offset)
        source->entries[callee] = sp_count_add(source->entries[callee], record->count);
    if (function == SP_NONE)
        return;
    if (from == SP_ADDRESS_OUTSIDE) {
        source->strays[function] = sp_count_add(source->strays[function], record->count);
    } else if (is_sample) {
        SP_ARRAY_PUSH(&addresses->samples, (struct sp_sample){from, record->count});
    } else {
        SP_ARRAY_PUSH(&addresses->branches, (struct sp_branch){from, to, record->count, 0});
    }
}

struct sp_exact_source *sp_exact_from_offsets(struct sp_counter *counter,
                                              const struct sp_recording *recording,
                                              const struct sp_object *object)
{
    struct sp_exact_source *source = new_source(counter, recording, SP_COUNTED_BY_OFFSET);
    struct sp_index plain_names = index_plain_names(counter->program->elf);
    for (size_t number = 0; number < object->offsets.records.count; number++)
        add_record(source, &plain_names, &object->offsets.records.items[number],
                   recording->source == SP_COUNTS_SAMPLED);
    sp_index_destroy(&plain_names);
    struct sp_address_profile *addresses = &source->copy.addresses;
    sp_address_profile_normalise(addresses);
    source->is_sampled = sp_graph_find_sampled(counter->program, addresses);
    return source;
}

void sp_exact_close(struct sp_exact_source *source)
{
    if (!source)
        return;
    sp_object_destroy(&source->copy);
    sp_coverage_destroy(&source->coverage);
    sp_arena_destroy(&source->arena);
    free(source->is_sampled);
    free(source);
}

bool sp_exact_has_counts(const struct sp_exact_source *source, uint32_t function)
{
    return source->is_sampled[function] || source->entries[function] || source->strays[function];
}

static void add_to_edge(struct sp_graph *graph, uint32_t edge, uint64_t count)
{
    graph->flow.edges[edge].count = sp_count_add(graph->flow.edges[edge].count, count);
}

/* BOLT may pass over a block that holds nothing but nops or a jump. */
static bool fit_edge(struct sp_graph *graph, uint32_t block, const struct sp_branch *record)
{
    uint32_t edge = sp_graph_jump_edge(graph, block, record->to);
    uint32_t falling = sp_graph_fall_through(graph, block);
    if (edge == SP_NONE && falling != SP_NONE) {
        uint32_t next = graph->cfg.edges.items[falling].target;
        const struct sp_cfg_block *passed = &graph->cfg.blocks.items[next];
        bool is_nop = sp_cfg_last_instruction(&graph->cfg, passed)->kind == SP_INSTRUCTION_NOP;
        if (record->to == passed->address ||
            (is_nop && record->to == passed->address + passed->size) ||
            (passed->instruction_count == 1 &&
             sp_graph_jump_edge(graph, next, record->to) != SP_NONE))
            edge = falling;
    }
    if (edge != SP_NONE)
        add_to_edge(graph, edge, record->count);
    return edge != SP_NONE;
}

/* Puts RECORD on its edge or among the outgoing calls, and returns whether it fits there. */
static bool fit_record(struct sp_graph *graph, const struct sp_branch *record)
{
    const struct sp_cfg *cfg = &graph->cfg;
    uint32_t number = sp_cfg_instruction_at(cfg, record->from);
    if (number == SP_NONE || cfg->instructions.items[number].address != record->from)
        return false;
    const struct sp_instruction *site = &cfg->instructions.items[number];
    uint32_t block = sp_cfg_block_at(cfg, record->from);
    const struct sp_instruction *last = sp_cfg_last_instruction(cfg, &cfg->blocks.items[block]);
    /* A block that ends in no jump is named by any of its instructions. */
    bool is_falling =
        last->kind < SP_INSTRUCTION_BRANCH && record->to == last->address + last->size;
    if ((site == last || is_falling) && fit_edge(graph, block, record))
        return true;
    if (site->kind < SP_INSTRUCTION_CALL || site->kind >= SP_INSTRUCTION_RETURN)
        return site->kind == SP_INSTRUCTION_RETURN;
    bool is_indirect =
        site->kind == SP_INSTRUCTION_INDIRECT_CALL || site->kind == SP_INSTRUCTION_INDIRECT_JUMP;
    bool is_imported = sp_program_function_at(graph->program, site->target) == SP_NONE;
    if (!is_indirect && !is_imported && site->target != record->to)
        return false;
    SP_ARRAY_PUSH(&graph->outgoing_calls, *record);
    return true;
}

/* Whether the absence of a record means that EDGE was not taken: writers differ on the others. */
static bool is_always_recorded(const struct sp_cfg *cfg, const struct sp_cfg_edge *edge)
{
    if (edge->kind != SP_CFG_FALL_THROUGH)
        return edge->kind == SP_CFG_TAKEN;
    const struct sp_cfg_block *next = &cfg->blocks.items[edge->target];
    enum sp_instruction_kind first = cfg->instructions.items[next->first_instruction].kind;
    return sp_cfg_last_instruction(cfg, &cfg->blocks.items[edge->source])->kind ==
               SP_INSTRUCTION_BRANCH &&
           first != SP_INSTRUCTION_JUMP;
}

static void weigh_edges(struct sp_graph *graph, bool is_whole)
{
    const struct sp_cfg *cfg = &graph->cfg;
    for (uint32_t number = 0; number < cfg->blocks.count; number++) {
        const struct sp_cfg_block *block = &cfg->blocks.items[number];
        struct sp_flow_edge *edges = &graph->flow.edges[block->first_edge];
        bool has_record = false;
        for (uint32_t edge = 0; edge < block->edge_count; edge++)
            has_record |= edges[edge].count != 0;
        for (uint32_t edge = 0; edge < block->edge_count; edge++) {
            const struct sp_cfg_edge *shape = &cfg->edges.items[block->first_edge + edge];
            bool is_known = shape->kind == SP_CFG_INDIRECT
                                ? has_record
                                : (is_whole || has_record) && is_always_recorded(cfg, shape);
            if (edges[edge].count || is_known)
                edges[edge].evidence = SP_CONFIDENCE_FIRM;
        }
    }
}

struct share {
    uint64_t fitting;
    uint64_t total;
};

static void add_share(struct share *share, uint64_t count, bool fits)
{
    share->fitting = sp_count_add(share->fitting, fits ? count : 0);
    share->total = sp_count_add(share->total, count);
}

static void fit_part(struct sp_exact_source *source, const struct sp_part *part,
                     struct share *share)
{
    struct sp_graph *graph = &source->counter->graph;
    const struct sp_address_profile *addresses = &source->copy.addresses;
    const struct sp_branch *records = addresses->branches.items;
    for (size_t next = SP_SEARCH_FROM(records, addresses->branches.count, from, part->address);
         next < addresses->branches.count && records[next].from - part->address < part->size;
         next++)
        add_share(share, records[next].count, fit_record(graph, &records[next]));
    const struct sp_sample *samples = addresses->samples.items;
    for (size_t next = SP_SEARCH_FROM(samples, addresses->samples.count, address, part->address);
         next < addresses->samples.count && samples[next].address - part->address < part->size;
         next++) {
        uint32_t number = sp_cfg_instruction_at(&graph->cfg, samples[next].address);
        add_share(share, samples[next].count,
                  number != SP_NONE &&
                      graph->cfg.instructions.items[number].address == samples[next].address);
    }
}

static void count_plain_samples(struct sp_exact_source *source)
{
    sp_graph_count_samples(&source->counter->graph, &source->copy.addresses);
    sp_graph_scale(&source->counter->graph, SP_COUNTS_UNIT, 1);
    sp_graph_normalise_samples(&source->counter->graph, source->sample_kind);
}

static bool count_offsets(struct sp_exact_source *source)
{
    struct sp_counter *counter = source->counter;
    struct sp_graph *graph = &counter->graph;
    const struct sp_machine_function *function =
        &counter->program->functions.items[graph->cfg.function];
    struct share share = {.total = source->strays[graph->cfg.function]};
    for (uint32_t part = 0; part < function->part_count; part++)
        fit_part(source, &function->parts[part], &share);
    bool is_traced = sp_addresses_are_traced(&source->copy.addresses);
    double percent = sp_count_percent(share.fitting, share.total);
    bool is_usable = percent >= (is_traced ? PARTLY_FITTING_PERCENT : WHOLLY_FITTING_PERCENT);
    uint64_t unit = (uint64_t)WORK_PER_RECORD * SP_COUNTS_UNIT;
    uint64_t placed = is_usable ? share.fitting : 0;
    sp_counter_credit(counter, SP_COUNTED_BY_OFFSET, sp_count_multiply(placed, unit));
    sp_counter_credit(counter, SP_COUNTED_NOWHERE, sp_count_multiply(share.total - placed, unit));
    uint64_t entries = source->entries[graph->cfg.function];
    if (!is_usable) {
        graph->flow.entry_count = sp_count_multiply(entries, SP_COUNTS_UNIT);
        return false;
    }
    if (!is_traced) {
        count_plain_samples(source);
        return true;
    }
    weigh_edges(graph, percent >= WHOLLY_FITTING_PERCENT);
    sp_graph_count_calls(graph, entries);
    sp_graph_scale(&counter->graph, SP_COUNTS_UNIT, 1);
    return true;
}

bool sp_exact_count(struct sp_exact_source *source)
{
    if (source->method == SP_COUNTED_BY_OFFSET)
        return count_offsets(source);
    struct sp_counter *counter = source->counter;
    if (sp_addresses_are_traced(&source->copy.addresses)) {
        sp_graph_count_traces(&counter->graph, &source->copy.addresses, &source->coverage);
        sp_graph_scale(&counter->graph, SP_COUNTS_UNIT, 1);
    } else {
        count_plain_samples(source);
    }
    sp_counter_credit(counter, SP_COUNTED_BY_ADDRESS, sp_counter_work(counter));
    return true;
}
