/* One burst: runs ahead of an interrupted thread, and puts its taken branches into the table. */
#ifndef SP_SAMPLER_BURST_H
#define SP_SAMPLER_BURST_H

#include "sampler/machine.h"
#include "sampler/objects.h"

enum {
    SP_BLOCK_BUCKETS = 4096,
    SP_DECODED_LIMIT = 16384
};

/* Decoded instructions up to and including the next branch. */
struct sp_block {
    uint64_t key; /* the address and the identity of its object */
    uint32_t first;
    uint16_t count;
    uint16_t size; /* of the code */
};

struct sp_burst {
    struct sp_objects objects;
    struct sp_loaded_object object; /* the one that the machine is in */
    struct sp_slot slot;
    uint32_t decoded_count;
    struct sp_machine machine;
    struct sp_block blocks[SP_BLOCK_BUCKETS];
    struct sp_instruction decoded[SP_DECODED_LIMIT];
};

/* Fills up to PARTS slots, which together stand for INTERVAL nanoseconds.  Must run under the
 * guard of BURST's machine.  A zeroed burst is ready for use. */
void sp_burst_take(struct sp_burst *burst, const ucontext_t *context, unsigned parts,
                   uint32_t interval);

#endif
