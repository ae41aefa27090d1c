/* Reads and writes SFrame sections.
 *
 * A table is a header, an array of entries and their rows.  Version 2 added the size of a repeated
 * block to an entry.  Version 3 widened its start to 64 bits, and put its attributes before its
 * rows.  GNU ld merges and sorts the assembler's tables; a linker that does not know the format
 * strings them together, and we read that as one table too. */
#include "dwarf/sframe.h"

#include <string.h>

#include "base/search.h"

enum {
    SECTION_SFRAME = 0x6ffffff4, /* SHT_GNU_SFRAME; before binutils 2.45, only the name tells */
    MAGIC = 0xdee2,
    LAST_VERSION = 3,
    HEADER_SIZE = 28,
    ATTRIBUTES_SIZE = 5, /* in version 3 */
    PLT_BLOCK_SIZE = 16, /* where the entry does not say */
};

enum header_flag {
    IS_SORTED = 1 << 0,
    HAS_FRAME_POINTERS = 1 << 1,
    STARTS_FROM_FIELD = 1 << 2, /* and not from the section */
    KNOWN_FLAGS = IS_SORTED | HAS_FRAME_POINTERS | STARTS_FROM_FIELD,
};

/* Of an entry's two info bytes. */
enum info_bit {
    START_WIDTH = 0x0f, /* the logarithm of the size of a row's start */
    REPEATS = 1 << 4,
    IS_SIGNAL_FRAME = 1 << 7,
    IS_FLEXIBLE = 1 << 8,
};

static const uint8_t index_sizes[LAST_VERSION + 1] = {[1] = 17, [2] = 20, [3] = 16};

/* One table of a section. */
struct part {
    struct sp_sframe_header header;
    uint64_t address;
    uint32_t entry_count;
    uint32_t rows_left;
    struct sp_cursor entries;
    struct sp_cursor rows;
};

bool sp_section_is_sframe(const struct sp_section *section)
{
    return section->header.sh_type == SECTION_SFRAME || strcmp(section->name, ".sframe") == 0;
}

const struct sp_section *sp_sframe_section(const struct sp_image *image)
{
    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *section = &image->sections[number];
        if (section->bytes && section->header.sh_size && sp_section_is_sframe(section))
            return section;
    }
    return NULL;
}

static struct sp_cursor slice_at(struct sp_cursor *input, uint64_t position, uint64_t size)
{
    sp_cursor_seek(input, position);
    return sp_cursor_slice(input, size);
}

/* Leaves INPUT after the table. */
static void read_header(struct sp_cursor *input, struct part *part, const struct sp_arch *arch)
{
    if (sp_cursor_u16(input) != MAGIC)
        sp_cursor_fail(input, "no SFrame table");
    part->header.version = sp_cursor_u8(input);
    if (!part->header.version || part->header.version > LAST_VERSION) {
        sp_cursor_fail(input, "a version of SFrame other than 1, 2 and 3");
        return;
    }
    part->header.flags = sp_cursor_u8(input);
    part->header.abi = sp_cursor_u8(input);
    part->header.fixed_frame_offset = sp_cursor_u8(input);
    part->header.fixed_return_offset = sp_cursor_u8(input);
    uint8_t auxiliary_size = sp_cursor_u8(input);
    if ((part->header.flags & ~KNOWN_FLAGS) || part->header.abi != arch->sframe_abi ||
        auxiliary_size)
        sp_cursor_fail(input, "an unknown flag, ABI or auxiliary header");
    part->entry_count = sp_cursor_u32(input);
    part->rows_left = sp_cursor_u32(input);
    uint32_t rows_size = sp_cursor_u32(input);
    uint64_t entries_offset = sp_cursor_u32(input);
    uint64_t rows_offset = sp_cursor_u32(input);
    /* Entries may share rows, so only this bounds the work. */
    if (part->rows_left > rows_size)
        sp_cursor_fail(input, "more rows than bytes");
    size_t body = input->position;
    part->entries = slice_at(input, body + entries_offset,
                             (uint64_t)part->entry_count * index_sizes[part->header.version]);
    size_t entries_end = input->position;
    part->rows = slice_at(input, body + rows_offset, rows_size);
    sp_cursor_seek(input, SP_MAX(input->position, entries_end));
}

