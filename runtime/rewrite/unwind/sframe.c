/* Writes .sframe for the new layout.
 *
 * Each byte of code takes its row along, and each fragment starts an entry.  Code that had no row,
 * as the assembler gives none to a frame that the format cannot express, gets none.  Splitting and
 * reordering make the table larger.  As in .eh_frame, the room comes from joining the entries of
 * neighbours; failing that, the table moves to the extra segment. */
#include "dwarf/sframe.h"

#include <string.h>

#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

enum {
    SECTION_ALIGNMENT = 8,
};

struct writer {
    struct sp_rewriter *rewriter;
    struct sp_sframe old;
    struct sp_sframe table;
    bool may_extend; /* the last entry of the table, with the code that follows it */
};

static struct sp_sframe_entry *last_entry(struct sp_sframe *table)
{
    return table->entries.count ? &table->entries.items[table->entries.count - 1] : NULL;
}

/* ENTRY's rows are the last of the table. */
static void add_row(struct sp_sframe *table, struct sp_sframe_entry *entry,
                    struct sp_sframe_row row, uint64_t address)
{
    if (entry->row_count && sp_sframe_rows_agree(&table->rows.items[table->rows.count - 1], &row))
        return;
    row.start = (uint32_t)(address - entry->address);
    SP_ARRAY_PUSH(&table->rows, row);
    entry->row_count++;
}

/* Gives the new code in SPAN an old STATE. */
static void describe(struct writer *writer, struct sp_span span, struct sp_sframe_state state)
{
    if (!state.entry)
        return;
    struct sp_sframe *table = &writer->table;
    struct sp_sframe_entry *entry = last_entry(table);
    if (!entry || !writer->may_extend || entry->address + entry->size != span.start ||
        entry->kind != state.entry->kind || !entry->row_count != !state.row ||
        entry->row_count == SP_SFRAME_ROW_LIMIT) {
        entry = SP_ARRAY_ADD(&table->entries);
        entry->address = span.start;
        entry->first_row = (uint32_t)table->rows.count;
        entry->kind = state.entry->kind;
    }
    writer->may_extend = true;
    entry->size = (uint32_t)(span.end - entry->address);
    if (state.row)
        add_row(table, entry, *state.row, span.start);
}

static void describe_copy(struct writer *writer, struct sp_span old, uint64_t moved)
{
    while (old.start < old.end) {
        struct sp_sframe_state state = sp_sframe_state_at(&writer->old, old.start);
        uint64_t size = SP_MIN(state.end, old.end) - old.start;
        describe(writer, (struct sp_span){moved, moved + size}, state);
        old.start += size;
        moved += size;
    }
}

/* SPAN has the STATE, but for the stubs at its end. */
static void describe_tail(struct writer *writer, struct sp_span span, struct sp_sframe_state state)
{
    const struct sp_rewriter *rewriter = writer->rewriter;
    for (size_t number = SP_ARRAY_SEARCH(&rewriter->stubs, span.start);
         number < rewriter->stubs.count && rewriter->stubs.items[number].new_address < span.end;
         number++) {
        const struct sp_placed_stub *stub = &rewriter->stubs.items[number];
        if (span.start < stub->new_address)
            describe(writer, (struct sp_span){span.start, stub->new_address}, state);
        span.start = stub->new_address;
        state = sp_sframe_state_at(&writer->old, stub->old_address);
    }
    describe(writer, span, state);
}

/* New jumps and padding run in the state that the body leaves.  Where the body ended its entry, no
 * row says what that is, and the last one is kept. */
static void describe_piece(struct writer *writer, const struct sp_piece *piece)
{
    uint64_t body_end = piece->old_address + piece->copied;
    describe_copy(writer, (struct sp_span){piece->old_address, body_end}, piece->new_address);
    if (piece->new_size == piece->copied)
        return;
    struct sp_sframe_state state = sp_sframe_state_at(&writer->old, body_end);
    if (piece->old_size == piece->copied) {
        struct sp_sframe_state last = sp_sframe_state_at(&writer->old, body_end - 1);
        if (last.entry != state.entry)
            state = last;
    }
    uint64_t moved = piece->new_address;
    describe_tail(writer, (struct sp_span){moved + piece->copied, moved + piece->new_size}, state);
}

