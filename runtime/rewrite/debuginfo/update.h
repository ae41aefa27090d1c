/* What the files of the DWARF update share.  dwarf.c gives the method. */
#ifndef SP_REWRITE_DEBUGINFO_UPDATE_H
#define SP_REWRITE_DEBUGINFO_UPDATE_H

#include "base/cursor.h"
#include "base/index.h"
#include "rewrite/debuginfo/dwarf.h"

enum sp_dwarf_section {
    SP_DWARF_INFO,
    SP_DWARF_TYPES,
    SP_DWARF_ABBREV,
    SP_DWARF_ADDR,
    SP_DWARF_MACRO,
    /* Those above keep their size and are patched; those from here on are written anew. */
    SP_DWARF_LINE,
    SP_DWARF_ARANGES,
    SP_DWARF_RANGES,
    SP_DWARF_RNGLISTS,
    SP_DWARF_LOC,
    SP_DWARF_LOCLISTS,
    SP_DWARF_SECTION_COUNT
};

enum {
    SP_DWARF_ADDRESS_SIZE = 8
};

struct sp_dwarf_update {
    const struct sp_address_map *address_map;
    struct sp_cursor old[SP_DWARF_SECTION_COUNT]; /* at their start; each keeps its first failure */
    struct sp_buffer new[SP_DWARF_SECTION_COUNT];
    struct sp_index line_programs; /* new offsets by old */
    struct sp_spans spans;         /* scratch */
    uint64_t work_left;            /* list entries; bounds what a damaged file can cost */
    size_t split_units;
    size_t narrowed_entries;
};

/* The part of .debug_rnglists or .debug_loclists that belongs to one unit. */
struct sp_dwarf_list_table {
    bool is_open;
    uint64_t old_base;
    uint32_t index_count;
    size_t new_start;
    size_t new_base;
    struct sp_index written; /* new offsets by old */
};

struct sp_dwarf_unit {
    struct sp_dwarf_update *update;
    enum sp_dwarf_section section;
    unsigned version;
    size_t offset_size;
    uint64_t old_base; /* the address that lists count from */
    uint64_t new_base;
    uint64_t address_table;
    struct sp_dwarf_list_table ranges;
    struct sp_dwarf_list_table locations;
    struct sp_index written_views;
};

/* Linkers leave 0, 1 or all ones where an address pointed into discarded code. */
static inline bool sp_dwarf_is_discarded(uint64_t address)
{
    return address <= 1 || address >= UINT64_MAX - 1;
}

/* dwarf.c */

/* A cursor at OFFSET of an old section; hand it to sp_dwarf_keep_failure() to keep its failure. */
struct sp_cursor sp_dwarf_cursor_at(const struct sp_dwarf_update *update,
                                    enum sp_dwarf_section section, uint64_t offset);
void sp_dwarf_keep_failure(struct sp_dwarf_update *update, enum sp_dwarf_section section,
                           const struct sp_cursor *cursor);
uint64_t sp_dwarf_read_number(struct sp_cursor *cursor, size_t size);

/* Reads a length and yields what it covers. */
struct sp_cursor sp_dwarf_read_contribution(struct sp_cursor *section, size_t *offset_size);

/* Leaves room for a length, and fills it in.  START is the size of OUTPUT before the first. */
void sp_dwarf_start_contribution(struct sp_buffer *output, size_t offset_size);
void sp_dwarf_end_contribution(struct sp_buffer *output, size_t start, size_t offset_size);

/* The new address of OLD; for dropped code, that of the next code that was kept. */
uint64_t sp_dwarf_move_address(const struct sp_dwarf_update *update, uint64_t old);

/* lines.c */
void sp_dwarf_update_lines(struct sp_dwarf_update *update);

/* entries.c, after the lines */
void sp_dwarf_update_entries(struct sp_dwarf_update *update, enum sp_dwarf_section section);

/* expression.c: patches the addresses in a copy, at OFFSET of OUTPUT, of EXPRESSION. */
void sp_dwarf_update_expression(struct sp_dwarf_unit *unit, struct sp_cursor expression,
                                struct sp_buffer *output, size_t offset);

/* lists.c */

/* Entry number INDEX of the unit's part of .debug_addr. */
uint64_t sp_dwarf_indexed_address(struct sp_dwarf_unit *unit, uint64_t index);
void sp_dwarf_set_indexed_address(struct sp_dwarf_unit *unit, uint64_t index, uint64_t address);

/* For a unit that reaches its lists by index; returns the new value of the base. */
uint64_t sp_dwarf_open_indexed_lists(struct sp_dwarf_unit *unit, bool is_locations,
                                     uint64_t old_base);
uint64_t sp_dwarf_indexed_list(struct sp_dwarf_unit *unit, bool is_locations, uint64_t index);
void sp_dwarf_set_indexed_list(struct sp_dwarf_unit *unit, bool is_locations, uint64_t index,
                               uint64_t offset);

/* These write a new list and return its offset. */
uint64_t sp_dwarf_write_span_as_ranges(struct sp_dwarf_unit *unit, struct sp_span old);
uint64_t sp_dwarf_update_ranges(struct sp_dwarf_unit *unit, uint64_t old_offset);

/* VIEWS is null, or holds the offset of the list's view numbers, which is updated too. */
uint64_t sp_dwarf_update_locations(struct sp_dwarf_unit *unit, uint64_t old_offset,
                                   uint64_t *views);

void sp_dwarf_close_lists(struct sp_dwarf_unit *unit);

#endif
