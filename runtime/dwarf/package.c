/* A package lays the sections of all .dwo files end to end, and has an index of each unit's share
 * of them (DWARF 5, section 7.3.5; version 2 of the index is GNU's, for DWARF 4).  libdw reads that
 * only from release 0.191 on, and only by file name.  So it is given one unit's shares as if they
 * were a .dwo file, along with the unit's part of the binary's addresses and ranges. */
#include "dwarf/package.h"

#include <dwarf.h>
#include <unistd.h>

#include "base/index.h"
#include "base/memory.h"
#include "elf/debug_files.h"
#include "formats/io.h"

enum place {
    INFO,
    ABBREVIATIONS,
    STRING_OFFSETS,
    RANGE_LISTS,
    STRINGS,
    /* These two are in the binary. */
    ADDRESSES,
    RANGES,
    INDEX,
    PLACE_COUNT
};

static const struct {
    const char *stored_name;
    const char *name; /* for libdw */
    uint32_t column;  /* its id in the index, or zero */
} places[PLACE_COUNT] = {
    {".debug_info.dwo", ".debug_info.dwo", 1},
    {".debug_abbrev.dwo", ".debug_abbrev.dwo", 3},
    {".debug_str_offsets.dwo", ".debug_str_offsets.dwo", 6},
    {".debug_rnglists.dwo", ".debug_rnglists.dwo", 8},
    {".debug_str.dwo", ".debug_str.dwo", 0},
    {".debug_addr", ".debug_addr.dwo", 0},
    {".debug_ranges", ".debug_ranges.dwo", 0},
    {".debug_cu_index", NULL, 0},
};

struct sp_dwp {
    struct sp_elf_file *file;
    const struct sp_elf_file *skeletons;
    struct sp_view_section sections[PLACE_COUNT];
    struct sp_buffer unpacked[PLACE_COUNT];
    uint32_t column_count;
    uint32_t unit_count;
    struct sp_index rows;   /* by unit id; the first is 1 */
    struct sp_cursor table; /* a row of column ids, the rows of offsets, and the rows of sizes */
    SP_ARRAY(struct sp_dwarf_view) views;
};

static bool load_section(struct sp_dwp *package, enum place place, struct sp_error *error)
{
    const struct sp_elf_file *file =
        place == ADDRESSES || place == RANGES ? package->skeletons : package->file;
    struct sp_elf_section section = {0};
    if (!sp_elf_file_find_section(file, places[place].stored_name, &section))
        section = (struct sp_elf_section){0};
    if (section.compression) {
        if (!sp_elf_file_unpack(file, &section, &package->unpacked[place], error))
            return false;
        section.stored = package->unpacked[place].bytes;
    }
    package->sections[place] =
        (struct sp_view_section){places[place].name, section.stored, section.size};
    return true;
}

static bool read_index(struct sp_dwp *package, struct sp_error *error)
{
    const struct sp_view_section *index = &package->sections[INDEX];
    struct sp_cursor input = sp_cursor_make(index->bytes, index->size, package->file->path);
    uint32_t version = sp_cursor_u32(&input);
    package->column_count = sp_cursor_u32(&input);
    package->unit_count = sp_cursor_u32(&input);
    uint64_t slot_count = sp_cursor_u32(&input);
    struct sp_cursor ids = sp_cursor_slice(&input, slot_count * sizeof(uint64_t));
    struct sp_cursor rows = sp_cursor_slice(&input, slot_count * sizeof(uint32_t));
    package->table = sp_cursor_slice(&input, sp_cursor_left(&input));
    if (input.failure || (version != 2 && version != 5) || package->column_count > UINT8_MAX)
        return SP_FAIL(error,
                       "%s: the index of its units is missing or damaged; pack the .dwo files "
                       "again, with llvm-dwp if they are of DWARF 5",
                       package->file->path);
    while (sp_cursor_left(&ids)) {
        uint64_t id = sp_cursor_u64(&ids);
        uint32_t row = sp_cursor_u32(&rows);
        if (row && row <= package->unit_count)
            sp_index_set(&package->rows, id, row);
    }
    return true;
}

