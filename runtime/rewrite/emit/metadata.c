/* Updates what describes the code and is not needed to run it: DWARF, the probe map and the notes
 * of SystemTap.  What names addresses in a form that we cannot update is taken out, and said to be:
 * a tool can do without a table, but is misled by a wrong one. */
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"
#include "rewrite/debuginfo/dwarf.h"
#include "rewrite/free_ranges.h"
#include "rewrite/rewriter.h"

enum {
    COMPRESSION_ZSTD = 2,
    NOTE_TRACEPOINT = 3,
};

/* The offset of the next probe's address in .note.stapsdt; zero after the last. */
static size_t next_tracepoint(struct sp_cursor *notes)
{
    while (sp_cursor_left(notes)) {
        uint32_t name_size = sp_cursor_u32(notes);
        uint32_t size = sp_cursor_u32(notes);
        uint32_t type = sp_cursor_u32(notes);
        sp_cursor_bytes(notes, sp_align_up(name_size, 4));
        size_t offset = notes->position;
        if (sp_cursor_bytes(notes, sp_align_up(size, 4)) && type == NOTE_TRACEPOINT &&
            size >= sizeof(uint64_t))
            return offset;
    }
    return 0;
}

void sp_rewriter_list_tracepoints(const struct sp_rewriter *rewriter, struct sp_spans *spans)
{
    const struct sp_section *section = sp_image_section_named(rewriter->image, ".note.stapsdt");
    if (!section)
        return;
    struct sp_cursor notes = sp_cursor_make(section->bytes, section->header.sh_size, section->name);
    for (size_t offset; (offset = next_tracepoint(&notes));) {
        uint64_t address = (uint64_t)sp_load_signed(section->bytes + offset, sizeof(address));
        SP_ARRAY_PUSH(spans, (struct sp_span){address, address + 1});
    }
}

static void update_tracepoints(struct sp_rewriter *rewriter)
{
    const struct sp_section *section = sp_image_section_named(rewriter->image, ".note.stapsdt");
    if (!section || (section->header.sh_flags & SHF_ALLOC))
        return;
    struct sp_buffer contents = {0};
    sp_buffer_bytes(&contents, section->bytes, section->header.sh_size);
    struct sp_cursor notes = sp_cursor_make(section->bytes, section->header.sh_size, section->name);
    for (size_t offset; (offset = next_tracepoint(&notes));) {
        uint64_t address = (uint64_t)sp_load_signed(section->bytes + offset, sizeof(address));
        if (sp_translate_address(&rewriter->address_map, address, &address))
            sp_buffer_patch(&contents, offset, address, sizeof(address));
    }
    sp_new_file_replace(sp_new_file_section_for(&rewriter->output, section), &contents);
}

/* False if packing fails, or gains nothing. */
static bool pack(const struct sp_buffer *contents, uint32_t compression, struct sp_buffer *packed)
{
    Elf64_Chdr header = {.ch_type = compression, .ch_size = contents->size, .ch_addralign = 1};
    sp_buffer_bytes(packed, &header, sizeof(header));
    uLongf size = contents->size;
    uint8_t *room = sp_buffer_extend(packed, size);
    if (compression == COMPRESSION_ZSTD)
        size = ZSTD_compress(room, size, contents->bytes, contents->size, ZSTD_CLEVEL_DEFAULT);
    else if (compress2(room, &size, contents->bytes, contents->size, Z_BEST_SPEED) != Z_OK)
        return false;
    packed->size = sizeof(header) + size;
    return !ZSTD_isError(size) && packed->size < contents->size;
}

static struct sp_new_file_section *find_or_add(struct sp_new_file *output, const char *name)
{
    for (size_t number = 0; number < output->sections.count; number++) {
        struct sp_new_file_section *section = &output->sections.items[number];
        if (strcmp(section->name, name) == 0)
            return section;
    }
    return sp_new_file_add_section(output, name, 0, 1, (struct sp_span){0});
}

