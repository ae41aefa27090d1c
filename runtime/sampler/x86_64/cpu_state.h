/* The registers of the emulated x86-64 processor, and the form in which it runs instructions. */
#ifndef SP_SAMPLER_X86_64_CPU_STATE_H
#define SP_SAMPLER_X86_64_CPU_STATE_H

#include <ucontext.h>

#include "sampler/emulator/memory.h"

/* A general operand is a byte offset into the registers, so that AH is just RAX + 1. */
enum sp_general_operand {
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
    SP_LONGEST_INSTRUCTION = 15,
    /* The decoder reads through one with too many prefixes, but never this far. */
    SP_DECODER_REACH = 48
};

union sp_vector {
    uint8_t bytes[64];
    uint64_t quadwords[8];
};

struct sp_machine {
    uint64_t registers[SP_FS_BASE / 8 + 1];
    uint64_t next; /* the address of the next instruction */
    uint64_t conditions;
    uint32_t flags;
    bool has_branched;
    bool is_backward; /* the direction flag */
    /* Many bursts need none of these, so they are copied from SAVED_STATE when first used. */
    bool has_vectors;
    bool has_x87;
    const struct _libc_fpstate *saved_state;
    uint64_t masks[8];
    uint32_t vector_control;     /* MXCSR */
    uint32_t unknown_exceptions; /* its flags that an element outside a mask may have set */
    _Alignas(64) union sp_vector vectors[32];
    struct _libc_fpstate x87;
    struct sp_memory memory;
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

void sp_machine_import_vectors(struct sp_machine *machine);

SP_INLINE _Noreturn void sp_machine_stop(struct sp_machine *machine, enum sp_stop reason)
{
    sp_escape_stop(&machine->memory.escape, reason);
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

/* A general register, or the instruction's memory operand. */
SP_INLINE uint64_t sp_machine_operand(struct sp_machine *machine,
                                      const struct sp_emulated_instruction *instruction,
                                      unsigned operand, unsigned size)
{
    if (operand == SP_MEMORY)
        return sp_memory_load(&machine->memory, sp_machine_address(machine, instruction), size);
    return sp_machine_get(machine, operand) & sp_size_mask(size);
}

SP_INLINE void sp_machine_result(struct sp_machine *machine,
                                 const struct sp_emulated_instruction *instruction,
                                 unsigned operand, unsigned size, uint64_t value)
{
    if (operand == SP_MEMORY)
        sp_memory_store(&machine->memory, sp_machine_address(machine, instruction), size, value);
    else
        sp_machine_set(machine, operand, size, value);
}

#endif
