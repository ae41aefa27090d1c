/* Segments and function symbols of a linked file, kept as plain sorted arrays. */
#include "elf/linked_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/search.h"
#include "elf/debug_files.h"

enum {
    PAGE_BYTES = 4096,
    /* How many earlier symbols are asked whether they enclose an address: assembly may put
     * symbols inside a function. */
    ENCLOSING_SEARCH_LIMIT = 16,
};

/* Bytes of the file that are loaded as code. */
struct code_segment {
    uint64_t offset;
    uint64_t address;
    uint64_t size;
};

struct sp_elf {
    struct sp_elf_file *file;
    struct sp_elf_file *debug_file;
    const char *dwarf_package;
    struct sp_elf_facts facts;
    SP_ARRAY(struct code_segment) code;
    SP_ARRAY(struct sp_elf_function) functions;
};

static bool is_pie(const struct sp_image *image, const Elf64_Phdr *dynamic)
{
    Elf_Data *data = elf_getdata_rawchunk(image->handle, (int64_t)dynamic->p_offset,
                                          dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int number = 0; data && gelf_getdyn(data, number, &entry); number++) {
        if (entry.d_tag == DT_FLAGS_1)
            return entry.d_un.d_val & DF_1_PIE;
    }
    return false;
}

/* A debug file has lost the offsets of its program's segments.  Linkers put each at the first
 * offset after the one before that is congruent to its address. */
static void find_code(struct sp_elf *elf)
{
    const struct sp_image *image = &elf->file->image;
    uint64_t end = 0;
    for (uint32_t number = 0; number < image->segment_count; number++) {
        const Elf64_Phdr *segment = &image->segments[number];
        if (segment->p_type != PT_LOAD)
            continue;
        struct code_segment code = {segment->p_offset, segment->p_vaddr, segment->p_filesz};
        if (elf->facts.is_debug_file) {
            code.offset = end + (segment->p_vaddr - end) % SP_MAX(segment->p_align, 1);
            code.size = segment->p_memsz;
            end = code.offset + code.size;
        }
        if (code.size && (segment->p_flags & PF_X))
            SP_ARRAY_PUSH(&elf->code, code);
    }
    if (elf->code.count)
        elf->facts.text_page = elf->code.items[0].address / PAGE_BYTES * PAGE_BYTES;
    const struct sp_section *text = sp_image_section_named(image, ".text");
    elf->facts.code_start = text ? text->header.sh_addr : elf->facts.text_page;
}

static void read_segments(struct sp_elf *elf)
{
    const struct sp_image *image = &elf->file->image;
    bool is_program = image->header.e_type == ET_EXEC;
    for (uint32_t number = image->segment_count; number--;) {
        const Elf64_Phdr *segment = &image->segments[number];
        if (segment->p_type == PT_INTERP && segment->p_filesz)
            elf->facts.interpreter = sp_arena_substring(
                &elf->file->arena, (const char *)image->bytes + segment->p_offset,
                segment->p_filesz);
        if (segment->p_type == PT_DYNAMIC && segment->p_filesz)
            is_program |= is_pie(image, segment);
    }
    elf->facts.is_static = is_program && !elf->facts.interpreter;
}

static int compare_functions(const void *left_item, const void *right_item)
{
    const struct sp_elf_function *left = left_item;
    const struct sp_elf_function *right = right_item;
    if (left->address != right->address)
        return SP_COMPARE(left->address, right->address);
    if (left->is_local != right->is_local)
        return SP_COMPARE(left->is_local, right->is_local);
    return strcmp(left->name, right->name);
}

/* Bytes from SYMBOL to the end of its section; zero if it is not in code. */
static uint64_t room_in_code(const struct sp_image *image, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx >= SP_MIN(image->section_count, SHN_LORESERVE))
        return 0;
    const struct sp_section *section = &image->sections[symbol->st_shndx];
    return (section->header.sh_flags & SHF_EXECINSTR) && sp_section_holds(section, symbol->st_value)
               ? sp_section_end(section) - symbol->st_value
               : 0;
}

static void read_table(struct sp_elf *elf, const struct sp_image *image,
                       const struct sp_section *table)
{
    const struct sp_section *names = sp_image_linked(image, table);
    const char *source_file = NULL;
    size_t count = sp_section_count(table, gelf_fsize(image->handle, ELF_T_SYM, 1, EV_CURRENT));
    for (size_t number = 0; number < count; number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        const char *name = sp_section_string(names, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            source_file = *name ? name : NULL;
        uint64_t room = room_in_code(image, &symbol);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !*name || !room)
            continue;
        struct sp_elf_function *function = SP_ARRAY_ADD(&elf->functions);
        function->name = name;
        function->is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        function->file = function->is_local ? source_file : NULL;
        function->address = symbol.st_value;
        function->size = SP_MIN(symbol.st_size, room);
        function->extent = function->size ? function->size : room;
    }
}

