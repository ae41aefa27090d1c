/* Writes .eh_frame, its index .eh_frame_hdr, and .debug_frame for the new layout.
 *
 * Each fragment gets an entry, so splitting makes the tables larger, and they are hemmed in by data
 * that cannot move.  The room comes from joining the entries of neighbours that do not run and have
 * no exception table: an unwinder asks only for the row that holds at an address, and an entry's
 * header costs 25 bytes.  If that is not enough the index moves to the extra segment, and if that
 * is not enough either, both do. */
#include <dwarf.h>
#include <string.h>

#include "base/memory.h"
#include "rewrite/free_ranges.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

enum {
    INDEX_HEADER_SIZE = 12,
    INDEX_ENTRY_SIZE = 8,
    JOINING_GAIN = 16, /* about the least that joining two entries saves */
};

/* How readily an entry is joined to the one before it. */
enum readiness {
    JOIN_FIRST, /* a cold fragment */
    JOIN_NEXT,  /* a function that did not run */
    JOIN_LAST,
    JOIN_NEVER,
};

struct entry {
    uint64_t address;
    uint64_t size;
    uint64_t exception_table;
    const struct sp_fde *kept; /* for code that stayed: the entry whose instructions still hold */
    uint32_t cie;
    uint32_t first_row;
    uint32_t row_count;
    enum readiness readiness;
    bool is_joined;
};

struct index_entry {
    uint64_t code;
    uint64_t offset;
};

struct writer {
    struct sp_rewriter *rewriter;
    const struct sp_unwind *unwind;
    SP_ARRAY(struct entry) entries;
    struct sp_frame_rows rows;
    struct sp_frame_rows old_rows[SP_PART_LIMIT];
    uint32_t *cie_offsets; /* new ones; SP_NONE for a CIE that is not used */
    uint64_t address;      /* of the section */
    struct sp_buffer bytes;
    SP_ARRAY(struct index_entry) index;
};

static bool covers_just(const struct sp_unwind *unwind, const struct sp_fde *fde,
                        const struct sp_part *part)
{
    const struct sp_fde *after = fde + 1;
    bool is_alone =
        (fde == unwind->fdes.items || fde[-1].address + fde[-1].code_size <= fde->address) &&
        (after == unwind->fdes.items + unwind->fdes.count ||
         after->address >= part->address + part->size);
    uint64_t uncovered = sp_part_own_size(part) - SP_MIN(fde->code_size, sp_part_own_size(part));
    return is_alone && fde->address == part->address && fde->code_size <= part->size &&
           unwind->arch->is_padding(part->bytes + fde->code_size, uncovered);
}

static bool is_undescribed(const struct sp_unwind *unwind, const struct sp_part *part)
{
    size_t next = SP_ARRAY_SEARCH(&unwind->fdes, part->address);
    return !sp_unwind_find(unwind, part->address) &&
           (next == unwind->fdes.count ||
            unwind->fdes.items[next].address >= part->address + part->size);
}

static bool are_alike(struct sp_frame_rules *rules, const struct sp_unwind *unwind, uint32_t first,
                      uint32_t second)
{
    const struct sp_cie *cies = unwind->cies.items;
    return cies[first].personality == cies[second].personality &&
           cies[first].table_encoding == cies[second].table_encoding &&
           cies[first].has_second_key == cies[second].has_second_key &&
           cies[first].has_tagged_stack == cies[second].has_tagged_stack &&
           cies[first].data_alignment == cies[second].data_alignment &&
           sp_frame_rules_initial(rules, unwind, first) ==
               sp_frame_rules_initial(rules, unwind, second);
}

static bool understands(struct sp_rewriter *rewriter, const struct sp_unwind *unwind,
                        uint32_t number)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[number];
    const struct sp_fde *first = sp_unwind_find(unwind, function->parts[0].address);
    struct sp_frame_rows rows = {0};
    bool is_understood = true;
    for (uint32_t part = 0; part < function->part_count && is_understood; part++) {
        const struct sp_fde *fde = sp_unwind_find(unwind, function->parts[part].address);
        if (!first)
            is_understood = is_undescribed(unwind, &function->parts[part]);
        else
            is_understood =
                fde && covers_just(unwind, fde, &function->parts[part]) &&
                (fde == first || are_alike(&rewriter->rules, unwind, first->cie, fde->cie)) &&
                sp_frame_rules_run(&rewriter->rules, unwind, fde, &rows);
    }
    SP_ARRAY_DESTROY(&rows);
    rewriter->plans[number].has_frame |= first != NULL;
    return is_understood;
}