/* Packs the new CONTENTS as the old ones were, and destroys them. */
static void replace_debug_section(struct sp_rewriter *rewriter, const char *name,
                                  struct sp_buffer *contents)
{
    struct sp_elf_section old = {.name = name};
    sp_elf_file_find_section(sp_elf_main_file(rewriter->program->elf), name, &old);
    struct sp_new_file_section *section = find_or_add(&rewriter->output, old.name);
    section->name = sp_arena_string(&rewriter->arena, name);
    section->is_dropped = !contents->size;
    struct sp_buffer packed = {0};
    if (old.compression && pack(contents, old.compression, &packed)) {
        section->header.sh_flags |= SHF_COMPRESSED;
        section->header.sh_addralign = sizeof(uint64_t);
        sp_new_file_replace(section, &packed);
    } else {
        section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        sp_new_file_replace(section, contents);
    }
    sp_buffer_destroy(&packed);
    sp_buffer_destroy(contents);
}

/* The name under which the DWARF update wants a section; null if it does not. */
static const char *dwarf_name(struct sp_arena *arena, const struct sp_section *section)
{
    const char *name = section->name;
    if (strncmp(name, ".zdebug_", strlen(".zdebug_")) == 0) {
        char *plain = sp_arena_string(arena, name + 1);
        plain[0] = '.';
        name = plain;
    }
    bool is_dwarf =
        strncmp(name, ".debug_", strlen(".debug_")) == 0 || strcmp(name, ".gdb_index") == 0;
    return is_dwarf && strcmp(name, ".debug_frame") != 0 && !(section->header.sh_flags & SHF_ALLOC)
               ? name
               : NULL;
}

/* UNPACKED has a buffer for each section of the file. */
static bool gather_dwarf(struct sp_rewriter *rewriter, struct sp_debug_sections *sections,
                         struct sp_buffer *unpacked, struct sp_error *error)
{
    const struct sp_elf_file *file = sp_elf_main_file(rewriter->program->elf);
    for (uint32_t number = 0; number < rewriter->image->section_count; number++) {
        const char *name = dwarf_name(&rewriter->arena, &rewriter->image->sections[number]);
        struct sp_elf_section found;
        if (!name || !sp_elf_file_find_section(file, name, &found))
            continue;
        if (found.compression && !sp_elf_file_unpack(file, &found, &unpacked[number], error))
            return false;
        SP_ARRAY_PUSH(&sections->list,
                      (struct sp_debug_section){.name = name,
                                                .bytes = found.compression ? unpacked[number].bytes
                                                                           : found.stored,
                                                .size = found.size});
    }
    return true;
}

static bool update_dwarf(struct sp_rewriter *rewriter, struct sp_error *error)
{
    struct sp_debug_sections sections = {0};
    struct sp_buffer *unpacked = SP_ALLOCATE(struct sp_buffer, rewriter->image->section_count);
    bool is_done = gather_dwarf(rewriter, &sections, unpacked, error);
    if (is_done && sections.list.count &&
        !sp_dwarf_update(&sections, &rewriter->address_map, rewriter->notes, error)) {
        sp_error_prefix(error, "%s", rewriter->image->path);
        is_done = false;
    }
    for (size_t number = 0; number < sections.list.count; number++) {
        struct sp_debug_section *section = &sections.list.items[number];
        if (is_done && section->is_replaced)
            replace_debug_section(rewriter, section->name, &section->replacement);
        sp_buffer_destroy(&section->replacement);
    }
    for (uint32_t number = 0; number < rewriter->image->section_count; number++)
        sp_buffer_destroy(&unpacked[number]);
    free(unpacked);
    SP_ARRAY_DESTROY(&sections.list);
    return is_done;
}

/* Padding, and calls that have grown, shift the conditional moves within a block. */
static void shift_moves(const struct sp_address_map *address_map, struct sp_map_block *block,
                        uint64_t old_address)
{
    for (uint32_t number = 0; number < block->test_count; number++) {
        struct sp_map_test *test = &block->tests[number];
        uint64_t moved;
        if (test->is_move &&
            sp_translate_address(address_map, old_address + test->offset, &moved) &&
            moved - block->address < block->size)
            test->offset = (uint32_t)(moved - block->address);
    }
}

/* A block of the map keeps the bytes that still follow its first one. */
static bool move_map_block(const struct sp_address_map *address_map, struct sp_map_block *block,
                           struct sp_spans *spans)
{
    struct sp_span old = {block->address, block->address + block->size};
    if (!sp_translate_address(address_map, old.start, &block->address))
        return false;
    spans->count = 0;
    sp_translate_span(address_map, old, spans);
    size_t number = sp_spans_from(spans, block->address);
    block->size = number < spans->count ? (uint32_t)(spans->items[number].end - block->address) : 0;
    shift_moves(address_map, block, old.start);
    return true;
}

