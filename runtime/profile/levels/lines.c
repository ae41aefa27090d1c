#include "profile/levels/lines.h"

#include <string.h>

#include "base/names.h"
#include "profile/levels/operations.h"

/* The least that one stored item takes. */
enum {
    LINE_TARGET_BYTES = 2,
    LINE_BYTES = 4,
    INSTANCE_BYTES = 11,
};

const char *sp_line_leaf_name(const char *name, struct sp_arena *arena)
{
    static const char separator[] = " @ ";
    if (name[0] != '[' || name[strlen(name) - 1] != ']')
        return name;
    const char *leaf = name + 1;
    for (const char *found; (found = strstr(leaf, separator));)
        leaf = found + strlen(separator);
    return sp_arena_substring(arena, leaf, strlen(leaf) - 1);
}

void sp_line_instance_destroy(struct sp_line_instance *instance)
{
    for (size_t line = 0; line < instance->lines.count; line++)
        SP_ARRAY_DESTROY(&instance->lines.items[line].targets);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        sp_line_instance_destroy(&instance->inlinees.items[inlinee]);
    SP_ARRAY_DESTROY(&instance->lines);
    SP_ARRAY_DESTROY(&instance->inlinees);
}

void sp_line_profile_destroy(struct sp_line_profile *profile)
{
    for (size_t function = 0; function < profile->functions.count; function++)
        sp_line_instance_destroy(&profile->functions.items[function]);
    SP_ARRAY_DESTROY(&profile->functions);
}

void sp_line_instance_sum(struct sp_line_instance *instance)
{
    uint64_t total = 0;
    for (size_t line = 0; line < instance->lines.count; line++)
        total = sp_count_add(total, instance->lines.items[line].count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++) {
        sp_line_instance_sum(&instance->inlinees.items[inlinee]);
        total = sp_count_add(total, instance->inlinees.items[inlinee].total_count);
    }
    instance->total_count = total;
}

/* The stored form */

static void encode_position(struct sp_buffer *output, struct sp_source_position position)
{
    sp_buffer_sleb(output, position.line_offset);
    sp_buffer_uleb(output, position.discriminator);
}

static struct sp_source_position decode_position(struct sp_cursor *input)
{
    int32_t line_offset = (int32_t)sp_cursor_sleb(input);
    return (struct sp_source_position){line_offset, sp_cursor_uleb32(input)};
}

static void encode_line(struct sp_buffer *output, const struct sp_line_count *line)
{
    encode_position(output, line->position);
    sp_buffer_uleb(output, line->count);
    sp_buffer_uleb(output, line->targets.count);
    for (size_t target = 0; target < line->targets.count; target++) {
        sp_buffer_string(output, line->targets.items[target].name);
        sp_buffer_uleb(output, line->targets.items[target].count);
    }
}

static void decode_line(struct sp_cursor *input, struct sp_line_count *line)
{
    line->position = decode_position(input);
    line->count = sp_cursor_uleb(input);
    for (uint32_t left = sp_cursor_list(input, LINE_TARGET_BYTES); left && !input->failure;
         left--) {
        struct sp_line_target *target = SP_ARRAY_ADD(&line->targets);
        target->name = sp_cursor_string(input);
        target->count = sp_cursor_uleb(input);
    }
}

