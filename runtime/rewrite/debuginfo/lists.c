/* Writes range lists and location lists anew.
 *
 * Both kinds, in both the DWARF 4 and the DWARF 5 encoding, are read into one form: spans with
 * absolute addresses.  Each span then becomes as many as its code has pieces. */
#include <dwarf.h>
#include <string.h>

#include "rewrite/debuginfo/update.h"

struct entry {
    struct sp_span span;
    struct sp_cursor expression;
    uint64_t views[2];
    bool is_default; /* a location that holds wherever no other does */
};

struct entries {
    struct entry *items;
    size_t count;
    size_t capacity;
};

static struct sp_dwarf_list_table *table_of(struct sp_dwarf_unit *unit, bool is_locations)
{
    return is_locations ? &unit->locations : &unit->ranges;
}

static enum sp_dwarf_section section_of(const struct sp_dwarf_unit *unit, bool is_locations)
{
    if (unit->version >= 5)
        return is_locations ? SP_DWARF_LOCLISTS : SP_DWARF_RNGLISTS;
    return is_locations ? SP_DWARF_LOC : SP_DWARF_RANGES;
}

static uint64_t read_at(struct sp_dwarf_unit *unit, enum sp_dwarf_section section, uint64_t offset,
                        size_t size)
{
    struct sp_cursor input = sp_dwarf_cursor_at(unit->update, section, offset);
    uint64_t value = sp_dwarf_read_number(&input, size);
    sp_dwarf_keep_failure(unit->update, section, &input);
    return value;
}

uint64_t sp_dwarf_indexed_address(struct sp_dwarf_unit *unit, uint64_t index)
{
    return read_at(unit, SP_DWARF_ADDR, unit->address_table + index * SP_DWARF_ADDRESS_SIZE,
                   SP_DWARF_ADDRESS_SIZE);
}

void sp_dwarf_set_indexed_address(struct sp_dwarf_unit *unit, uint64_t index, uint64_t address)
{
    /* The old value has been read, so either the place is there or the failure is known. */
    if (!unit->update->old[SP_DWARF_ADDR].failure)
        sp_buffer_patch(&unit->update->new[SP_DWARF_ADDR],
                        unit->address_table + index * SP_DWARF_ADDRESS_SIZE, address,
                        SP_DWARF_ADDRESS_SIZE);
}

/* The section that a list goes to, after the unit's header there. */
static struct sp_buffer *output_for(struct sp_dwarf_unit *unit, bool is_locations)
{
    struct sp_dwarf_list_table *table = table_of(unit, is_locations);
    struct sp_buffer *output = &unit->update->new[section_of(unit, is_locations)];
    if (table->is_open || unit->version < 5)
        return output;
    table->is_open = true;
    table->new_start = output->size;
    sp_dwarf_start_contribution(output, unit->offset_size);
    sp_buffer_u16(output, 5);
    sp_buffer_u8(output, SP_DWARF_ADDRESS_SIZE);
    sp_buffer_u8(output, 0);
    sp_buffer_u32(output, table->index_count);
    table->new_base = output->size;
    sp_buffer_extend(output, table->index_count * unit->offset_size);
    return output;
}

uint64_t sp_dwarf_open_indexed_lists(struct sp_dwarf_unit *unit, bool is_locations,
                                     uint64_t old_base)
{
    struct sp_dwarf_list_table *table = table_of(unit, is_locations);
    enum sp_dwarf_section section = section_of(unit, is_locations);
    if (table->is_open || unit->version < 5)
        return table->new_base;
    struct sp_cursor input = sp_dwarf_cursor_at(unit->update, section, old_base - sizeof(uint32_t));
    table->index_count = sp_cursor_count(&input, sp_cursor_u32(&input), unit->offset_size);
    table->old_base = old_base;
    sp_dwarf_keep_failure(unit->update, section, &input);
    output_for(unit, is_locations);
    return table->new_base;
}

uint64_t sp_dwarf_indexed_list(struct sp_dwarf_unit *unit, bool is_locations, uint64_t index)
{
    const struct sp_dwarf_list_table *table = table_of(unit, is_locations);
    if (index >= table->index_count)
        return UINT64_MAX;
    return table->old_base + read_at(unit, section_of(unit, is_locations),
                                     table->old_base + index * unit->offset_size,
                                     unit->offset_size);
}

