/* Brings DWARF 2 to 5 up to date with moved code.
 *
 * Entries in .debug_info refer to each other by offset, and so do expressions, indexes and other
 * files.  None of that needs to be understood as long as no entry changes its size, so entries are
 * only patched.  The tables that they point to (lines, ranges, locations) are written anew. */
#include "rewrite/debuginfo/dwarf.h"

#include <string.h>

#include "rewrite/debuginfo/update.h"

static const char *const section_names[SP_DWARF_SECTION_COUNT] = {
    [SP_DWARF_INFO] = ".debug_info",         [SP_DWARF_TYPES] = ".debug_types",
    [SP_DWARF_ABBREV] = ".debug_abbrev",     [SP_DWARF_ADDR] = ".debug_addr",
    [SP_DWARF_MACRO] = ".debug_macro",       [SP_DWARF_LINE] = ".debug_line",
    [SP_DWARF_ARANGES] = ".debug_aranges",   [SP_DWARF_RANGES] = ".debug_ranges",
    [SP_DWARF_RNGLISTS] = ".debug_rnglists", [SP_DWARF_LOC] = ".debug_loc",
    [SP_DWARF_LOCLISTS] = ".debug_loclists",
};

struct sp_cursor sp_dwarf_cursor_at(const struct sp_dwarf_update *update,
                                    enum sp_dwarf_section section, uint64_t offset)
{
    struct sp_cursor cursor = update->old[section];
    sp_cursor_seek(&cursor, offset);
    return cursor;
}

void sp_dwarf_keep_failure(struct sp_dwarf_update *update, enum sp_dwarf_section section,
                           const struct sp_cursor *cursor)
{
    sp_cursor_join(&update->old[section], cursor);
}

uint64_t sp_dwarf_read_number(struct sp_cursor *cursor, size_t size)
{
    const uint8_t *bytes = sp_cursor_bytes(cursor, size);
    uint64_t value = 0;
    for (size_t byte = SP_MIN(size, sizeof value); bytes && byte-- > 0;)
        value = value << 8 | bytes[byte];
    return value;
}

struct sp_cursor sp_dwarf_read_contribution(struct sp_cursor *section, size_t *offset_size)
{
    uint64_t length = sp_cursor_u32(section);
    *offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    return sp_cursor_slice(section, length == UINT32_MAX ? sp_cursor_u64(section) : length);
}

void sp_dwarf_start_contribution(struct sp_buffer *output, size_t offset_size)
{
    if (offset_size == sizeof(uint64_t))
        sp_buffer_u32(output, UINT32_MAX);
    sp_buffer_extend(output, offset_size);
}

void sp_dwarf_end_contribution(struct sp_buffer *output, size_t start, size_t offset_size)
{
    size_t field = offset_size == sizeof(uint64_t) ? start + sizeof(uint32_t) : start;
    sp_buffer_patch(output, field, output->size - field - offset_size, offset_size);
}

uint64_t sp_dwarf_move_address(const struct sp_dwarf_update *update, uint64_t old)
{
    const struct sp_address_map *address_map = update->address_map;
    uint64_t moved = old;
    if (sp_dwarf_is_discarded(old) || sp_translate_address(address_map, old, &moved))
        return moved;
    size_t next = sp_address_map_piece_from(address_map, old);
    if (next == address_map->pieces.count)
        return old;
    const struct sp_piece *piece = &address_map->pieces.items[next];
    return piece->old_address > old ? piece->new_address : piece->new_address + piece->new_size - 1;
}

static void update_address_set(struct sp_dwarf_update *update, struct sp_cursor *set,
                               size_t offset_size)
{
    enum {
        PAIR_SIZE = 2 * SP_DWARF_ADDRESS_SIZE,
        HEADER_FIELDS = 4
    };
    struct sp_buffer *output = &update->new[SP_DWARF_ARANGES];
    size_t start = output->size;
    sp_dwarf_start_contribution(output, offset_size);
    size_t length_size = output->size - start;
    size_t header_size = length_size + HEADER_FIELDS + offset_size;
    size_t rest = (header_size + PAIR_SIZE - 1) / PAIR_SIZE * PAIR_SIZE - length_size;
    const uint8_t *header = sp_cursor_bytes(set, rest);
    sp_buffer_bytes(output, header, header ? rest : 0);
    update->spans.count = 0;
    while (sp_cursor_left(set) >= PAIR_SIZE) {
        uint64_t address = sp_cursor_u64(set);
        uint64_t end = address + sp_cursor_u64(set);
        if (!sp_dwarf_is_discarded(address) && address < end)
            sp_translate_span(update->address_map, (struct sp_span){address, end}, &update->spans);
    }
    sp_spans_join(&update->spans, 0);
    for (size_t number = 0; number < update->spans.count; number++) {
        sp_buffer_u64(output, update->spans.items[number].start);
        sp_buffer_u64(output, update->spans.items[number].end - update->spans.items[number].start);
    }
    sp_buffer_extend(output, PAIR_SIZE);
    sp_dwarf_end_contribution(output, start, offset_size);
}

