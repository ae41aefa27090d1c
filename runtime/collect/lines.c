/* Builds the inline trees of an AutoFDO profile.
 *
 * The instructions of one source position are spread over several machine blocks, all of which run
 * at most as often as the position does, so its count is their maximum.  True copies add up: those
 * that a discriminator marks, each inlined copy, and each clone of a function.
 *
 * A sampled function also gets the lines that never ran, with a count of zero, so that the
 * compiler can tell them from lines that left no instruction. */
#include "collect/lines.h"

#include <string.h>

#include "base/count.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/search.h"
#include "disasm/counted_cfg.h"
#include "elf/plt.h"
#include "symbol/names.h"

struct collector {
    const struct sp_line_request *request;
    struct sp_arena *arena;
    struct sp_line_profile *lines;
    struct sp_coverage coverage;
    struct sp_stubs stubs;
    struct sp_names names;
    SP_ARRAY(const char *) copies; /* of NAMES, in the arena */
    struct sp_index places;        /* in LINES, by the first address of a function */
};

/* What one scope of the function at hand has gathered. */
struct tally {
    uint64_t total;
    uint32_t home; /* the scope that takes its counts: itself, or the function it is a part of */
    struct sp_line_instance instance;
};

static const char *keep(struct collector *collector, const char *text)
{
    if (!text)
        return NULL;
    uint32_t number = sp_names_intern(&collector->names, text);
    if (number == collector->copies.count)
        SP_ARRAY_PUSH(&collector->copies, sp_arena_string(collector->arena, text));
    return collector->copies.items[number];
}

static const char *keep_plain(struct collector *collector, const char *name)
{
    char *plain = sp_memory_format("%.*s", (int)sp_symbol_plain_length(name), name);
    const char *kept = keep(collector, plain);
    free(plain);
    return kept;
}

static const struct sp_source_function *source_of(const struct collector *collector,
                                                  const struct sp_elf_function *symbol)
{
    if (!symbol || sp_index_find(collector->request->skipped, symbol->address) != SP_NONE)
        return NULL;
    const struct sp_source_function *function =
        sp_source_function_at(collector->request->source, symbol->address);
    return function && function->span_count ? function : NULL;
}

/* Of the aliases from SYMBOL on, the one that the debug information names, or else the first. */
static const char *source_name(struct collector *collector, const struct sp_elf_function *symbol)
{
    size_t count;
    const struct sp_elf_function *end = sp_elf_functions(collector->request->elf, &count);
    end += count;
    const struct sp_elf_function *alias = symbol + 1;
    const struct sp_source_function *function = NULL;
    for (; alias < end && alias->address == symbol->address; alias++) {
        function = function ? function : source_of(collector, symbol);
        if (function && strcmp(alias->name, function->scopes[0].name) == 0)
            return keep_plain(collector, alias->name);
    }
    return keep_plain(collector, symbol->name);
}

static bool is_call(const struct collector *collector, const struct sp_branch *branch,
                    const struct sp_elf_function *callee)
{
    return callee && callee->address == branch->to && !sp_symbol_is_fragment(callee->name) &&
           sp_graph_enters(collector->request->elf, branch, callee);
}

static const char *callee_of(struct collector *collector, const struct sp_branch *branch)
{
    const struct sp_elf_function *callee = sp_elf_function_at(collector->request->elf, branch->to);
    const char *imported = sp_stubs_target(&collector->stubs, branch->to);
    /* mold gives PLT entries symbols such as "puts$plt". */
    if (imported && (!callee || strchr(callee->name, '$')))
        return keep(collector, imported);
    if (is_call(collector, branch, callee))
        return source_name(collector, callee);
    return NULL;
}

static void add_targets(struct collector *collector, const struct sp_source_span *span,
                        struct sp_line_count *line)
{
    const struct sp_branch *branches = collector->request->addresses->branches.items;
    size_t count = collector->request->addresses->branches.count;
    for (size_t number = SP_SEARCH_FROM(branches, count, from, span->begin);
         number < count && branches[number].from < span->end; number++) {
        const char *name = callee_of(collector, &branches[number]);
        if (name)
            SP_ARRAY_PUSH(&line->targets, (struct sp_line_target){name, branches[number].count});
    }
}

static struct sp_source_position position_in(const struct sp_source_scope *scope, uint32_t line,
                                             uint32_t discriminator)
{
    return (struct sp_source_position){(int32_t)(line - scope->line), discriminator};
}

static uint64_t key_of(const struct sp_source_span *span)
{
    uint64_t key = sp_hash_mix(span->scope, span->line);
    return sp_hash_mix(sp_hash_mix(key, span->discriminator.base), span->discriminator.copy);
}

