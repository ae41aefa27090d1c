/* "staleprof show --json".  doc/profiles.md describes the keys, which only ever grow. */
#include "io/json.h"
#include "base/count.h"
#include "cli/numbers_and_names.h"
#include "cli/show/show.h"

static const char *known_or_null(const char *text)
{
    return text && *text ? text : NULL;
}

static void write_named_count(struct sp_json *json, const char *name, uint64_t count)
{
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "name", name);
    sp_json_unsigned(json, "count", count);
    sp_json_end_object(json);
}

static void write_position(struct sp_json *json, struct sp_source_position position)
{
    sp_json_signed(json, "line_offset", position.line_offset);
    sp_json_unsigned(json, "discriminator", position.discriminator);
}

static void write_edge(struct sp_json *json, uint32_t source, uint32_t target, uint64_t count)
{
    sp_json_begin_object(json, NULL);
    sp_json_unsigned(json, "source", source);
    sp_json_unsigned(json, "target", target);
    sp_json_unsigned(json, "count", count);
    sp_json_end_object(json);
}

/* One function by probe */

static void write_blocks(struct sp_json *json, const struct sp_shape *shape,
                         const struct sp_context *context)
{
    sp_json_begin_array(json, "blocks");
    for (uint32_t number = 0; number < shape->block_count; number++) {
        sp_json_begin_object(json, NULL);
        sp_json_unsigned(json, "id", number);
        sp_json_unsigned(json, "count", context->block_counts[number]);
        sp_json_string(json, "evidence", sp_show_confidence_names[context->block_evidence[number]]);
        if (shape->blocks[number].flags & SP_BLOCK_HAS_POSITION)
            write_position(json, shape->blocks[number].position);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
    sp_json_begin_array(json, "edges");
    for (uint32_t edge = 0; edge < shape->edge_count; edge++)
        write_edge(json, shape->edges[edge].source, shape->edges[edge].target,
                   context->edge_counts[edge]);
    sp_json_end_array(json);
}

/* Call targets have a list of their own, whose rows need no kind. */
static void write_values(struct sp_json *json, struct sp_site_values values, bool are_targets)
{
    sp_json_begin_array(json, are_targets ? "targets" : "values");
    for (uint32_t place = 0; place < values.count; place++) {
        const struct sp_site_value *value = &values.items[place];
        if ((value->kind == SP_VALUE_CALL_TARGET) != are_targets)
            continue;
        sp_json_begin_object(json, NULL);
        if (!are_targets) {
            sp_json_unsigned(json, "kind", value->kind);
            sp_json_string(json, "label", sp_value_kind_label(value->kind));
        }
        sp_json_unsigned(json, sp_show_site_names[sp_site_type_of(value->kind)], value->site);
        if (value->name)
            sp_json_string(json, "name", value->name);
        else
            sp_json_unsigned(json, "number", value->number);
        sp_json_unsigned(json, "count", value->count);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

static void write_context(struct sp_json *json, const struct sp_object *object,
                          const struct sp_shape *shape, const struct sp_context *context)
{
    sp_json_begin_object(json, NULL);
    sp_json_begin_array(json, "inlined_at");
    for (uint32_t frame = 0; frame < context->frame_count; frame++) {
        sp_json_begin_object(json, NULL);
        sp_json_string(json, "name", sp_show_caller(object, context->frames[frame]));
        sp_json_unsigned(json, "call", context->frames[frame].call);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
    write_blocks(json, shape, context);
    write_values(json, context->values, true);
    write_values(json, context->values, false);
    sp_json_end_object(json);
}

static void write_probed(struct sp_json *json, const struct sp_object *object,
                         const struct sp_unit *unit, const struct sp_function *function)
{
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "name", function->shape.name);
    sp_json_string(json, "file", known_or_null(function->shape.file));
    sp_json_unsigned(json, "line", function->shape.line);
    sp_json_string(json, "unit", unit->path);
    sp_json_unsigned(json, "samples", sp_function_work(function));
    sp_json_begin_array(json, "contexts");
    for (uint32_t context = 0; context < function->context_count; context++)
        write_context(json, object, &function->shape, &function->contexts[context]);
    sp_json_end_array(json);
    sp_json_end_object(json);
}

/* One function by line */

static void write_line(struct sp_json *json, const struct sp_line_count *line)
{
    sp_json_begin_object(json, NULL);
    write_position(json, line->position);
    sp_json_unsigned(json, "count", line->count);
    sp_json_begin_array(json, "targets");
    for (size_t target = 0; target < line->targets.count; target++)
        write_named_count(json, line->targets.items[target].name,
                          line->targets.items[target].count);
    sp_json_end_array(json);
    sp_json_end_object(json);
}

static void write_instance(struct sp_json *json, const struct sp_show_instance *selected)
{
    const struct sp_line_instance *instance = selected->instance;
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "name", instance->name);
    sp_json_string(json, "file", instance->file);
    sp_json_unsigned(json, "total_count", instance->total_count);
    sp_json_unsigned(json, "head_count", instance->head_count);
    sp_json_begin_array(json, "inlined_at");
    for (size_t depth = selected->depth; depth; depth--) {
        sp_json_begin_object(json, NULL);
        sp_json_string(json, "name", selected->path[depth - 1]->name);
        write_position(json, selected->path[depth]->site);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
    sp_json_begin_array(json, "lines");
    for (size_t line = 0; line < instance->lines.count; line++)
        write_line(json, &instance->lines.items[line]);
    sp_json_end_array(json);
    sp_json_end_object(json);
}

/* One function in machine code */

static void write_code(struct sp_json *json, const struct sp_code_function *function)
{
    const struct sp_code_block *blocks = function->blocks.items;
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "name", function->name);
    sp_json_unsigned(json, "entries", function->entry_count);
    sp_json_begin_array(json, "blocks");
    for (size_t number = 0; number < function->blocks.count; number++) {
        const struct sp_code_block *block = &blocks[number];
        sp_json_begin_object(json, NULL);
        sp_json_unsigned(json, "id", block->id);
        sp_json_unsigned(json, "count", sp_code_block_count(block));
        sp_json_begin_array(json, "targets");
        for (size_t call = 0; call < block->calls.count; call++)
            write_named_count(json, block->calls.items[call].callee,
                              block->calls.items[call].count);
        sp_json_end_array(json);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
    sp_json_begin_array(json, "edges");
    for (size_t number = 0; number < function->blocks.count; number++)
        for (size_t edge = 0; edge < blocks[number].successors.count; edge++)
            write_edge(json, blocks[number].id, blocks[number].successors.items[edge].block,
                       blocks[number].successors.items[edge].count);
    sp_json_end_array(json);
    sp_json_end_object(json);
}

static void write_record(struct sp_json *json, const struct sp_offset_record *record)
{
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "from", record->from.symbol);
    sp_json_unsigned(json, "from_offset", record->from.offset);
    sp_json_string(json, "to", record->to.symbol);
    sp_json_unsigned(json, "to_offset", record->to.offset);
    sp_json_unsigned(json, "count", record->count);
    sp_json_unsigned(json, "mispredicted", record->mispredicted);
    sp_json_end_object(json);
}

static void write_selection(struct sp_show *show, struct sp_json *json,
                            const struct sp_object *object)
{
    struct sp_show_selection selection = {0};
    sp_show_select(show, object, &selection);
    sp_json_begin_object(json, "function");
    sp_json_bool(json, "listed", selection.is_listed || selection.probed.count);
    sp_json_begin_array(json, "probes");
    for (size_t number = 0; number < selection.probed.count; number++)
        write_probed(json, object, selection.units.items[number], selection.probed.items[number]);
    sp_json_end_array(json);
    sp_json_begin_array(json, "lines");
    for (size_t number = 0; number < selection.instances.count; number++)
        write_instance(json, &selection.instances.items[number]);
    sp_json_end_array(json);
    sp_json_begin_array(json, "code");
    for (size_t number = 0; number < selection.code.count; number++)
        write_code(json, selection.code.items[number]);
    sp_json_end_array(json);
    sp_json_begin_array(json, "offsets");
    for (size_t number = 0; number < selection.records.count; number++)
        write_record(json, selection.records.items[number]);
    sp_json_end_array(json);
    sp_json_end_object(json);
    sp_show_selection_destroy(&selection);
}

/* The whole */

static void write_totals(struct sp_json *json, const struct sp_object *object, enum sp_level level)
{
    struct sp_totals totals = sp_object_totals(object, level);
    sp_json_begin_object(json, sp_level_name(level));
    for (const struct sp_fact *figure = totals.figures; figure->name; figure++)
        sp_json_unsigned(json, figure->name, figure->count);
    if (level == SP_LEVEL_ADDRESSES)
        sp_json_string(json, "space", sp_show_space_names[object->addresses.space]);
    if (level == SP_LEVEL_LINES) {
        sp_json_begin_array(json, "flags");
        for (unsigned bit = 0; sp_show_line_flag_names[bit]; bit++)
            if (object->lines.flags >> bit & 1)
                sp_json_string(json, NULL, sp_show_line_flag_names[bit]);
        sp_json_end_array(json);
    }
    sp_json_end_object(json);
}

static void write_hottest(struct sp_show *show, struct sp_json *json,
                          const struct sp_object *object)
{
    struct sp_work_list list = {0};
    uint64_t total = sp_work_list_fill(&list, object);
    sp_json_begin_array(json, "hottest");
    for (size_t row = 0; row < SP_MIN(list.functions.count, show->row_limit); row++) {
        const struct sp_function_work *function = &list.functions.items[row];
        sp_json_begin_object(json, NULL);
        sp_json_string(json, "name", function->name);
        sp_json_string(json, "demangled", sp_cli_demangle(&show->arena, function->name, true));
        sp_json_string(json, "file", known_or_null(function->file));
        sp_json_unsigned(json, "samples", function->work);
        sp_json_real(json, "percent", sp_count_percent(function->work, total));
        sp_json_unsigned(json, "entries", function->entry_count);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
    SP_ARRAY_DESTROY(&list.functions);
}

static void write_object(struct sp_show *show, struct sp_json *json, const struct sp_object *object)
{
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "name", known_or_null(object->name));
    sp_json_string(json, "build_id", known_or_null(object->build_id));
    sp_json_unsigned(json, "symbols", object->symbols.count);
    for (uint32_t levels = sp_object_levels(object); levels; levels &= levels - 1)
        write_totals(json, object, (enum sp_level)(levels & -levels));
    write_hottest(show, json, object);
    if (show->function)
        write_selection(show, json, object);
    sp_json_end_object(json);
}

static void write_list(struct sp_json *json, const char *key, struct sp_recipe_list list)
{
    sp_json_begin_array(json, key);
    for (uint32_t number = 0; number < list.count; number++)
        sp_json_string(json, NULL, list.items[number]);
    sp_json_end_array(json);
}

static void write_recording(struct sp_show *show, struct sp_json *json,
                            const struct sp_recording *recording)
{
    sp_json_begin_object(json, NULL);
    sp_json_string(json, "method", recording->method);
    sp_json_string(json, "event", recording->event);
    sp_json_string(json, "counts", sp_show_source_names[recording->source]);
    sp_json_unsigned(json, "time", recording->time);
    write_list(json, "commands", recording->recipe.commands);
    write_list(json, "versions", recording->recipe.versions);
    sp_json_bool(json, "pads_jumps", !recording->lacks_jump_erratum);
    sp_json_unsigned(json, "samples", recording->sample_count);
    sp_json_unsigned(json, "period", recording->period);
    sp_json_real(json, "weight", (double)recording->weight / SP_WEIGHT_ONE);
    sp_json_begin_object(json, "input");
    for (size_t fact = 0; fact < recording->facts.count; fact++)
        sp_json_unsigned(json, recording->facts.items[fact].name,
                         recording->facts.items[fact].count);
    sp_json_end_object(json);
    sp_json_begin_array(json, "objects");
    for (size_t object = 0; object < recording->objects.count; object++)
        write_object(show, json, &recording->objects.items[object]);
    sp_json_end_array(json);
    sp_json_end_object(json);
}

void sp_show_write_json(struct sp_show *show)
{
    struct sp_json json = {.output = &show->output};
    sp_json_begin_object(&json, NULL);
    sp_json_string(&json, "file", show->path);
    sp_json_string(&json, "format", show->format->name);
    sp_json_begin_array(&json, "releases");
    for (size_t recording = 0; recording < show->profile->recordings.count; recording++)
        write_recording(show, &json, &show->profile->recordings.items[recording]);
    sp_json_end_array(&json);
    sp_json_end_object(&json);
}
