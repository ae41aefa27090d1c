/* The part of the self-check for literal pools.  That each load names the new place of its constant
 * is checked with the instruction, and that each pointer has been corrected, with the others. */
#include "rewrite/rewriter.h"

enum {
    /* Only a fixed executable has addresses in its pools, and they fit in this. */
    WORD = sizeof(uint32_t)
};

static bool holds_the_same(const struct sp_rewriter *rewriter, const struct sp_image *image,
                           uint64_t place)
{
    const uint8_t *after = sp_image_bytes_at(image, sp_rewriter_follow(rewriter, place), WORD);
    if (!after)
        return false;
    uint64_t old = (uint64_t)sp_load_signed(sp_image_bytes_at(rewriter->image, place, WORD), WORD);
    uint64_t value = (uint64_t)sp_load_signed(after, WORD);
    const struct sp_moved_table *table = sp_rewriter_moved_table(rewriter, place, old);
    if (table)
        return value == table->new_address;
    return value == old || value == sp_rewriter_follow(rewriter, old);
}

void sp_rewriter_check_pool(struct sp_rewriter *rewriter, const struct sp_image *image,
                            struct sp_span old)
{
    for (uint64_t place = old.start; place < old.end; place += WORD) {
        if (!holds_the_same(rewriter, image, place))
            sp_rewriter_object(rewriter, place, "another constant in a literal pool");
    }
}
