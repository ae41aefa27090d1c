/* What the loader reads of a 64-bit file: its segments and its dynamic section. */
#ifndef SP_ELF_LOADING_H
#define SP_ELF_LOADING_H

#include "elf/image.h"

struct sp_dynamic_entry {
    uint64_t address; /* of the entry itself */
    uint64_t value;
};

/* The first entry with TAG; all zero if there is none. */
struct sp_dynamic_entry sp_image_dynamic_entry(const struct sp_image *image, int64_t tag);

/* Whether ADDRESS is loaded to be read and run, but not written. */
bool sp_image_is_plain_code(const struct sp_image *image, uint64_t address);

/* Whether the loader is asked to let indirect jumps into its code arrive only at landing pads. */
bool sp_image_has_landing_pads(const struct sp_image *image);

#endif
