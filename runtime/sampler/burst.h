/* One burst: runs ahead of an interrupted thread, and puts its taken branches into the table. */
#ifndef SP_SAMPLER_BURST_H
#define SP_SAMPLER_BURST_H

#include "sampler/objects.h"
#include "sampler/x86_64/cpu_state.h"

enum {
    SP_BLOCK_BUCKETS = 16384,
    SP_MOST_CACHE_ENTRIES = 65536
};

/* Stands before the decoded instructions up to and including the next branch. */
struct sp_block {
    uint64_t key;           /* the address and the identity of its object */
    uint16_t successors[2]; /* where it last led without and with a branch */
    uint16_t count;
    uint16_t size; /* of the code */
};

union sp_cache_entry {
    struct sp_block block;
    struct sp_emulated_instruction instruction;
};

/* Ready for use when zeroed and given a capacity and a window. */
struct sp_burst {
    struct sp_objects objects;
    struct sp_loaded_object object; /* the one that the machine is in */
    struct sp_slot slot;
    uint32_t cache_capacity;
    bool has_filled_cache;
    uint32_t cache_size; /* the last entry in use; entry 0 is an empty block */
    uint32_t last_block;
    struct sp_machine machine;
    uint16_t buckets[SP_BLOCK_BUCKETS];
    union sp_cache_entry cache[];
};

/* Fills up to PARTS slots, which together stand for INTERVAL nanoseconds.  Must run under the
 * guard of BURST's machine.  False if the table passes it over. */
bool sp_burst_take(struct sp_burst *burst, const ucontext_t *context, unsigned parts,
                   uint32_t interval);

#endif
