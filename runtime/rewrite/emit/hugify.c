/* Makes the new file put its hot code on huge pages as it is loaded.
 *
 * With relocations, the hot code is placed at the start of the extra segment, in whole huge pages
 * that are aligned in the file as in memory.  Without, the whole pages that the old text happens to
 * contain will have to do.  A routine of the processor's then runs first, in place of a program's
 * entry point or a library's DT_INIT:
 *
 * 1. It asks for huge pages of the file itself, which all processes share.
 * 2. If the kernel gives none, it maps anonymous memory and sees whether that is huge.
 * 3. It checks that the code is as in the file.  The copy of a uprobe's breakpoint would belong to
 *    no probe, and kill the process.
 * 4. It copies the code, makes the copy executable, and moves it over the original with one
 *    mremap(), so that no other thread can find the code missing.
 *
 * After any failure it gives the memory back, and the program runs on small pages. */
#include <string.h>

#include "elf/loading.h"
#include "rewrite/free_ranges.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

static bool has_interpreter(const struct sp_image *image)
{
    for (uint32_t number = 0; number < image->segment_count; number++) {
        if (image->segments[number].p_type == PT_INTERP)
            return true;
    }
    return false;
}

/* Some libraries can be run too, and some linkers do not mark a PIE. */
static bool is_program(const struct sp_image *image)
{
    return image->header.e_type == ET_EXEC ||
           (sp_image_dynamic_entry(image, DT_FLAGS_1).value & DF_1_PIE) ||
           (has_interpreter(image) && !sp_image_dynamic_entry(image, DT_SONAME).address);
}

/* The address of DT_INIT, or of a spare entry that can become it; zero if there is neither. */
static uint64_t find_init_entry(const struct sp_image *image)
{
    uint64_t address = sp_image_dynamic_entry(image, DT_INIT).address;
    if (address)
        return address;
    address = sp_image_dynamic_entry(image, DT_NULL).address;
    struct sp_cursor rest = sp_image_cursor_at(image, address);
    sp_cursor_bytes(&rest, sizeof(Elf64_Dyn));
    bool is_spare = sp_cursor_left(&rest) >= sizeof(Elf64_Dyn) && sp_cursor_u64(&rest) == DT_NULL;
    return is_spare ? address : 0;
}

uint64_t sp_first_code_of(const struct sp_image *image)
{
    return is_program(image) ? image->header.e_entry : sp_image_dynamic_entry(image, DT_INIT).value;
}

static bool is_wanted_on_huge_pages(const struct sp_rewriter *rewriter, uint32_t function)
{
    return rewriter->plans[function].is_hot || rewriter->options.is_random;
}

/* The whole huge pages in SECTION, from the first with hot code to the last. */
static struct sp_span find_pages_in(const struct sp_rewriter *rewriter,
                                    const struct sp_section *section)
{
    uint64_t page = rewriter->arch->huge_page_size;
    struct sp_span hot = {UINT64_MAX, 0};
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_part *part = &rewriter->program->functions.items[function].parts[0];
        if (is_wanted_on_huge_pages(rewriter, function) && sp_section_holds(section, part->address))
            hot = (struct sp_span){SP_MIN(hot.start, part->address), part->address + part->size};
    }
    hot.start = SP_MAX(hot.start & -page, sp_align_up(section->header.sh_addr, page));
    hot.end = SP_MIN(sp_align_up(hot.end, page), sp_section_end(section) & -page);
    return hot.start < hot.end ? hot : (struct sp_span){0};
}

/* The loader must still be told to align the file, which the extra segment does. */
static void find_pages_in_place(struct sp_rewriter *rewriter)
{
    struct sp_span *most = &rewriter->huge_pages;
    for (uint32_t number = 0; number < rewriter->image->section_count; number++) {
        const struct sp_section *section = &rewriter->image->sections[number];
        if (!sp_section_is_text(section) ||
            !sp_image_is_plain_code(rewriter->image, section->header.sh_addr))
            continue;
        struct sp_span pages = find_pages_in(rewriter, section);
        if (pages.end - pages.start > most->end - most->start)
            *most = pages;
    }
    if (most->end)
        sp_new_file_align_loading(&rewriter->output, rewriter->arch->huge_page_size);
}