static void describe_moved_code(struct writer *writer)
{
    const struct sp_address_map *address_map = &writer->rewriter->address_map;
    uint32_t fragment = SP_NONE;
    for (size_t number = 0; number < address_map->pieces.count; number++) {
        const struct sp_piece *piece = &address_map->pieces.items[address_map->new_order[number]];
        writer->may_extend &= piece->fragment == fragment;
        fragment = piece->fragment;
        describe_piece(writer, piece);
    }
}

static void copy_entry(struct sp_sframe *table, const struct sp_sframe *source,
                       struct sp_sframe_entry entry)
{
    for (uint32_t number = 0; number < entry.row_count; number++)
        SP_ARRAY_PUSH(&table->rows, source->rows.items[entry.first_row + number]);
    entry.first_row = (uint32_t)table->rows.count - entry.row_count;
    SP_ARRAY_PUSH(&table->entries, entry);
}

/* An entry may cover several functions, of which only some have moved. */
static void describe_what_stayed(struct writer *writer, const struct sp_sframe_entry *entry)
{
    const struct sp_address_map *address_map = &writer->rewriter->address_map;
    struct sp_span rest = {entry->address, entry->address + entry->size};
    if (!sp_address_map_affects(address_map, rest)) {
        copy_entry(&writer->table, &writer->old, *entry);
        return;
    }
    const struct sp_spans *vacated = &address_map->vacated;
    writer->may_extend = false;
    for (size_t number = sp_spans_from(vacated, rest.start);
         number < vacated->count && vacated->items[number].start < rest.end; number++) {
        describe_copy(writer, (struct sp_span){rest.start, vacated->items[number].start},
                      rest.start);
        rest.start = vacated->items[number].end;
    }
    describe_copy(writer, rest, rest.start);
}

/* Whether the two can share an entry without lending a row to code that has none. */
static bool can_join(struct writer *writer, const struct sp_sframe_entry *before,
                     const struct sp_sframe_entry *entry)
{
    uint64_t end = before->address + before->size;
    uint64_t gap = entry->address - end;
    if (before->repeats || entry->repeats || before->kind != entry->kind || !before->row_count ||
        !entry->row_count || writer->table.rows.items[entry->first_row].start ||
        before->row_count + entry->row_count > JOINED_ROW_LIMIT || gap >= JOINED_GAP_LIMIT)
        return false;
    const uint8_t *between = sp_new_file_at(&writer->rewriter->output, end, gap);
    return between && writer->rewriter->arch->is_padding(between, gap);
}

/* Adds ENTRY to the last of JOINED, if that saves any bytes; gives their number.  It may not, as
 * the rows of a longer entry have wider starts. */
static uint64_t join(struct writer *writer, struct sp_sframe *joined,
                     const struct sp_sframe_entry *entry)
{
    struct sp_sframe_entry *last = last_entry(joined);
    if (!last || !can_join(writer, last, entry))
        return 0;
    struct sp_sframe_entry both = *last;
    both.size = (uint32_t)(entry->address + entry->size - both.address);
    for (uint32_t number = 0; number < entry->row_count; number++) {
        struct sp_sframe_row row = writer->table.rows.items[entry->first_row + number];
        add_row(joined, &both, row, entry->address + row.start);
    }
    uint64_t apart =
        sp_sframe_entry_size(joined, last) + sp_sframe_entry_size(&writer->table, entry);
    uint64_t together = sp_sframe_entry_size(joined, &both);
    if (together < apart)
        *last = both;
    joined->rows.count = last->first_row + last->row_count;
    return together < apart ? apart - together : 0;
}

/* Joins entries until EXCESS bytes are saved.  Hot code stands first, so the joining starts as late
 * in the table as it can.  False, with nothing changed, if there is not that much to save. */