void sp_dwarf_set_indexed_list(struct sp_dwarf_unit *unit, bool is_locations, uint64_t index,
                               uint64_t offset)
{
    const struct sp_dwarf_list_table *table = table_of(unit, is_locations);
    if (index < table->index_count)
        sp_buffer_patch(output_for(unit, is_locations), table->new_base + index * unit->offset_size,
                        offset - table->new_base, unit->offset_size);
}

void sp_dwarf_close_lists(struct sp_dwarf_unit *unit)
{
    for (int is_locations = 0; is_locations < 2; is_locations++) {
        struct sp_dwarf_list_table *table = table_of(unit, is_locations);
        if (table->is_open)
            sp_dwarf_end_contribution(output_for(unit, is_locations), table->new_start,
                                      unit->offset_size);
        sp_index_destroy(&table->written);
    }
    sp_index_destroy(&unit->written_views);
}

enum step {
    STEP_END,
    STEP_BASE,
    STEP_ENTRY
};

/* A span in discarded code becomes zero. */
static struct sp_span from_base(uint64_t base, uint64_t start, uint64_t end)
{
    bool is_discarded = base == UINT64_MAX || sp_dwarf_is_discarded(base + start);
    return is_discarded ? (struct sp_span){0, 0} : (struct sp_span){base + start, base + end};
}

static uint64_t as_base(uint64_t address)
{
    return sp_dwarf_is_discarded(address) ? UINT64_MAX : address;
}

static enum step read_old_step(struct sp_cursor *input, uint64_t *base, struct entry *entry)
{
    uint64_t start = sp_cursor_u64(input);
    uint64_t end = sp_cursor_u64(input);
    if (start == UINT64_MAX) {
        *base = end;
        return STEP_BASE;
    }
    entry->span = from_base(*base, start, end);
    return start || end ? STEP_ENTRY : STEP_END;
}

static enum step read_new_step(struct sp_dwarf_unit *unit, struct sp_cursor *input,
                               bool is_locations, uint64_t *base, struct entry *entry)
{
    unsigned kind = sp_cursor_u8(input);
    /* The kinds of ranges are those of locations without the default. */
    kind += !is_locations && kind >= DW_LLE_default_location;
    uint64_t start = 0;
    switch (kind) {
    case DW_LLE_end_of_list:
        return STEP_END;
    case DW_LLE_base_addressx:
        *base = as_base(sp_dwarf_indexed_address(unit, sp_cursor_uleb(input)));
        return STEP_BASE;
    case DW_LLE_base_address:
        *base = as_base(sp_cursor_u64(input));
        return STEP_BASE;
    case DW_LLE_startx_endx:
        start = sp_dwarf_indexed_address(unit, sp_cursor_uleb(input));
        entry->span = from_base(0, start, sp_dwarf_indexed_address(unit, sp_cursor_uleb(input)));
        return STEP_ENTRY;
    case DW_LLE_startx_length:
    case DW_LLE_start_length:
        start = kind == DW_LLE_start_length ? sp_cursor_u64(input)
                                            : sp_dwarf_indexed_address(unit, sp_cursor_uleb(input));
        entry->span = from_base(0, start, start + sp_cursor_uleb(input));
        return STEP_ENTRY;
    case DW_LLE_offset_pair:
        start = sp_cursor_uleb(input);
        entry->span = from_base(*base, start, sp_cursor_uleb(input));
        return STEP_ENTRY;
    case DW_LLE_start_end:
        start = sp_cursor_u64(input);
        entry->span = from_base(0, start, sp_cursor_u64(input));
        return STEP_ENTRY;
    case DW_LLE_default_location:
        entry->is_default = true;
        return STEP_ENTRY;
    default:
        sp_cursor_fail(input, "a list has an unknown kind of entry");
        return STEP_END;
    }
}

