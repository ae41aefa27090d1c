#include "apply/contexts.h"

#include "apply/parameters.h"
#include "base/count.h"
#include "base/search.h"

static bool was_site(const struct sp_context_caller *caller, uint64_t site)
{
    const struct sp_apply_origin *origins = caller->origins;
    for (size_t number = SP_SEARCH_FROM(origins, caller->origin_count, call, caller->call);
         number < caller->origin_count && origins[number].call == caller->call; number++) {
        if (origins[number].site == site)
            return true;
    }
    return false;
}

/* Zero for a context that is not to be taken.  One whose stack is used up is nearer than one that
 * goes on elsewhere. */
static uint32_t nearness(const struct sp_apply_policy *policy,
                         const struct sp_apply_context *context,
                         const struct sp_context_choice *choice)
{
    size_t common = SP_MIN(context->site_count, choice->stack.count);
    uint32_t depth = 0;
    while (depth < common && was_site(&choice->stack.items[depth], context->sites[depth]))
        depth++;
    if (!depth)
        return 0;
    return policy->takes_nearest_contexts ? 2 * depth + (depth == context->site_count)
                                          : depth == common;
}

void sp_contexts_choose(const struct sp_apply_policy *policy,
                        const struct sp_apply_context *contexts, uint32_t context_count,
                        struct sp_context_choice *choice)
{
    uint32_t best = 1;
    choice->chosen.count = 0;
    for (uint32_t number = 0; number < context_count; number++) {
        uint32_t value = nearness(policy, &contexts[number], choice);
        if (value > best)
            choice->chosen.count = 0;
        if (value >= best)
            SP_ARRAY_PUSH(&choice->chosen, number);
        best = SP_MAX(best, value);
    }
}

struct sp_inlining_record {
    uint64_t function_id;
    uint64_t sample_unit;
    struct sp_apply_origin *origins;
    struct sp_apply_context *contexts;
    uint32_t *edge_sources; /* only with contexts */
    uint32_t origin_count;
    uint32_t context_count;
    uint32_t edge_count;
};

static const struct sp_inlining_record *find_record(const struct sp_inlining *table, uint64_t id)
{
    uint32_t number = sp_index_find(&table->record_by_function, id);
    return number == SP_NONE ? NULL : table->records.items[number];
}

static void keep_record(struct sp_inlining *table, const struct sp_inlining_record *record)
{
    uint32_t next = (uint32_t)table->records.count;
    if (sp_index_intern(&table->record_by_function, record->function_id, next) == next)
        SP_ARRAY_PUSH(&table->records,
                      SP_ARENA_COPY(&table->arena, struct sp_inlining_record, record, 1));
}

void sp_inlining_add(struct sp_inlining *table, uint64_t function_id, const struct sp_shape *shape,
                     const struct sp_apply_function *applied, uint64_t sample_unit)
{
    if (!applied->origin_count && !applied->context_count)
        return;
    struct sp_arena *arena = &table->arena;
    struct sp_inlining_record record = {
        .function_id = function_id,
        .sample_unit = sample_unit,
        .origins =
            SP_ARENA_COPY(arena, struct sp_apply_origin, applied->origins, applied->origin_count),
        .contexts = SP_ARENA_COPY(arena, struct sp_apply_context, applied->contexts,
                                  applied->context_count),
        .origin_count = applied->origin_count,
        .context_count = applied->context_count,
        .edge_count = applied->context_count ? shape->edge_count : 0,
    };
    record.edge_sources = SP_ARENA_NEW(arena, uint32_t, record.edge_count);
    for (uint32_t edge = 0; edge < record.edge_count; edge++)
        record.edge_sources[edge] = shape->edges[edge].source;
    for (uint32_t number = 0; number < record.context_count; number++) {
        struct sp_apply_context *context = &record.contexts[number];
        context->sites = SP_ARENA_COPY(arena, uint64_t, context->sites, context->site_count);
        context->edge_counts =
            SP_ARENA_COPY(arena, uint64_t, context->edge_counts, record.edge_count);
    }
    keep_record(table, &record);
}

static uint32_t first_edge_from(const struct sp_inlining_record *record, uint64_t block)
{
    return (uint32_t)sp_search_numbers(record->edge_sources, record->edge_count, block);
}

static void choose(struct sp_inlining *table, const struct sp_inlining_record *record,
                   const struct sp_frame *frames, uint32_t frame_count)
{
    table->choice.stack.count = 0;
    for (uint32_t depth = 0; depth < frame_count; depth++) {
        const struct sp_inlining_record *caller = find_record(table, frames[depth].function_id);
        struct sp_context_caller *frame = SP_ARRAY_ADD(&table->choice.stack);
        if (caller)
            *frame = (struct sp_context_caller){caller->origins, caller->origin_count,
                                                frames[depth].call};
    }
    sp_contexts_choose(&sp_compiler_policy, record->contexts, record->context_count,
                       &table->choice);
}