static void read_rows(struct sp_sframe *table, struct sp_cursor *input,
                      const struct sp_sframe_entry *entry, size_t start_size)
{
    uint32_t reached = 0;
    for (uint32_t number = 0; number < entry->row_count && !input->failure; number++) {
        struct sp_sframe_row row;
        row.start = start_size == 1   ? sp_cursor_u8(input)
                    : start_size == 2 ? sp_cursor_u16(input)
                                      : sp_cursor_u32(input);
        row.rule = input->bytes + input->position;
        unsigned info = sp_cursor_u8(input);
        unsigned word_count = info >> 1 & 15;
        unsigned word_width = info >> 5 & 3;
        if (word_width > 2 || row.start < reached)
            sp_cursor_fail(input, "a row of an unknown form, or out of order");
        row.size = 1 + (word_count << word_width);
        sp_cursor_bytes(input, row.size - 1);
        reached = row.start;
        SP_ARRAY_PUSH(&table->rows, row);
    }
}

/* An unsorted table is the assembler's, whose relocations count from the field, flag or no flag. */
static uint64_t read_start(struct part *part, uint64_t section_address)
{
    struct sp_cursor *input = &part->entries;
    bool is_from_field =
        (part->header.flags & STARTS_FROM_FIELD) || !(part->header.flags & IS_SORTED);
    uint64_t base =
        is_from_field ? section_address + input->origin + input->position : part->address;
    return base + (part->header.version >= 3 ? sp_cursor_u64(input)
                                             : (uint64_t)(int32_t)sp_cursor_u32(input));
}

/* Gives the info bytes. */
static unsigned read_attributes(struct part *part, struct sp_sframe_entry *entry)
{
    unsigned info;
    if (part->header.version >= 3) {
        entry->row_count = sp_cursor_u16(&part->rows);
        info = sp_cursor_u16(&part->rows);
        entry->block_size = sp_cursor_u8(&part->rows);
        return info;
    }
    entry->row_count = sp_cursor_u32(&part->entries);
    info = sp_cursor_u8(&part->entries);
    if (part->header.version == 2) {
        entry->block_size = sp_cursor_u8(&part->entries);
        sp_cursor_u16(&part->entries);
    }
    return info;
}

static struct sp_sframe_entry read_entry(struct sp_sframe *table, struct part *part,
                                         uint64_t section_address)
{
    struct sp_sframe_entry entry = {.address = read_start(part, section_address),
                                    .first_row = (uint32_t)table->rows.count};
    entry.size = sp_cursor_u32(&part->entries);
    sp_cursor_seek(&part->rows, sp_cursor_u32(&part->entries));
    unsigned info = read_attributes(part, &entry);
    entry.repeats = info & REPEATS;
    entry.kind = (uint16_t)(info & ~(unsigned)(START_WIDTH | REPEATS));
    if ((info & START_WIDTH) > 2 || (entry.kind & ~(IS_SIGNAL_FRAME | IS_FLEXIBLE)))
        sp_cursor_fail(&part->entries, "an entry of an unknown kind");
    else if (entry.row_count > part->rows_left)
        sp_cursor_fail(&part->entries, "more rows than the header counts");
    else
        read_rows(table, &part->rows, &entry, (size_t)1 << (info & START_WIDTH));
    part->rows_left -= entry.row_count;
    return entry;
}

/* The entry of a function that the linker discarded may be left, pointing nowhere. */
static bool covers_code(const struct sp_image *image, const struct sp_sframe_entry *entry)
{
    const struct sp_section *section = sp_image_section_at(image, entry->address);
    return entry->size && section && (section->header.sh_flags & SHF_EXECINSTR);
}

/* The newest version can hold the entries of the older ones. */
static void merge_header(struct sp_sframe *table, struct sp_sframe_header header,
                         struct sp_cursor *input)
{
    struct sp_sframe_header *merged = &table->header;
    table->was_in_order = !merged->version && (header.flags & IS_SORTED);
    if (!merged->version)
        *merged = header;
    if (header.fixed_frame_offset != merged->fixed_frame_offset ||
        header.fixed_return_offset != merged->fixed_return_offset)
        sp_cursor_fail(input, "tables with different fixed offsets");
    merged->version = SP_MAX(merged->version, header.version);
    merged->flags = (uint8_t)(((merged->flags | header.flags) & STARTS_FROM_FIELD) |
                              (merged->flags & header.flags & HAS_FRAME_POINTERS));
}

