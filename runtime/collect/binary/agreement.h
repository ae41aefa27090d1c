/* Tests recorded addresses against the code of a binary. */
#ifndef SP_COLLECT_BINARY_AGREEMENT_H
#define SP_COLLECT_BINARY_AGREEMENT_H

#include "collect/binary/address_spaces.h"

/* The percentage of the counts that agree with the code, were the addresses at PLACEMENT: of
 * branches that start at a branch instruction, or without those, of samples that start an
 * instruction. */
double sp_collect_agreement(const struct sp_address_profile *addresses,
                            struct sp_placement placement, const struct sp_elf *elf);

/* Looks for the one move by whole pages after which the addresses fit the code beyond chance. */
bool sp_collect_find_placement(const struct sp_address_profile *addresses, const struct sp_elf *elf,
                               struct sp_placement *placement);

/* Whether a high agreement shows that ELF is the recorded binary, and not merely that it may be. */
bool sp_collect_can_prove(const struct sp_address_profile *addresses, const struct sp_elf *elf);

/* Whether the addresses are aligned as those of ELF's processor cannot be, or would hardly be. */
bool sp_collect_is_of_other_processor(const struct sp_address_profile *addresses,
                                      const struct sp_elf *elf);

#endif