static void move_map_code(const struct sp_rewriter *rewriter, struct sp_map_code *code)
{
    struct sp_spans spans = {0};
    uint32_t kept = 0;
    for (uint32_t number = 0; number < code->block_count; number++) {
        struct sp_map_block block = code->blocks[number];
        bool is_kept = move_map_block(&rewriter->address_map, &block, &spans);
        if (!is_kept && number == 0) {
            block.address = sp_rewriter_follow(rewriter, code->blocks[0].address);
            block.size = 0;
        }
        if (is_kept || number == 0)
            code->blocks[kept++] = block;
    }
    code->block_count = kept;
    SP_ARRAY_DESTROY(&spans);
}

static void move_map_tables(const struct sp_rewriter *rewriter, struct sp_map_tables *tables)
{
    size_t kept = 0;
    for (size_t number = 0; number < tables->count; number++) {
        struct sp_map_table table = tables->items[number];
        const struct sp_moved_table *copy =
            sp_rewriter_moved_table(rewriter, table.jump, table.address);
        if (copy) {
            table.address = copy->new_address;
            table.entry_size = copy->entry_size;
        }
        if (sp_translate_address(&rewriter->address_map, table.jump, &table.jump))
            tables->items[kept++] = table;
    }
    tables->count = kept;
    SP_ARRAY_SORT(tables, sp_addresses_compare);
}

static bool update_probe_map(struct sp_rewriter *rewriter, struct sp_error *error)
{
    const struct sp_elf_file *file = sp_elf_main_file(rewriter->program->elf);
    struct sp_elf_section section;
    if (!sp_elf_file_find_section(file, SP_PROBE_MAP_SECTION, &section))
        return true;
    struct sp_buffer contents = {0};
    struct sp_probe_map *map =
        sp_elf_file_unpack(file, &section, &contents, error)
            ? sp_probe_map_read(contents.bytes, contents.size, file->path, error)
            : NULL;
    sp_buffer_destroy(&contents);
    if (!map)
        return false;
    for (size_t number = 0; number < map->code.count; number++)
        move_map_code(rewriter, &map->code.items[number]);
    move_map_tables(rewriter, &map->tables);
    sp_probe_map_write(map, &contents);
    sp_probe_map_free(map);
    replace_debug_section(rewriter, SP_PROBE_MAP_SECTION, &contents);
    return true;
}

static const char *const STALE_TABLES[] = {".gnu_debuglink", ".gnu_debugdata", ".llvm_bb_addr_map",
                                           ".pseudo_probe",  ".stack_sizes",   ".stab",
                                           ".stabstr"};

/* The notes of annobin tell how the file was built, which stays true. */
bool sp_section_is_metadata(const struct sp_section *section)
{
    static const char *const prefixes[] = {".debug_", ".zdebug_", ".note.stapsdt",
                                           ".gnu.build.attributes", SP_PROBE_MAP_SECTION};
    for (size_t number = 0; number < SP_COUNT_OF(prefixes); number++) {
        if (strncmp(section->name, prefixes[number], strlen(prefixes[number])) == 0)
            return true;
    }
    for (size_t number = 0; number < SP_COUNT_OF(STALE_TABLES); number++) {
        if (strcmp(section->name, STALE_TABLES[number]) == 0)
            return true;
    }
    return false;
}

static void remove_stale_tables(struct sp_rewriter *rewriter)
{
    for (size_t number = 0; number < SP_COUNT_OF(STALE_TABLES); number++) {
        const struct sp_section *section =
            sp_image_section_named(rewriter->image, STALE_TABLES[number]);
        if (!section || (section->header.sh_flags & SHF_ALLOC))
            continue;
        sp_new_file_section_for(&rewriter->output, section)->is_dropped = true;
        sp_notes_add(rewriter->notes,
                     "%s: %s describes the old layout, so its contents are left out",
                     rewriter->image->path, section->name);
    }
}

bool sp_rewriter_update_metadata(struct sp_rewriter *rewriter, struct sp_error *error)
{
    update_tracepoints(rewriter);
    remove_stale_tables(rewriter);
    if (rewriter->new_debug_frame.size)
        replace_debug_section(rewriter, ".debug_frame", &rewriter->new_debug_frame);
    return update_probe_map(rewriter, error) && update_dwarf(rewriter, error);
}
