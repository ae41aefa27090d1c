/* Raw counts that fit one exact binary, by address. */
#ifndef SP_PROFILE_LEVELS_ADDRESSES_H
#define SP_PROFILE_LEVELS_ADDRESSES_H

#include <stdint.h>

#include "base/array.h"

/* The end of a branch that lies in another object. */
#define SP_ADDRESS_OUTSIDE UINT64_MAX

enum sp_address_space {
    SP_ADDRESSES_VIRTUAL,      /* link-time addresses */
    SP_ADDRESSES_FILE_OFFSETS, /* what is known without the binary at hand */
    SP_ADDRESSES_TEXT_OFFSETS, /* from the page on which the first executable segment starts */
};

/* A taken branch, call or return. */
struct sp_branch {
    uint64_t from;
    uint64_t to;
    uint64_t count;
    uint64_t mispredicted;
};

/* How a range was entered, which only BOLT's pre-aggregated files tell. */
enum sp_range_entry {
    SP_RANGE_ENTRY_ANY,
    SP_RANGE_ENTRY_OUTSIDE, /* from another object */
    SP_RANGE_ENTRY_RETURN,
};

/* Code that ran straight through; LAST is the address of its last instruction. */
struct sp_range {
    uint64_t first;
    uint64_t last;
    uint64_t count;
    enum sp_range_entry entry;
};

struct sp_sample {
    uint64_t address;
    uint64_t count;
};

struct sp_address_profile {
    enum sp_address_space space;
    SP_ARRAY(struct sp_branch) branches;
    SP_ARRAY(struct sp_range) ranges;
    SP_ARRAY(struct sp_sample) samples;
    /* The calls on sampled stacks: from a byte of the call, to where the callee then was. */
    SP_ARRAY(struct sp_branch) callers;
};

/* Sorts each list and adds up equal entries. */
void sp_address_profile_normalise(struct sp_address_profile *profile);

void sp_address_profile_destroy(struct sp_address_profile *profile);

#endif
