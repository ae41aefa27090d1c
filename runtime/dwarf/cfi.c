/* Splits .eh_frame or .debug_frame into its records.  The two differ in how a record says that it
 * is a CIE, and in how an FDE finds its CIE.  The instructions are left to rewrite/frame_rules. */
#include "dwarf/cfi.h"

#include <dwarf.h>

#include "base/search.h"

enum {
    FORMAT_MASK = 0x0f,
    BASE_MASK = 0x70,
};

size_t sp_unwind_pointer_size(uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return 8;
    default:
        return 0;
    }
}

uint64_t sp_unwind_read_pointer(struct sp_cursor *input, uint8_t encoding)
{
    uint64_t place = input->origin + input->position;
    uint64_t value = 0;
    if ((encoding & FORMAT_MASK) == DW_EH_PE_uleb128)
        value = sp_cursor_uleb(input);
    else if ((encoding & FORMAT_MASK) == DW_EH_PE_udata4)
        value = sp_cursor_u32(input);
    else if ((encoding & FORMAT_MASK) == DW_EH_PE_sdata4)
        value = (uint64_t)(int32_t)sp_cursor_u32(input);
    else if (sp_unwind_pointer_size(encoding))
        value = sp_cursor_u64(input);
    else
        sp_cursor_fail(input, "a pointer in an unknown format");
    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        return value ? place + value : 0;
    if (encoding & BASE_MASK)
        sp_cursor_fail(input, "a pointer with an unknown base");
    return value;
}

void sp_unwind_write_pointer(struct sp_buffer *output, uint64_t origin, uint64_t value,
                             uint8_t encoding)
{
    if (value && (encoding & BASE_MASK) == DW_EH_PE_pcrel)
        value -= origin + output->size;
    if (sp_unwind_pointer_size(encoding) == 4)
        sp_buffer_u32(output, (uint32_t)value);
    else if (sp_unwind_pointer_size(encoding) == 8)
        sp_buffer_u64(output, value);
    else
        sp_buffer_uleb(output, value);
}

static void read_augmentation(struct sp_cie *cie, const char *letters, struct sp_cursor *record)
{
    struct sp_cursor data = sp_cursor_slice(record, sp_cursor_uleb(record));
    for (; *letters; letters++) {
        if (*letters == 'P') {
            cie->personality_encoding = sp_cursor_u8(&data);
            cie->personality_offset = (uint32_t)(data.origin + data.position - record->origin);
            cie->personality = sp_unwind_read_pointer(&data, cie->personality_encoding);
        } else if (*letters == 'L') {
            cie->table_encoding = sp_cursor_u8(&data);
        } else if (*letters == 'R') {
            cie->address_encoding = sp_cursor_u8(&data);
        } else if (*letters == 'S') {
            cie->is_ordinary = false;
        } else if (*letters == 'B') {
            cie->has_second_key = true;
        } else if (*letters == 'G') {
            cie->has_tagged_stack = true;
        } else {
            sp_cursor_fail(&data, "an unknown augmentation");
        }
    }
    sp_cursor_join(record, &data);
}

static void read_cie(struct sp_unwind *unwind, struct sp_cursor *record, size_t offset)
{
    struct sp_cie cie = {.offset = offset,
                         .size = (uint32_t)(record->size - offset),
                         .personality_encoding = DW_EH_PE_omit,
                         .table_encoding = DW_EH_PE_omit};
    uint8_t version = sp_cursor_u8(record);
    const char *letters = sp_cursor_string(record);
    if (version >= 4)
        sp_cursor_u16(record); /* the sizes of addresses and segments */
    uint64_t code_alignment = sp_cursor_uleb(record);
    cie.data_alignment = (int32_t)sp_cursor_sleb(record);
    uint64_t column = version == 1 ? sp_cursor_u8(record) : sp_cursor_uleb(record);
    cie.code_alignment = (uint8_t)code_alignment;
    cie.is_ordinary = (code_alignment == 1 || code_alignment == unwind->arch->unit) &&
                      column == unwind->arch->return_address_column;
    cie.has_augmentation = *letters == 'z';
    if (cie.has_augmentation)
        read_augmentation(&cie, letters + 1, record);
    else if (*letters == 'S' && !letters[1])
        cie.is_ordinary = false;
    else if (*letters == 'B' && !letters[1])
        cie.has_second_key = true;
    else if (*letters)
        sp_cursor_fail(record, "an unknown augmentation");
    if (!sp_unwind_pointer_size(cie.address_encoding) ||
        (cie.personality_offset && !sp_unwind_pointer_size(cie.personality_encoding)) ||
        (cie.table_encoding != DW_EH_PE_omit && !sp_unwind_pointer_size(cie.table_encoding)))
        sp_cursor_fail(record, "pointers without a fixed size");
    cie.instructions = (uint32_t)record->position;
    SP_ARRAY_PUSH(&unwind->cies, cie);
}