static void encode_instance(struct sp_buffer *output, const struct sp_line_instance *instance,
                            const char *parent_file)
{
    sp_buffer_string(output, instance->name);
    sp_name_encode(output, instance->file, parent_file);
    encode_position(output, instance->site);
    sp_buffer_uleb(output, instance->head_count);
    sp_buffer_uleb(output, instance->total_count);
    sp_buffer_uleb(output, instance->timestamp);
    sp_buffer_uleb(output, instance->checksum);
    sp_buffer_uleb(output, instance->attributes);
    sp_buffer_uleb(output, instance->lines.count);
    for (size_t line = 0; line < instance->lines.count; line++)
        encode_line(output, &instance->lines.items[line]);
    sp_buffer_uleb(output, instance->inlinees.count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        encode_instance(output, &instance->inlinees.items[inlinee], instance->file);
}

static void decode_instance(struct sp_cursor *input, struct sp_line_instance *instance,
                            const char *parent_file, unsigned depth)
{
    if (depth > SP_MAX_INLINE_DEPTH)
        sp_cursor_fail(input, "functions are inlined too deeply");
    instance->name = sp_cursor_string(input);
    instance->file = sp_name_decode(input, parent_file);
    instance->site = decode_position(input);
    instance->head_count = sp_cursor_uleb(input);
    instance->total_count = sp_cursor_uleb(input);
    instance->timestamp = sp_cursor_uleb(input);
    instance->checksum = sp_cursor_uleb(input);
    instance->attributes = sp_cursor_uleb32(input);
    for (uint32_t left = sp_cursor_list(input, LINE_BYTES); left && !input->failure; left--)
        decode_line(input, SP_ARRAY_ADD(&instance->lines));
    for (uint32_t left = sp_cursor_list(input, INSTANCE_BYTES); left && !input->failure; left--)
        decode_instance(input, SP_ARRAY_ADD(&instance->inlinees), instance->file, depth + 1);
}

void sp_line_instance_encode(struct sp_buffer *output, const struct sp_line_instance *instance)
{
    encode_instance(output, instance, NULL);
}

void sp_line_instance_decode(struct sp_cursor *input, struct sp_line_instance *instance)
{
    decode_instance(input, instance, NULL, 0);
}

/* Adding up */

static void copy_line(struct sp_line_count *copy, const struct sp_line_count *line, uint64_t weight,
                      struct sp_arena *arena)
{
    copy->position = line->position;
    copy->count = sp_count_weigh(line->count, weight);
    for (size_t number = 0; number < line->targets.count; number++) {
        struct sp_line_target *target = SP_ARRAY_ADD(&copy->targets);
        target->name = sp_arena_string(arena, line->targets.items[number].name);
        target->count = sp_count_weigh(line->targets.items[number].count, weight);
    }
}

static void copy_instance(struct sp_line_instance *copy, const struct sp_line_instance *instance,
                          uint64_t weight, struct sp_arena *arena)
{
    copy->name = sp_arena_string(arena, instance->name);
    copy->file = sp_arena_string(arena, instance->file);
    copy->site = instance->site;
    copy->head_count = sp_count_weigh(instance->head_count, weight);
    copy->total_count = sp_count_weigh(instance->total_count, weight);
    copy->timestamp = instance->timestamp;
    copy->checksum = instance->checksum;
    copy->attributes = instance->attributes;
    for (size_t line = 0; line < instance->lines.count; line++)
        copy_line(SP_ARRAY_ADD(&copy->lines), &instance->lines.items[line], weight, arena);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        copy_instance(SP_ARRAY_ADD(&copy->inlinees), &instance->inlinees.items[inlinee], weight,
                      arena);
}

void sp_line_profile_append(struct sp_line_profile *target, const struct sp_line_profile *source,
                            uint64_t weight, struct sp_arena *arena)
{
    target->flags |= source->flags;
    for (size_t number = 0; number < source->functions.count; number++)
        copy_instance(SP_ARRAY_ADD(&target->functions), &source->functions.items[number], weight,
                      arena);
}

int sp_compare_positions(struct sp_source_position left, struct sp_source_position right)
{
    int order = SP_COMPARE(left.line_offset, right.line_offset);
    return order ? order : SP_COMPARE(left.discriminator, right.discriminator);
}

static int compare_targets(const void *left, const void *right)
{
    return strcmp(((const struct sp_line_target *)left)->name,
                  ((const struct sp_line_target *)right)->name);
}

static void add_target(void *sum, const void *item)
{
    sp_count_add_to(&((struct sp_line_target *)sum)->count,
                    ((const struct sp_line_target *)item)->count);
}

static int compare_lines(const void *left, const void *right)
{
    return sp_compare_positions(((const struct sp_line_count *)left)->position,
                                ((const struct sp_line_count *)right)->position);
}

static void add_line(void *sum_item, const void *item)
{
    struct sp_line_count *sum = sum_item;
    const struct sp_line_count *line = item;
    sp_count_add_to(&sum->count, line->count);
    SP_ARRAY_MOVE(&sum->targets, &line->targets);
}

static int compare_instances_by_name(const void *left_item, const void *right_item)
{
    const struct sp_line_instance *left = left_item;
    const struct sp_line_instance *right = right_item;
    int order = sp_compare_positions(left->site, right->site);
    if (!order)
        order = strcmp(left->name, right->name);
    return order ? order : SP_COMPARE(left->checksum, right->checksum);
}

static int compare_instances(const void *left_item, const void *right_item)
{
    const struct sp_line_instance *left = left_item;
    const struct sp_line_instance *right = right_item;
    int order = sp_compare_positions(left->site, right->site);
    if (!order)
        order = strcmp(left->name, right->name);
    if (!order)
        order = sp_compare_optional(left->file, right->file);
    return order ? order : SP_COMPARE(left->checksum, right->checksum);
}

static void add_instance(void *sum_item, const void *item)
{
    struct sp_line_instance *sum = sum_item;
    const struct sp_line_instance *instance = item;
    sp_count_add_to(&sum->head_count, instance->head_count);
    sp_count_add_to(&sum->total_count, instance->total_count);
    if (!sum->timestamp || (instance->timestamp && instance->timestamp < sum->timestamp))
        sum->timestamp = instance->timestamp;
    if (sp_compare_optional(sum->file, instance->file) != 0)
        sum->file = NULL;
    sum->attributes |= instance->attributes;
    SP_ARRAY_MOVE(&sum->lines, &instance->lines);
    SP_ARRAY_MOVE(&sum->inlinees, &instance->inlinees);
}

/* Of each run of sorted instances with one site and name, keeps the hottest; returns how many. */
static size_t keep_hottest_namesakes(struct sp_line_instance *instances, size_t count)
{
    size_t kept = 0;
    for (size_t number = 0; number < count; number++) {
        struct sp_line_instance instance = instances[number];
        struct sp_line_instance *last = &instances[kept ? kept - 1 : 0];
        if (!kept || sp_compare_positions(last->site, instance.site) != 0 ||
            strcmp(last->name, instance.name) != 0) {
            instances[kept++] = instance;
        } else if (instance.total_count > last->total_count) {
            sp_line_instance_destroy(last);
            *last = instance;
        } else {
            sp_line_instance_destroy(&instance);
        }
    }
    return kept;
}

/* Returns the new count.  With HAS_DROPPED, instances are known by their names alone. */
static size_t normalise_instances(struct sp_line_instance *instances, size_t count,
                                  bool *has_dropped)
{
    count =
        sp_array_combine(instances, count, sizeof *instances,
                         has_dropped ? compare_instances_by_name : compare_instances, add_instance);
    if (has_dropped) {
        size_t kept = keep_hottest_namesakes(instances, count);
        *has_dropped |= kept < count;
        count = kept;
    }
    for (size_t number = 0; number < count; number++) {
        struct sp_line_instance *instance = &instances[number];
        SP_ARRAY_COMBINE(&instance->lines, compare_lines, add_line);
        for (size_t line = 0; line < instance->lines.count; line++)
            SP_ARRAY_COMBINE(&instance->lines.items[line].targets, compare_targets, add_target);
        instance->inlinees.count =
            normalise_instances(instance->inlinees.items, instance->inlinees.count, has_dropped);
    }
    return count;
}

void sp_line_profile_normalise(struct sp_line_profile *profile)
{
    profile->functions.count =
        normalise_instances(profile->functions.items, profile->functions.count, NULL);
}

bool sp_line_profile_join_namesakes(struct sp_line_profile *profile)
{
    bool has_dropped = false;
    profile->functions.count =
        normalise_instances(profile->functions.items, profile->functions.count, &has_dropped);
    return has_dropped;
}

/* Figures */

static void list_instance(struct sp_work_list *list, const struct sp_line_instance *instance)
{
    uint64_t work = 0;
    for (size_t line = 0; line < instance->lines.count; line++)
        work = sp_count_add(work, instance->lines.items[line].count);
    sp_work_list_add_named(list, instance->name, instance->file ? instance->file : "", work,
                           instance->head_count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        list_instance(list, &instance->inlinees.items[inlinee]);
}

static void list_functions(struct sp_work_list *list, const struct sp_object *object)
{
    for (size_t number = 0; number < object->lines.functions.count; number++)
        list_instance(list, &object->lines.functions.items[number]);
}

static void add_lines(struct sp_sum *lines, const struct sp_line_instance *instance)
{
    for (size_t line = 0; line < instance->lines.count; line++)
        sp_sum_add(lines, instance->lines.items[line].count);
    for (size_t inlinee = 0; inlinee < instance->inlinees.count; inlinee++)
        add_lines(lines, &instance->inlinees.items[inlinee]);
}

static struct sp_totals line_totals(const struct sp_object *object)
{
    struct sp_sum totals = {0};
    struct sp_sum heads = {0};
    struct sp_sum lines = {0};
    for (size_t number = 0; number < object->lines.functions.count; number++) {
        const struct sp_line_instance *function = &object->lines.functions.items[number];
        sp_sum_add(&totals, function->total_count);
        sp_sum_add(&heads, function->head_count);
        add_lines(&lines, function);
    }
    return (struct sp_totals){{{"functions", totals.items},
                               {"total_count", totals.count},
                               {"head_count", heads.count},
                               {"lines", lines.items},
                               {"line_count", lines.count}},
                              lines.count};
}

static bool has_counts(const struct sp_object *object)
{
    return object->lines.functions.count;
}

static void destroy_lines(struct sp_object *object)
{
    sp_line_profile_destroy(&object->lines);
}

static const char *conflict(const struct sp_object *left, const struct sp_object *right)
{
    if (left->lines.flags != right->lines.flags)
        return "their lines mean different things; use staleprof's own format";
    return NULL;
}

static void append_lines(struct sp_object *target, const struct sp_object *source, uint64_t weight,
                         struct sp_arena *arena)
{
    sp_line_profile_append(&target->lines, &source->lines, weight, arena);
}

static void normalise_lines(struct sp_object *object, struct sp_arena *arena)
{
    (void)arena;
    sp_line_profile_normalise(&object->lines);
}

const struct sp_level_operations sp_level_lines = {
    .name = "lines",
    .has_counts = has_counts,
    .destroy = destroy_lines,
    .conflict = conflict,
    .append = append_lines,
    .normalise = normalise_lines,
    .totals = line_totals,
    .list_functions = list_functions,
};