bool sp_rewriter_understands_frames(struct sp_rewriter *rewriter, uint32_t function)
{
    return understands(rewriter, &rewriter->program->unwind, function) &&
           understands(rewriter, &rewriter->debug_frame, function);
}

/* New jumps run in the state that the body leaves. */
static void add_rows_of_block(struct writer *writer, const struct entry *entry,
                              const struct sp_plan *plan, const struct sp_plan_block *block,
                              const struct sp_frame_rows *old)
{
    uint32_t reach = block->body_size + (block->branch_size || block->jump_size);
    size_t number = sp_frame_rows_find(old, block->old_address);
    for (uint64_t offset = 0; offset < reach;) {
        uint64_t moved = sp_plan_translate(plan, block, block->old_address + offset);
        sp_frame_rows_add(&writer->rows, entry->first_row,
                          (struct sp_frame_row){moved, old->items[number].state});
        if (++number == old->count)
            break;
        offset = old->items[number].address - block->old_address;
    }
}

static void add_fragment(struct writer *writer, const struct sp_fragment *fragment)
{
    struct sp_rewriter *rewriter = writer->rewriter;
    const struct sp_machine_function *function =
        &rewriter->program->functions.items[fragment->function];
    const struct sp_plan *plan = &rewriter->plans[fragment->function];
    const struct sp_fde *fde = NULL;
    for (uint32_t part = function->part_count; part--;) {
        fde = sp_unwind_find(writer->unwind, function->parts[part].address);
        if (fde)
            sp_frame_rules_run(&rewriter->rules, writer->unwind, fde, &writer->old_rows[part]);
    }
    if (!fde)
        return;
    struct entry entry = {.address = fragment->address,
                          .size = fragment->size,
                          .exception_table =
                              writer->unwind->is_debug ? 0 : fragment->exception_table,
                          .cie = fde->cie,
                          .first_row = (uint32_t)writer->rows.count,
                          .readiness = plan->is_hot ? JOIN_LAST : JOIN_NEXT};
    if (fragment == &plan->fragments[SP_COLD])
        entry.readiness = JOIN_FIRST;
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        add_rows_of_block(writer, &entry, plan, block,
                          &writer->old_rows[sp_function_part_at(function, block->old_address)]);
    }
    entry.row_count = (uint32_t)writer->rows.count - entry.first_row;
    SP_ARRAY_PUSH(&writer->entries, entry);
}

static void add_kept(struct writer *writer, const struct sp_fde *fde)
{
    struct sp_rewriter *rewriter = writer->rewriter;
    uint32_t function = sp_program_function_at(rewriter->program, fde->address);
    if (function != SP_NONE && rewriter->plans[function].moves)
        return;
    struct entry entry = {.address = fde->address,
                          .size = fde->code_size,
                          .exception_table = fde->exception_table,
                          .kept = fde,
                          .cie = fde->cie,
                          .first_row = (uint32_t)writer->rows.count,
                          .readiness = JOIN_NEVER};
    struct sp_frame_rows *rows = &writer->old_rows[0];
    if (function != SP_NONE && !rewriter->report.skip_reasons[function] &&
        sp_frame_rules_run(&rewriter->rules, writer->unwind, fde, rows)) {
        entry.readiness = rewriter->plans[function].is_hot ? JOIN_LAST : JOIN_NEXT;
        entry.row_count = (uint32_t)rows->count;
        for (size_t number = 0; number < rows->count; number++)
            SP_ARRAY_PUSH(&writer->rows, rows->items[number]);
    }
    SP_ARRAY_PUSH(&writer->entries, entry);
}

static int compare_entries(const void *left_item, const void *right_item)
{
    const struct entry *left = left_item;
    const struct entry *right = right_item;
    if (left->address != right->address)
        return SP_COMPARE(left->address, right->address);
    return SP_COMPARE(left->kept, right->kept);
}

