/* The part of the self-check for what the loader calls: the entry point, DT_INIT and DT_FINI.
 *
 * Each must lead to the code that it led to.  With --hugify one of them gets there by way of the
 * hugifier, which must be whole, and must describe the code that the new file really has. */
#include <string.h>

#include "base/memory.h"
#include "elf/loading.h"
#include "rewrite/rewriter.h"

/* Whether control stays in ROUTINE until its last instruction, which leads to NEXT or returns. */
static bool leads_to(const struct sp_image *image, struct sp_span routine, uint64_t next)
{
    struct sp_decoded decoded;
    const struct sp_instruction *step = &decoded.instruction;
    for (uint64_t address = routine.start; sp_image_decode(image, address, &decoded);) {
        address += step->size;
        if (address >= routine.end)
            return address == routine.end && step->target == next &&
                   step->kind == (next ? SP_INSTRUCTION_JUMP : SP_INSTRUCTION_RETURN);
        bool stays = step->kind == SP_INSTRUCTION_BRANCH
                         ? step->target >= routine.start && step->target < routine.end
                         : step->kind == SP_INSTRUCTION_PLAIN;
        if (!stays)
            return false;
    }
    return false;
}

static bool is_made_for(const struct sp_image *image, struct sp_span routine,
                        const struct sp_hugifier *hugifier)
{
    size_t size = routine.end - routine.start;
    const uint8_t *bytes = sp_image_bytes_at(image, routine.start, size);
    struct sp_buffer expected = {0};
    bool agrees =
        bytes &&
        sp_assemble_hugifier(&expected, routine.start, image->arch->write_hugifier, hugifier) &&
        expected.size == size && memcmp(expected.bytes, bytes, size) == 0;
    sp_buffer_destroy(&expected);
    return agrees;
}

static void check_hugifier(struct sp_rewriter *rewriter, const struct sp_image *image)
{
    struct sp_span pages = rewriter->huge_pages;
    uint64_t size = pages.end - pages.start;
    struct sp_hugifier hugifier = {
        .code = {sp_image_bytes_at(image, pages.start, size), size, pages.start},
        .next = sp_rewriter_follow(rewriter, sp_first_code_of(rewriter->image)),
        .has_landing_pads = sp_image_has_landing_pads(image)};
    if (!hugifier.code.bytes || (pages.start | size) % image->arch->huge_page_size ||
        !sp_image_is_plain_code(image, pages.start))
        sp_rewriter_object(rewriter, 0, "huge pages that are not whole, or not code");
    else if (sp_first_code_of(image) != rewriter->hugifier.start ||
             !sp_image_is_plain_code(image, rewriter->hugifier.start) ||
             !leads_to(image, rewriter->hugifier, hugifier.next) ||
             !is_made_for(image, rewriter->hugifier, &hugifier))
        sp_rewriter_object(rewriter, 0, "a wrong routine for huge pages");
}

static void check_way_in(struct sp_rewriter *rewriter, uint64_t old, uint64_t moved)
{
    bool is_diverted =
        moved == rewriter->hugifier.start && moved && old == sp_first_code_of(rewriter->image);
    if (!is_diverted && moved != sp_rewriter_follow(rewriter, old))
        sp_rewriter_object(rewriter, old, "another entry point");
}

void sp_rewriter_check_start(struct sp_rewriter *rewriter, const struct sp_image *image)
{
    static const int64_t tags[] = {DT_INIT, DT_FINI};
    check_way_in(rewriter, rewriter->image->header.e_entry, image->header.e_entry);
    for (size_t number = 0; number < SP_COUNT_OF(tags); number++)
        check_way_in(rewriter, sp_image_dynamic_entry(rewriter->image, tags[number]).value,
                     sp_image_dynamic_entry(image, tags[number]).value);
    if (rewriter->huge_pages.end)
        check_hugifier(rewriter, image);
}
