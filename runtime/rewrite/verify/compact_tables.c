/* The part of the self-check for jump tables whose entries are small distances from a label.  The
 * new dispatch is read like any other, and says how its table is to be read. */
#include <string.h>

#include "rewrite/rewriter.h"

enum {
    DISPATCH_SIZE_LIMIT = 16
};

/* Whether the new instructions at MOVED are the old, but for the form of the table. */
static bool read_new_dispatch(const struct sp_rewriter *rewriter, const struct sp_image *image,
                              const struct sp_dispatch *old, uint64_t moved,
                              struct sp_dispatch *dispatch)
{
    const struct sp_arch *arch = rewriter->arch;
    uint64_t start = sp_dispatch_start(old);
    size_t size = old->sum + arch->unit - start;
    struct sp_code code = sp_image_code_at(image, moved);
    uint8_t expected[DISPATCH_SIZE_LIMIT];
    memcpy(expected, sp_image_bytes_at(rewriter->image, start, size), size);
    return arch->read_dispatch(code, size, dispatch) &&
           dispatch->load - moved == old->load - start &&
           arch->write_dispatch(expected, dispatch) && memcmp(expected, code.bytes, size) == 0;
}

bool sp_rewriter_check_compact_table(struct sp_rewriter *rewriter, const struct sp_image *image,
                                     const struct sp_jump_table *old, uint64_t moved)
{
    const struct sp_program *program = rewriter->program;
    uint64_t place = old->dispatch.sum;
    struct sp_jump_table table = *old;
    if (!read_new_dispatch(rewriter, image, &old->dispatch, moved, &table.dispatch))
        return sp_rewriter_object(rewriter, place, "another dispatch through a jump table");
    const struct sp_moved_table *copy = sp_rewriter_moved_table(rewriter, place, old->address);
    if (copy)
        table.address = copy->new_address;
    for (uint32_t entry = 0; entry < old->entry_count; entry++) {
        uint64_t target = sp_jump_table_target(rewriter->image, old, entry);
        bool is_possible =
            sp_program_function_at(program, target) == sp_program_function_at(program, place);
        if (is_possible &&
            sp_jump_table_target(image, &table, entry) != sp_rewriter_follow(rewriter, target))
            return sp_rewriter_object(rewriter, place, "another entry in a jump table");
    }
    return true;
}
