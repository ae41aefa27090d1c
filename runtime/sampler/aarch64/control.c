/* Hints, barriers, system registers and DC ZVA. */
#include "sampler/aarch64/decode.h"

/* MRS writes the destination, and MSR reads the first register. */
#define TARGET machine->registers[instruction->destination]
#define SOURCE machine->registers[instruction->first]

#define REAL_REGISTER(name)                                                                        \
    __extension__({                                                                                \
        uint64_t content;                                                                          \
        __asm__ volatile("mrs %0, " name : "=r"(content));                                         \
        content;                                                                                   \
    })

/* Bits 5 to 18 of MRS and MSR. */
enum system_register {
    CTR_EL0 = 0x1801,
    DCZID_EL0 = 0x1807,
    NZCV = 0x1a10,
    FPCR = 0x1a20,
    FPSR = 0x1a21,
    TPIDR_EL0 = 0x1e82,
    CNTFRQ_EL0 = 0x1f00,
    CNTVCT_EL0 = 0x1f02,
    CNTVCTSS_EL0 = 0x1f06
};

#define READER(name, content)                                                                      \
    SP_EXECUTE(read_##name)                                                                        \
    {                                                                                              \
        TARGET = (content);                                                                        \
    }

READER(thread_pointer, machine->registers[SP_THREAD_POINTER])
READER(flags, (uint64_t)machine->flags << SP_FLAGS_SHIFT)
READER(float_control, sp_float_control() | machine->trap_enables)
READER(float_status, sp_float_status())
READER(cache_type, REAL_REGISTER("ctr_el0"))
READER(zeroing_size, REAL_REGISTER("dczid_el0"))
READER(frequency, REAL_REGISTER("cntfrq_el0"))
READER(counter, REAL_REGISTER("cntvct_el0"))

SP_DECODE(decode_read)
{
    instruction->destination = sp_target(instruction->destination);
    switch (sp_bits(word, 5, 14)) {
    case TPIDR_EL0:
        return read_thread_pointer;
    case NZCV:
        return read_flags;
    case FPCR:
        return read_float_control;
    case FPSR:
        return read_float_status;
    case CTR_EL0:
        return read_cache_type;
    case DCZID_EL0:
        return read_zeroing_size;
    case CNTFRQ_EL0:
        return read_frequency;
    case CNTVCT_EL0:
    case CNTVCTSS_EL0:
        return read_counter;
    default:
        return NULL;
    }
}

SP_EXECUTE(write_flags)
{
    machine->flags = SOURCE >> SP_FLAGS_SHIFT & SP_FLAGS;
}

/* Whether the processor has traps could only be learnt by enabling them. */
SP_EXECUTE(write_float_control)
{
    if (SOURCE & SP_TRAP_ENABLES & ~machine->trap_enables)
        sp_machine_stop(machine, SP_STOP_NOT_MODELLED);
    machine->trap_enables &= SOURCE;
    sp_set_float_control(SOURCE);
}

SP_EXECUTE(write_float_status)
{
    sp_set_float_status(SOURCE);
}

SP_DECODE(decode_write)
{
    instruction->first = sp_source(instruction->destination);
    switch (sp_bits(word, 5, 14)) {
    case NZCV:
        return write_flags;
    case FPCR:
        return write_float_control;
    case FPSR:
        return write_float_status;
    default:
        return NULL;
    }
}

SP_EXECUTE(zero_block)
{
    uint64_t size = UINT64_C(4) << (REAL_REGISTER("dczid_el0") & 15);
    sp_memory_write(&machine->memory, sp_untagged(SOURCE) & -size, sp_blank_page, size);
}

SP_DECODE(decode_zero_block)
{
    instruction->first = sp_source(instruction->destination);
    return zero_block;
}

SP_EXECUTE(check_features)
{
    register uint64_t x16 __asm__("x16") = machine->registers[16];
    __asm__("hint #40" : "+r"(x16)); /* chkfeat x16 */
    machine->registers[16] = x16;
}

SP_DECODE(decode_check_features)
{
    return check_features;
}

SP_DECODE(decode_no_effect)
{
    return sp_do_nothing;
}

const struct sp_encoding sp_control_encodings[] = {
    {0xffffffff, 0xd503251f, decode_check_features},
    {0xfffff01f, 0xd503201f, decode_no_effect}, /* the other hints, with NOP and BTI */
    {0xffff0000, 0xd53b0000, decode_read},
    {0xfffff0df, 0xd503309f, decode_no_effect}, /* DSB and DMB */
    {0xfffff07f, 0xd503305f, decode_no_effect}, /* CLREX and ISB */
    {0xffffffe0, 0xd50b7420, decode_zero_block},
    {0xffff0000, 0xd51b0000, decode_write},
    {0},
};
