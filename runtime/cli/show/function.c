/* The text of "staleprof show --function": every count of one function, at every level. */
#include <inttypes.h>

#include "cli/numbers_and_names.h"
#include "cli/show/show.h"

static void write_position(struct sp_buffer *output, struct sp_source_position position)
{
    sp_buffer_format(output, "%+" PRId32, position.line_offset);
    if (position.discriminator)
        sp_buffer_format(output, ".%" PRIu32, position.discriminator);
}

/* Probes */

static void write_frames(struct sp_show *show, const struct sp_object *object,
                         const struct sp_context *context)
{
    sp_buffer_format(&show->output, context->frame_count ? "  inlined" : "  its own code");
    for (uint32_t frame = 0; frame < context->frame_count; frame++) {
        const char *caller = sp_show_caller(object, context->frames[frame]);
        sp_buffer_format(&show->output, "%s at call %" PRIu32 " of %s", frame ? "," : "",
                         context->frames[frame].call,
                         caller ? sp_cli_name(&show->arena, caller) : "an unknown function");
    }
    sp_buffer_format(&show->output, ":\n");
}

static void write_blocks(struct sp_buffer *output, const struct sp_shape *shape,
                         const struct sp_context *context)
{
    sp_buffer_format(output, "    %6s %6s %14s  %-8s  %s\n", "block", "line", "count", "evidence",
                     "successors");
    uint32_t edge = 0;
    for (uint32_t number = 0; number < shape->block_count; number++) {
        const struct sp_shape_block *block = &shape->blocks[number];
        sp_buffer_format(output, "    %6" PRIu32, number);
        if (block->flags & SP_BLOCK_HAS_POSITION)
            sp_buffer_format(output, " %6" PRId64,
                             (int64_t)shape->line + block->position.line_offset);
        else
            sp_buffer_format(output, " %6s", "-");
        sp_buffer_format(output, " %14" PRIu64 "  %s", context->block_counts[number],
                         sp_show_confidence_names[context->block_evidence[number]]);
        for (; edge < shape->edge_count && shape->edges[edge].source == number; edge++)
            sp_buffer_format(output, "  %" PRIu32 ":%" PRIu64, shape->edges[edge].target,
                             context->edge_counts[edge]);
        sp_buffer_u8(output, '\n');
    }
}

/* For the kinds whose numbers do not speak for themselves. */
static bool write_in_words(struct sp_buffer *output, const struct sp_site_value *value)
{
    if (value->kind == SP_VALUE_PREDICTION)
        sp_buffer_format(output, "%s, as a %s\n",
                         value->number & SP_PREDICTION_MISSED ? "mispredicted" : "predicted",
                         value->number & SP_PREDICTION_MOVE ? "move" : "jump");
    else if (value->kind == SP_VALUE_TRIP_COUNT && value->number < SP_MOST_TRIPS)
        sp_buffer_format(output, "with a trip count up to %" PRIu64 "\n", value->number);
    else if (value->kind == SP_VALUE_TRIP_COUNT)
        sp_buffer_format(output, "with a long or unknown trip count\n");
    else
        return false;
    return true;
}

static void write_value(struct sp_show *show, const struct sp_shape *shape,
                        const struct sp_site_value *value)
{
    struct sp_buffer *output = &show->output;
    if (value->kind == SP_VALUE_NEXT_CASE) {
        sp_buffer_format(output, "    ");
        sp_next_case_describe(shape, value, output);
        sp_buffer_u8(output, '\n');
        return;
    }
    enum sp_site_type type = sp_site_type_of(value->kind);
    sp_buffer_format(output, "    %s %" PRIu32, sp_show_site_names[type], value->site);
    if (type != SP_SITE_BLOCK)
        sp_buffer_format(output, " in block %" PRIu32, sp_site_block(shape, value));
    sp_buffer_format(output, ": %" PRIu64 " ", value->count);
    if (write_in_words(output, value))
        return;
    const char *label = sp_value_kind_label(value->kind);
    if (value->kind == SP_VALUE_CALL_TARGET)
        sp_buffer_format(output, "to");
    else if (label)
        sp_buffer_format(output, "with %s", label);
    else
        sp_buffer_format(output, "with kind %" PRIu32 ", value", value->kind);
    if (value->name)
        sp_buffer_format(output, " %s\n", sp_cli_name(&show->arena, value->name));
    else
        sp_buffer_format(output, " %" PRIu64 "\n", value->number);
}

static void write_probed(struct sp_show *show, const struct sp_object *object,
                         const struct sp_unit *unit, const struct sp_function *function)
{
    const struct sp_shape *shape = &function->shape;
    sp_buffer_format(&show->output, "\n%s by probe, at %s:%" PRIu32 " in the unit %s: ",
                     sp_cli_name(&show->arena, shape->name),
                     sp_cli_printable(&show->arena, shape->file), shape->line,
                     sp_cli_printable(&show->arena, unit->path));
    if (function->context_count)
        sp_buffer_format(&show->output, "%" PRIu64 " samples\n", sp_function_work(function));
    else
        sp_buffer_format(&show->output, "never sampled\n");
    for (uint32_t number = 0; number < function->context_count; number++) {
        const struct sp_context *context = &function->contexts[number];
        write_frames(show, object, context);
        write_blocks(&show->output, shape, context);
        for (uint32_t place = 0; place < context->values.count; place++)
            write_value(show, shape, &context->values.items[place]);
    }
}

/* Lines */

