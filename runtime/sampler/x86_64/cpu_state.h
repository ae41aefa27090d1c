/* An x86-64 machine that runs ahead of a thread without touching it.
 *
 * The registers are a copy, loads read the process's memory, and stores go to private copies of
 * the cache lines that they hit.  Whatever cannot be carried out exactly stops the machine; its
 * one guess is SP_PAGE_BLANK. */
#ifndef SP_SAMPLER_X86_64_CPU_STATE_H
#define SP_SAMPLER_X86_64_CPU_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "sampler/pages.h"
#include "sampler/table.h"

#define SP_INLINE static inline __attribute__((always_inline))

/* A general operand is a byte offset into the registers, so that AH is just RAX + 1. */
enum sp_operand {
    SP_RAX = 0,
    SP_RCX = 8,
    SP_RDX = 16,
    SP_RSP = 32,
    SP_RBP = 40,
    SP_RSI = 48,
    SP_RDI = 56,
    SP_ZERO = 128,
    SP_FS_BASE = 136,
    SP_MEMORY = 255
};

enum sp_flag {
    SP_CARRY = 1 << 0,
    SP_PARITY = 1 << 2,
    SP_IS_ZERO = 1 << 6,
    SP_SIGN = 1 << 7,
    SP_OVERFLOW = 1 << 11,
    SP_FLAGS = SP_CARRY | SP_PARITY | SP_IS_ZERO | SP_SIGN | SP_OVERFLOW
};

#define SP_EXCEPTION_MASKS 0x1f80U /* in MXCSR */

enum {
    SP_LINE_SIZE = 64,
    SP_LINE_LIMIT = 1024,
    SP_LINE_BUCKETS = 2048
};

union sp_vector {
    uint8_t bytes[64];
    uint64_t quadwords[8];
};

/* Line 0 is never used, so that 0 can mean an empty bucket. */
struct sp_stores {
    uint32_t count;
    uint16_t buckets[SP_LINE_BUCKETS];
    uint16_t bucket_of[SP_LINE_LIMIT];
    uint64_t addresses[SP_LINE_LIMIT];
    _Alignas(SP_LINE_SIZE) uint8_t lines[SP_LINE_LIMIT][SP_LINE_SIZE];
};

struct sp_machine {
    uint64_t registers[SP_FS_BASE / 8 + 1];
    uint64_t next; /* the address of the next instruction */
    uint32_t flags;
    bool has_branched;
    bool is_backward; /* the direction flag */
    /* Many bursts need none of these, so they are copied from SAVED_STATE when first used. */
    bool has_vectors;
    bool has_x87;
    const struct _libc_fpstate *saved_state;
    enum sp_burst_end end;
    void *exit[5]; /* for __builtin_longjmp() */
    uint64_t masks[8];
    uint32_t vector_control;     /* MXCSR */
    uint32_t unknown_exceptions; /* its flags that an element outside a mask may have set */
    _Alignas(64) union sp_vector vectors[32];
    struct _libc_fpstate x87;
    struct sp_pages pages;
    struct sp_stores stores;
};

struct sp_emulated_instruction;
typedef void sp_execute(struct sp_machine *machine,
                        const struct sp_emulated_instruction *instruction);

#define SP_EXECUTE(name)                                                                           \
    static void name(struct sp_machine *machine, const struct sp_emulated_instruction *instruction)

struct sp_emulated_instruction {
    sp_execute *execute;
    uint64_t displacement;
    union {
        uint64_t immediate; /* added to a source, which is SP_ZERO if there is no other */
        struct {
            uint32_t stub;    /* offset of the native code that does the work */
            uint16_t form;    /* place in the table of vector instructions */
            uint8_t selector; /* the immediate byte */
            uint8_t width;    /* of the vectors, in bytes */
        };
    };
    uint8_t base, index, scale, segment;
    uint8_t destination, source, third;
    uint8_t size;
    uint8_t source_size;
    uint8_t condition;
    uint8_t mask;
    uint8_t element_size;  /* of the result */
    uint8_t element_count; /* how many of them the mask governs */
    uint8_t length;
    bool is_legacy : 1; /* leaves the upper part of a vector register alone */
    bool is_zeroing : 1;
    bool is_broadcast : 1;
    bool is_quiet : 1;     /* raises no floating-point exception */
    unsigned rounding : 2; /* of a quiet instruction, as in MXCSR */
    bool ends_block : 1;
};

/* Takes over the state that a signal has saved in CONTEXT, and forgets all stores. */
void sp_machine_start(struct sp_machine *machine, const ucontext_t *context);

/* Calls WORK, and tells why it was stopped, or SP_END_NONE if it returned. */
enum sp_burst_end sp_machine_try(struct sp_machine *machine, void (*work)(void *), void *argument);

/* Leaves the innermost sp_machine_try(). */
_Noreturn void sp_machine_stop(struct sp_machine *machine, enum sp_burst_end end);

void sp_machine_import_vectors(struct sp_machine *machine);

