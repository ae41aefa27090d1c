/* Runs ahead of a thread without touching it, from one taken branch to the next.
 *
 * The registers are a copy and memory comes from a source of pages, so the thread may be the
 * caller's own or a stopped one of another process.  Whatever cannot be carried out exactly stops
 * the emulator; its one guess is a blank page.  It makes no system call and allocates nothing.
 *
 * Some instructions are handed to the real processor.  So from the start to the last branch the
 * floating-point environment is the emulator's, and where the thread is about to raise SIGILL the
 * caller may get it.  The handler of that, or of a page that faults, should take the escape. */
#ifndef SP_SAMPLER_EMULATOR_EMULATOR_H
#define SP_SAMPLER_EMULATOR_EMULATOR_H

#include "sampler/processor.h"

/* Stands before the decoded instructions up to and including the next branch. */
struct sp_block {
    uint64_t key;           /* the address, mixed with the identity of its code */
    uint16_t successors[2]; /* where it last led without and with a branch */
    uint16_t count;
    uint16_t size; /* of the code */
};

union sp_cache_entry {
    struct sp_block block;
    struct sp_emulated_instruction instruction;
};

/* Ready for use when zeroed and given a capacity. */
struct sp_emulator {
    uint64_t code_key;
    uint32_t cache_capacity;
    bool has_filled_cache;
    uint32_t cache_size; /* the last entry in use; entry 0 is an empty block */
    union sp_cache_entry *last_block;
    struct sp_machine machine;
    uint16_t buckets[SP_BLOCK_BUCKETS];
    union sp_cache_entry cache[];
};

/* CONTEXT must last until the last branch.  SOURCE will be called with OWNER. */
void sp_emulator_start(struct sp_emulator *emulator, const ucontext_t *context,
                       uint64_t thread_pointer, sp_page_source *source, void *owner);

/* Returns the address of the branch.  Must run in sp_escape_try(), which tells why if it stops. */
uint64_t sp_emulator_run_to_branch(struct sp_emulator *emulator);

/* The address of the next instruction: after a branch, its target. */
static inline uint64_t sp_emulator_place(const struct sp_emulator *emulator)
{
    return emulator->machine.next;
}

#define SP_NO_CONDITIONS 1

/* Below a leading one, whether each conditional move or set on the way to that branch held. */
static inline uint64_t sp_emulator_conditions(const struct sp_emulator *emulator)
{
    return emulator->machine.conditions;
}

static inline struct sp_escape *sp_emulator_escape(struct sp_emulator *emulator)
{
    return &emulator->machine.memory.escape;
}

/* Names the code that runs next.  What was decoded under one IDENTITY is not read again, even after
 * a new start, so other code at the same address needs another. */
static inline void sp_emulator_enter_code(struct sp_emulator *emulator, uint64_t identity)
{
    emulator->code_key = identity * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