static bool read_symbols(struct sp_elf *elf, const struct sp_elf_file *file, GElf_Word type)
{
    if (file)
        read_table(elf, &file->image, sp_image_section_of_type(&file->image, type));
    return elf->functions.count > 0;
}

/* Gives all aliases one extent, and ends a function without a size where the next begins. */
static void settle_extents(struct sp_elf *elf)
{
    struct sp_elf_function *functions = elf->functions.items;
    for (size_t first = 0, end = 0; first < elf->functions.count; first = end) {
        uint64_t extent = 0;
        while (end < elf->functions.count && functions[end].address == functions[first].address) {
            extent = SP_MAX(extent, functions[end].size);
            end++;
        }
        if (!extent) {
            extent = functions[first].extent;
            if (end < elf->functions.count)
                extent = SP_MIN(extent, functions[end].address - functions[first].address);
        }
        for (size_t alias = first; alias < end; alias++)
            functions[alias].extent = extent;
    }
}

static bool load(struct sp_elf *elf, struct sp_error *error)
{
    const struct sp_image *image = &elf->file->image;
    if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
        return SP_FAIL(error, "%s: not a linked file; name the program or the shared library",
                       image->path);
    elf->facts.is_debug_file = image->is_debug_file;
    if (image->cut_segment != SP_NONE && !image->is_debug_file)
        return SP_FAIL(error,
                       "%s: segment %u lies beyond the end of the file, which is truncated; "
                       "name the whole program or library",
                       image->path, image->cut_segment);
    read_segments(elf);
    find_code(elf);
    if (!elf->debug_file && !elf->facts.is_debug_file)
        elf->debug_file = sp_debug_file_open(elf->file);
    elf->facts.has_symbol_table =
        read_symbols(elf, elf->file, SHT_SYMTAB) || read_symbols(elf, elf->debug_file, SHT_SYMTAB);
    if (!elf->facts.has_symbol_table)
        read_symbols(elf, elf->file, SHT_DYNSYM);
    SP_ARRAY_SORT(&elf->functions, compare_functions);
    settle_extents(elf);
    return true;
}

struct sp_elf *sp_elf_open(const char *path, struct sp_error *error)
{
    struct sp_elf *elf = SP_ALLOCATE(struct sp_elf, 1);
    elf->file = sp_elf_file_open(path, error);
    if (elf->file && load(elf, error))
        return elf;
    sp_elf_close(elf);
    return NULL;
}

static bool is_debug_file_of(const struct sp_elf_file *debug, const struct sp_elf_file *file)
{
    if (file->image.is_debug_file)
        return false;
    if (*debug->build_id && *file->build_id)
        return strcmp(debug->build_id, file->build_id) == 0;
    GElf_Word checksum;
    return dwelf_elf_gnu_debuglink(file->image.handle, &checksum) &&
           crc32_z(0, debug->contents.bytes, debug->contents.size) == checksum;
}

struct sp_elf *sp_elf_open_pair(const char *path, const char *debug_path, struct sp_error *error)
{
    struct sp_elf *elf = SP_ALLOCATE(struct sp_elf, 1);
    elf->file = sp_elf_file_open(path, error);
    elf->debug_file = elf->file ? sp_elf_file_open(debug_path, error) : NULL;
    if (elf->debug_file && !is_debug_file_of(elf->debug_file, elf->file))
        sp_error_set(error, "%s is not the debug file of %s; name one of the same build",
                     debug_path, path);
    else if (elf->debug_file && load(elf, error))
        return elf;
    sp_elf_close(elf);
    return NULL;
}

void sp_elf_set_dwarf_package(struct sp_elf *elf, const char *path)
{
    elf->dwarf_package = path;
}

const char *sp_elf_dwarf_package(const struct sp_elf *elf)
{
    return elf->dwarf_package;
}

void sp_elf_close(struct sp_elf *elf)
{
    if (!elf)
        return;
    SP_ARRAY_DESTROY(&elf->code);
    SP_ARRAY_DESTROY(&elf->functions);
    sp_elf_file_close(elf->debug_file);
    sp_elf_file_close(elf->file);
    free(elf);
}

const char *sp_elf_path(const struct sp_elf *elf)
{
    return elf->file->path;
}

const char *sp_elf_build_id(const struct sp_elf *elf)
{
    return elf->file->build_id;
}

