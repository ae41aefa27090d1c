/* Accounts for what lies between and across functions.
 *
 * The bytes between two functions are free only if they are fill that alignment explains, and if
 * nothing lays claim to them.  An unwind entry is accounted for if it describes one part of one
 * function,  Anything else pins what it touches. */
#include <string.h>

#include "disasm/veneers.h"
#include "dwarf/lsda.h"
#include "elf/relocations.h"
#include "rewrite/rewriter.h"

/* gold sizes its fill before it sorts the input sections, so a second one may lie in a gap. */
static uint64_t longest_fill(const struct sp_image *image, const struct sp_section *section,
                             uint64_t end)
{
    if (end == sp_section_end(section))
        return UINT64_MAX;
    return (end & -end) - 1 + (sp_image_is_from_gold(image) ? section->header.sh_addralign : 0);
}

/* Traps are also what an earlier rewriting leaves of its free room. */
static bool is_fill(const struct sp_image *image, const struct sp_section *section,
                    struct sp_span gap)
{
    const uint8_t *bytes = section->bytes + (gap.start - section->header.sh_addr);
    size_t size = gap.end - gap.start;
    size_t unit = image->arch->unit;
    if (size >= unit && sp_image_has_breakpoint(image, gap.start) &&
        memcmp(bytes, bytes + unit, size - unit) == 0)
        return true;
    return size <= longest_fill(image, section, gap.end) && image->arch->is_padding(bytes, size);
}

static bool has_relocation_in(const struct sp_pointers *pointers, struct sp_span span)
{
    size_t number = SP_ARRAY_SEARCH(&pointers->in_code, span.start);
    return number < pointers->in_code.count && pointers->in_code.items[number].place < span.end;
}

static void judge_gap(struct sp_rewriter *rewriter, const struct sp_section *section,
                      struct sp_span gap)
{
    if ((is_fill(rewriter->image, section, gap) ||
         sp_is_veneer_room(rewriter->image, gap.start, gap.end)) &&
        !has_relocation_in(&rewriter->program->pointers, gap))
        return;
    sp_rewriter_pin_from_bytes(rewriter, gap);
    sp_rewriter_pin_span(rewriter, gap, SP_SKIP_NEIGHBOUR);
}

static void judge_gaps(struct sp_rewriter *rewriter, const struct sp_section *section)
{
    const struct sp_program *program = rewriter->program;
    uint64_t end = sp_section_end(section);
    uint64_t start = section->header.sh_addr;
    for (size_t number = sp_program_part_from(program, start); start < end; number++) {
        const struct sp_part *part =
            number < program->parts.count ? &program->parts.items[number] : NULL;
        uint64_t stop = part ? SP_MIN(part->address, end) : end;
        if (start < stop)
            judge_gap(rewriter, section, (struct sp_span){start, stop});
        start = part ? SP_MAX(start, part->address + part->size) : end;
    }
}

static bool describes_one_part(const struct sp_program *program, const struct sp_fde *fde)
{
    size_t number = sp_program_part_from(program, fde->address);
    return number < program->parts.count && program->parts.items[number].address == fde->address &&
           fde->code_size <= program->parts.items[number].size;
}

static void judge_unwind_entries(struct sp_rewriter *rewriter, const struct sp_unwind *unwind)
{
    for (size_t number = 0; number < unwind->fdes.count; number++) {
        const struct sp_fde *fde = &unwind->fdes.items[number];
        if (!describes_one_part(rewriter->program, fde))
            sp_rewriter_pin_span(rewriter,
                                 (struct sp_span){fde->address, fde->address + fde->code_size},
                                 SP_SKIP_NEIGHBOUR);
    }
}

/* A function that is not skipped has only landing pads of its own. */
static void pin_foreign_landing_pads(struct sp_rewriter *rewriter)
{
    const struct sp_program *program = rewriter->program;
    struct sp_exception_table table = {0};
    for (size_t number = 0; number < program->unwind.fdes.count; number++) {
        const struct sp_fde *fde = &program->unwind.fdes.items[number];
        if (!fde->exception_table)
            continue;
        uint32_t owner = sp_program_function_at(program, fde->address);
        if ((owner != SP_NONE && !rewriter->report.skip_reasons[owner]) ||
            !sp_exception_table_read(&table, rewriter->image, fde))
            continue;
        for (size_t site = 0; site < table.sites.count; site++)
            sp_rewriter_pin_at(rewriter, table.sites.items[site].landing_pad,
                               SP_SKIP_INNER_REFERENCE);
    }
    sp_exception_table_destroy(&table);
}

/* Such a section is copied as it is, and some tool reads addresses from it. */
static void pin_from_unloaded_section(struct sp_rewriter *rewriter, const struct sp_section *table)
{
    const struct sp_image *image = rewriter->image;
    const struct sp_section *subject = sp_relocations_subject(image, table);
    if (!subject || (subject->header.sh_flags & SHF_ALLOC) || sp_section_is_metadata(subject))
        return;
    struct sp_relocations relocations = {0};
    sp_relocations_read(&relocations, image, table);
    for (size_t number = 0; number < relocations.count; number++) {
        const Elf64_Rela *relocation = &relocations.items[number];
        Elf64_Sym symbol = sp_relocation_symbol(image, table, relocation);
        uint64_t target = symbol.st_value + (uint64_t)relocation->r_addend;
        if (sp_relocation_type_of(image, relocation).class != SP_RELOCATES_NOTHING &&
            symbol.st_shndx < image->section_count &&
            sp_section_is_text(&image->sections[symbol.st_shndx]))
            sp_rewriter_pin_span(rewriter, (struct sp_span){target, target + 1},
                                 SP_SKIP_FIXED_REFERENCE);
    }
    SP_ARRAY_DESTROY(&relocations);
}

void sp_rewriter_pin_unexplained(struct sp_rewriter *rewriter)
{
    for (uint32_t number = 0; number < rewriter->image->section_count; number++) {
        const struct sp_section *section = &rewriter->image->sections[number];
        if (section->bytes && (section->header.sh_flags & SHF_EXECINSTR))
            judge_gaps(rewriter, section);
        pin_from_unloaded_section(rewriter, section);
    }
    judge_unwind_entries(rewriter, &rewriter->program->unwind);
    judge_unwind_entries(rewriter, &rewriter->debug_frame);
    pin_foreign_landing_pads(rewriter);
    if (rewriter->is_in_place)
        sp_rewriter_pin_from_guesses(rewriter);
}