static struct entries read_list(struct sp_dwarf_unit *unit, bool is_locations, uint64_t offset)
{
    enum sp_dwarf_section section = section_of(unit, is_locations);
    struct sp_cursor input = sp_dwarf_cursor_at(unit->update, section, offset);
    struct entries entries = {0};
    uint64_t base = unit->old_base;
    for (enum step step = STEP_BASE; step != STEP_END && !input.failure;) {
        struct entry entry = {0};
        step = unit->version >= 5 ? read_new_step(unit, &input, is_locations, &base, &entry)
                                  : read_old_step(&input, &base, &entry);
        if (!unit->update->work_left--)
            sp_cursor_fail(&input, "too many lists overlap");
        if (step != STEP_ENTRY)
            continue;
        if (is_locations)
            entry.expression = sp_cursor_slice(&input, unit->version >= 5 ? sp_cursor_uleb(&input)
                                                                          : sp_cursor_u16(&input));
        SP_ARRAY_PUSH(&entries, entry);
    }
    sp_dwarf_keep_failure(unit->update, section, &input);
    return entries;
}

/* *BASE is zero at the start of a list. */
static void write_span(const struct sp_dwarf_unit *unit, bool is_locations, struct sp_span span,
                       uint64_t *base, struct sp_buffer *output)
{
    if (unit->version < 5) {
        sp_buffer_u64(output, span.start - unit->new_base);
        sp_buffer_u64(output, span.end - unit->new_base);
        return;
    }
    /* A base at a round address serves the neighbours on both sides. */
    enum {
        BASE_ALIGNMENT = 1 << 14
    };
    if (!*base || span.start < *base) {
        *base =
            span.start < BASE_ALIGNMENT ? span.start : span.start / BASE_ALIGNMENT * BASE_ALIGNMENT;
        sp_buffer_u8(output, is_locations ? DW_LLE_base_address : DW_RLE_base_address);
        sp_buffer_u64(output, *base);
    }
    sp_buffer_u8(output, DW_LLE_offset_pair);
    sp_buffer_uleb(output, span.start - *base);
    sp_buffer_uleb(output, span.end - *base);
}

static void end_list(const struct sp_dwarf_unit *unit, struct sp_buffer *output)
{
    sp_buffer_extend(output, unit->version >= 5 ? 1 : 2 * SP_DWARF_ADDRESS_SIZE);
}

/* Debuggers take the start of a function's first range for its entry. */
static void put_entry_first(struct sp_spans *spans, uint64_t entry)
{
    size_t number = sp_spans_from(spans, entry);
    if (number == spans->count || spans->items[number].start > entry)
        return;
    if (spans->items[number].start < entry)
        SP_ARRAY_PUSH(spans, (struct sp_span){spans->items[number].start, entry});
    struct sp_span first = {entry, spans->items[number].end};
    memmove(spans->items + 1, spans->items, number * sizeof first);
    spans->items[0] = first;
}

static uint64_t write_ranges(struct sp_dwarf_unit *unit, const struct entry *old, size_t count)
{
    struct sp_dwarf_update *update = unit->update;
    struct sp_spans *spans = &update->spans;
    spans->count = 0;
    for (size_t number = 0; number < count; number++) {
        if (old[number].span.start < old[number].span.end)
            sp_translate_span(update->address_map, old[number].span, spans);
    }
    sp_spans_join(spans, 0);
    if (count)
        put_entry_first(spans, sp_dwarf_move_address(update, old->span.start));
    struct sp_buffer *output = output_for(unit, false);
    uint64_t offset = output->size;
    uint64_t base = 0;
    for (size_t number = 0; number < spans->count; number++)
        write_span(unit, false, spans->items[number], &base, output);
    end_list(unit, output);
    return offset;
}

uint64_t sp_dwarf_write_span_as_ranges(struct sp_dwarf_unit *unit, struct sp_span old)
{
    struct entry entry = {.span = from_base(0, old.start, old.end)};
    return write_ranges(unit, &entry, 1);
}

static uint64_t remember(struct sp_index *written, uint64_t old_offset, uint64_t new_offset)
{
    if (new_offset < SP_NONE)
        sp_index_set(written, old_offset, (uint32_t)new_offset);
    return new_offset;
}

