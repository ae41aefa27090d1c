#include "rewrite/debuginfo/reader.h"

#include <dwarf.h>

/* Real entries have a few dozen at most; those without a value would cost time for no input. */
enum {
    MOST_ATTRIBUTES = 256
};

static void index_abbreviations(struct sp_dwarf_reader *reader, uint64_t offset)
{
    if (reader->abbreviations.count && reader->abbreviations_offset == offset)
        return;
    sp_index_destroy(&reader->abbreviations);
    reader->abbreviations_offset = offset;
    struct sp_cursor table = sp_dwarf_cursor_at(reader->unit->update, SP_DWARF_ABBREV, offset);
    for (uint64_t code; table.position < SP_NONE && (code = sp_cursor_uleb(&table));) {
        sp_index_intern(&reader->abbreviations, code, (uint32_t)table.position);
        sp_cursor_uleb(&table);
        sp_cursor_u8(&table);
        for (uint64_t name = 1; name;) {
            name = sp_cursor_uleb(&table);
            if (sp_cursor_uleb(&table) == DW_FORM_implicit_const)
                sp_cursor_sleb(&table);
        }
    }
    sp_dwarf_keep_failure(reader->unit->update, SP_DWARF_ABBREV, &table);
}

void sp_dwarf_read_unit(struct sp_dwarf_reader *reader, struct sp_cursor *input,
                        struct sp_dwarf_unit *unit)
{
    reader->unit = unit;
    unit->version = sp_cursor_u16(input);
    if (unit->version < 2 || unit->version > 5)
        sp_cursor_fail(input, "a unit is not of DWARF 2 to 5");
    unsigned kind = unit->section == SP_DWARF_TYPES ? DW_UT_type : DW_UT_compile;
    unsigned address_size = 0;
    if (unit->version >= 5) {
        kind = sp_cursor_u8(input);
        address_size = sp_cursor_u8(input);
    }
    uint64_t abbreviations = sp_dwarf_read_number(input, unit->offset_size);
    if (unit->version < 5)
        address_size = sp_cursor_u8(input);
    if (address_size != SP_DWARF_ADDRESS_SIZE)
        sp_cursor_fail(input, "a unit's addresses do not have 64 bits");
    if (kind != DW_UT_compile && kind != DW_UT_partial)
        sp_cursor_u64(input); /* the signature */
    if (kind == DW_UT_type || kind == DW_UT_split_type)
        sp_cursor_bytes(input, unit->offset_size);
    if (!input->failure)
        index_abbreviations(reader, abbreviations);
}

/* The bytes of a form that is a plain number; -1 for any other. */
static int fixed_size(const struct sp_dwarf_unit *unit, uint32_t form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_addr:
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_ref_addr:
        return unit->version > 2 ? (int)unit->offset_size : SP_DWARF_ADDRESS_SIZE;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return (int)unit->offset_size;
    default:
        return -1;
    }
}

static void read_variable_value(struct sp_cursor *input, struct sp_dwarf_attribute *attribute)
{
    switch (attribute->form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        attribute->value = sp_cursor_uleb(input);
        break;
    case DW_FORM_sdata:
        attribute->value = (uint64_t)sp_cursor_sleb(input);
        break;
    case DW_FORM_string:
        sp_cursor_string(input);
        break;
    case DW_FORM_block1:
        attribute->block = sp_cursor_slice(input, sp_cursor_u8(input));
        break;
    case DW_FORM_block2:
        attribute->block = sp_cursor_slice(input, sp_cursor_u16(input));
        break;
    case DW_FORM_block4:
        attribute->block = sp_cursor_slice(input, sp_cursor_u32(input));
        break;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        attribute->block = sp_cursor_slice(input, sp_cursor_uleb(input));
        break;
    default:
        sp_cursor_fail(input, "an attribute has an unknown form");
    }
}

static void read_value(const struct sp_dwarf_unit *unit, struct sp_cursor *input,
                       struct sp_dwarf_attribute *attribute)
{
    if (attribute->form == DW_FORM_indirect) {
        attribute->form = (uint32_t)sp_cursor_uleb(input);
        attribute->declaration = SIZE_MAX;
    }
    size_t start = input->position;
    int size = fixed_size(unit, attribute->form);
    if (size >= 0)
        attribute->value = sp_dwarf_read_number(input, (size_t)size);
    else
        read_variable_value(input, attribute);
    attribute->position = input->origin + start;
    attribute->size = input->position - start;
}

bool sp_dwarf_read_entry(struct sp_dwarf_reader *reader, struct sp_cursor *input)
{
    uint64_t code = sp_cursor_uleb(input);
    if (!code)
        return false;
    uint32_t offset = sp_index_find(&reader->abbreviations, code);
    if (offset == SP_NONE)
        sp_cursor_fail(input, "an entry has an unknown abbreviation");
    struct sp_cursor table = sp_dwarf_cursor_at(reader->unit->update, SP_DWARF_ABBREV, offset);
    reader->tag = (uint32_t)sp_cursor_uleb(&table);
    sp_cursor_u8(&table);
    reader->attributes.count = 0;
    for (;;) {
        struct sp_dwarf_attribute attribute = {.declaration = table.position};
        attribute.name = (uint32_t)sp_cursor_uleb(&table);
        attribute.form = (uint32_t)sp_cursor_uleb(&table);
        if (!attribute.name || input->failure)
            return !input->failure;
        if (table.position != attribute.declaration + 2)
            attribute.declaration = SIZE_MAX;
        if (attribute.form == DW_FORM_implicit_const)
            sp_cursor_sleb(&table);
        if (reader->attributes.count == MOST_ATTRIBUTES)
            sp_cursor_fail(input, "an entry has more than 256 attributes");
        read_value(reader->unit, input, &attribute);
        SP_ARRAY_PUSH(&reader->attributes, attribute);
    }
}

const struct sp_dwarf_attribute *sp_dwarf_find(const struct sp_dwarf_reader *reader, uint32_t name)
{
    for (size_t number = 0; number < reader->attributes.count; number++) {
        if (reader->attributes.items[number].name == name)
            return &reader->attributes.items[number];
    }
    return NULL;
}

void sp_dwarf_reader_destroy(struct sp_dwarf_reader *reader)
{
    sp_index_destroy(&reader->abbreviations);
    SP_ARRAY_DESTROY(&reader->attributes);
}
