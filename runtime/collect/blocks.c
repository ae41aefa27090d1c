/* Writes down the counts of each sampled machine function in the terms of BOLT's profiles.
 *
 * The counts stay as they were recorded; whoever uses them makes them consistent.  All blocks and
 * direct calls of a sampled function are listed, also those that never ran, as they help to find
 * the others again in a later build. */
#include "collect/blocks.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "base/search.h"
#include "disasm/bolt_blocks.h"
#include "disasm/counted_cfg.h"
#include "elf/plt.h"
#include "elf/unique_names.h"

struct writer {
    const struct sp_program *program;
    struct sp_object *object;
    struct sp_arena *arena;
    bool is_traced;
    bool is_blank; /* parts without counts are written too */
    struct sp_unique_names names;
    struct sp_stubs stubs;
    struct sp_index named; /* from the address of a function or stub to its place in COPIES */
    SP_ARRAY(const char *) copies;
    struct sp_graph graph;
    struct sp_outline outlines[SP_PART_LIMIT];
    struct sp_index entries; /* from the address of a sampled part to its place in the code */
};

static const char *keep_name(struct writer *writer, uint64_t address, const char *name,
                             const char *suffix)
{
    uint32_t number = sp_index_intern(&writer->named, address, (uint32_t)writer->copies.count);
    if (number == writer->copies.count) {
        char *whole = sp_memory_format("%s%s", name, suffix);
        SP_ARRAY_PUSH(&writer->copies, sp_arena_string(writer->arena, whole));
        free(whole);
    }
    return writer->copies.items[number];
}

static struct sp_symbol_offset locate(struct writer *writer, uint64_t address)
{
    const struct sp_elf_function *symbol = sp_elf_function_at(writer->program->elf, address);
    if (symbol && !strchr(symbol->name, '$'))
        return (struct sp_symbol_offset){
            keep_name(writer, symbol->address, sp_unique_name(&writer->names, symbol), ""),
            address - symbol->address};
    const char *imported = sp_stubs_target(&writer->stubs, address);
    return (struct sp_symbol_offset){imported ? keep_name(writer, address, imported, "@PLT") : NULL,
                                     0};
}

static void add_record(struct writer *writer, const struct sp_branch *branch)
{
    *SP_ARRAY_ADD(&writer->object->offsets.records) =
        (struct sp_offset_record){locate(writer, branch->from), locate(writer, branch->to),
                                  branch->count, branch->mispredicted};
}

static void add_edge_records(struct writer *writer)
{
    const struct sp_graph *graph = &writer->graph;
    const struct sp_cfg *cfg = &graph->cfg;
    for (uint32_t number = 0; number < cfg->edges.count; number++) {
        const struct sp_cfg_edge *edge = &cfg->edges.items[number];
        const struct sp_cfg_block *source = &cfg->blocks.items[edge->source];
        const uint32_t *numbers = writer->outlines[source->part].numbers.items;
        if (!graph->flow.edges[number].count ||
            (edge->kind == SP_CFG_FALL_THROUGH && numbers[edge->source] == numbers[edge->target]))
            continue;
        add_record(writer, &(struct sp_branch){sp_cfg_last_instruction(cfg, source)->address,
                                               cfg->blocks.items[edge->target].address,
                                               graph->flow.edges[number].count,
                                               graph->mispredicted[number]});
    }
    for (size_t number = 0; number < graph->outgoing_calls.count; number++)
        add_record(writer, &graph->outgoing_calls.items[number]);
}

static void add_sample_records(struct writer *writer)
{
    const struct sp_address_profile *addresses = &writer->object->addresses;
    for (size_t number = 0; number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        struct sp_symbol_offset place = locate(writer, sample->address);
        if (place.symbol)
            *SP_ARRAY_ADD(&writer->object->offsets.records) =
                (struct sp_offset_record){.from = place, .count = sample->count};
    }
}

static void add_call(struct writer *writer, struct sp_code_block *block, uint64_t block_address,
                     const struct sp_branch *branch)
{
    struct sp_symbol_offset callee = locate(writer, branch->to);
    struct sp_code_call call = {.offset = (uint32_t)(branch->from - block_address),
                                .callee = callee.symbol,
                                .count = branch->count,
                                .mispredicted = branch->mispredicted};
    uint32_t target = callee.offset ? sp_cfg_block_at(&writer->graph.cfg, branch->to) : SP_NONE;
    if (target != SP_NONE) {
        const struct sp_outline *outline =
            &writer->outlines[writer->graph.cfg.blocks.items[target].part];
        call.entry = outline->blocks.items[outline->numbers.items[target]].entry;
    }
    SP_ARRAY_PUSH(&block->calls, call);
}

