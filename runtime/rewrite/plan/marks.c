/* A mark may name data, a second entry, the start of a blob, or one end of a range that the program
 * compares addresses with.  Nothing says which, so each is taken for all that it can be. */
#include "rewrite/plan/marks.h"
#include "disasm/pools.h"
#include "rewrite/parameters.h"

#include <string.h>

/* Assemblers and annobin keep notes to themselves under names that start with a dot.  The linker's
 * etext stays true whatever moves before it. */
static bool is_mark(const struct sp_program *program, const Elf64_Sym *symbol, const char *name)
{
    if (sp_is_mapping_symbol(program->image.arch, name))
        return name[1] == 'd' && !sp_program_has_pool_at(program, symbol->st_value);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_SECTION || type == STT_FILE ||
        strcmp(name + strspn(name, "_"), "etext") == 0)
        return false;
    return symbol->st_size || ELF64_ST_BIND(symbol->st_info) != STB_LOCAL || name[0] != '.';
}

static int compare_marks(const void *left_item, const void *right_item)
{
    const struct sp_mark *left = left_item;
    const struct sp_mark *right = right_item;
    if (left->address != right->address)
        return SP_COMPARE(left->address, right->address);
    return strcmp(left->name, right->name);
}

void sp_marks_read(struct sp_marks *marks, const struct sp_program *program,
                   const struct sp_section *section)
{
    const struct sp_image *image = &program->image;
    const struct sp_section *table = sp_image_section_of_type(image, SHT_SYMTAB);
    const struct sp_section *names = sp_image_linked(image, table);
    for (size_t number = 0; number < sp_section_count(table, sizeof(Elf64_Sym)); number++) {
        Elf64_Sym symbol = sp_section_symbol(table, number);
        const char *name = sp_section_string(names, symbol.st_name);
        uint64_t offset = symbol.st_value - section->header.sh_addr;
        if (symbol.st_shndx == section - image->sections && offset <= section->header.sh_size &&
            is_mark(program, &symbol, name))
            SP_ARRAY_PUSH(marks, (struct sp_mark){symbol.st_value, symbol.st_size, name});
    }
    SP_ARRAY_SORT(marks, compare_marks);
}

struct sp_span sp_mark_span(const struct sp_mark *mark, const struct sp_section *section)
{
    uint64_t size = SP_MIN(SP_MAX(mark->size, 1), sp_section_end(section) - mark->address);
    return (struct sp_span){mark->address, mark->address + size};
}

static void pin_touched(struct sp_rewriter *rewriter, const struct sp_section *section,
                        const struct sp_mark *mark)
{
    const struct sp_program *program = rewriter->program;
    if (!sp_section_holds(section, mark->address))
        return;
    sp_rewriter_pin_span(rewriter, sp_mark_span(mark, section), SP_SKIP_NEIGHBOUR);
    size_t number = sp_program_part_from(program, mark->address);
    if (number < program->parts.count && program->parts.items[number].address >= mark->address &&
        sp_section_holds(section, program->parts.items[number].address))
        sp_rewriter_pin_run_from(rewriter, &program->parts.items[number]);
}

/* Whether there is nothing at the mark but the border between two functions. */
static bool is_at_border(const struct sp_program *program, const struct sp_section *section,
                         const struct sp_mark *mark)
{
    size_t number = sp_program_part_from(program, mark->address);
    struct sp_span gap = {section->header.sh_addr, sp_section_end(section)};
    if (number < program->parts.count)
        gap.end = SP_MIN(gap.end, program->parts.items[number].address);
    if (number) {
        const struct sp_part *before = &program->parts.items[number - 1];
        gap.start = SP_MAX(gap.start, before->address + before->size);
    }
    return !mark->size && gap.start <= mark->address && mark->address <= gap.end &&
           program->image.arch->is_padding(section->bytes + (gap.start - section->header.sh_addr),
                                           gap.end - gap.start);
}