void sp_machine_read(struct sp_machine *machine, uint64_t address, void *bytes, size_t size);
void sp_machine_write(struct sp_machine *machine, uint64_t address, const void *bytes, size_t size);

/* The private copy of the line around ADDRESS, made if there is none. */
uint8_t *sp_machine_own_line(struct sp_machine *machine, uint64_t address);

/* The low SIZE bytes. */
SP_INLINE uint64_t sp_size_mask(unsigned size)
{
    return UINT64_MAX >> (64 - 8 * size);
}

SP_INLINE int64_t sp_sign_extend(uint64_t value, unsigned size)
{
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

SP_INLINE uint64_t sp_word_at(const void *place)
{
    uint64_t word;
    memcpy(&word, place, sizeof word);
    return word;
}

/* Replaces the CHANGED bits of the word at PLACE. */
SP_INLINE void sp_word_merge(void *place, uint64_t changed, uint64_t value)
{
    uint64_t word = (sp_word_at(place) & ~changed) | value;
    memcpy(place, &word, sizeof word);
}

SP_INLINE uint64_t sp_machine_get(const struct sp_machine *machine, unsigned operand)
{
    return sp_word_at((const uint8_t *)machine->registers + operand);
}

/* Writing four bytes clears the other four; writing fewer leaves the rest. */
SP_INLINE void sp_machine_set(struct sp_machine *machine, unsigned operand, unsigned size,
                              uint64_t value)
{
    uint64_t mask = sp_size_mask(size);
    sp_word_merge((uint8_t *)machine->registers + operand, mask | -(uint64_t)(size >= 4),
                  value & mask);
}

SP_INLINE uint64_t sp_machine_address(const struct sp_machine *machine,
                                      const struct sp_emulated_instruction *instruction)
{
    return sp_machine_get(machine, instruction->base) + instruction->displacement +
           (sp_machine_get(machine, instruction->index) << instruction->scale) +
           sp_machine_get(machine, instruction->segment);
}

SP_INLINE unsigned sp_line_bucket(uint64_t address)
{
    return address / SP_LINE_SIZE % SP_LINE_BUCKETS;
}

/* Loads and stores move the word of the line that holds the operand, whatever its size, since a
 * choice by size would be mispredicted.  This is where that word starts. */
SP_INLINE unsigned sp_word_offset(unsigned offset)
{
    return offset < SP_LINE_SIZE - 8 ? offset : SP_LINE_SIZE - 8;
}

SP_INLINE uint64_t sp_machine_load(struct sp_machine *machine, uint64_t address, unsigned size)
{
    const struct sp_stores *stores = &machine->stores;
    unsigned offset = address % SP_LINE_SIZE;
    unsigned line = stores->buckets[sp_line_bucket(address)];
    uint64_t start = address - offset;
    uint64_t is_owned = -(uint64_t)(line != 0);
    if (((stores->addresses[line] ^ start) & is_owned) | (offset + size > SP_LINE_SIZE) |
        !sp_pages_have(&machine->pages, address)) {
        uint64_t value = 0;
        sp_machine_read(machine, address, &value, size);
        return value;
    }
    start ^= (start ^ (uintptr_t)stores->lines[line]) & is_owned;
    unsigned word = sp_word_offset(offset);
    return sp_word_at((const uint8_t *)start + word) >> 8 * (offset - word) & sp_size_mask(size);
}

SP_INLINE void sp_machine_store(struct sp_machine *machine, uint64_t address, unsigned size,
                                uint64_t value)
{
    struct sp_stores *stores = &machine->stores;
    unsigned offset = address % SP_LINE_SIZE;
    if (offset + size > SP_LINE_SIZE) {
        uint64_t bytes = value;
        sp_machine_write(machine, address, &bytes, size);
        return;
    }
    unsigned line = stores->buckets[sp_line_bucket(address)];
    uint8_t *bytes = stores->addresses[line] == address - offset
                         ? stores->lines[line]
                         : sp_machine_own_line(machine, address);
    unsigned word = sp_word_offset(offset);
    unsigned shift = 8 * (offset - word);
    uint64_t mask = sp_size_mask(size);
    sp_word_merge(bytes + word, mask << shift, (value & mask) << shift);
}

/* A general register, or the instruction's memory operand. */
SP_INLINE uint64_t sp_machine_operand(struct sp_machine *machine,
                                      const struct sp_emulated_instruction *instruction,
                                      unsigned operand, unsigned size)
{
    if (operand == SP_MEMORY)
        return sp_machine_load(machine, sp_machine_address(machine, instruction), size);
    return sp_machine_get(machine, operand) & sp_size_mask(size);
}

SP_INLINE void sp_machine_result(struct sp_machine *machine,
                                 const struct sp_emulated_instruction *instruction,
                                 unsigned operand, unsigned size, uint64_t value)
{
    if (operand == SP_MEMORY)
        sp_machine_store(machine, sp_machine_address(machine, instruction), size, value);
    else
        sp_machine_set(machine, operand, size, value);
}

#endif