static void start_writer(struct writer *writer, struct sp_rewriter *rewriter,
                         const struct sp_unwind *unwind)
{
    *writer = (struct writer){.rewriter = rewriter,
                              .unwind = unwind,
                              .cie_offsets = SP_ALLOCATE(uint32_t, unwind->cies.count)};
    for (size_t number = 0; number < rewriter->fragments.count; number++)
        add_fragment(writer, rewriter->fragments.items[number]);
    for (size_t number = 0; number < unwind->fdes.count; number++)
        add_kept(writer, &unwind->fdes.items[number]);
    SP_ARRAY_SORT(&writer->entries, compare_entries);
}

static void destroy_writer(struct writer *writer)
{
    SP_ARRAY_DESTROY(&writer->entries);
    SP_ARRAY_DESTROY(&writer->rows);
    for (unsigned part = 0; part < SP_PART_LIMIT; part++)
        SP_ARRAY_DESTROY(&writer->old_rows[part]);
    SP_ARRAY_DESTROY(&writer->index);
    sp_buffer_destroy(&writer->bytes);
    free(writer->cie_offsets);
}

static void write_cie(struct writer *writer, uint32_t number)
{
    const struct sp_cie *cie = &writer->unwind->cies.items[number];
    const uint8_t *old = writer->unwind->bytes;
    uint64_t position = cie->offset;
    writer->cie_offsets[number] = (uint32_t)writer->bytes.size;
    if (cie->personality_offset) {
        sp_buffer_bytes(&writer->bytes, old + position, cie->personality_offset - position);
        sp_unwind_write_pointer(&writer->bytes, writer->address,
                                sp_rewriter_follow(writer->rewriter, cie->personality),
                                cie->personality_encoding);
        position = cie->personality_offset + sp_unwind_pointer_size(cie->personality_encoding);
    }
    sp_buffer_bytes(&writer->bytes, old + position, cie->offset + cie->size - position);
}

static void write_instructions(struct writer *writer, const struct entry *first,
                               const struct entry *last)
{
    if (first == last && first->kept) {
        sp_buffer_bytes(&writer->bytes, writer->unwind->bytes + first->kept->instructions,
                        first->kept->end - first->kept->instructions);
        return;
    }
    struct sp_frame_rules *rules = &writer->rewriter->rules;
    struct sp_frame_row present = {first->address,
                                   sp_frame_rules_initial(rules, writer->unwind, first->cie)};
    for (const struct entry *entry = first; entry <= last; entry++) {
        for (uint32_t number = 0; number < entry->row_count; number++) {
            struct sp_frame_row row = writer->rows.items[entry->first_row + number];
            if (row.state == present.state)
                continue;
            sp_frame_rules_write_step(rules, &writer->unwind->cies.items[first->cie], present, row,
                                      &writer->bytes);
            present = row;
        }
    }
}

static void write_fde(struct writer *writer, const struct entry *first, const struct entry *last)
{
    struct sp_buffer *bytes = &writer->bytes;
    const struct sp_cie *cie = &writer->unwind->cies.items[first->cie];
    if (writer->cie_offsets[first->cie] == SP_NONE)
        write_cie(writer, first->cie);
    size_t start = bytes->size;
    uint32_t cie_offset = writer->cie_offsets[first->cie];
    SP_ARRAY_PUSH(&writer->index, (struct index_entry){first->address, start});
    sp_buffer_u32(bytes, 0);
    sp_buffer_u32(bytes,
                  writer->unwind->is_debug ? cie_offset : (uint32_t)bytes->size - cie_offset);
    sp_unwind_write_pointer(bytes, writer->address, first->address, cie->address_encoding);
    sp_unwind_write_pointer(bytes, 0, last->address + last->size - first->address,
                            cie->address_encoding & ~DW_EH_PE_pcrel);
    bool has_table = cie->table_encoding != DW_EH_PE_omit;
    if (cie->has_augmentation)
        sp_buffer_uleb(bytes, has_table ? sp_unwind_pointer_size(cie->table_encoding) : 0);
    if (has_table)
        sp_unwind_write_pointer(bytes, writer->address, first->exception_table,
                                cie->table_encoding);
    write_instructions(writer, first, last);
    sp_buffer_extend(bytes,
                     sp_align_up(bytes->size, writer->unwind->is_debug ? 8 : 4) - bytes->size);
    sp_buffer_patch(bytes, start, bytes->size - start - sizeof(uint32_t), sizeof(uint32_t));
}