const struct sp_elf_facts *sp_elf_facts(const struct sp_elf *elf)
{
    return &elf->facts;
}

const struct sp_elf_file *sp_elf_main_file(const struct sp_elf *elf)
{
    return elf->file;
}

const struct sp_image *sp_elf_image(const struct sp_elf *elf)
{
    return &elf->file->image;
}

const struct sp_elf_file *sp_elf_debug_file(const struct sp_elf *elf)
{
    return elf->debug_file;
}

const struct sp_elf_function *sp_elf_functions(const struct sp_elf *elf, size_t *count)
{
    *count = elf->functions.count;
    return elf->functions.items;
}

const struct sp_elf_function *sp_elf_function_at(const struct sp_elf *elf, uint64_t address)
{
    const struct sp_elf_function *functions = elf->functions.items;
    size_t after = SP_SEARCH_AFTER(functions, elf->functions.count, address, address);
    for (int asked = 0; after && asked < ENCLOSING_SEARCH_LIMIT; asked++) {
        after--;
        while (after && functions[after - 1].address == functions[after].address)
            after--;
        if (address - functions[after].address < functions[after].extent)
            return &functions[after];
    }
    return NULL;
}

static bool find_symbol(const struct sp_elf_file *file, const char *name, uint64_t *address)
{
    const struct sp_image *image = &file->image;
    const struct sp_section *table = sp_image_section_of_type(image, SHT_SYMTAB);
    size_t count = sp_section_count(table, gelf_fsize(image->handle, ELF_T_SYM, 1, EV_CURRENT));
    for (size_t number = 0; number < count; number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        if (strcmp(sp_section_string(sp_image_linked(image, table), symbol.st_name), name) == 0) {
            *address = symbol.st_value;
            return true;
        }
    }
    return false;
}

bool sp_elf_symbol_address(const struct sp_elf *elf, const char *name, uint64_t *address)
{
    return find_symbol(elf->file, name, address) ||
           (elf->debug_file && find_symbol(elf->debug_file, name, address));
}

bool sp_elf_offset_to_address(const struct sp_elf *elf, uint64_t offset, uint64_t *address)
{
    for (size_t number = 0; number < elf->code.count; number++) {
        const struct code_segment *code = &elf->code.items[number];
        if (offset - code->offset < code->size) {
            *address = offset - code->offset + code->address;
            return true;
        }
    }
    return false;
}

bool sp_elf_address_to_offset(const struct sp_elf *elf, uint64_t address, uint64_t *offset)
{
    for (size_t number = 0; number < elf->code.count; number++) {
        const struct code_segment *code = &elf->code.items[number];
        if (address - code->address < code->size) {
            *offset = address - code->address + code->offset;
            return true;
        }
    }
    const uint8_t *bytes = sp_image_bytes_at(&elf->file->image, address, 1);
    if (bytes)
        *offset = (uint64_t)(bytes - elf->file->image.bytes);
    return bytes != NULL;
}

/* Appends the unpacked section NAME of the file, or else of its debug file, to OUTPUT.
 * A missing section is no error, and appends nothing. */
static bool read_section(const struct sp_elf *elf, const char *name, struct sp_buffer *output,
                         struct sp_error *error)
{
    struct sp_elf_section section;
    if (sp_elf_file_find_section(elf->file, name, &section))
        return sp_elf_file_unpack(elf->file, &section, output, error);
    if (sp_elf_file_find_section(elf->debug_file, name, &section))
        return sp_elf_file_unpack(elf->debug_file, &section, output, error);
    return true;
}

bool sp_elf_read_probe_map(const struct sp_elf *elf, struct sp_probe_map **map,
                           struct sp_error *error)
{
    *map = NULL;
    struct sp_buffer contents = {0};
    bool is_read = read_section(elf, SP_PROBE_MAP_SECTION, &contents, error);
    if (is_read && contents.size) {
        char *name = sp_memory_format("%s: section %s", elf->file->path, SP_PROBE_MAP_SECTION);
        *map = sp_probe_map_read(contents.bytes, contents.size, name, error);
        is_read = *map != NULL;
        free(name);
    }
    sp_buffer_destroy(&contents);
    return is_read;
}

void sp_elf_read_jump_tables(const struct sp_elf *elf, struct sp_map_tables *tables)
{
    struct sp_error ignored;
    struct sp_buffer contents = {0};
    *tables = (struct sp_map_tables){0};
    if (read_section(elf, SP_PROBE_MAP_SECTION, &contents, &ignored) && contents.size)
        sp_probe_map_read_tables(contents.bytes, contents.size, tables);
    sp_buffer_destroy(&contents);
}