static void read_part(struct sp_sframe *table, const struct sp_image *image,
                      uint64_t section_address, struct sp_cursor *input)
{
    struct part part = {.address = section_address + input->position};
    read_header(input, &part, image->arch);
    merge_header(table, part.header, input);
    for (uint32_t number = 0; number < part.entry_count && !input->failure; number++) {
        struct sp_sframe_entry entry = read_entry(table, &part, section_address);
        sp_cursor_join(input, &part.entries);
        sp_cursor_join(input, &part.rows);
        if (!covers_code(image, &entry)) {
            table->was_in_order = false;
            continue;
        }
        if (table->entries.count) {
            const struct sp_sframe_entry *last = &table->entries.items[table->entries.count - 1];
            table->was_in_order &= last->address + last->size <= entry.address;
        }
        SP_ARRAY_PUSH(&table->entries, entry);
    }
}

static int compare_entries(const void *left_item, const void *right_item)
{
    const struct sp_sframe_entry *left = left_item;
    const struct sp_sframe_entry *right = right_item;
    if (left->address != right->address)
        return SP_COMPARE(left->address, right->address);
    if (left->size != right->size)
        return SP_COMPARE(left->size, right->size);
    return SP_COMPARE(left->first_row, right->first_row);
}

/* Folded functions have an entry each.  An unwinder takes the last that starts before an address,
 * so that one wins here too.  Rows that start after the end of their entry say nothing. */
static void settle_entries(struct sp_sframe *table)
{
    SP_ARRAY_SORT(&table->entries, compare_entries);
    size_t kept = 0;
    for (size_t number = 0; number < table->entries.count; number++) {
        struct sp_sframe_entry entry = table->entries.items[number];
        if (number + 1 < table->entries.count) {
            uint64_t room = table->entries.items[number + 1].address - entry.address;
            entry.size = (uint32_t)SP_MIN(entry.size, room);
        }
        while (entry.row_count &&
               table->rows.items[entry.first_row + entry.row_count - 1].start >= entry.size)
            entry.row_count--;
        if (entry.size)
            table->entries.items[kept++] = entry;
    }
    table->entries.count = kept;
}

bool sp_sframe_read(struct sp_sframe *table, const struct sp_image *image,
                    const struct sp_section *section, struct sp_error *error)
{
    *table = (struct sp_sframe){0};
    struct sp_cursor input = sp_cursor_make(section->bytes, section->header.sh_size, section->name);
    do {
        read_part(table, image, section->header.sh_addr, &input);
        while (sp_cursor_left(&input) && !input.bytes[input.position])
            sp_cursor_u8(&input);
    } while (sp_cursor_left(&input));
    if (input.failure)
        return SP_FAIL(error, "%s: offset %zu: %s", section->name, input.failure_offset,
                       input.failure);
    settle_entries(table);
    return true;
}

void sp_sframe_destroy(struct sp_sframe *table)
{
    SP_ARRAY_DESTROY(&table->entries);
    SP_ARRAY_DESTROY(&table->rows);
}

static struct sp_sframe_state state_in_entry(const struct sp_sframe *table,
                                             const struct sp_sframe_entry *entry, uint64_t address)
{
    struct sp_sframe_state state = {.entry = entry, .end = entry->address + entry->size};
    if (!entry->row_count)
        return state;
    uint64_t base = entry->address;
    if (entry->repeats) {
        uint64_t block_size = entry->block_size ? entry->block_size : PLT_BLOCK_SIZE;
        base = address - (address - base) % block_size;
        state.end = SP_MIN(state.end, base + block_size);
    }
    const struct sp_sframe_row *rows = &table->rows.items[entry->first_row];
    size_t next = SP_SEARCH_AFTER(rows, entry->row_count, start, address - base);
    if (next)
        state.row = &rows[next - 1];
    if (next < entry->row_count)
        state.end = SP_MIN(state.end, base + rows[next].start);
    return state;
}

struct sp_sframe_state sp_sframe_state_at(const struct sp_sframe *table, uint64_t address)
{
    const struct sp_sframe_entry *entries = table->entries.items;
    size_t next = SP_SEARCH_AFTER(entries, table->entries.count, address, address);
    if (next && address - entries[next - 1].address < entries[next - 1].size)
        return state_in_entry(table, &entries[next - 1], address);
    return (struct sp_sframe_state){.end = next < table->entries.count ? entries[next].address
                                                                       : UINT64_MAX};
}

bool sp_sframe_rows_agree(const struct sp_sframe_row *left, const struct sp_sframe_row *right)
{
    if (!left || !right)
        return left == right;
    return left->size == right->size && memcmp(left->rule, right->rule, left->size) == 0;
}