/* Leaves one line for each copy of a position; normalising the profile adds them up. */
static void tally_spans(struct collector *collector, const struct sp_source_function *function,
                        struct tally *tallies)
{
    struct sp_index line_numbers = {0};
    for (uint32_t number = 0; number < function->span_count; number++) {
        struct sp_source_span span = function->spans[number];
        span.scope = tallies[span.scope].home;
        struct tally *tally = &tallies[span.scope];
        size_t known = tally->instance.lines.count;
        uint32_t place = sp_index_intern(&line_numbers, key_of(&span), (uint32_t)known);
        if (place == known)
            SP_ARRAY_ADD(&tally->instance.lines)->position =
                position_in(&function->scopes[span.scope], span.line, span.discriminator.base);
        uint64_t count = sp_coverage_maximum(&collector->coverage, span.begin, span.end);
        count = sp_count_multiply(count, span.discriminator.factor);
        struct sp_line_count *line = &tally->instance.lines.items[place];
        tally->total = sp_count_add(tally->total, sp_count_subtract(count, line->count));
        line->count = SP_MAX(line->count, count);
        add_targets(collector, &span, line);
    }
    sp_index_destroy(&line_numbers);
}

/* GCC splits a function in two, with a call on the line of its declaration, and may then inline
 * the second part back into the first. */
static bool is_part_of_parent(const struct sp_source_function *function, uint32_t number)
{
    const struct sp_source_scope *scope = &function->scopes[number];
    const struct sp_source_scope *parent = &function->scopes[scope->parent];
    return scope->call_line == parent->line && scope->line == parent->line &&
           strcmp(scope->name, parent->name) == 0;
}

/* An inlined call that never ran becomes a line with a count of zero. */
static void attach_to_parent(struct collector *collector, const struct sp_source_function *function,
                             struct tally *tallies, uint32_t number)
{
    const struct sp_source_scope *scope = &function->scopes[number];
    struct tally *parent = &tallies[tallies[scope->parent].home];
    struct sp_line_instance *instance = &tallies[number].instance;
    instance->site =
        position_in(&function->scopes[scope->parent], scope->call_line, scope->call_discriminator);
    if (!tallies[number].total || !*scope->name) {
        struct sp_line_profile dropped = {0};
        SP_ARRAY_PUSH(&dropped.functions, *instance);
        sp_line_profile_destroy(&dropped);
        if (!tallies[number].total)
            SP_ARRAY_ADD(&parent->instance.lines)->position = instance->site;
        return;
    }
    instance->name = keep_plain(collector, scope->name);
    instance->file = keep(collector, scope->file);
    instance->total_count = tallies[number].total;
    parent->total = sp_count_add(parent->total, instance->total_count);
    SP_ARRAY_PUSH(&parent->instance.inlinees, *instance);
}

static void add_function(struct collector *collector, const struct sp_elf_function *symbol,
                         const struct sp_source_function *function)
{
    struct tally *tallies = SP_ALLOCATE(struct tally, function->scope_count);
    for (uint32_t scope = 1; scope < function->scope_count; scope++)
        tallies[scope].home = is_part_of_parent(function, scope)
                                  ? tallies[function->scopes[scope].parent].home
                                  : scope;
    tally_spans(collector, function, tallies);
    for (uint32_t scope = function->scope_count - 1; scope > 0; scope--) {
        if (tallies[scope].home == scope)
            attach_to_parent(collector, function, tallies, scope);
    }
    struct sp_line_instance *instance = &tallies[0].instance;
    instance->name = source_name(collector, symbol);
    instance->file = keep(collector, function->scopes[0].file);
    instance->total_count = tallies[0].total;
    SP_ARRAY_PUSH(&collector->lines->functions, *instance);
    free(tallies);
}

/* The function's place in the profile, where it is added on first sight; or SP_NONE. */
static uint32_t visit(struct collector *collector, const struct sp_elf_function *symbol)
{
    const struct sp_source_function *function = source_of(collector, symbol);
    if (!function)
        return SP_NONE;
    uint32_t next = (uint32_t)collector->lines->functions.count;
    uint32_t place = sp_index_intern(&collector->places, function->spans[0].begin, next);
    if (place == next)
        add_function(collector, symbol, function);
    return place;
}

void sp_collect_lines(const struct sp_line_request *request, struct sp_arena *arena,
                      struct sp_line_profile *lines)
{
    const struct sp_address_profile *addresses = request->addresses;
    struct collector collector = {.request = request,
                                  .arena = arena,
                                  .lines = lines,
                                  .coverage = sp_coverage_make(addresses, request->elf),
                                  .stubs = sp_stubs_read(request->elf)};
    for (size_t range = 0; range < addresses->ranges.count; range++)
        visit(&collector, sp_elf_function_at(request->elf, addresses->ranges.items[range].first));
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        const struct sp_elf_function *callee = sp_elf_function_at(request->elf, branch->to);
        if (!is_call(&collector, branch, callee))
            continue;
        uint32_t place = visit(&collector, callee);
        if (place != SP_NONE)
            lines->functions.items[place].head_count =
                sp_count_add(lines->functions.items[place].head_count, branch->count);
    }
    sp_coverage_destroy(&collector.coverage);
    sp_stubs_destroy(&collector.stubs);
    sp_names_destroy(&collector.names);
    SP_ARRAY_DESTROY(&collector.copies);
    sp_index_destroy(&collector.places);
}
