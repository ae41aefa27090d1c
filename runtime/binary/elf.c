/* Segments and function symbols of a linked file, kept as plain sorted arrays. */
#include "binary/elf.h"

#include <string.h>

#include "base/memory.h"
#include "base/search.h"
#include "binary/debug_files.h"

enum {
    PAGE_BYTES = 4096,
    /* How many earlier symbols are asked whether they enclose an address: assembly may put
     * symbols inside a function. */
    ENCLOSING_SEARCH_LIMIT = 16,
};

struct segment {
    uint64_t address;
    uint64_t offset;
    uint64_t size; /* in the file */
    bool is_executable;
};

struct sp_elf {
    struct sp_elf_file *file;
    struct sp_elf_file *debug_file;
    struct sp_elf_facts facts;
    SP_ARRAY(struct segment) segments;
    SP_ARRAY(struct sp_elf_function) functions;
};

static bool is_pie(const struct sp_elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *data = elf_getdata_rawchunk(elf->file->handle, (int64_t)dynamic->p_offset,
                                          dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int number = 0; data && gelf_getdyn(data, number, &entry); number++) {
        if (entry.d_tag == DT_FLAGS_1)
            return entry.d_un.d_val & DF_1_PIE;
    }
    return false;
}

static bool read_segments(struct sp_elf *elf, struct sp_error *error)
{
    struct sp_elf_file *file = elf->file;
    bool is_program = file->header.e_type == ET_EXEC;
    bool has_code = false;
    GElf_Phdr header;
    for (int number = 0; gelf_getphdr(file->handle, number, &header); number++) {
        if (!header.p_filesz)
            continue;
        if (header.p_offset > file->contents.size ||
            header.p_filesz > file->contents.size - header.p_offset)
            return SP_FAIL(error,
                           "%s: segment %d lies beyond the end of the file, which is truncated "
                           "or only a debug file; name the whole program or library",
                           file->path, number);
        const char *bytes = (const char *)file->contents.bytes + header.p_offset;
        if (header.p_type == PT_INTERP)
            elf->facts.interpreter = sp_arena_substring(&file->arena, bytes, header.p_filesz);
        if (header.p_type == PT_DYNAMIC)
            is_program |= is_pie(elf, &header);
        if (header.p_type != PT_LOAD)
            continue;
        bool is_executable = header.p_flags & PF_X;
        if (is_executable && !has_code)
            elf->facts.text_page = header.p_vaddr - header.p_vaddr % PAGE_BYTES;
        has_code |= is_executable;
        SP_ARRAY_PUSH(&elf->segments, (struct segment){header.p_vaddr, header.p_offset,
                                                       header.p_filesz, is_executable});
    }
    elf->facts.is_static = is_program && !elf->facts.interpreter;
    return true;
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
static uint64_t room_in_code(Elf *handle, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(handle, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR) || symbol->st_value < section.sh_addr ||
        symbol->st_value - section.sh_addr >= section.sh_size)
        return 0;
    return section.sh_size - (symbol->st_value - section.sh_addr);
}

static void read_table(struct sp_elf *elf, Elf *handle, Elf_Scn *table, size_t names)
{
    Elf_Data *data = elf_getdata(table, NULL);
    const char *source_file = NULL;
    GElf_Sym symbol;
    for (int number = 0; data && gelf_getsym(data, number, &symbol); number++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FILE && type != STT_FUNC && type != STT_GNU_IFUNC)
            continue;
        const char *name = elf_strptr(handle, names, symbol.st_name);
        if (type == STT_FILE) {
            source_file = name && *name ? name : NULL;
            continue;
        }
        uint64_t room = room_in_code(handle, &symbol);
        if (!name || !*name || !room)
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
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->handle, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            read_table(elf, file->handle, section, header.sh_link);
    }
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
    const GElf_Ehdr *header = &elf->file->header;
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return SP_FAIL(error, "%s: not a linked file; name the program or the shared library",
                       elf->file->path);
    elf->facts.is_x86_64 = header->e_machine == EM_X86_64 &&
                           header->e_ident[EI_CLASS] == ELFCLASS64 &&
                           header->e_ident[EI_DATA] == ELFDATA2LSB;
    if (!read_segments(elf, error))
        return false;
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

void sp_elf_close(struct sp_elf *elf)
{
    if (!elf)
        return;
    SP_ARRAY_RELEASE(&elf->segments);
    SP_ARRAY_RELEASE(&elf->functions);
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

bool sp_elf_offset_to_address(const struct sp_elf *elf, uint64_t offset, uint64_t *address)
{
    for (size_t number = 0; number < elf->segments.count; number++) {
        const struct segment *segment = &elf->segments.items[number];
        if (segment->is_executable && offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

const uint8_t *sp_elf_bytes_at(const struct sp_elf *elf, uint64_t address, size_t *available)
{
    for (size_t number = 0; number < elf->segments.count; number++) {
        const struct segment *segment = &elf->segments.items[number];
        uint64_t within = address - segment->address;
        if (within < segment->size) {
            *available = segment->size - within;
            return elf->file->contents.bytes + segment->offset + within;
        }
    }
    *available = 0;
    return NULL;
}

bool sp_elf_address_to_offset(const struct sp_elf *elf, uint64_t address, uint64_t *offset)
{
    size_t available;
    const uint8_t *bytes = sp_elf_bytes_at(elf, address, &available);
    if (bytes)
        *offset = (uint64_t)(bytes - elf->file->contents.bytes);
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
    sp_buffer_release(&contents);
    return is_read;
}