/* Lists what leaves from the calls and jumps of one block of the graph. */
static void add_outgoing_calls(struct writer *writer, struct sp_code_block *block,
                               uint64_t block_address, const struct sp_cfg_block *source)
{
    const struct sp_branch *outgoing_calls = writer->graph.outgoing_calls.items;
    size_t count = writer->graph.outgoing_calls.count;
    for (uint32_t place = 0; place < source->instruction_count; place++) {
        const struct sp_instruction *site =
            &writer->graph.cfg.instructions.items[source->first_instruction + place];
        if (site->kind == SP_INSTRUCTION_PLAIN)
            continue;
        size_t known = block->calls.count;
        for (size_t next = SP_SEARCH_FROM(outgoing_calls, count, from, site->address);
             next < count && outgoing_calls[next].from == site->address; next++)
            add_call(writer, block, block_address, &outgoing_calls[next]);
        bool is_tail_call = site->kind == SP_INSTRUCTION_JUMP && !source->edge_count;
        if (block->calls.count == known && (site->kind == SP_INSTRUCTION_CALL || is_tail_call))
            add_call(writer, block, block_address,
                     &(struct sp_branch){.from = site->address, .to = site->target});
    }
}

static bool has_successor(const struct sp_outline *outline, const struct sp_outline_block *block,
                          uint32_t edge)
{
    for (uint32_t number = 0; number < block->successor_count; number++) {
        if (outline->successors.items[block->first_successor + number].edge == edge)
            return true;
    }
    return false;
}

/* A jump to the other part, or to a label of a computed goto, is a call to BOLT. */
static void add_crossings(struct writer *writer, struct sp_code_block *block,
                          const struct sp_outline *outline, const struct sp_outline_block *shape)
{
    const struct sp_graph *graph = &writer->graph;
    const struct sp_cfg_block *blocks = graph->cfg.blocks.items;
    for (uint32_t number = blocks[shape->first].first_edge;
         number < blocks[shape->last].first_edge + blocks[shape->last].edge_count; number++) {
        const struct sp_cfg_edge *edge = &graph->cfg.edges.items[number];
        if (!graph->flow.edges[number].count || edge->kind == SP_CFG_FALL_THROUGH ||
            has_successor(outline, shape, number))
            continue;
        add_call(writer, block, blocks[shape->first].address,
                 &(struct sp_branch){
                     sp_cfg_last_instruction(&graph->cfg, &blocks[edge->source])->address,
                     blocks[edge->target].address, graph->flow.edges[number].count,
                     graph->mispredicted[number]});
    }
}

static struct sp_code_block make_block(struct writer *writer, const struct sp_outline *outline,
                                       uint32_t id)
{
    const struct sp_graph *graph = &writer->graph;
    const struct sp_outline_block *shape = &outline->blocks.items[id];
    struct sp_code_block block = {
        .id = id, .instruction_count = shape->instruction_count, .hash = shape->hash};
    if (writer->is_traced)
        block.count = graph->flow.blocks[shape->first].count;
    for (uint32_t number = shape->first; number <= shape->last; number++) {
        if (!writer->is_traced)
            block.sample_count = sp_count_add(block.sample_count, graph->flow.blocks[number].count);
        add_outgoing_calls(writer, &block, graph->cfg.blocks.items[shape->first].address,
                           &graph->cfg.blocks.items[number]);
    }
    for (uint32_t number = 0; number < shape->successor_count; number++) {
        const struct sp_outline_successor *successor =
            &outline->successors.items[shape->first_successor + number];
        *SP_ARRAY_ADD(&block.successors) =
            (struct sp_code_successor){successor->block, graph->flow.edges[successor->edge].count,
                                       graph->mispredicted[successor->edge]};
    }
    add_crossings(writer, &block, outline, shape);
    return block;
}

static bool has_counts(const struct sp_graph *graph, const struct sp_outline *outline)
{
    for (size_t block = 0; block < outline->blocks.count; block++) {
        if (graph->flow.blocks[outline->blocks.items[block].first].count)
            return true;
    }
    return false;
}