/* As "probe_begin" and "probe_end" are, or "__start_hot" and "__stop_hot". */
static bool are_named_alike(const char *first, const char *second)
{
    first += strspn(first, "_");
    second += strspn(second, "_");
    size_t first_length = strlen(first);
    size_t second_length = strlen(second);
    if (SP_MIN(first_length, second_length) <= SHARED_LETTERS || strcmp(first, second) == 0)
        return false;
    return strncmp(first, second, SHARED_LETTERS) == 0 ||
           strcmp(first + first_length - SHARED_LETTERS, second + second_length - SHARED_LETTERS) ==
               0;
}

static bool are_stored_together(const struct sp_pointers *pointers, uint64_t first, uint64_t second)
{
    const struct sp_pointer *items = pointers->in_data.items;
    size_t count = pointers->in_data.count;
    for (size_t one = SP_ARRAY_SEARCH(&pointers->in_data, first);
         one < count && items[one].target == first; one++) {
        for (size_t other = SP_ARRAY_SEARCH(&pointers->in_data, second);
             other < count && items[other].target == second; other++) {
            if (SP_MAX(items[one].slot, items[other].slot) -
                    SP_MIN(items[one].slot, items[other].slot) <=
                PAIR_DISTANCE)
                return true;
        }
    }
    return false;
}

/* A mark that is only called or jumped to is just another name for an entry. */
static bool may_be_compared(const struct sp_rewriter *rewriter, const struct sp_mark *mark)
{
    uint32_t function = sp_program_function_at(rewriter->program, mark->address);
    return function == SP_NONE || rewriter->plans[function].is_address_taken ||
           rewriter->plans[function].is_exported;
}

static void pin_between_neighbours(struct sp_rewriter *rewriter, const struct sp_marks *borders)
{
    for (size_t number = 1; number < borders->count; number++) {
        const struct sp_mark *first = &borders->items[number - 1];
        const struct sp_mark *second = &borders->items[number];
        if (first->address < second->address && may_be_compared(rewriter, first) &&
            (are_named_alike(first->name, second->name) ||
             are_stored_together(&rewriter->program->pointers, first->address, second->address)))
            sp_rewriter_pin_span(rewriter, (struct sp_span){first->address, second->address},
                                 SP_SKIP_RUN);
    }
}

/* Pins what lies between the marks whose addresses one function takes. */
static void pin_between_taken(struct sp_rewriter *rewriter, const struct sp_marks *borders,
                              const struct sp_plan *plan)
{
    struct sp_span range = {UINT64_MAX, 0};
    for (uint32_t number = 0; number < plan->reference_count; number++) {
        const struct sp_reference *reference = &plan->references[number];
        size_t mark = SP_ARRAY_SEARCH(borders, reference->target);
        if (sp_reference_is_operand(reference) && mark < borders->count &&
            borders->items[mark].address == reference->target)
            range = (struct sp_span){SP_MIN(range.start, reference->target),
                                     SP_MAX(range.end, reference->target)};
    }
    if (range.start < range.end)
        sp_rewriter_pin_span(rewriter, range, SP_SKIP_RUN);
}

static void pin_in_section(struct sp_rewriter *rewriter, const struct sp_section *section)
{
    const struct sp_program *program = rewriter->program;
    struct sp_marks marks = {0};
    struct sp_marks borders = {0};
    sp_marks_read(&marks, program, section);
    for (size_t number = 0; number < marks.count; number++) {
        pin_touched(rewriter, section, &marks.items[number]);
        if (is_at_border(program, section, &marks.items[number]))
            SP_ARRAY_PUSH(&borders, marks.items[number]);
    }
    pin_between_neighbours(rewriter, &borders);
    for (size_t function = 0; borders.count > 1 && function < program->functions.count; function++)
        pin_between_taken(rewriter, &borders, &rewriter->plans[function]);
    SP_ARRAY_DESTROY(&marks);
    SP_ARRAY_DESTROY(&borders);
}

void sp_rewriter_pin_marked(struct sp_rewriter *rewriter)
{
    for (uint32_t number = 0; number < rewriter->image->section_count; number++) {
        if (sp_section_is_text(&rewriter->image->sections[number]))
            pin_in_section(rewriter, &rewriter->image->sections[number]);
    }
}