static void update_address_sets(struct sp_dwarf_update *update)
{
    struct sp_cursor section = sp_dwarf_cursor_at(update, SP_DWARF_ARANGES, 0);
    while (sp_cursor_left(&section)) {
        size_t offset_size;
        struct sp_cursor set = sp_dwarf_read_contribution(&section, &offset_size);
        update_address_set(update, &set, offset_size);
        sp_cursor_join(&section, &set);
    }
    sp_dwarf_keep_failure(update, SP_DWARF_ARANGES, &section);
}

static struct sp_debug_section *find_section(struct sp_debug_sections *sections, const char *name)
{
    for (size_t number = 0; number < sections->list.count; number++) {
        if (strcmp(sections->list.items[number].name, name) == 0)
            return &sections->list.items[number];
    }
    return NULL;
}

static void take_sections(struct sp_dwarf_update *update, struct sp_debug_sections *sections)
{
    enum {
        WORK_PER_BYTE = 16,
        WORK_ALLOWANCE = 1 << 16
    };
    update->work_left = WORK_ALLOWANCE;
    for (int kind = 0; kind < SP_DWARF_SECTION_COUNT; kind++) {
        const struct sp_debug_section *section = find_section(sections, section_names[kind]);
        struct sp_cursor *old = &update->old[kind];
        *old = sp_cursor_make(section ? section->bytes : NULL, section ? section->size : 0,
                              section_names[kind]);
        if (kind < SP_DWARF_LINE)
            sp_buffer_bytes(&update->new[kind], old->bytes, old->size);
        update->work_left += WORK_PER_BYTE * old->size;
    }
}

static void give_sections(struct sp_dwarf_update *update, struct sp_debug_sections *sections)
{
    for (int kind = 0; kind < SP_DWARF_SECTION_COUNT; kind++) {
        struct sp_debug_section *section = find_section(sections, section_names[kind]);
        if (!section && update->new[kind].size) {
            section = SP_ARRAY_ADD(&sections->list);
            section->name = section_names[kind];
        }
        if (!section)
            continue;
        section->is_replaced = true;
        section->replacement = update->new[kind];
        update->new[kind] = (struct sp_buffer){0};
    }
}

static void remark(const struct sp_dwarf_update *update, struct sp_debug_sections *sections,
                   const struct sp_notes *notes)
{
    struct sp_debug_section *index = find_section(sections, ".gdb_index");
    if (index) {
        index->is_replaced = true;
        sp_notes_add(notes,
                     "removed .gdb_index, which holds old addresses; gdb-add-index makes another");
    }
    if (update->split_units)
        sp_notes_add(
            notes,
            "%zu unit(s) have their debug info in .dwo files, which still describe the old "
            "layout, so only their lines are right; build without -gsplit-dwarf",
            update->split_units);
    if (update->narrowed_entries)
        sp_notes_add(notes,
                     "%zu debug info entries, made by the assembler, have no room for a list of "
                     "ranges and now cover only their first part",
                     update->narrowed_entries);
}

bool sp_dwarf_update(struct sp_debug_sections *sections, const struct sp_address_map *address_map,
                     const struct sp_notes *notes, struct sp_error *error)
{
    struct sp_dwarf_update update = {.address_map = address_map};
    take_sections(&update, sections);
    sp_dwarf_update_lines(&update);
    sp_dwarf_update_entries(&update, SP_DWARF_INFO);
    sp_dwarf_update_entries(&update, SP_DWARF_TYPES);
    update_address_sets(&update);
    bool is_sound = true;
    for (int kind = 0; kind < SP_DWARF_SECTION_COUNT && is_sound; kind++)
        is_sound = sp_cursor_check(&update.old[kind],
                                   "to do without debug info, remove it first with "
                                   "'objcopy --remove-section=.debug_*'",
                                   error);
    if (is_sound) {
        give_sections(&update, sections);
        remark(&update, sections, notes);
    }
    for (int kind = 0; kind < SP_DWARF_SECTION_COUNT; kind++)
        sp_buffer_destroy(&update.new[kind]);
    sp_index_destroy(&update.line_programs);
    SP_ARRAY_DESTROY(&update.spans);
    return is_sound;
}
