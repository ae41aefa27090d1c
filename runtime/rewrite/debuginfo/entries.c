/* Patches the entries of .debug_info, without changing the size of any.
 *
 * Code that was one range may now be several, so DW_AT_high_pc becomes DW_AT_ranges in its place.
 * GCC gives it 8 bytes where the new value needs 4.  The spare ones go into the form, which
 * DW_FORM_indirect puts before the value as a LEB128 of any length. */
#include <dwarf.h>
#include <string.h>

#include "rewrite/debuginfo/reader.h"

struct patcher {
    struct sp_dwarf_unit unit;
    struct sp_dwarf_reader *reader;
    struct sp_buffer *output;
};

static void set_value(struct patcher *patcher, const struct sp_dwarf_attribute *attribute,
                      uint64_t value)
{
    sp_buffer_patch(patcher->output, attribute->position, value,
                    SP_MIN(attribute->size, sizeof value));
}

static void set_padded_uleb(struct sp_buffer *output, size_t position, size_t size, uint64_t value)
{
    for (size_t byte = 0; byte < size; byte++, value >>= 7)
        sp_buffer_patch(output, position + byte, (value & 0x7f) | (byte + 1 < size ? 0x80 : 0), 1);
}

static bool is_indexed_address(uint32_t form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static bool is_address(uint32_t form)
{
    return form == DW_FORM_addr || is_indexed_address(form);
}

static uint64_t address_of(struct patcher *patcher, const struct sp_dwarf_attribute *attribute)
{
    return is_indexed_address(attribute->form)
               ? sp_dwarf_indexed_address(&patcher->unit, attribute->value)
               : attribute->value;
}

static void set_address(struct patcher *patcher, const struct sp_dwarf_attribute *attribute,
                        uint64_t address)
{
    if (is_indexed_address(attribute->form))
        sp_dwarf_set_indexed_address(&patcher->unit, attribute->value, address);
    else
        set_value(patcher, attribute, address);
}

/* A return address belongs to the call before it, not to what came next in the old order. */
static void patch_address(struct patcher *patcher, const struct sp_dwarf_attribute *attribute)
{
    uint64_t old = address_of(patcher, attribute);
    bool is_return =
        attribute->name == DW_AT_call_return_pc ||
        (attribute->name == DW_AT_low_pc && patcher->reader->tag == DW_TAG_GNU_call_site);
    if (!sp_dwarf_is_discarded(old))
        set_address(patcher, attribute,
                    sp_dwarf_move_address(patcher->unit.update, old - is_return) + is_return);
}

static bool can_become_ranges(const struct sp_dwarf_unit *unit,
                              const struct sp_dwarf_attribute *high)
{
    bool has_fixed_size =
        high->form == DW_FORM_addr || high->form == DW_FORM_data4 || high->form == DW_FORM_data8;
    return has_fixed_size && high->size >= unit->offset_size && high->declaration != SIZE_MAX;
}

static void turn_into_ranges(struct patcher *patcher, const struct sp_dwarf_attribute *high,
                             struct sp_span old)
{
    struct sp_dwarf_unit *unit = &patcher->unit;
    uint32_t form = unit->offset_size == sizeof(uint32_t) ? DW_FORM_data4 : DW_FORM_data8;
    if (unit->version >= 4)
        form = DW_FORM_sec_offset;
    size_t spare = high->size - unit->offset_size;
    struct sp_buffer *abbreviations = &unit->update->new[SP_DWARF_ABBREV];
    sp_buffer_patch(abbreviations, high->declaration, DW_AT_ranges, 1);
    sp_buffer_patch(abbreviations, high->declaration + 1, spare ? DW_FORM_indirect : form, 1);
    set_padded_uleb(patcher->output, high->position, spare, form);
    sp_buffer_patch(patcher->output, high->position + spare,
                    sp_dwarf_write_span_as_ranges(unit, old), unit->offset_size);
}

/* The assembler gives a length only the bytes that it needs. */
static void keep_first_part(struct patcher *patcher, const struct sp_dwarf_attribute *high,
                            struct sp_span old)
{
    struct sp_dwarf_update *update = patcher->unit.update;
    if (sp_dwarf_is_discarded(old.start) || old.start >= old.end ||
        !sp_address_map_affects(update->address_map, old))
        return;
    struct sp_spans *spans = &update->spans;
    spans->count = 0;
    sp_translate_span(update->address_map, old, spans);
    uint64_t start = sp_dwarf_move_address(update, old.start);
    size_t first = sp_spans_from(spans, start);
    uint64_t end = first < spans->count && spans->items[first].start <= start
                       ? spans->items[first].end
                       : start;
    update->narrowed_entries += spans->count > 1;
    unsigned bits = (unsigned)high->size * (high->form == DW_FORM_udata ? 7 : 8);
    uint64_t length = bits < 64 ? SP_MIN(end - start, (UINT64_C(1) << bits) - 1) : end - start;
    if (is_address(high->form))
        set_address(patcher, high, end);
    else if (high->form == DW_FORM_udata)
        set_padded_uleb(patcher->output, high->position, high->size, length);
    else
        set_value(patcher, high, length);
}

static void patch_extent(struct patcher *patcher, const struct sp_dwarf_attribute *high)
{
    const struct sp_dwarf_attribute *low = sp_dwarf_find(patcher->reader, DW_AT_low_pc);
    if (!low)
        return;
    struct sp_span old = {address_of(patcher, low), address_of(patcher, high)};
    if (!is_address(high->form))
        old.end += old.start;
    if (can_become_ranges(&patcher->unit, high))
        turn_into_ranges(patcher, high, old);
    else
        keep_first_part(patcher, high, old);
}

static bool is_section_offset(const struct sp_dwarf_unit *unit,
                              const struct sp_dwarf_attribute *attribute)
{
    bool is_data = attribute->form == DW_FORM_data4 || attribute->form == DW_FORM_data8;
    return attribute->form == DW_FORM_sec_offset || (unit->version < 4 && is_data);
}

static void patch_list(struct patcher *patcher, const struct sp_dwarf_attribute *attribute,
                       bool is_locations)
{
    struct sp_dwarf_unit *unit = &patcher->unit;
    bool is_indexed = attribute->form == DW_FORM_loclistx || attribute->form == DW_FORM_rnglistx;
    if (!is_indexed && !is_section_offset(unit, attribute))
        return;
    uint64_t old =
        is_indexed ? sp_dwarf_indexed_list(unit, is_locations, attribute->value) : attribute->value;
    const struct sp_dwarf_attribute *views =
        attribute->name == DW_AT_location ? sp_dwarf_find(patcher->reader, DW_AT_GNU_locviews)
                                          : NULL;
    uint64_t views_offset = views ? views->value : 0;
    uint64_t offset = is_locations
                          ? sp_dwarf_update_locations(unit, old, views ? &views_offset : NULL)
                          : sp_dwarf_update_ranges(unit, old);
    if (views)
        set_value(patcher, views, views_offset);
    if (is_indexed)
        sp_dwarf_set_indexed_list(unit, is_locations, attribute->value, offset);
    else
        set_value(patcher, attribute, offset);
}

static uint64_t new_line_program(const struct sp_dwarf_update *update, uint64_t old)
{
    uint32_t offset = sp_index_find(&update->line_programs, old);
    return offset == SP_NONE ? old : offset;
}

/* The header of a unit's macros may name its line program too. */
static void patch_macros(struct sp_dwarf_update *update, uint64_t offset)
{
    enum {
        HAS_LONG_OFFSETS = 1,
        HAS_LINE_PROGRAM = 2
    };
    struct sp_cursor header = sp_dwarf_cursor_at(update, SP_DWARF_MACRO, offset);
    sp_cursor_u16(&header);
    uint8_t flags = sp_cursor_u8(&header);
    size_t size = flags & HAS_LONG_OFFSETS ? sizeof(uint64_t) : sizeof(uint32_t);
    size_t position = header.position;
    uint64_t old = flags & HAS_LINE_PROGRAM ? sp_dwarf_read_number(&header, size) : 0;
    if ((flags & HAS_LINE_PROGRAM) && !header.failure)
        sp_buffer_patch(&update->new[SP_DWARF_MACRO], position, new_line_program(update, old),
                        size);
    sp_dwarf_keep_failure(update, SP_DWARF_MACRO, &header);
}

static void patch_attribute(struct patcher *patcher, const struct sp_dwarf_attribute *attribute)
{
    switch (attribute->name) {
    case DW_AT_high_pc:
        patch_extent(patcher, attribute);
        return;
    case DW_AT_ranges:
        patch_list(patcher, attribute, false);
        return;
    case DW_AT_stmt_list:
        set_value(patcher, attribute, new_line_program(patcher->unit.update, attribute->value));
        return;
    case DW_AT_macros:
    case DW_AT_GNU_macros:
        patch_macros(patcher->unit.update, attribute->value);
        return;
    case DW_AT_location:
    case DW_AT_frame_base:
    case DW_AT_string_length:
    case DW_AT_return_addr:
    case DW_AT_static_link:
    case DW_AT_use_location:
    case DW_AT_vtable_elem_location:
        patch_list(patcher, attribute, true);
        break;
    default:
        break;
    }
    bool is_expression = attribute->block.size && attribute->name != DW_AT_const_value &&
                         attribute->name != DW_AT_discr_list;
    if (is_expression)
        sp_dwarf_update_expression(&patcher->unit, attribute->block, patcher->output,
                                   attribute->block.origin);
    else if (is_address(attribute->form))
        patch_address(patcher, attribute);
}

static void open_indexed_lists(struct patcher *patcher, uint32_t name, bool is_locations)
{
    const struct sp_dwarf_attribute *base = sp_dwarf_find(patcher->reader, name);
    if (base)
        set_value(patcher, base,
                  sp_dwarf_open_indexed_lists(&patcher->unit, is_locations, base->value));
}

/* dwz 0.15 does not step over DW_FORM_line_strp, and aborts at an indirect form after one.  GCC
 * uses that form in a unit's own entry, so there the spare bytes go into the language instead. */
static void avoid_indirect_form(struct patcher *patcher, const struct sp_dwarf_attribute *high)
{
    const struct sp_dwarf_attribute *language = sp_dwarf_find(patcher->reader, DW_AT_language);
    size_t spare = high->size - patcher->unit.offset_size;
    if (!spare || patcher->unit.version < 5 || !language || language->position > high->position ||
        language->declaration == SIZE_MAX ||
        (language->form != DW_FORM_data1 && language->form != DW_FORM_data2))
        return;
    size_t end = language->position + language->size;
    uint8_t *bytes = patcher->output->bytes;
    memmove(bytes + end + spare, bytes + end, high->position - end);
    set_padded_uleb(patcher->output, language->position, language->size + spare, language->value);
    struct sp_buffer *abbreviations = &patcher->unit.update->new[SP_DWARF_ABBREV];
    sp_buffer_patch(abbreviations, language->declaration + 1, DW_FORM_udata, 1);
    sp_buffer_patch(abbreviations, high->declaration + 1, DW_FORM_sec_offset, 1);
}

/* The first entry gives the bases of everything else, and its own attributes need them too. */
static void patch_unit_entry(struct patcher *patcher)
{
    struct sp_dwarf_unit *unit = &patcher->unit;
    const struct sp_dwarf_reader *reader = patcher->reader;
    const struct sp_dwarf_attribute *addresses = sp_dwarf_find(reader, DW_AT_addr_base);
    if (!addresses)
        addresses = sp_dwarf_find(reader, DW_AT_GNU_addr_base);
    unit->address_table = addresses ? addresses->value : 0;
    open_indexed_lists(patcher, DW_AT_rnglists_base, false);
    open_indexed_lists(patcher, DW_AT_loclists_base, true);
    unit->update->split_units +=
        sp_dwarf_find(reader, DW_AT_dwo_name) || sp_dwarf_find(reader, DW_AT_GNU_dwo_name);
    const struct sp_dwarf_attribute *low = sp_dwarf_find(reader, DW_AT_low_pc);
    const struct sp_dwarf_attribute *high = sp_dwarf_find(reader, DW_AT_high_pc);
    unit->old_base = low ? address_of(patcher, low) : 0;
    /* Code may have moved below the base, so a unit with ranges gets the base zero. */
    bool loses_base = low && low->form == DW_FORM_addr && (!high || can_become_ranges(unit, high));
    unit->new_base = loses_base ? 0 : sp_dwarf_move_address(unit->update, unit->old_base);
    for (size_t number = 0; number < reader->attributes.count; number++)
        patch_attribute(patcher, &reader->attributes.items[number]);
    if (loses_base)
        set_value(patcher, low, 0);
    if (low && high && can_become_ranges(unit, high))
        avoid_indirect_form(patcher, high);
}

static void patch_unit(struct patcher *patcher, struct sp_cursor *input)
{
    struct sp_dwarf_reader *reader = patcher->reader;
    sp_dwarf_read_unit(reader, input, &patcher->unit);
    if (sp_cursor_left(input) && sp_dwarf_read_entry(reader, input))
        patch_unit_entry(patcher);
    while (sp_cursor_left(input)) {
        bool is_entry = sp_dwarf_read_entry(reader, input);
        for (size_t number = 0; is_entry && number < reader->attributes.count; number++)
            patch_attribute(patcher, &reader->attributes.items[number]);
    }
    sp_dwarf_close_lists(&patcher->unit);
}

void sp_dwarf_update_entries(struct sp_dwarf_update *update, enum sp_dwarf_section section)
{
    struct sp_cursor units = sp_dwarf_cursor_at(update, section, 0);
    struct sp_dwarf_reader reader = {0};
    while (sp_cursor_left(&units)) {
        struct patcher patcher = {
            {.update = update, .section = section}, &reader, &update->new[section]};
        struct sp_cursor input = sp_dwarf_read_contribution(&units, &patcher.unit.offset_size);
        patch_unit(&patcher, &input);
        sp_cursor_join(&units, &input);
    }
    sp_dwarf_reader_destroy(&reader);
    sp_dwarf_keep_failure(update, section, &units);
}
