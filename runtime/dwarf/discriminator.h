/* What compilers pack into a DWARF discriminator. */
#ifndef SP_DWARF_DISCRIMINATOR_H
#define SP_DWARF_DISCRIMINATOR_H

#include <stdint.h>

enum sp_discriminator_style {
    SP_DISCRIMINATOR_PLAIN,
    SP_DISCRIMINATOR_LLVM,
    SP_DISCRIMINATOR_GCC_16,
};

struct sp_discriminator {
    uint32_t base;   /* tells the blocks of one line apart; profiles hold only this */
    uint32_t factor; /* runs of the source for one run of the code, after unrolling; at least 1 */
    uint32_t copy;   /* the counts of different copies add up */
};

/* PRODUCER is a unit's DW_AT_producer, and may be null. */
enum sp_discriminator_style sp_discriminator_style(const char *producer);

struct sp_discriminator sp_discriminator_decode(enum sp_discriminator_style style, uint32_t value);

#endif