static void write_section(struct writer *writer, uint64_t address)
{
    writer->address = address;
    writer->bytes.size = writer->index.count = 0;
    memset(writer->cie_offsets, 0xff, writer->unwind->cies.count * sizeof(uint32_t));
    const struct entry *entries = writer->entries.items;
    for (size_t first = 0, next = 0; first < writer->entries.count; first = next) {
        uint32_t row_count = entries[next++].row_count;
        while (next < writer->entries.count && entries[next].is_joined &&
               row_count < JOINED_ROW_LIMIT)
            row_count += entries[next++].row_count;
        write_fde(writer, &entries[first], &entries[next - 1]);
    }
    if (!writer->unwind->is_debug)
        sp_buffer_u32(&writer->bytes, 0);
}

static uint64_t index_size(const struct writer *writer, bool has_index)
{
    return has_index ? INDEX_HEADER_SIZE + INDEX_ENTRY_SIZE * writer->index.count : 0;
}

static bool can_join(struct writer *writer, const struct entry *before, const struct entry *entry)
{
    uint64_t end = before->address + before->size;
    uint64_t gap = entry->address - end;
    if (before->cie != entry->cie || before->exception_table || entry->exception_table ||
        gap >= JOINED_GAP_LIMIT)
        return false;
    const uint8_t *between = sp_new_file_at(&writer->rewriter->output, end, gap);
    return between && writer->rewriter->arch->is_padding(between, gap);
}

/* Joins up to COUNT more pairs, the readiest first.  False if there was none left. */
static bool join_entries(struct writer *writer, uint64_t count)
{
    uint64_t left = count;
    for (enum readiness readiness = JOIN_FIRST; readiness < JOIN_NEVER; readiness++) {
        for (size_t number = writer->entries.count; number > 1 && left; number--) {
            struct entry *entry = &writer->entries.items[number - 1];
            if (entry->is_joined || SP_MAX(entry->readiness, entry[-1].readiness) != readiness)
                continue;
            entry->is_joined = can_join(writer, entry - 1, entry);
            left -= entry->is_joined;
        }
    }
    return left < count;
}

static uint64_t excess(uint64_t size, uint64_t room)
{
    return size > room ? size - room : 0;
}

/* The index either shares ROOM, or has INDEX_ROOM for itself. */
static bool shrink_to(struct writer *writer, uint64_t room, bool shares_room, uint64_t index_room)
{
    for (;;) {
        write_section(writer, writer->address);
        uint64_t bytes = excess(writer->bytes.size + index_size(writer, shares_room), room);
        uint64_t index_bytes = shares_room ? 0 : excess(index_size(writer, true), index_room);
        if (!bytes && !index_bytes)
            return true;
        if (!join_entries(writer, SP_MAX(bytes / JOINING_GAIN, index_bytes / INDEX_ENTRY_SIZE) + 1))
            return false;
    }
}

static void write_index(struct writer *writer, const struct sp_section *old, uint64_t address)
{
    struct sp_new_file *output = &writer->rewriter->output;
    uint8_t *header = sp_new_file_at(output, address, INDEX_HEADER_SIZE);
    header[0] = 1;
    header[1] = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
    header[2] = DW_EH_PE_udata4;
    header[3] = DW_EH_PE_datarel | DW_EH_PE_sdata4;
    sp_new_file_store(output, address + 4, writer->address - (address + 4), 4);
    sp_new_file_store(output, address + 8, writer->index.count, 4);
    uint64_t place = address + INDEX_HEADER_SIZE;
    for (size_t number = 0; number < writer->index.count; number++, place += INDEX_ENTRY_SIZE) {
        const struct index_entry *entry = &writer->index.items[number];
        sp_new_file_store(output, place, entry->code - address, 4);
        sp_new_file_store(output, place + 4, writer->address + entry->offset - address, 4);
    }
    struct sp_new_file_section *section = sp_new_file_section_for(output, old);
    sp_new_file_move_section(output, section, (struct sp_span){address, place});
    for (size_t number = 0; number < output->segments.count; number++) {
        Elf64_Phdr *segment = &output->segments.items[number];
        if (segment->p_type != PT_GNU_EH_FRAME)
            continue;
        segment->p_offset = section->header.sh_offset;
        segment->p_vaddr = segment->p_paddr = address;
        segment->p_filesz = segment->p_memsz = section->header.sh_size;
    }
}