static void add_code(struct writer *writer, struct sp_outline *outline)
{
    const struct sp_cfg *cfg = &writer->graph.cfg;
    if (writer->is_blank ? !outline->blocks.count : !has_counts(&writer->graph, outline))
        return;
    uint64_t address = cfg->blocks.items[outline->blocks.items[0].first].address;
    sp_outline_hash(outline, writer->program, cfg);
    struct sp_code_function function = {.name = locate(writer, address).symbol,
                                        .hash = outline->hash,
                                        .block_count = (uint32_t)outline->blocks.count};
    if (!function.name)
        return;
    function.blocks.items = SP_ALLOCATE(struct sp_code_block, function.block_count);
    function.blocks.capacity = function.block_count;
    for (uint32_t id = 0; id < function.block_count; id++)
        SP_ARRAY_PUSH(&function.blocks, make_block(writer, outline, id));
    struct sp_code_profile *code = &writer->object->code;
    sp_index_set(&writer->entries, address, (uint32_t)code->functions.count);
    SP_ARRAY_PUSH(&code->functions, function);
}

/* Counts the calls of each function, and records those from code that has no graph. */
static void add_entries(struct writer *writer, uint32_t levels)
{
    const struct sp_address_profile *addresses = &writer->object->addresses;
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        const struct sp_elf_function *callee = sp_elf_function_at(writer->program->elf, branch->to);
        if (!callee || callee->address != branch->to)
            continue;
        bool is_external = sp_program_function_at(writer->program, branch->from) == SP_NONE;
        if (is_external && (levels & SP_LEVEL_OFFSETS))
            add_record(writer, branch);
        uint32_t place = sp_index_find(&writer->entries, branch->to);
        if (place == SP_NONE || !sp_graph_enters(writer->program->elf, branch, callee))
            continue;
        struct sp_code_function *function = &writer->object->code.functions.items[place];
        function->entry_count = sp_count_add(function->entry_count, branch->count);
        if (is_external)
            function->external_count = sp_count_add(function->external_count, branch->count);
    }
}

static int compare_outgoing_calls(const void *left_item, const void *right_item)
{
    const struct sp_branch *left = left_item;
    const struct sp_branch *right = right_item;
    int order = SP_COMPARE(left->from, right->from);
    return order ? order : SP_COMPARE(left->to, right->to);
}

static void add_function(struct writer *writer, uint32_t function, uint32_t levels,
                         const struct sp_coverage *coverage)
{
    struct sp_graph *graph = &writer->graph;
    sp_graph_build(graph, function);
    if (writer->is_traced)
        sp_graph_count_traces(graph, &writer->object->addresses, coverage);
    else
        sp_graph_count_samples(graph, &writer->object->addresses);
    SP_ARRAY_SORT(&graph->outgoing_calls, compare_outgoing_calls);
    uint32_t part_count = writer->program->functions.items[function].part_count;
    for (uint32_t part = 0; part < part_count; part++)
        sp_outline_build(&writer->outlines[part], writer->program, &graph->cfg, part);
    for (uint32_t part = 0; part < part_count && (levels & SP_LEVEL_CODE); part++)
        add_code(writer, &writer->outlines[part]);
    if (levels & SP_LEVEL_OFFSETS)
        add_edge_records(writer);
}

static void write_functions(struct writer *writer, const bool *is_wanted, uint32_t levels)
{
    const struct sp_program *program = writer->program;
    writer->graph.program = program;
    writer->names = sp_unique_names_make(program->elf);
    writer->stubs = sp_stubs_read(program->elf);
    struct sp_coverage coverage = sp_coverage_make(&writer->object->addresses, program->elf);
    for (uint32_t function = 0; function < program->functions.count; function++) {
        if (is_wanted[function])
            add_function(writer, function, levels, &coverage);
    }
    add_entries(writer, levels);
    if (!writer->is_traced && (levels & SP_LEVEL_OFFSETS))
        add_sample_records(writer);

    sp_coverage_destroy(&coverage);
    sp_unique_names_destroy(&writer->names);
    sp_stubs_destroy(&writer->stubs);
    sp_index_destroy(&writer->named);
    sp_index_destroy(&writer->entries);
    SP_ARRAY_DESTROY(&writer->copies);
    sp_graph_destroy(&writer->graph);
    for (size_t part = 0; part < SP_PART_LIMIT; part++)
        sp_outline_destroy(&writer->outlines[part]);
}

