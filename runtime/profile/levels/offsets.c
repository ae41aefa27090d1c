#include "profile/levels/offsets.h"

#include "base/names.h"
#include "profile/levels/operations.h"

/* The least that one stored item takes. */
enum {
    OFFSET_RECORD_BYTES = 6,
};

/* The stored form */

static void encode_records(struct sp_buffer *output, const struct sp_offset_record *records,
                           size_t count, uint64_t weight)
{
    sp_buffer_uleb(output, count);
    for (size_t number = 0; number < count; number++) {
        const struct sp_offset_record *record = &records[number];
        sp_name_encode(output, record->from.symbol, number ? record[-1].from.symbol : NULL);
        sp_buffer_uleb(output, record->from.offset);
        sp_name_encode(output, record->to.symbol, record->from.symbol);
        sp_buffer_uleb(output, record->to.offset);
        sp_buffer_uleb(output, sp_count_weigh(record->count, weight));
        sp_buffer_uleb(output, sp_count_weigh(record->mispredicted, weight));
    }
}

static void decode_record(struct sp_cursor *input, struct sp_offset_record *record,
                          const char **previous)
{
    record->from.symbol = *previous = sp_name_decode(input, *previous);
    record->from.offset = sp_cursor_uleb(input);
    record->to.symbol = sp_name_decode(input, *previous);
    record->to.offset = sp_cursor_uleb(input);
    record->count = sp_cursor_uleb(input);
    record->mispredicted = sp_cursor_uleb(input);
}

static void encode_offsets(struct sp_buffer *output, const struct sp_object *object,
                           uint64_t weight)
{
    const struct sp_offset_profile *offsets = &object->offsets;
    sp_buffer_u8(output, offsets->is_rewritten);
    encode_records(output, offsets->records.items, offsets->records.count, weight);
    encode_records(output, offsets->accesses.items, offsets->accesses.count, weight);
}

static void decode_offsets(struct sp_cursor *input, struct sp_object *object)
{
    struct sp_offset_profile *offsets = &object->offsets;
    offsets->is_rewritten = sp_cursor_u8(input);
    const char *previous = NULL;
    for (uint32_t left = sp_cursor_list(input, OFFSET_RECORD_BYTES); left && !input->failure;
         left--)
        decode_record(input, SP_ARRAY_ADD(&offsets->records), &previous);
    previous = NULL;
    for (uint32_t left = sp_cursor_list(input, OFFSET_RECORD_BYTES); left && !input->failure;
         left--)
        decode_record(input, SP_ARRAY_ADD(&offsets->accesses), &previous);
}

/* Adding up */

static int compare_places(struct sp_symbol_offset left, struct sp_symbol_offset right)
{
    int order = sp_compare_optional(left.symbol, right.symbol);
    return order ? order : SP_COMPARE(left.offset, right.offset);
}

static int compare_records(const void *left_item, const void *right_item)
{
    const struct sp_offset_record *left = left_item;
    const struct sp_offset_record *right = right_item;
    int order = compare_places(left->from, right->from);
    return order ? order : compare_places(left->to, right->to);
}

static void add_record(void *sum_item, const void *item)
{
    struct sp_offset_record *sum = sum_item;
    const struct sp_offset_record *record = item;
    sp_count_add_to(&sum->count, record->count);
    sp_count_add_to(&sum->mispredicted, record->mispredicted);
}

static void normalise_offsets(struct sp_object *object, struct sp_arena *arena)
{
    (void)arena;
    SP_ARRAY_COMBINE(&object->offsets.records, compare_records, add_record);
    SP_ARRAY_COMBINE(&object->offsets.accesses, compare_records, add_record);
}

/* Figures */

static void list_functions(struct sp_work_list *list, const struct sp_object *object)
{
    for (size_t number = 0; number < object->offsets.records.count; number++) {
        const struct sp_offset_record *record = &object->offsets.records.items[number];
        if (record->from.symbol)
            sp_work_list_add_named(list, record->from.symbol, "", record->count, 0);
        if (record->to.symbol && !record->to.offset)
            sp_work_list_add_named(list, record->to.symbol, "", 0, record->count);
    }
}

static struct sp_totals offset_totals(const struct sp_object *object)
{
    struct sp_sum records = {0};
    struct sp_sum mispredicted = {0};
    for (size_t number = 0; number < object->offsets.records.count; number++) {
        sp_sum_add(&records, object->offsets.records.items[number].count);
        sp_sum_add(&mispredicted, object->offsets.records.items[number].mispredicted);
    }
    return (struct sp_totals){{{"records", records.items},
                               {"record_count", records.count},
                               {"mispredicted", mispredicted.count},
                               {"memory_records", object->offsets.accesses.count}},
                              records.count};
}

static bool has_counts(const struct sp_object *object)
{
    return object->offsets.records.count;
}

static void destroy_offsets(struct sp_object *object)
{
    SP_ARRAY_DESTROY(&object->offsets.records);
    SP_ARRAY_DESTROY(&object->offsets.accesses);
}

static const char *conflict(const struct sp_object *left, const struct sp_object *right)
{
    if (left->offsets.is_rewritten != right->offsets.is_rewritten)
        return "only some were taken on a rewritten binary; use staleprof's own format";
    return NULL;
}

const struct sp_level_operations sp_level_offsets = {
    .name = "offsets",
    .has_counts = has_counts,
    .destroy = destroy_offsets,
    .conflict = conflict,
    .normalise = normalise_offsets,
    .encode = encode_offsets,
    .decode = decode_offsets,
    .totals = offset_totals,
    .list_functions = list_functions,
};
