/* How often each instruction ran, from the ranges that ran straight through. */
#ifndef SP_DISASM_COVERAGE_H
#define SP_DISASM_COVERAGE_H

#include "elf/linked_file.h"
#include "profile/levels/addresses.h"

/* The count holds from ADDRESS up to the next step. */
struct sp_coverage_step {
    uint64_t address;
    uint64_t count;
};

struct sp_coverage {
    SP_ARRAY(struct sp_coverage_step) steps;
};

static inline bool sp_addresses_are_traced(const struct sp_address_profile *addresses)
{
    return addresses->ranges.count || addresses->branches.count;
}

/* ADDRESSES are virtual.  A range that leaves its function is a glitch, and is left out. */
struct sp_coverage sp_coverage_make(const struct sp_address_profile *addresses,
                                    const struct sp_elf *elf);
void sp_coverage_destroy(struct sp_coverage *coverage);

/* The highest count of any instruction that starts in [BEGIN, END). */
uint64_t sp_coverage_maximum(const struct sp_coverage *coverage, uint64_t begin, uint64_t end);

#endif
