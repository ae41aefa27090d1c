/* Tells whether addresses were recorded in a binary, where no build id does. */
#ifndef SP_COLLECT_BINARY_IDENTIFY_H
#define SP_COLLECT_BINARY_IDENTIFY_H

#include "elf/linked_file.h"
#include "profile/levels/addresses.h"

/* The percentage of the counts that agree with the code, were the addresses in SPACE: of branches
 * that start at a branch instruction, or without those, of samples that start an instruction. */
double sp_collect_agreement(const struct sp_address_profile *addresses, enum sp_address_space space,
                            const struct sp_elf *elf);

#endif