void sp_collect_machine(const struct sp_program *program, uint32_t levels, struct sp_object *object,
                        struct sp_arena *arena)
{
    struct writer writer = {.program = program,
                            .object = object,
                            .arena = arena,
                            .is_traced = sp_addresses_are_traced(&object->addresses)};
    bool *is_sampled = sp_graph_find_sampled(program, &object->addresses);
    write_functions(&writer, is_sampled, levels);
    free(is_sampled);
}

void sp_collect_blank_code(const struct sp_program *program, const bool *is_wanted,
                           struct sp_code_profile *code, struct sp_arena *arena)
{
    struct sp_object object = {.code = *code};
    struct writer writer = {
        .program = program, .object = &object, .arena = arena, .is_blank = true};
    write_functions(&writer, is_wanted, SP_LEVEL_CODE);
    *code = object.code;
}

/* For each function, how often it is called; to be freed. */
static uint64_t *count_entries(const struct sp_program *program,
                               const struct sp_address_profile *addresses)
{
    uint64_t *entries = SP_ALLOCATE(uint64_t, program->functions.count);
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        uint32_t function = sp_program_function_at(program, branch->to);
        const struct sp_elf_function *callee =
            function == SP_NONE ? NULL : program->functions.items[function].symbol;
        if (callee && callee->address == branch->to &&
            sp_graph_enters(program->elf, branch, callee))
            entries[function] = sp_count_add(entries[function], branch->count);
    }
    return entries;
}

static void infer_from_branches(struct sp_graph *graph, const struct sp_address_profile *addresses,
                                uint64_t entry_count)
{
    struct sp_flow_graph *flow = &graph->flow;
    sp_graph_count_traces(graph, addresses, &(struct sp_coverage){0});
    for (uint32_t block = 0; block < flow->block_count; block++)
        flow->blocks[block].evidence = SP_CONFIDENCE_NONE;
    for (uint32_t edge = 0; edge < flow->edge_count; edge++) {
        if (graph->cfg.edges.items[edge].kind == SP_CFG_FALL_THROUGH)
            flow->edges[edge].evidence = SP_CONFIDENCE_NONE;
    }
    sp_graph_count_calls(graph, entry_count);
    sp_flow_infer_with_hub(&graph->flow);
}

void sp_collect_infer_ranges(const struct sp_program *program, struct sp_address_profile *addresses)
{
    if (addresses->ranges.count || !addresses->branches.count)
        return;
    struct sp_graph graph = {.program = program};
    struct sp_address_profile traces = {0};
    bool *is_sampled = sp_graph_find_sampled(program, addresses);
    uint64_t *entries = count_entries(program, addresses);
    for (uint32_t function = 0; function < program->functions.count; function++) {
        if (!is_sampled[function] && !entries[function])
            continue;
        sp_graph_build(&graph, function);
        infer_from_branches(&graph, addresses, entries[function]);
        sp_graph_trace(&graph, &traces);
    }
    for (size_t range = 0; range < traces.ranges.count; range++)
        SP_ARRAY_PUSH(&addresses->ranges, traces.ranges.items[range]);
    sp_address_profile_normalise(addresses);
    sp_address_profile_destroy(&traces);
    free(entries);
    free(is_sampled);
    sp_graph_destroy(&graph);
}

void sp_collect_estimate_traces(const struct sp_program *program, enum sp_sample_kind kind,
                                const struct sp_address_profile *addresses,
                                struct sp_address_profile *traces)
{
    struct sp_graph graph = {.program = program};
    bool *is_sampled = sp_graph_find_sampled(program, addresses);
    for (uint32_t function = 0; function < program->functions.count; function++) {
        if (!is_sampled[function])
            continue;
        sp_graph_build(&graph, function);
        sp_graph_count_samples(&graph, addresses);
        sp_graph_normalise_samples(&graph, kind);
        graph.flow.entry_count = graph.flow.block_count ? graph.flow.blocks[0].count : 0;
        sp_graph_derive_outgoing_calls(&graph);
        sp_graph_trace(&graph, traces);
    }
    sp_graph_finish_traces(traces);
    free(is_sampled);
    sp_graph_destroy(&graph);
}
