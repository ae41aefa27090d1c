/* Without relocations, looks for distances to code in the data.
 *
 * A distance counts from the start of a table whose address code takes, as in a switch, or from its
 * own place, as in XRay's map, an exception fixup or a static key.  What a graph has not claimed as
 * a jump table pins the function that it leads into.  A false find only costs one function. */
#include <string.h>

#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

enum {
    DISTANCE_SIZE = 4,
};

/* Zero unless the distance at PLACE leads from BASE into a function. */
static uint64_t target_of(const struct sp_rewriter *rewriter, uint64_t base, uint64_t place)
{
    const uint8_t *bytes = sp_image_bytes_at(rewriter->image, place, DISTANCE_SIZE);
    uint64_t target = bytes ? base + (uint64_t)sp_load_signed(bytes, DISTANCE_SIZE) : 0;
    return sp_program_function_at(rewriter->program, target) == SP_NONE ? 0 : target;
}

/* Entries keep their addresses. */
static void pin_inside(struct sp_rewriter *rewriter, uint64_t target)
{
    uint32_t function = sp_program_function_at(rewriter->program, target);
    if (target != rewriter->program->functions.items[function].parts[0].address)
        sp_rewriter_leave_alone(rewriter, function, SP_SKIP_INNER_REFERENCE);
}

static void pin_from_tables(struct sp_rewriter *rewriter, const struct sp_spans *claimed)
{
    const struct sp_addresses *anchors = &rewriter->program->pointers.anchors;
    for (size_t number = 0; number < anchors->count; number++) {
        uint64_t table = anchors->items[number];
        uint64_t end = number + 1 < anchors->count ? anchors->items[number + 1] : UINT64_MAX;
        if (sp_program_function_at(rewriter->program, table) != SP_NONE)
            continue;
        for (uint64_t place = table; place + DISTANCE_SIZE <= end; place += DISTANCE_SIZE) {
            if (sp_spans_hold(claimed, place))
                continue;
            uint64_t target = target_of(rewriter, table, place);
            if (!target)
                break;
            pin_inside(rewriter, target);
        }
    }
}

static bool starts_instruction(const struct sp_rewriter *rewriter, struct sp_decoder **decoder,
                               uint64_t address)
{
    const struct sp_program *program = rewriter->program;
    struct sp_code code =
        sp_part_code(&program->parts.items[sp_program_part_from(program, address)]);
    struct sp_decoded decoded;
    while (code.address < address && rewriter->arch->decode(decoder, code, &decoded))
        code = sp_code_after(code, decoded.instruction.size);
    return code.address <= address;
}

/* Among ordinary data a find is likelier to be chance, so there it takes two, each of which names
 * an instruction. */
static void pin_from_records(struct sp_rewriter *rewriter, const struct sp_section *section,
                             const struct sp_spans *claimed)
{
    bool is_ordinary =
        strncmp(section->name, ".rodata", 7) == 0 || strncmp(section->name, ".data", 5) == 0;
    struct sp_decoder *decoder = NULL;
    uint64_t last_place = 0;
    uint64_t last_target = 0;
    for (uint64_t place = section->header.sh_addr; place + DISTANCE_SIZE <= sp_section_end(section);
         place += DISTANCE_SIZE) {
        uint64_t target = target_of(rewriter, place, place);
        if (!target || sp_spans_hold(claimed, place) ||
            (is_ordinary && !starts_instruction(rewriter, &decoder, target)))
            continue;
        bool has_neighbour = last_target && place - last_place <= RECORD_LIMIT;
        if (has_neighbour)
            pin_inside(rewriter, last_target);
        if (has_neighbour || !is_ordinary)
            pin_inside(rewriter, target);
        last_place = place;
        last_target = target;
    }
    rewriter->arch->free_decoder(decoder);
}

void sp_rewriter_pin_from_guesses(struct sp_rewriter *rewriter)
{
    struct sp_spans claimed = {0};
    sp_rewriter_list_jump_tables(rewriter, &claimed);
    pin_from_tables(rewriter, &claimed);
    for (uint32_t number = 0; number < rewriter->image->section_count; number++) {
        const struct sp_section *section = &rewriter->image->sections[number];
        if (section->header.sh_type == SHT_PROGBITS && !sp_section_is_unwind_table(section) &&
            (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
            strcmp(section->name, ".gcc_except_table") != 0)
            pin_from_records(rewriter, section, &claimed);
    }
    SP_ARRAY_DESTROY(&claimed);
}
