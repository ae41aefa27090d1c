/* The part of the self-check for .sframe.
 *
 * The new section is read back, and must be what a stack tracer can find and search.  Every byte of
 * code must have the row that it had, and code that had none must not gain one. */
#include "dwarf/sframe.h"
#include "rewrite/rewriter.h"

struct checker {
    const struct sp_rewriter *rewriter;
    struct sp_sframe before;
    struct sp_sframe after;
    uint64_t failure_address; /* in the old file */
};

static bool states_agree(struct sp_sframe_state before, struct sp_sframe_state after)
{
    if (!before.entry || !after.entry)
        return before.entry == after.entry;
    return before.entry->kind == after.entry->kind && sp_sframe_rows_agree(before.row, after.row);
}

static bool check_copy(struct checker *checker, struct sp_span old, uint64_t moved)
{
    while (old.start < old.end) {
        struct sp_sframe_state before = sp_sframe_state_at(&checker->before, old.start);
        struct sp_sframe_state after = sp_sframe_state_at(&checker->after, moved);
        checker->failure_address = old.start;
        if (!states_agree(before, after))
            return false;
        uint64_t size = SP_MIN(SP_MIN(before.end, old.end) - old.start, after.end - moved);
        old.start += size;
        moved += size;
    }
    return true;
}

/* A stub runs in the state of the code that it stands for. */
static bool check_tail(const struct checker *checker, struct sp_span tail,
                       struct sp_sframe_state state)
{
    const struct sp_rewriter *rewriter = checker->rewriter;
    size_t stub = SP_ARRAY_SEARCH(&rewriter->stubs, tail.start);
    for (uint64_t address = tail.start; address < tail.end; address++) {
        if (stub < rewriter->stubs.count && rewriter->stubs.items[stub].new_address == address)
            state = sp_sframe_state_at(&checker->before, rewriter->stubs.items[stub++].old_address);
        if (!states_agree(state, sp_sframe_state_at(&checker->after, address)))
            return false;
    }
    return true;
}

/* Jumps and padding after the body stand for the old jump, or for the step to the next instruction.
 * If that was another entry's, the old table has nothing to compare them with. */
static bool check_piece(struct checker *checker, const struct sp_piece *piece)
{
    uint64_t body_end = piece->old_address + piece->copied;
    if (!check_copy(checker, (struct sp_span){piece->old_address, body_end}, piece->new_address))
        return false;
    struct sp_sframe_state before = sp_sframe_state_at(&checker->before, body_end);
    if (piece->old_size == piece->copied &&
        sp_sframe_state_at(&checker->before, body_end - 1).entry != before.entry)
        return true;
    uint64_t moved = piece->new_address;
    return check_tail(checker, (struct sp_span){moved + piece->copied, moved + piece->new_size},
                      before);
}

static bool check_what_stayed(struct checker *checker, uint64_t address, uint64_t size)
{
    const struct sp_spans *vacated = &checker->rewriter->address_map.vacated;
    uint64_t end = address + size;
    for (size_t number = sp_spans_from(vacated, address);
         number < vacated->count && vacated->items[number].start < end; number++) {
        if (!check_copy(checker, (struct sp_span){address, vacated->items[number].start}, address))
            return false;
        address = vacated->items[number].end;
    }
    return check_copy(checker, (struct sp_span){address, end}, address);
}

static bool check_rows(struct checker *checker)
{
    const struct sp_address_map *address_map = &checker->rewriter->address_map;
    const struct sp_program *program = checker->rewriter->program;
    for (size_t number = 0; number < address_map->pieces.count; number++) {
        if (!check_piece(checker, &address_map->pieces.items[number]))
            return false;
    }
    for (size_t number = 0; number < checker->before.entries.count; number++) {
        const struct sp_sframe_entry *entry = &checker->before.entries.items[number];
        if (!check_what_stayed(checker, entry->address, entry->size))
            return false;
    }
    /* Functions that had no entry. */
    for (size_t number = 0; number < program->functions.count; number++) {
        const struct sp_part *part = &program->functions.items[number].parts[0];
        if (!program->image.arch->is_padding(part->bytes, part->size) &&
            !check_what_stayed(checker, part->address, 1))
            return false;
    }
    return true;
}

static const Elf64_Phdr *find_header(const struct sp_image *image)
{
    for (uint32_t number = 0; number < image->segment_count; number++) {
        if (image->segments[number].p_type == SP_SEGMENT_SFRAME)
            return &image->segments[number];
    }
    return NULL;
}

static bool can_be_found(const struct sp_image *old, const struct sp_image *image,
                         const struct sp_section *section)
{
    const Elf64_Phdr *segment = find_header(image);
    const Elf64_Shdr *header = &section->header;
    if (sp_image_bytes_at(image, header->sh_addr, header->sh_size) != section->bytes)
        return false;
    if (!segment)
        return !find_header(old);
    return segment->p_vaddr == header->sh_addr && segment->p_offset == header->sh_offset &&
           segment->p_filesz == header->sh_size && segment->p_memsz == header->sh_size;
}

static const char *find_fault(struct checker *checker, const struct sp_image *image)
{
    const struct sp_image *old_image = checker->rewriter->image;
    const struct sp_section *old = sp_sframe_section(old_image);
    const struct sp_section *section = sp_sframe_section(image);
    struct sp_error error;
    if (!old)
        return NULL;
    checker->failure_address = old->header.sh_addr;
    if (!section)
        return find_header(image) ? "a program header for an .sframe that is gone" : NULL;
    if (!sp_sframe_read(&checker->before, old_image, old, &error) ||
        !sp_sframe_read(&checker->after, image, section, &error) || !checker->after.was_in_order ||
        checker->before.header.version != checker->after.header.version ||
        checker->before.header.fixed_frame_offset != checker->after.header.fixed_frame_offset ||
        checker->before.header.fixed_return_offset != checker->after.header.fixed_return_offset)
        return "a damaged .sframe";
    if (!can_be_found(old_image, image, section))
        return "a wrong program header for .sframe";
    return check_rows(checker) ? NULL : "another row in .sframe";
}

const char *sp_rewriter_check_sframe(const struct sp_rewriter *rewriter,
                                     const struct sp_image *image, uint64_t *old_address)
{
    struct checker checker = {.rewriter = rewriter};
    const char *failure = find_fault(&checker, image);
    *old_address = checker.failure_address;
    sp_sframe_destroy(&checker.before);
    sp_sframe_destroy(&checker.after);
    return failure;
}
