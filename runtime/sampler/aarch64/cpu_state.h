/* The registers of the emulated AArch64 processor, and the form in which it runs instructions. */
#ifndef SP_SAMPLER_AARCH64_CPU_STATE_H
#define SP_SAMPLER_AARCH64_CPU_STATE_H

#include <ucontext.h>

#include "sampler/emulator/memory.h"

/* Number 31 in an instruction means one of three things, and the decoder settles which. */
enum sp_general_register {
    SP_LINK = 30,
    SP_STACK_POINTER,
    SP_ZERO,
    SP_DISCARD,
    SP_THREAD_POINTER,
    SP_REGISTER_COUNT
};

/* In the order of NZCV, which has them from SP_FLAGS_SHIFT on. */
enum sp_condition_flag {
    SP_OVERFLOW = 1 << 0,
    SP_CARRY = 1 << 1,
    SP_IS_ZERO = 1 << 2,
    SP_NEGATIVE = 1 << 3,
    SP_FLAGS = 15,
    SP_FLAGS_SHIFT = 28
};

#define SP_TRAP_ENABLES 0x9f00U /* in FPCR */

enum {
    SP_LONGEST_INSTRUCTION = 4,
    SP_DECODER_REACH = 4,
    SP_VECTOR_SIZE = 16,
    SP_LONGEST_VECTOR = 256 /* of SVE, in bytes */
};

typedef uint64_t sp_vector __attribute__((vector_size(SP_VECTOR_SIZE)));

/* FPCR and FPSR are those of the real processor, which does the arithmetic. */
struct sp_machine {
    uint64_t registers[SP_REGISTER_COUNT];
    uint64_t next; /* the address of the next instruction */
    uint64_t conditions;
    uint32_t flags;
    uint32_t trap_enables;  /* the program's, which are kept from the real FPCR */
    uint32_t vector_length; /* in bytes; 0 without SVE */
    bool has_branched;
    bool has_upper[32]; /* if not, what SVE adds to that vector register is zero */
    sp_vector vectors[32];
    uint8_t predicates[16][SP_LONGEST_VECTOR / 8];
    uint64_t uppers[32][(SP_LONGEST_VECTOR - SP_VECTOR_SIZE) / 8];
    struct sp_memory memory;
};

struct sp_emulated_instruction;
typedef void sp_execute(struct sp_machine *machine,
                        const struct sp_emulated_instruction *instruction);

#define SP_EXECUTE(name)                                                                           \
    static void name(__attribute__((unused)) struct sp_machine *machine,                           \
                     __attribute__((unused)) const struct sp_emulated_instruction *instruction)

struct sp_emulated_instruction {
    sp_execute *execute;
    uint64_t immediate;
    uint8_t destination, first, second, third; /* Rd or Rt, Rn, Rm or Rs, and Ra or Rt2 */
    union {
        struct {
            uint8_t amount; /* of a shift */
            uint8_t option; /* which shift, extension or other variant */
        };
        uint16_t truth; /* of a condition, with a bit for each value of the flags */
    };
    uint8_t size; /* of the operands, in bytes */
    uint8_t length : 7;
    bool ends_block : 1;
};

/* These set the real FPCR, to which no trap is let through, and the real FPSR. */
void sp_set_float_control(uint64_t control);
void sp_set_float_status(uint64_t status);

SP_INLINE uint64_t sp_float_control(void)
{
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

SP_INLINE uint64_t sp_float_status(void)
{
    uint64_t status;
    __asm__ volatile("mrs %0, fpsr" : "=r"(status));
    return status;
}

SP_INLINE _Noreturn void sp_machine_stop(struct sp_machine *machine, enum sp_stop reason)
{
    sp_escape_stop(&machine->memory.escape, reason);
}

SP_INLINE bool sp_machine_holds(const struct sp_machine *machine,
                                const struct sp_emulated_instruction *instruction)
{
    return instruction->truth >> machine->flags & 1;
}

/* Writing four bytes clears the other four. */
SP_INLINE void sp_machine_result(struct sp_machine *machine,
                                 const struct sp_emulated_instruction *instruction, uint64_t value)
{
    machine->registers[instruction->destination] = value & sp_size_mask(instruction->size);
}

SP_INLINE void sp_machine_set_vector(struct sp_machine *machine, unsigned number, sp_vector value)
{
    machine->vectors[number] = value;
    machine->has_upper[number] = false;
}

/* The processor ignores the top byte of an address. */
SP_INLINE uint64_t sp_untagged(uint64_t address)
{
    return (uint64_t)sp_sign_extend(address, 7);
}

/* What the register Rn points to. */
SP_INLINE uint64_t sp_machine_base(const struct sp_machine *machine,
                                   const struct sp_emulated_instruction *instruction)
{
    return sp_untagged(machine->registers[instruction->first]);
}

SP_INLINE void sp_machine_branch(struct sp_machine *machine, uint64_t target)
{
    machine->next = target;
    machine->has_branched = true;
}

/* Rm, extended as the option says (UXTB to SXTX) and shifted left. */
SP_INLINE uint64_t sp_machine_extended(const struct sp_machine *machine,
                                       const struct sp_emulated_instruction *instruction)
{
    uint64_t value = machine->registers[instruction->second];
    unsigned size = 1U << (instruction->option & 3);
    uint64_t extended = instruction->option & 4 ? (uint64_t)sp_sign_extend(value, size)
                                                : value & sp_size_mask(size);
    return extended << instruction->amount;
}

/* The low SIZE bytes of VALUE, over and over. */
SP_INLINE uint64_t sp_replicate(uint64_t value, unsigned size)
{
    return (value & sp_size_mask(size)) * (UINT64_MAX / sp_size_mask(size));
}

#endif