/* The old place of the entries, with that of the index if the two are neighbours. */
static struct sp_span find_room(const struct sp_image *image, const struct sp_section *frames,
                                const struct sp_section *index)
{
    struct sp_span room = {frames->header.sh_addr, sp_section_end(frames)};
    if (!index)
        return room;
    struct sp_span both = {SP_MIN(room.start, index->header.sh_addr),
                           SP_MAX(room.end, sp_section_end(index))};
    uint64_t gap = both.end - both.start - frames->header.sh_size - index->header.sh_size;
    bool are_neighbours =
        gap < sizeof(uint64_t) && sp_image_bytes_at(image, both.start, both.end - both.start);
    return are_neighbours ? both : room;
}

struct places {
    uint64_t frames;
    uint64_t index;
};

static struct places choose_places(struct writer *writer, const struct sp_section *frames,
                                   const struct sp_section *index)
{
    struct sp_new_file *output = &writer->rewriter->output;
    struct sp_span room = find_room(output->image, frames, index);
    bool shares_room = room.end - room.start > frames->header.sh_size;
    memset(sp_new_file_at(output, room.start, room.end - room.start), 0, room.end - room.start);
    struct places places = {.frames = sp_align_up(room.start, sizeof(uint64_t))};
    uint64_t size = room.end - SP_MIN(places.frames, room.end);
    if (shrink_to(writer, size, shares_room, index ? index->header.sh_size : UINT64_MAX) &&
        shares_room) {
        if (index->header.sh_addr > frames->header.sh_addr)
            return (struct places){places.frames, places.frames + writer->bytes.size};
        uint64_t index_bytes = index_size(writer, true);
        places.index = places.frames;
        places.frames += index_bytes;
        if (places.frames % sizeof(uint64_t) && places.frames + writer->bytes.size + 4 <= room.end)
            places.frames += 4;
        return places;
    }
    if (index && !shares_room && index_size(writer, true) <= index->header.sh_size)
        places.index = index->header.sh_addr;
    else if (index)
        places.index = sp_new_file_extend(output, index_size(writer, true), 4);
    if (writer->bytes.size > size)
        places.frames = sp_new_file_extend(output, writer->bytes.size, sizeof(uint64_t));
    return places;
}

static void write_eh_frame(struct sp_rewriter *rewriter, const struct sp_section *frames)
{
    struct sp_new_file *output = &rewriter->output;
    const struct sp_section *index = sp_image_section_named(rewriter->image, ".eh_frame_hdr");
    struct writer writer;
    start_writer(&writer, rewriter, &rewriter->program->unwind);
    struct places places = choose_places(&writer, frames, index);
    write_section(&writer, places.frames);
    memcpy(sp_new_file_at(output, places.frames, writer.bytes.size), writer.bytes.bytes,
           writer.bytes.size);
    struct sp_new_file_section *section = sp_new_file_section_for(output, frames);
    sp_new_file_move_section(output, section,
                             (struct sp_span){places.frames, places.frames + writer.bytes.size});
    if (places.frames % sizeof(uint64_t))
        section->header.sh_addralign = 4;
    if (index)
        write_index(&writer, index, places.index);
    rewriter->new_frame_mark = places.frames;
    destroy_writer(&writer);
}

void sp_rewriter_write_frames(struct sp_rewriter *rewriter)
{
    if (rewriter->program->unwind.fdes.count)
        write_eh_frame(rewriter, sp_image_section_named(rewriter->image, ".eh_frame"));
    else
        rewriter->new_frame_mark = rewriter->old_frame_mark;
    if (!rewriter->debug_frame.fdes.count)
        return;
    struct writer writer;
    start_writer(&writer, rewriter, &rewriter->debug_frame);
    write_section(&writer, 0);
    sp_buffer_bytes(&rewriter->new_debug_frame, writer.bytes.bytes, writer.bytes.size);
    destroy_writer(&writer);
}