bool sp_inlining_find(struct sp_inlining *table, uint64_t function_id, uint32_t block,
                      const struct sp_frame *frames, uint32_t frame_count,
                      struct sp_inlining_branch *branch)
{
    const struct sp_inlining_record *record = find_record(table, function_id);
    if (!record || !record->context_count)
        return false;
    uint32_t first = first_edge_from(record, block);
    uint32_t edge_count = first_edge_from(record, (uint64_t)block + 1) - first;
    table->sums.count = 0;
    for (uint32_t edge = 0; edge < edge_count; edge++)
        SP_ARRAY_PUSH(&table->sums, 0);
    uint64_t total = 0;
    choose(table, record, frames, frame_count);
    for (size_t place = 0; place < table->choice.chosen.count; place++) {
        const struct sp_apply_context *context =
            &record->contexts[table->choice.chosen.items[place]];
        for (uint32_t edge = 0; edge < edge_count; edge++) {
            uint64_t count = context->edge_counts[first + edge];
            table->sums.items[edge] = sp_count_add(table->sums.items[edge], count);
            total = sp_count_add(total, count);
        }
    }
    *branch = (struct sp_inlining_branch){
        table->sums.items, edge_count,
        sp_count_scale(record->sample_unit, sp_compiler_policy.context_prior_percent, 100)};
    return total && total >= sp_count_multiply(record->sample_unit, CONTEXT_LEAST_COUNT);
}

static void write_numbers(struct sp_buffer *output, const uint64_t *numbers, uint32_t count)
{
    for (uint32_t number = 0; number < count; number++)
        sp_buffer_uleb(output, numbers[number]);
}

void sp_inlining_write(const struct sp_inlining *table, uint64_t function_id,
                       struct sp_buffer *output)
{
    const struct sp_inlining_record *record = find_record(table, function_id);
    if (!record)
        return;
    sp_buffer_u64(output, function_id);
    sp_buffer_uleb(output, record->sample_unit);
    sp_buffer_uleb(output, record->origin_count);
    for (uint32_t origin = 0; origin < record->origin_count; origin++) {
        sp_buffer_uleb(output, record->origins[origin].call);
        sp_buffer_u64(output, record->origins[origin].site);
    }
    sp_buffer_uleb(output, record->edge_count);
    for (uint32_t edge = 0; edge < record->edge_count; edge++)
        sp_buffer_uleb(output, record->edge_sources[edge]);
    sp_buffer_uleb(output, record->context_count);
    for (uint32_t number = 0; number < record->context_count; number++) {
        const struct sp_apply_context *context = &record->contexts[number];
        sp_buffer_uleb(output, context->site_count);
        write_numbers(output, context->sites, context->site_count);
        write_numbers(output, context->edge_counts, record->edge_count);
    }
}

static const uint64_t *read_numbers(struct sp_cursor *input, uint32_t count, struct sp_arena *arena)
{
    uint64_t *numbers = SP_ARENA_NEW(arena, uint64_t, count);
    for (uint32_t number = 0; number < count; number++)
        numbers[number] = sp_cursor_uleb(input);
    return numbers;
}

static void read_record(struct sp_inlining *table, struct sp_cursor *input)
{
    struct sp_arena *arena = &table->arena;
    struct sp_inlining_record record = {.function_id = sp_cursor_u64(input)};
    record.sample_unit = sp_cursor_uleb(input);
    record.origin_count = sp_cursor_list(input, sizeof(uint64_t));
    record.origins = SP_ARENA_NEW(arena, struct sp_apply_origin, record.origin_count);
    for (uint32_t origin = 0; origin < record.origin_count; origin++) {
        record.origins[origin].call = sp_cursor_index(input, SP_NONE);
        record.origins[origin].site = sp_cursor_u64(input);
    }
    record.edge_count = sp_cursor_list(input, 1);
    record.edge_sources = SP_ARENA_NEW(arena, uint32_t, record.edge_count);
    for (uint32_t edge = 0; edge < record.edge_count; edge++)
        record.edge_sources[edge] = sp_cursor_index(input, SP_NONE);
    record.context_count = sp_cursor_list(input, (size_t)record.edge_count + 1);
    record.contexts = SP_ARENA_NEW(arena, struct sp_apply_context, record.context_count);
    for (uint32_t number = 0; number < record.context_count && !input->failure; number++) {
        struct sp_apply_context *context = &record.contexts[number];
        context->site_count = sp_cursor_list(input, 1);
        context->sites = read_numbers(input, context->site_count, arena);
        context->edge_counts = read_numbers(input, record.edge_count, arena);
    }
    if (!input->failure)
        keep_record(table, &record);
}

void sp_inlining_read(struct sp_inlining *table, struct sp_cursor *input)
{
    while (sp_cursor_left(input))
        read_record(table, input);
}

void sp_inlining_destroy(struct sp_inlining *table)
{
    SP_ARRAY_DESTROY(&table->records);
    SP_ARRAY_DESTROY(&table->sums);
    SP_ARRAY_DESTROY(&table->choice.stack);
    SP_ARRAY_DESTROY(&table->choice.chosen);
    sp_index_destroy(&table->record_by_function);
    sp_arena_destroy(&table->arena);
}