static void read_fde(struct sp_unwind *unwind, struct sp_cursor *record, uint64_t cie_offset)
{
    size_t number = SP_ARRAY_SEARCH(&unwind->cies, cie_offset);
    if (number == unwind->cies.count || unwind->cies.items[number].offset != cie_offset) {
        sp_cursor_fail(record, "an FDE without a CIE before it");
        return;
    }
    const struct sp_cie *cie = &unwind->cies.items[number];
    struct sp_fde fde = {.cie = (uint32_t)number, .end = (uint32_t)record->size};
    fde.address = sp_unwind_read_pointer(record, cie->address_encoding);
    fde.code_size = sp_unwind_read_pointer(record, cie->address_encoding & FORMAT_MASK);
    if (cie->has_augmentation) {
        struct sp_cursor data = sp_cursor_slice(record, sp_cursor_uleb(record));
        if (cie->table_encoding != DW_EH_PE_omit && data.size)
            fde.exception_table = sp_unwind_read_pointer(&data, cie->table_encoding);
        sp_cursor_join(record, &data);
    }
    fde.instructions = (uint32_t)record->position;
    if (fde.address && fde.code_size && fde.address + fde.code_size > fde.address)
        SP_ARRAY_PUSH(&unwind->fdes, fde);
}

static int compare_fdes(const void *left_item, const void *right_item)
{
    const struct sp_fde *left = left_item;
    const struct sp_fde *right = right_item;
    if (left->address != right->address)
        return SP_COMPARE(left->address, right->address);
    return SP_COMPARE(left->end, right->end);
}

bool sp_unwind_read(struct sp_unwind *unwind, const struct sp_arch *arch, struct sp_cursor input,
                    bool is_debug, struct sp_error *error)
{
    *unwind = (struct sp_unwind){.arch = arch, .bytes = input.bytes, .is_debug = is_debug};
    if (input.size > UINT32_MAX)
        sp_cursor_fail(&input, "over 4 GiB of unwind tables");
    while (sp_cursor_left(&input) >= sizeof(uint32_t)) {
        size_t offset = input.position;
        uint32_t length = sp_cursor_u32(&input);
        struct sp_cursor record = input;
        if (!length || !sp_cursor_bytes(&input, length))
            continue;
        record.size = input.position;
        uint32_t id = sp_cursor_u32(&record);
        if (id == (is_debug ? UINT32_MAX : 0))
            read_cie(unwind, &record, offset);
        else
            read_fde(unwind, &record, is_debug ? id : offset + sizeof(length) - id);
        sp_cursor_join(&input, &record);
    }
    SP_ARRAY_SORT(&unwind->fdes, compare_fdes);
    return sp_cursor_check(&input, "link the file again", error);
}

bool sp_unwind_read_loaded(struct sp_unwind *unwind, const struct sp_image *image,
                           struct sp_error *error)
{
    const struct sp_section *section = sp_image_section_named(image, ".eh_frame");
    if (!section)
        return true;
    struct sp_cursor input = sp_cursor_make(section->bytes, section->header.sh_size, section->name);
    input.origin = section->header.sh_addr;
    if (sp_unwind_read(unwind, image->arch, input, false, error))
        return true;
    sp_error_prefix(error, "%s", image->path);
    return false;
}

void sp_unwind_destroy(struct sp_unwind *unwind)
{
    SP_ARRAY_DESTROY(&unwind->cies);
    SP_ARRAY_DESTROY(&unwind->fdes);
}

const struct sp_fde *sp_unwind_find(const struct sp_unwind *unwind, uint64_t address)
{
    size_t after = SP_ARRAY_SEARCH(&unwind->fdes, address + 1);
    if (!after)
        return NULL;
    const struct sp_fde *fde = &unwind->fdes.items[after - 1];
    return address - fde->address < fde->code_size ? fde : NULL;
}

bool sp_fde_is_frameless(const struct sp_unwind *unwind, const struct sp_fde *fde)
{
    return fde->instructions >= fde->end || unwind->bytes[fde->instructions] == DW_CFA_nop;
}

bool sp_fde_starts_framed(const struct sp_unwind *unwind, const struct sp_fde *fde)
{
    if (sp_fde_is_frameless(unwind, fde))
        return false;
    uint8_t first = unwind->bytes[fde->instructions];
    return first >= DW_CFA_offset ||
           (first > DW_CFA_advance_loc4 && first < DW_CFA_advance_loc && first != DW_CFA_undefined);
}