static void write_line(struct sp_show *show, const struct sp_line_count *line)
{
    sp_buffer_format(&show->output, "    line ");
    write_position(&show->output, line->position);
    sp_buffer_format(&show->output, ": %" PRIu64, line->count);
    for (size_t number = 0; number < line->targets.count; number++)
        sp_buffer_format(&show->output, ", %" PRIu64 " to %s", line->targets.items[number].count,
                         sp_cli_name(&show->arena, line->targets.items[number].name));
    sp_buffer_u8(&show->output, '\n');
}

static void write_instance(struct sp_show *show, const struct sp_show_instance *selected)
{
    struct sp_buffer *output = &show->output;
    const struct sp_line_instance *instance = selected->instance;
    sp_buffer_format(output, "\n%s by line", sp_cli_name(&show->arena, instance->name));
    if (instance->file)
        sp_buffer_format(output, ", in %s", sp_cli_printable(&show->arena, instance->file));
    for (size_t depth = selected->depth; depth; depth--) {
        sp_buffer_format(output, ", inlined at line ");
        write_position(output, selected->path[depth]->site);
        sp_buffer_format(output, " of %s",
                         sp_cli_name(&show->arena, selected->path[depth - 1]->name));
    }
    sp_buffer_format(output, ": total %" PRIu64, instance->total_count);
    if (!selected->depth)
        sp_buffer_format(output, ", entries %" PRIu64, instance->head_count);
    sp_buffer_u8(output, '\n');
    for (size_t line = 0; line < instance->lines.count; line++)
        write_line(show, &instance->lines.items[line]);
    for (size_t number = 0; number < instance->inlinees.count; number++) {
        const struct sp_line_instance *inlinee = &instance->inlinees.items[number];
        sp_buffer_format(output, "    line ");
        write_position(output, inlinee->site);
        sp_buffer_format(output, ": inlines %s, total %" PRIu64 "\n",
                         sp_cli_name(&show->arena, inlinee->name), inlinee->total_count);
    }
}

/* Machine code */

static const char *name_or_outside(struct sp_show *show, const char *symbol)
{
    return symbol ? sp_cli_name(&show->arena, symbol) : "[unknown]";
}

static void write_code(struct sp_show *show, const struct sp_code_function *function)
{
    struct sp_buffer *output = &show->output;
    sp_buffer_format(output, "\n%s by machine block: %" PRIu32 " blocks, entries %" PRIu64 "\n",
                     sp_cli_name(&show->arena, function->name), function->block_count,
                     function->entry_count);
    sp_buffer_format(output, "    %6s %14s  %s\n", "block", "count", "successors and calls");
    for (size_t place = 0; place < function->blocks.count; place++) {
        const struct sp_code_block *block = &function->blocks.items[place];
        sp_buffer_format(output, "    %6" PRIu32 " %14" PRIu64, block->id,
                         sp_code_block_count(block));
        for (size_t edge = 0; edge < block->successors.count; edge++)
            sp_buffer_format(output, "  %" PRIu32 ":%" PRIu64, block->successors.items[edge].block,
                             block->successors.items[edge].count);
        for (size_t call = 0; call < block->calls.count; call++)
            sp_buffer_format(output, "  %" PRIu64 " to %s", block->calls.items[call].count,
                             name_or_outside(show, block->calls.items[call].callee));
        sp_buffer_u8(output, '\n');
    }
}

static void write_record(struct sp_show *show, const struct sp_recording *recording,
                         const struct sp_offset_record *record)
{
    sp_buffer_format(&show->output, "    %14" PRIu64 "  %s+0x%" PRIx64, record->count,
                     name_or_outside(show, record->from.symbol), record->from.offset);
    if (recording->source != SP_COUNTS_SAMPLED)
        sp_buffer_format(&show->output, " -> %s+0x%" PRIx64,
                         name_or_outside(show, record->to.symbol), record->to.offset);
    if (record->mispredicted)
        sp_buffer_format(&show->output, ", %" PRIu64 " mispredicted", record->mispredicted);
    sp_buffer_u8(&show->output, '\n');
}

static void write_selection(struct sp_show *show, const struct sp_recording *recording,
                            const struct sp_object *object,
                            const struct sp_show_selection *selection)
{
    size_t size_before = show->output.size;
    for (size_t number = 0; number < selection->probed.count; number++)
        write_probed(show, object, selection->units.items[number], selection->probed.items[number]);
    for (size_t number = 0; number < selection->instances.count; number++)
        write_instance(show, &selection->instances.items[number]);
    for (size_t number = 0; number < selection->code.count; number++)
        write_code(show, selection->code.items[number]);
    if (selection->records.count)
        sp_buffer_format(&show->output, "\nBy offset:\n");
    for (size_t number = 0; number < selection->records.count; number++)
        write_record(show, recording, selection->records.items[number]);
    if (show->output.size == size_before)
        sp_buffer_format(&show->output, "\n%s is on the symbol list, and was never sampled\n",
                         show->function);
}

void sp_show_write_function(struct sp_show *show)
{
    size_t count = show->profile->recordings.count;
    for (size_t number = 0; number < count; number++) {
        const struct sp_recording *recording = &show->profile->recordings.items[number];
        for (size_t place = 0; place < recording->objects.count; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            struct sp_show_selection selection = {0};
            if (sp_show_select(show, object, &selection)) {
                sp_buffer_format(&show->output, "%sRelease %zu of %zu%s%s\n",
                                 show->output.size ? "\n" : "", number + 1, count,
                                 *object->name ? ", object " : "",
                                 sp_cli_printable(&show->arena, object->name));
                write_selection(show, recording, object, &selection);
            }
            sp_show_selection_destroy(&selection);
        }
    }
}