static bool shrink(struct writer *writer, uint64_t excess)
{
    const struct sp_sframe *table = &writer->table;
    for (size_t share = 8; share; share /= 2) {
        size_t first = table->entries.count - table->entries.count / share;
        struct sp_sframe joined = {.header = table->header};
        uint64_t saved = 0;
        for (size_t number = 0; number < table->entries.count; number++) {
            const struct sp_sframe_entry *entry = &table->entries.items[number];
            uint64_t gain = number >= first && saved < excess ? join(writer, &joined, entry) : 0;
            if (!gain)
                copy_entry(&joined, table, *entry);
            saved += gain;
        }
        if (saved >= excess) {
            sp_sframe_destroy(&writer->table);
            writer->table = joined;
            return true;
        }
        sp_sframe_destroy(&joined);
    }
    return false;
}

/* With a null SECTION, the program header is made void. */
static void point_header_at(struct sp_new_file *output, const struct sp_new_file_section *section)
{
    for (size_t number = 0; number < output->segments.count; number++) {
        Elf64_Phdr *segment = &output->segments.items[number];
        if (segment->p_type != SP_SEGMENT_SFRAME)
            continue;
        if (!section) {
            *segment = (Elf64_Phdr){.p_type = PT_NULL};
            continue;
        }
        segment->p_offset = section->header.sh_offset;
        segment->p_vaddr = segment->p_paddr = section->header.sh_addr;
        segment->p_filesz = segment->p_memsz = section->header.sh_size;
    }
}

static bool store_table(struct writer *writer, const struct sp_section *old, struct sp_error *error)
{
    struct sp_new_file *output = &writer->rewriter->output;
    uint64_t size = sp_sframe_size(&writer->table);
    uint64_t room = old->header.sh_size;
    uint64_t address = old->header.sh_addr;
    if (size > room && (size < JOINING_THRESHOLD || !shrink(writer, size - room)))
        address = sp_new_file_extend(output, size, SECTION_ALIGNMENT);
    struct sp_buffer bytes = {0};
    bool is_in_reach = sp_sframe_write(&writer->table, address, &bytes);
    if (is_in_reach) {
        struct sp_new_file_section *section = sp_new_file_section_for(output, old);
        memcpy(sp_new_file_at(output, address, bytes.size), bytes.bytes, bytes.size);
        sp_new_file_move_section(output, section, (struct sp_span){address, address + bytes.size});
        section->header.sh_addralign = SP_MIN(old->header.sh_addralign, SECTION_ALIGNMENT);
        point_header_at(output, section);
    }
    sp_buffer_destroy(&bytes);
    return is_in_reach || SP_FAIL(error, "%s: over 2 GiB from the code", old->name);
}

static bool rewrite_table(struct writer *writer, const struct sp_section *old,
                          struct sp_error *error)
{
    if (!(old->header.sh_flags & SHF_ALLOC))
        return SP_FAIL(error, "%s: not loaded", old->name);
    memset(sp_new_file_at(&writer->rewriter->output, old->header.sh_addr, old->header.sh_size), 0,
           old->header.sh_size);
    if (!sp_sframe_read(&writer->old, writer->rewriter->image, old, error))
        return false;
    writer->table.header = writer->old.header;
    describe_moved_code(writer);
    for (size_t number = 0; number < writer->old.entries.count; number++)
        describe_what_stayed(writer, &writer->old.entries.items[number]);
    SP_ARRAY_SORT(&writer->table.entries, sp_addresses_compare);
    return store_table(writer, old, error);
}

void sp_rewriter_write_sframe(struct sp_rewriter *rewriter)
{
    const struct sp_section *old = sp_sframe_section(rewriter->image);
    if (!old)
        return;
    struct writer writer = {.rewriter = rewriter};
    struct sp_error error;
    if (!rewrite_table(&writer, old, &error)) {
        sp_new_file_section_for(&rewriter->output, old)->is_dropped = true;
        point_header_at(&rewriter->output, NULL);
        sp_notes_add(rewriter->notes,
                     "%s: %s; the section cannot be updated and is left out, so stack tracers "
                     "have to use .eh_frame",
                     rewriter->image->path, error.message);
    }
    sp_sframe_destroy(&writer.old);
    sp_sframe_destroy(&writer.table);
}