/* The logarithm of the size of a row's start. */
static unsigned start_width(const struct sp_sframe_entry *entry)
{
    return entry->size <= UINT8_MAX ? 0 : entry->size <= UINT16_MAX ? 1 : 2;
}

uint64_t sp_sframe_entry_size(const struct sp_sframe *table, const struct sp_sframe_entry *entry)
{
    unsigned version = table->header.version;
    uint64_t size = index_sizes[version] + (version >= 3 ? ATTRIBUTES_SIZE : 0U);
    for (uint32_t number = 0; number < entry->row_count; number++)
        size += (1U << start_width(entry)) + table->rows.items[entry->first_row + number].size;
    return size;
}

uint64_t sp_sframe_size(const struct sp_sframe *table)
{
    uint64_t size = HEADER_SIZE;
    for (size_t number = 0; number < table->entries.count; number++)
        size += sp_sframe_entry_size(table, &table->entries.items[number]);
    return size;
}

static void write_number(struct sp_buffer *bytes, uint64_t value, size_t size)
{
    sp_buffer_extend(bytes, size);
    sp_buffer_patch(bytes, bytes->size - size, value, size);
}

static void write_attributes(unsigned version, const struct sp_sframe_entry *entry,
                             struct sp_buffer *bytes)
{
    write_number(bytes, entry->row_count, version >= 3 ? 2 : 4);
    write_number(bytes, entry->kind | (entry->repeats ? REPEATS : 0U) | start_width(entry),
                 version >= 3 ? 2 : 1);
    if (version >= 2)
        write_number(bytes, entry->block_size, version >= 3 ? 1 : 3);
}

static void write_rows(const struct sp_sframe *table, const struct sp_sframe_entry *entry,
                       struct sp_buffer *bytes)
{
    for (uint32_t number = 0; number < entry->row_count; number++) {
        const struct sp_sframe_row *row = &table->rows.items[entry->first_row + number];
        write_number(bytes, row->start, (size_t)1 << start_width(entry));
        sp_buffer_bytes(bytes, row->rule, row->size);
    }
}

static void write_header(const struct sp_sframe *table, struct sp_buffer *bytes)
{
    uint32_t row_count = 0;
    for (size_t number = 0; number < table->entries.count; number++)
        row_count += table->entries.items[number].row_count;
    uint64_t entries_size = table->entries.count * index_sizes[table->header.version];
    sp_buffer_u16(bytes, MAGIC);
    sp_buffer_u8(bytes, table->header.version);
    sp_buffer_u8(bytes, table->header.flags | IS_SORTED);
    sp_buffer_u8(bytes, table->header.abi);
    sp_buffer_u8(bytes, table->header.fixed_frame_offset);
    sp_buffer_u8(bytes, table->header.fixed_return_offset);
    sp_buffer_u8(bytes, 0); /* no auxiliary header */
    sp_buffer_u32(bytes, (uint32_t)table->entries.count);
    sp_buffer_u32(bytes, row_count);
    sp_buffer_u32(bytes, (uint32_t)(sp_sframe_size(table) - HEADER_SIZE - entries_size));
    sp_buffer_u32(bytes, 0); /* the entries come first */
    sp_buffer_u32(bytes, (uint32_t)entries_size);
}

bool sp_sframe_write(const struct sp_sframe *table, uint64_t address, struct sp_buffer *bytes)
{
    unsigned version = table->header.version;
    struct sp_buffer rows = {0};
    bool is_in_reach = true;
    write_header(table, bytes);
    for (size_t number = 0; number < table->entries.count; number++) {
        const struct sp_sframe_entry *entry = &table->entries.items[number];
        uint64_t base = address + (table->header.flags & STARTS_FROM_FIELD ? bytes->size : 0);
        int64_t start = (int64_t)(entry->address - base);
        is_in_reach &= version >= 3 || start == (int32_t)start;
        write_number(bytes, (uint64_t)start, version >= 3 ? 8 : 4);
        sp_buffer_u32(bytes, entry->size);
        sp_buffer_u32(bytes, (uint32_t)rows.size);
        write_attributes(version, entry, version >= 3 ? &rows : bytes);
        write_rows(table, entry, &rows);
    }
    sp_buffer_bytes(bytes, rows.bytes, rows.size);
    sp_buffer_destroy(&rows);
    return is_in_reach;
}
