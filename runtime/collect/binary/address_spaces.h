/* Moves recorded addresses between the address spaces of one binary. */
#ifndef SP_COLLECT_BINARY_ADDRESS_SPACES_H
#define SP_COLLECT_BINARY_ADDRESS_SPACES_H

#include "elf/linked_file.h"
#include "profile/levels/addresses.h"

/* Where recorded addresses belong in a binary: with SHIFT added, they are in SPACE. */
struct sp_placement {
    enum sp_address_space space;
    uint64_t shift;
};

/* The virtual address for ADDRESS, or SP_ADDRESS_OUTSIDE if it is not in the code. */
uint64_t sp_collect_address(const struct sp_elf *elf, struct sp_placement placement,
                            uint64_t address);

/* Converts ADDRESSES to SPACE, and normalises them.
 * Ranges and samples that are not in the binary's code are dropped, and such an end of a branch
 * becomes SP_ADDRESS_OUTSIDE. */
void sp_collect_locate(struct sp_address_profile *addresses, const struct sp_elf *elf,
                       enum sp_address_space space);

/* The same from PLACEMENT, whatever space they state, to virtual addresses. */
void sp_collect_place(struct sp_address_profile *addresses, struct sp_placement placement,
                      const struct sp_elf *elf);

#endif