/* Places the fragments of one KIND after END, which is zero at first, and returns their end. */
static uint64_t place_wanted(struct sp_rewriter *rewriter, unsigned kind, uint64_t end)
{
    for (size_t number = 0; number < rewriter->fragments.count; number++) {
        struct sp_fragment *fragment = rewriter->fragments.items[number];
        if (!is_wanted_on_huge_pages(rewriter, fragment->function) ||
            fragment != &rewriter->plans[fragment->function].fragments[kind])
            continue;
        if (!end)
            end =
                sp_new_file_start_extra_on_page(&rewriter->output, rewriter->arch->huge_page_size);
        sp_fragment_place_from(rewriter, fragment, end);
        end = fragment->address + fragment->size;
    }
    return end;
}

/* The cold fragments follow, since gdb misplaces a breakpoint that lies below its function's entry.
 */
static void place_on_new_pages(struct sp_rewriter *rewriter)
{
    struct sp_new_file *output = &rewriter->output;
    uint64_t page = rewriter->arch->huge_page_size;
    uint64_t hot_end = place_wanted(rewriter, SP_HOT, 0);
    if (!hot_end)
        return;
    uint64_t cold_end = place_wanted(rewriter, SP_COLD, hot_end);
    rewriter->huge_pages = (struct sp_span){output->extra_address, sp_align_up(hot_end, page)};
    struct sp_span all = {output->extra_address, SP_MAX(rewriter->huge_pages.end, cold_end)};
    sp_new_file_extend(output, all.end - all.start, page);
    sp_new_file_add_section(output, ".text.huge", SHF_ALLOC | SHF_EXECINSTR, page, all);
}

/* What stands in the way, or null. */
static const char *choose_pages(struct sp_rewriter *rewriter)
{
    if (!is_program(rewriter->image) && !find_init_entry(rewriter->image))
        return "it has no DT_INIT and no room for one; link it with the compiler's start files";
    if (rewriter->is_extra_too_far || sp_new_file_extra_end(&rewriter->output) > INT32_MAX)
        return "the routine for them would be out of a jump's reach, after all its data";
    if (rewriter->is_in_place)
        find_pages_in_place(rewriter);
    else
        place_on_new_pages(rewriter);
    if (rewriter->huge_pages.end)
        return NULL;
    return rewriter->is_in_place ? "its hot code cannot move, and lies on no whole one; link with "
                                   "-Wl,-q"
                                 : "no function that ran can move; -v=1 tells why";
}

void sp_rewriter_choose_huge_pages(struct sp_rewriter *rewriter)
{
    const char *obstacle = rewriter->options.hugifies ? choose_pages(rewriter) : NULL;
    if (obstacle)
        sp_notes_add(rewriter->notes, "%s: gets no huge pages, as %s", rewriter->image->path,
                     obstacle);
}

static void run_first(struct sp_rewriter *rewriter, uint64_t address)
{
    struct sp_new_file *output = &rewriter->output;
    if (is_program(rewriter->image)) {
        output->header.e_entry = address;
        return;
    }
    uint64_t entry = find_init_entry(rewriter->image);
    sp_new_file_store(output, entry + offsetof(Elf64_Dyn, d_tag), DT_INIT, sizeof(Elf64_Sxword));
    sp_new_file_store(output, entry + offsetof(Elf64_Dyn, d_un), address, sizeof(Elf64_Addr));
}

void sp_rewriter_write_hugifier(struct sp_rewriter *rewriter)
{
    struct sp_new_file *output = &rewriter->output;
    struct sp_span pages = rewriter->huge_pages;
    if (!pages.end)
        return;
    uint64_t size = pages.end - pages.start;
    struct sp_hugifier hugifier = {
        .code = {sp_new_file_at(output, pages.start, size), size, pages.start},
        .next = sp_rewriter_follow(rewriter, sp_first_code_of(rewriter->image)),
        .has_landing_pads = sp_image_has_landing_pads(rewriter->image)};
    uint64_t address = sp_align_up(sp_new_file_extra_end(output), FUNCTION_ALIGNMENT);
    struct sp_buffer routine = {0};
    if (!sp_assemble_hugifier(&routine, address, rewriter->arch->write_hugifier, &hugifier))
        sp_new_file_overflow(output, address);
    sp_new_file_extend(output, routine.size, FUNCTION_ALIGNMENT);
    memcpy(sp_new_file_at(output, address, routine.size), routine.bytes, routine.size);
    rewriter->hugifier = (struct sp_span){address, address + routine.size};
    sp_new_file_add_section(output, ".text.hugify", SHF_ALLOC | SHF_EXECINSTR, FUNCTION_ALIGNMENT,
                            rewriter->hugifier);
    run_first(rewriter, address);
    sp_buffer_destroy(&routine);
}
