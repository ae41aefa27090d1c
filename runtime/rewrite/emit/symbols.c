/* Makes the symbol tables describe the new layout.
 *
 * A function's symbols name its hot fragment.  Its cold fragment gets a local symbol NAME.cold, as
 * GCC would give it, so that debuggers, profilers and we ourselves know whose it is. */
#include <string.h>

#include "base/memory.h"
#include "rewrite/rewriter.h"
#include "symbol/names.h"

struct writer {
    struct sp_rewriter *rewriter;
    struct sp_buffer symbols;
    struct sp_buffer names;
    bool *has_cold_symbol; /* for each function */
};

static uint16_t section_number_at(const struct sp_new_file *output, uint64_t address)
{
    for (size_t number = 0; number < output->sections.count; number++) {
        const struct sp_new_file_section *section = &output->sections.items[number];
        if ((section->header.sh_flags & SHF_EXECINSTR) &&
            address - section->header.sh_addr < section->header.sh_size)
            return (uint16_t)section->number;
    }
    return SHN_ABS;
}

static void describe(const struct sp_rewriter *rewriter, const struct sp_fragment *fragment,
                     Elf64_Sym *symbol)
{
    symbol->st_value = fragment->address;
    symbol->st_size = fragment->size;
    symbol->st_shndx = section_number_at(&rewriter->output, fragment->address);
}

static bool is_function(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
           ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

/* The function that moves, and whose entry SYMBOL names; or SP_NONE. */
static uint32_t moved_function_of(const struct sp_rewriter *rewriter, const Elf64_Sym *symbol)
{
    const struct sp_program *program = rewriter->program;
    uint32_t function = sp_program_function_at(program, symbol->st_value);
    bool is_entry = function != SP_NONE && is_function(symbol) && symbol->st_shndx != SHN_UNDEF &&
                    program->functions.items[function].parts[0].address == symbol->st_value;
    return is_entry && rewriter->plans[function].moves ? function : SP_NONE;
}

/* False if the symbol names what is no longer there, as that of an old cold part does. */
static bool update_in_code(const struct sp_rewriter *rewriter, Elf64_Sym *symbol, const char *name)
{
    uint32_t function = moved_function_of(rewriter, symbol);
    if (function != SP_NONE) {
        bool is_empty_cold_part = !symbol->st_size && sp_symbol_cold_owner_length(name);
        describe(rewriter, &rewriter->plans[function].fragments[SP_HOT], symbol);
        return !is_empty_cold_part;
    }
    uint64_t old = symbol->st_value;
    bool is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    if (!sp_address_map_affects(&rewriter->address_map, (struct sp_span){old, old + 1}))
        return true;
    if (is_local && (is_function(symbol) || sp_is_mapping_symbol(rewriter->arch, name)))
        return false;
    uint64_t moved;
    if (!sp_translate_address(&rewriter->address_map, old, &moved))
        return !is_local;
    symbol->st_value = moved;
    symbol->st_shndx = section_number_at(&rewriter->output, moved);
    return true;
}

/* False if the symbol is to be left out. */
static bool update(const struct sp_rewriter *rewriter, Elf64_Sym *symbol, const char *name)
{
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= rewriter->image->section_count)
        return true;
    const Elf64_Shdr *old = &rewriter->image->sections[symbol->st_shndx].header;
    const struct sp_new_file_section *section = &rewriter->output.sections.items[symbol->st_shndx];
    Elf64_Sym updated = *symbol;
    updated.st_shndx = (uint16_t)section->number;
    if (section->is_dropped)
        return false;
    if ((old->sh_flags & SHF_EXECINSTR) && ELF64_ST_TYPE(symbol->st_info) != STT_SECTION &&
        !update_in_code(rewriter, &updated, name))
        return false;
    uint64_t offset = symbol->st_value - old->sh_addr;
    bool has_changed =
        section->header.sh_addr != old->sh_addr || section->header.sh_size != old->sh_size;
    /* The marks of the linker, such as __ehdr_start, may lie outside their section. */
    if ((old->sh_flags & SHF_ALLOC) && has_changed && offset <= old->sh_size) {
        uint64_t size = section->header.sh_size;
        updated.st_value =
            section->header.sh_addr + SP_MIN(offset, size - SP_MIN(symbol->st_size, size));
        if (symbol->st_value == rewriter->old_frame_mark)
            updated.st_value = rewriter->new_frame_mark;
    }
    *symbol = updated;
    return true;
}

static void add_symbol(struct writer *writer, Elf64_Sym symbol)
{
    sp_buffer_bytes(&writer->symbols, &symbol, sizeof(symbol));
}

static void add_cold_symbol(struct writer *writer, const Elf64_Sym *parent, const char *name)
{
    struct sp_rewriter *rewriter = writer->rewriter;
    uint32_t function = moved_function_of(rewriter, parent);
    if (function == SP_NONE || writer->has_cold_symbol[function] ||
        !rewriter->plans[function].fragments[SP_COLD].block_count ||
        strcmp(name, rewriter->program->functions.items[function].symbol->name) != 0)
        return;
    writer->has_cold_symbol[function] = true;
    Elf64_Sym symbol = {.st_name = (uint32_t)writer->names.size,
                        .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC)};
    sp_buffer_bytes(&writer->names, name, strlen(name));
    sp_buffer_string(&writer->names, ".cold");
    describe(rewriter, &rewriter->plans[function].fragments[SP_COLD], &symbol);
    add_symbol(writer, symbol);
}

