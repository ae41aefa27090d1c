/* What linkers add to code for an erratum of the processor.  They take one instruction out of a
 * sequence, and jump to a veneer that runs it and jumps back:
 *
 *     f:  adrp  x0, data              veneer:  ldr  x0, [x0, 8]
 *         str   x1, [sp]                       b    1f
 *         b     veneer
 *     1:  ...
 *
 * In a graph the jump stands for that instruction. */
#ifndef SP_DISASM_VENEERS_H
#define SP_DISASM_VENEERS_H

#include "disasm/program.h"

/* The veneer that the instruction at SITE jumps to; zero if it is no such jump. */
uint64_t sp_veneer_of(const struct sp_image *image, uint64_t site);

/* The reverse, for a PART that is nothing but a veneer. */
uint64_t sp_veneer_site(const struct sp_image *image, const struct sp_part *part);

/* Whether the bytes from START to END, which are in no function, are of the pages that bfd keeps
 * for veneers.  Those start with a jump over them, and also hold veneers that were not needed after
 * all. */
bool sp_is_veneer_room(const struct sp_image *image, uint64_t start, uint64_t end);

#endif