bool sp_dwp_open(const struct sp_elf *elf, const struct sp_elf_file *skeletons,
                 struct sp_dwp **package, struct sp_error *error)
{
    const char *path = sp_elf_dwarf_package(elf);
    *package = NULL;
    if (path && access(path, R_OK) == 0 && !sp_is_elf_file(path))
        return SP_FAIL(error, "%s: not an ELF file; give --dwp the file that dwp wrote", path);
    struct sp_elf_file *file =
        path ? sp_elf_file_open(path, error) : sp_debug_file_open_package(sp_elf_main_file(elf));
    if (!file && !path && sp_elf_debug_file(elf))
        file = sp_debug_file_open_package(sp_elf_debug_file(elf));
    if (!file)
        return !path;
    *package = SP_ALLOCATE(struct sp_dwp, 1);
    (*package)->file = file;
    (*package)->skeletons = skeletons;
    for (enum place place = INFO; place < PLACE_COUNT; place++)
        if (!load_section(*package, place, error))
            return false;
    return read_index(*package, error);
}

void sp_dwp_close(struct sp_dwp *package)
{
    if (!package)
        return;
    for (size_t number = 0; number < package->views.count; number++)
        sp_dwarf_view_close(&package->views.items[number]);
    SP_ARRAY_DESTROY(&package->views);
    for (enum place place = INFO; place < PLACE_COUNT; place++)
        sp_buffer_destroy(&package->unpacked[place]);
    sp_index_destroy(&package->rows);
    sp_elf_file_close(package->file);
    free(package);
}

static uint32_t cell(const struct sp_dwp *package, uint64_t row, uint32_t column)
{
    struct sp_cursor table = package->table;
    sp_cursor_seek(&table, (row * package->column_count + column) * sizeof(uint32_t));
    return sp_cursor_u32(&table);
}

/* Empty if it is not all within SECTION. */
static struct sp_view_section slice(struct sp_view_section section, uint64_t offset, uint64_t size)
{
    if (offset >= section.size || size > section.size - offset)
        return (struct sp_view_section){.name = section.name};
    return (struct sp_view_section){section.name, section.bytes + offset, size};
}

static struct sp_view_section share_of(const struct sp_dwp *package, enum place place, uint32_t row)
{
    for (uint32_t column = 0; column < package->column_count; column++)
        if (cell(package, 0, column) == places[place].column)
            return slice(package->sections[place], cell(package, row, column),
                         cell(package, (uint64_t)package->unit_count + row, column));
    return slice(package->sections[place], 0, 0);
}

/* SECTION from the offset that an attribute of SKELETON gives, under either of its names. */
static struct sp_view_section from_base(struct sp_view_section section, Dwarf_Die *skeleton,
                                        unsigned name, unsigned gnu_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word base = 0;
    if (dwarf_attr(skeleton, name, &attribute) || dwarf_attr(skeleton, gnu_name, &attribute))
        dwarf_formudata(&attribute, &base);
    return slice(section, base, section.size - base);
}

bool sp_dwp_find_unit(struct sp_dwp *package, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    uint32_t row = sp_index_find(&package->rows, id);
    if (row == SP_NONE)
        return false;
    struct sp_view_section sections[INDEX];
    for (enum place place = INFO; place < INDEX; place++)
        sections[place] =
            places[place].column ? share_of(package, place, row) : package->sections[place];
    sections[ADDRESSES] =
        from_base(sections[ADDRESSES], skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base);
    sections[RANGES] =
        from_base(sections[RANGES], skeleton, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
    struct sp_dwarf_view *view = SP_ARRAY_ADD(&package->views);
    sp_dwarf_view_open(view, package->skeletons, sections, INDEX);
    Dwarf_CU *unit;
    return view->handle &&
           dwarf_get_units(view->handle, NULL, &unit, NULL, NULL, root, NULL) == 0 && root->addr;
}