static void add_hugifier_symbol(struct writer *writer)
{
    struct sp_span span = writer->rewriter->hugifier;
    if (!span.end)
        return;
    add_symbol(writer,
               (Elf64_Sym){.st_name = (uint32_t)writer->names.size,
                           .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                           .st_shndx = section_number_at(&writer->rewriter->output, span.start),
                           .st_value = span.start,
                           .st_size = span.end - span.start});
    sp_buffer_string(&writer->names, "staleprof_hugify");
}

static void add_mapping_symbol(struct writer *writer, uint32_t name, uint64_t address)
{
    add_symbol(writer,
               (Elf64_Sym){.st_name = name,
                           .st_shndx = section_number_at(&writer->rewriter->output, address),
                           .st_value = address});
}

/* Whether the new file has data that did not move at ADDRESS, or no code at all. */
static bool ends_code(const struct sp_rewriter *rewriter, uint64_t address)
{
    return section_number_at(&rewriter->output, address) == SHN_ABS ||
           (sp_pointers_is_data(&rewriter->program->pointers, address) &&
            !sp_spans_hold(&rewriter->address_map.vacated, address));
}

/* The pools of a FRAGMENT are its last blocks. */
static void mark_pools(struct writer *writer, const struct sp_fragment *fragment,
                       uint32_t code_name, uint32_t data_name)
{
    const struct sp_plan *plan = &writer->rewriter->plans[fragment->function];
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        if (!block->is_pool)
            continue;
        uint64_t end = fragment->address + fragment->size;
        add_mapping_symbol(writer, data_name, block->new_address);
        if (!ends_code(writer->rewriter, end))
            add_mapping_symbol(writer, code_name, end);
        return;
    }
}

/* All that lies in the room of the old code or in a new section of code is instructions, but for
 * literal pools.  Other data never moves, so it keeps its own mapping symbol. */
static void add_mapping_symbols(struct writer *writer)
{
    const struct sp_rewriter *rewriter = writer->rewriter;
    if (!rewriter->arch->has_mapping_symbols)
        return;
    uint32_t name = (uint32_t)writer->names.size;
    sp_buffer_string(&writer->names, "$x");
    uint32_t data_name = (uint32_t)writer->names.size;
    sp_buffer_string(&writer->names, "$d");
    for (size_t number = 0; number < rewriter->fragments.count; number++)
        mark_pools(writer, rewriter->fragments.items[number], name, data_name);
    for (size_t number = 0; number < rewriter->address_map.vacated.count; number++)
        add_mapping_symbol(writer, name, rewriter->address_map.vacated.items[number].start);
    for (size_t number = 0; number < rewriter->output.sections.count; number++) {
        const Elf64_Shdr *header = &rewriter->output.sections.items[number].header;
        if ((header->sh_flags & SHF_EXECINSTR) &&
            (number >= rewriter->image->section_count ||
             sp_spans_hold(&rewriter->address_map.vacated, header->sh_addr - 1)) &&
            !sp_pointers_is_data(&rewriter->program->pointers, header->sh_addr))
            add_mapping_symbol(writer, name, header->sh_addr);
    }
}

/* A local function's cold symbol follows it, under the same FILE symbol.  Those of global functions
 * end the locals, after an empty FILE symbol that says they belong to no file. */
static void write_locals(struct writer *writer, const struct sp_section *table,
                         const struct sp_section *names, size_t local_count)
{
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym old = sp_section_symbol(table, number);
        Elf64_Sym symbol = old;
        const char *name = sp_section_string(names, old.st_name);
        if (number == local_count)
            add_symbol(writer, (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FILE),
                                           .st_shndx = SHN_ABS});
        if (number < local_count && update(writer->rewriter, &symbol, name))
            add_symbol(writer, symbol);
        add_cold_symbol(writer, &old, name);
    }
}

static void write_static_symbols(struct sp_rewriter *rewriter)
{
    const struct sp_section *table = sp_image_section_of_type(rewriter->image, SHT_SYMTAB);
    const struct sp_section *names = sp_image_linked(rewriter->image, table);
    struct writer writer = {.rewriter = rewriter,
                            .has_cold_symbol =
                                SP_ALLOCATE(bool, rewriter->program->functions.count)};
    sp_buffer_bytes(&writer.names, names->bytes, names->header.sh_size);
    write_locals(&writer, table, names, table->header.sh_info);
    add_hugifier_symbol(&writer);
    add_mapping_symbols(&writer);
    struct sp_new_file_section *section = sp_new_file_section_for(&rewriter->output, table);
    section->header.sh_info = (uint32_t)(writer.symbols.size / sizeof(Elf64_Sym));
    for (size_t number = table->header.sh_info; number < sp_section_count(table, sizeof(Elf64_Sym));
         number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        if (update(rewriter, &symbol, sp_section_string(names, symbol.st_name)))
            add_symbol(&writer, symbol);
    }
    sp_new_file_replace(section, &writer.symbols);
    sp_new_file_replace(sp_new_file_section_for(&rewriter->output, names), &writer.names);
    free(writer.has_cold_symbol);
}

static void write_dynamic_symbols(struct sp_rewriter *rewriter)
{
    const struct sp_section *table = sp_image_section_of_type(rewriter->image, SHT_DYNSYM);
    if (!table)
        return;
    uint8_t *bytes = rewriter->output.file.bytes +
                     sp_new_file_section_for(&rewriter->output, table)->header.sh_offset;
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        update(rewriter, &symbol, "");
        memcpy(bytes + number * sizeof(symbol), &symbol, sizeof(symbol));
    }
}

void sp_rewriter_write_symbols(struct sp_rewriter *rewriter)
{
    write_static_symbols(rewriter);
    write_dynamic_symbols(rewriter);
}
