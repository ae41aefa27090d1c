/* Takes over a thread's registers, from the form that they have in a signal frame. */
#include <cpuid.h>

#include "sampler/processor.h"

enum {
    DIRECTION_FLAG = 1 << 10,
    PRESENT_COMPONENTS_OFFSET = 512
};

/* The parts of an XSAVE area. */
enum component {
    LOW_QUARTERS = 1,
    SECOND_QUARTERS = 2,
    MASKS = 5,
    UPPER_HALVES = 6,
    UPPER_REGISTERS = 7
};

/* No core from Skylake to Comet Lake has the SHA extensions, and Intel's later ones and AMD's Zen
 * do. Unlike a list of models, this stays safe where a hypervisor disguises the processor. */
bool sp_machine_lacks_jump_erratum(void)
{
    /* Threads that race here store the same value, which is never 0. */
    static _Atomic unsigned features;
    if (!features) {
        unsigned found = 0, unused;
        __get_cpuid_count(7, 0, &unused, &found, &unused, &unused);
        features = found | 1;
    }
    return features & bit_SHA;
}

void sp_machine_load(struct sp_machine *machine, const ucontext_t *context, uint64_t thread_pointer)
{
    static const uint8_t order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *saved = context->uc_mcontext.gregs;
    for (size_t number = 0; number < sizeof order; number++)
        machine->registers[number] = (uint64_t)saved[order[number]];
    machine->registers[SP_FS_BASE / 8] = thread_pointer;
    machine->next = (uint64_t)saved[REG_RIP];
    machine->flags = saved[REG_EFL] & SP_FLAGS;
    machine->is_backward = saved[REG_EFL] & DIRECTION_FLAG;
    machine->has_branched = machine->has_vectors = machine->has_x87 = false;
    machine->saved_state = context->uc_mcontext.fpregs;
}

/* Where COMPONENT is in the saved state; null if it is all zeros. */
static const uint8_t *find_component(const uint8_t *state, enum component component)
{
    /* CPUID is slow in a virtual machine.  Threads that race here store the same value. */
    static _Atomic uint32_t offsets[UPPER_REGISTERS + 1] = {
        [LOW_QUARTERS] = offsetof(struct _libc_fpstate, _xmm)};
    bool is_extended = sp_xsave_size((const void *)state) > sizeof(struct _libc_fpstate);
    uint64_t present =
        is_extended ? sp_word_at(state + PRESENT_COMPONENTS_OFFSET) : 1U << LOW_QUARTERS;
    if (!(present >> component & 1))
        return NULL;
    if (!offsets[component]) {
        unsigned size, offset, attributes, unused;
        __cpuid_count(0xd, component, size, offset, attributes, unused);
        offsets[component] = offset;
    }
    return state + offsets[component];
}

/* Fills SIZE bytes at OFFSET in each of 16 registers. */
SP_INLINE void import_parts(union sp_vector *vectors, const uint8_t *parts, size_t offset,
                            size_t size)
{
    for (size_t number = 0; number < 16; number++) {
        if (parts)
            memcpy(vectors[number].bytes + offset, parts + number * size, size);
        else
            memset(vectors[number].bytes + offset, 0, size);
    }
}

void sp_machine_import_vectors(struct sp_machine *machine)
{
    const uint8_t *state = (const uint8_t *)machine->saved_state;
    import_parts(machine->vectors, find_component(state, LOW_QUARTERS), 0, 16);
    import_parts(machine->vectors, find_component(state, SECOND_QUARTERS), 16, 16);
    import_parts(machine->vectors, find_component(state, UPPER_HALVES), 32, 32);
    import_parts(machine->vectors + 16, find_component(state, UPPER_REGISTERS), 0, 64);
    const uint8_t *masks = find_component(state, MASKS);
    for (size_t number = 0; number < 8; number++)
        machine->masks[number] = masks ? sp_word_at(masks + 8 * number) : 0;
    machine->vector_control = machine->saved_state->mxcsr;
    machine->unknown_exceptions = 0;
    __builtin_ia32_ldmxcsr(machine->vector_control | SP_EXCEPTION_MASKS);
    machine->has_vectors = true;
}
