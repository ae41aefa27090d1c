/* Deals with fields that cannot reach across a whole file.
 *
 * The sizes of fragments are settled before their places, so all is judged by the span that new
 * code may take.  The end of that is an estimate.  Should it prove too low, the field is not
 * written, and the self-check has its function left alone. */
#include <string.h>

#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

static struct sp_span span_of_old_code(const struct sp_image *image)
{
    struct sp_span span = {UINT64_MAX, 0};
    for (uint32_t number = 0; number < image->section_count; number++) {
        const struct sp_section *section = &image->sections[number];
        if (section->bytes && (section->header.sh_flags & SHF_EXECINSTR))
            span = (struct sp_span){SP_MIN(span.start, section->header.sh_addr),
                                    SP_MAX(span.end, sp_section_end(section))};
    }
    return span;
}

bool sp_image_needs_veneers(const struct sp_image *image)
{
    struct sp_span code = span_of_old_code(image);
    return image->arch->jump_reach && code.start < code.end &&
           code.end - code.start >= image->arch->jump_reach;
}

static uint64_t estimate_extra_size(const struct sp_rewriter *rewriter, uint64_t old_size)
{
    uint64_t size = rewriter->options.is_random ? old_size : old_size / OVERFLOW_DIVISOR;
    if (rewriter->options.hugifies) /* the segment is aligned twice, and filled up */
        size += old_size + UINT64_C(3) * rewriter->arch->huge_page_size;
    return size + LEAST_OVERFLOW;
}

void sp_rewriter_bound_code(struct sp_rewriter *rewriter)
{
    uint32_t reach = rewriter->arch->jump_reach;
    rewriter->longest_distance = INT32_MAX;
    if (!reach)
        return;
    struct sp_span old = span_of_old_code(rewriter->image);
    uint64_t end =
        rewriter->output.extra_address + estimate_extra_size(rewriter, old.end - old.start);
    rewriter->is_extra_too_far = end - old.start >= reach;
    if (rewriter->is_extra_too_far && !rewriter->is_in_place)
        sp_notes_add(rewriter->notes,
                     "%s: its data puts new code out of a jump's reach of %u MiB, so each function "
                     "keeps its address; allocate the largest arrays at run time",
                     rewriter->image->path, reach >> 20);
    rewriter->is_in_place |= rewriter->is_extra_too_far;
    rewriter->code_bounds = (struct sp_span){old.start, rewriter->is_in_place ? old.end : end};
    rewriter->longest_distance = (int64_t)(rewriter->code_bounds.end - old.start);
}

bool sp_reference_can_widen(const struct sp_program *program, const struct sp_reference *reference)
{
    const struct sp_pointers *pointers = &program->pointers;
    size_t number = SP_ARRAY_SEARCH(&pointers->in_code, reference->instruction);
    struct sp_decoded before;
    return reference->field.is_relative && reference->field.share == SP_WHOLE_ADDRESS &&
           number < pointers->in_code.count &&
           pointers->in_code.items[number].place == reference->instruction &&
           pointers->in_code.items[number].share == SP_REST_OF_ADDRESS &&
           sp_image_decode(&program->image, reference->instruction - program->image.arch->unit,
                           &before) &&
           before.instruction.kind == SP_INSTRUCTION_NOP;
}

static bool reaches(const struct sp_rewriter *rewriter, const struct sp_reference *reference,
                    uint64_t address, uint64_t target)
{
    uint8_t copy[SP_INSTRUCTION_SIZE_LIMIT];
    size_t size = reference->field.instruction_size;
    memcpy(copy, sp_image_bytes_at(rewriter->image, reference->instruction, size), size);
    return rewriter->arch->write_field(copy, address, reference->field, target);
}

/* Where an instruction that is at ADDRESS may come to lie. */
static struct sp_span places_of(const struct sp_rewriter *rewriter, uint64_t address)
{
    const struct sp_program *program = rewriter->program;
    if (sp_program_function_at(program, address) == SP_NONE)
        return (struct sp_span){address, address};
    const struct sp_part *part = &program->parts.items[sp_program_part_from(program, address)];
    return rewriter->is_in_place ? (struct sp_span){part->address, part->address + part->size}
                                 : rewriter->code_bounds;
}

static bool reaches_from_anywhere(const struct sp_rewriter *rewriter,
                                  const struct sp_reference *reference)
{
    struct sp_span sources = places_of(rewriter, reference->instruction);
    struct sp_span targets = places_of(rewriter, reference->target);
    return reaches(rewriter, reference, sources.start, targets.end) &&
           reaches(rewriter, reference, sources.end, targets.start);
}

bool sp_rewriter_reaches_pools(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (reference->use == SP_USE_LITERAL && reference->field.is_near &&
            !reaches_from_anywhere(rewriter, reference))
            return false;
    }
    return true;
}

bool sp_rewriter_keeps_reach(const struct sp_rewriter *rewriter, const struct sp_cfg *cfg)
{
    for (size_t number = 0; rewriter->arch->jump_reach && number < cfg->references.count;
         number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (!reference->field.is_near || reference->field.is_transfer ||
            reference->use == SP_USE_LITERAL)
            continue;
        const struct sp_cfg_block *block =
            &cfg->blocks.items[sp_cfg_block_at(cfg, reference->instruction)];
        if (reference->instruction > block->address &&
            sp_reference_can_widen(rewriter->program, reference))
            continue;
        if (!reaches_from_anywhere(rewriter, reference))
            return false;
    }
    return true;
}
