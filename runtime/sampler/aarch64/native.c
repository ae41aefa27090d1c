/* The instructions that the real processor runs; see stubs.h.  The immediate is the stub. */
#include "sampler/aarch64/decode.h"
#include "sampler/aarch64/stubs.h"

/* A variable that lies in the real register of its name, for the next call of a stub. */
#define VECTOR(name, number) register sp_vector name __asm__(#name) = machine->vectors[number]
#define GENERAL(name, number) register uint64_t name __asm__(#name) = machine->registers[number]

#define STUB [stub] "r"(instruction->immediate)
#define CALL "blr %[stub]"
#define CLOBBERS "x30", "cc"

/* Many instructions also read their destination. */
SP_EXECUTE(on_vectors)
{
    VECTOR(v0, instruction->destination);
    VECTOR(v1, instruction->second);
    VECTOR(v2, instruction->third);
    VECTOR(v4, instruction->first);
    __asm__ volatile(CALL : "+w"(v0) : STUB, "w"(v1), "w"(v2), "w"(v4) : CLOBBERS);
    sp_machine_set_vector(machine, instruction->destination, v0);
}

/* The processor knows whether the top bit of Rm names a register, so it is offered both. */
SP_EXECUTE(with_element)
{
    VECTOR(v0, instruction->destination);
    VECTOR(v1, instruction->second % 16);
    VECTOR(v17, instruction->second);
    VECTOR(v4, instruction->first);
    __asm__ volatile(CALL : "+w"(v0) : STUB, "w"(v1), "w"(v17), "w"(v4) : CLOBBERS);
    sp_machine_set_vector(machine, instruction->destination, v0);
}

SP_EXECUTE(with_table)
{
    VECTOR(v0, instruction->destination);
    VECTOR(v1, instruction->second);
    VECTOR(v4, instruction->first);
    VECTOR(v5, (instruction->first + 1) % 32);
    VECTOR(v6, (instruction->first + 2) % 32);
    VECTOR(v7, (instruction->first + 3) % 32);
    __asm__ volatile(CALL
                     : "+w"(v0)
                     : STUB, "w"(v1), "w"(v4), "w"(v5), "w"(v6), "w"(v7)
                     : CLOBBERS);
    sp_machine_set_vector(machine, instruction->destination, v0);
}

SP_EXECUTE(from_general)
{
    VECTOR(v0, instruction->destination);
    GENERAL(x4, sp_source(instruction->first));
    __asm__ volatile(CALL : "+w"(v0) : STUB, "r"(x4) : CLOBBERS);
    sp_machine_set_vector(machine, instruction->destination, v0);
}

#define RESULT(name) register uint64_t name __asm__(#name)
#define CALL_FOR_FLAGS CALL "\n\tmrs %[flags], nzcv"

SP_EXECUTE(to_general)
{
    RESULT(x0);
    VECTOR(v4, instruction->first);
    __asm__ volatile(CALL : "=r"(x0) : STUB, "w"(v4) : CLOBBERS);
    machine->registers[sp_target(instruction->destination)] = x0;
}

SP_EXECUTE(to_general_and_flags)
{
    uint64_t flags;
    RESULT(x0);
    VECTOR(v4, instruction->first);
    __asm__ volatile(CALL_FOR_FLAGS : "=r"(x0), [flags] "=r"(flags) : STUB, "w"(v4) : CLOBBERS);
    machine->registers[sp_target(instruction->destination)] = x0;
    machine->flags = flags >> SP_FLAGS_SHIFT;
}

SP_EXECUTE(to_flags)
{
    uint64_t flags;
    VECTOR(v1, instruction->second);
    VECTOR(v4, instruction->first);
    __asm__ volatile(CALL_FOR_FLAGS : [flags] "=r"(flags) : STUB, "w"(v1), "w"(v4) : CLOBBERS);
    machine->flags = flags >> SP_FLAGS_SHIFT;
}

SP_EXECUTE(on_general)
{
    RESULT(x0);
    GENERAL(x1, sp_source(instruction->second));
    GENERAL(x4, sp_source(instruction->first));
    __asm__ volatile(CALL : "=r"(x0) : STUB, "r"(x1), "r"(x4) : CLOBBERS);
    machine->registers[sp_target(instruction->destination)] = x0;
}

/* The bits of WORD that are in FREE, packed together. */
static unsigned stub_number(uint32_t word, uint32_t free)
{
    unsigned number = 0;
    for (unsigned place = 0; free; place++, free &= free - 1)
        number |= sp_bit(word, __builtin_ctz(free)) << place;
    return number;
}

#define DECODER(name, mask, value, registers, run)                                                 \
    extern const uint8_t sp_stubs_##name[][SP_STUB_SIZE] __attribute__((visibility("hidden")));    \
    SP_DECODE(decode_##name)                                                                       \
    {                                                                                              \
        uint32_t free = ~(uint32_t)((mask) | (registers));                                         \
        instruction->immediate = (uintptr_t)sp_stubs_##name[stub_number(word, free)];              \
        return run;                                                                                \
    }

SP_GENERAL_STUBS(DECODER)
SP_VECTOR_STUBS(DECODER)

/* The destination has the flags for when the condition fails. */
SP_EXECUTE(compare_if)
{
    if (sp_machine_holds(machine, instruction))
        to_flags(machine, instruction);
    else
        machine->flags = instruction->destination & SP_FLAGS;
}

/* FCCMP has its type and signalling where FCMP has them. */
SP_DECODE(decode_conditional_compare)
{
    bool has_reserved_type = sp_bits(word, 22, 2) == 2;
    decode_real_compare(word, address, instruction);
    sp_set_condition(instruction, sp_bits(word, 12, 4));
    return has_reserved_type ? NULL : compare_if;
}

#define ROW(name, mask, value, registers, run) {mask, value, decode_##name},

/* clang-format off */
const struct sp_encoding sp_native_general_encodings[] = {
    SP_GENERAL_STUBS(ROW)
    {0},
};

const struct sp_encoding sp_native_vector_encodings[] = {
    SP_VECTOR_STUBS(ROW)
    {0xff200c00, 0x1e200400, decode_conditional_compare},
    {0},
};
/* clang-format on */