uint64_t sp_dwarf_update_ranges(struct sp_dwarf_unit *unit, uint64_t old_offset)
{
    uint32_t known = sp_index_find(&unit->ranges.written, old_offset);
    if (known != SP_NONE)
        return known;
    struct entries old = read_list(unit, false, old_offset);
    uint64_t offset = write_ranges(unit, old.items, old.count);
    SP_ARRAY_DESTROY(&old);
    return remember(&unit->ranges.written, old_offset, offset);
}

static void read_views(struct sp_dwarf_unit *unit, struct entries *entries, uint64_t offset)
{
    enum sp_dwarf_section section = section_of(unit, true);
    struct sp_cursor input = sp_dwarf_cursor_at(unit->update, section, offset);
    for (size_t number = 0; number < entries->count; number++) {
        entries->items[number].views[0] = sp_cursor_uleb(&input);
        entries->items[number].views[1] = sp_cursor_uleb(&input);
    }
    sp_dwarf_keep_failure(unit->update, section, &input);
}

/* A view number tells apart the rows of one address, and holds only at the old end points.  An
 * empty span lives between two such rows. */
static void move_location(struct sp_dwarf_update *update, const struct entry *old,
                          struct entries *moved)
{
    if (old->is_default)
        SP_ARRAY_PUSH(moved, *old);
    if (!old->span.start || old->span.start > old->span.end)
        return;
    uint64_t start = sp_dwarf_move_address(update, old->span.start);
    uint64_t end = sp_dwarf_move_address(update, old->span.end);
    update->spans.count = 0;
    if (old->span.start < old->span.end)
        sp_translate_span(update->address_map, old->span, &update->spans);
    else
        SP_ARRAY_PUSH(&update->spans, (struct sp_span){start, start});
    for (size_t number = 0; number < update->spans.count; number++) {
        struct entry part = *old;
        part.span = update->spans.items[number];
        part.views[0] = part.span.start == start ? old->views[0] : 0;
        part.views[1] = part.span.end == end ? old->views[1] : 0;
        SP_ARRAY_PUSH(moved, part);
    }
}

static void write_locations(struct sp_dwarf_unit *unit, const struct entries *moved,
                            struct sp_buffer *output)
{
    uint64_t base = 0;
    for (size_t number = 0; number < moved->count; number++) {
        const struct entry *entry = &moved->items[number];
        if (entry->is_default)
            sp_buffer_u8(output, DW_LLE_default_location);
        else
            write_span(unit, true, entry->span, &base, output);
        if (unit->version >= 5)
            sp_buffer_uleb(output, entry->expression.size);
        else
            sp_buffer_u16(output, (uint16_t)entry->expression.size);
        size_t offset = output->size;
        sp_buffer_bytes(output, entry->expression.bytes, entry->expression.size);
        sp_dwarf_update_expression(unit, entry->expression, output, offset);
    }
    end_list(unit, output);
}

uint64_t sp_dwarf_update_locations(struct sp_dwarf_unit *unit, uint64_t old_offset, uint64_t *views)
{
    uint32_t known = sp_index_find(&unit->locations.written, old_offset);
    uint32_t known_views = sp_index_find(&unit->written_views, old_offset);
    if (known != SP_NONE && (!views || known_views != SP_NONE)) {
        if (views)
            *views = known_views;
        return known;
    }
    struct entries old = read_list(unit, true, old_offset);
    struct entries moved = {0};
    if (views)
        read_views(unit, &old, *views);
    for (size_t number = 0; number < old.count; number++)
        move_location(unit->update, &old.items[number], &moved);
    struct sp_buffer *output = output_for(unit, true);
    if (views)
        *views = remember(&unit->written_views, old_offset, output->size);
    for (size_t number = 0; views && number < moved.count; number++) {
        sp_buffer_uleb(output, moved.items[number].views[0]);
        sp_buffer_uleb(output, moved.items[number].views[1]);
    }
    uint64_t offset = output->size;
    write_locations(unit, &moved, output);
    SP_ARRAY_DESTROY(&old);
    SP_ARRAY_DESTROY(&moved);
    return remember(&unit->locations.written, old_offset, offset);
}
