/* The machine's state: taking it over from a signal frame, and its private view of memory. */
#include "sampler/x86_64/cpu_state.h"

#include <cpuid.h>

#include "base/array.h"
#include "sampler/system.h"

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

void sp_machine_start(struct sp_machine *machine, const ucontext_t *context)
{
    static const uint8_t order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *saved = context->uc_mcontext.gregs;
    for (size_t number = 0; number < sizeof order; number++)
        machine->registers[number] = (uint64_t)saved[order[number]];
    machine->registers[SP_FS_BASE / 8] = (uintptr_t)__builtin_thread_pointer();
    machine->next = (uint64_t)saved[REG_RIP];
    machine->flags = saved[REG_EFL] & SP_FLAGS;
    machine->is_backward = saved[REG_EFL] & DIRECTION_FLAG;
    machine->has_branched = machine->has_vectors = machine->has_x87 = false;
    machine->saved_state = context->uc_mcontext.fpregs;

    struct sp_stores *stores = &machine->stores;
    for (; stores->count; stores->count--)
        stores->buckets[stores->bucket_of[stores->count]] = 0;
    stores->addresses[0] = 1; /* the start of no line */
}

enum sp_burst_end sp_machine_try(struct sp_machine *machine, void (*work)(void *), void *argument)
{
    void *outer[5];
    memcpy((void *)outer, (void *)machine->exit, sizeof outer);
    if (__builtin_setjmp(machine->exit) == 0) {
        work(argument);
        machine->end = SP_END_NONE;
    }
    memcpy((void *)machine->exit, (void *)outer, sizeof outer);
    return machine->end;
}

void sp_machine_stop(struct sp_machine *machine, enum sp_burst_end end)
{
    machine->end = end;
    __builtin_longjmp(machine->exit, 1);
}

/* Where COMPONENT is in the saved state; null if it is all zeros. */
static const uint8_t *find_component(const uint8_t *state, enum component component)
{
    /* CPUID is slow in a virtual machine.  Threads that race here store the same value. */
    static _Atomic uint32_t offsets[UPPER_REGISTERS + 1] = {
        [LOW_QUARTERS] = offsetof(struct _libc_fpstate, _xmm)};
    bool is_extended = sp_system_state_size((const void *)state) > sizeof(struct _libc_fpstate);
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

/* The bucket that holds the line at START, or the empty one where it would go. */
static unsigned find_bucket(const struct sp_stores *stores, uint64_t start)
{
    unsigned bucket = sp_line_bucket(start);
    /* An odd stride, long enough to leave a run of neighbouring lines. */
    while (stores->buckets[bucket] && stores->addresses[stores->buckets[bucket]] != start)
        bucket = (bucket + 601) % SP_LINE_BUCKETS;
    return bucket;
}

/* What the process has at ADDRESS, up to the end of the line. */
static const uint8_t *find_original(struct sp_machine *machine, uint64_t address, bool is_store)
{
    static const uint8_t zeros[SP_LINE_SIZE];
    enum sp_page_state state = sp_pages_find(&machine->pages, address, is_store);
    if (state == SP_PAGE_ABSENT)
        sp_machine_stop(machine, SP_END_FAULT);
    return state == SP_PAGE_BLANK ? zeros : (const uint8_t *)address;
}

uint8_t *sp_machine_own_line(struct sp_machine *machine, uint64_t address)
{
    struct sp_stores *stores = &machine->stores;
    uint64_t start = address - address % SP_LINE_SIZE;
    unsigned bucket = find_bucket(stores, start);
    if (!stores->buckets[bucket]) {
        unsigned line = stores->count + 1;
        if (line == SP_LINE_LIMIT)
            sp_machine_stop(machine, SP_END_NO_ROOM);
        memcpy(stores->lines[line], find_original(machine, start, true), SP_LINE_SIZE);
        /* The copy may fault, and must do so before the line is entered. */
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        stores->addresses[line] = start;
        stores->bucket_of[line] = (uint16_t)bucket;
        stores->buckets[bucket] = (uint16_t)line;
        stores->count = line;
    }
    return stores->lines[stores->buckets[bucket]];
}

void sp_machine_read(struct sp_machine *machine, uint64_t address, void *bytes, size_t size)
{
    const struct sp_stores *stores = &machine->stores;
    for (size_t done = 0, piece; done < size; done += piece, address += piece) {
        size_t offset = address % SP_LINE_SIZE;
        unsigned line = stores->buckets[find_bucket(stores, address - offset)];
        piece = SP_MIN(size - done, SP_LINE_SIZE - offset);
        memcpy((uint8_t *)bytes + done,
               line ? stores->lines[line] + offset : find_original(machine, address, false), piece);
    }
}

void sp_machine_write(struct sp_machine *machine, uint64_t address, const void *bytes, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece, address += piece) {
        size_t offset = address % SP_LINE_SIZE;
        piece = SP_MIN(size - done, SP_LINE_SIZE - offset);
        memcpy(sp_machine_own_line(machine, address) + offset, (const uint8_t *)bytes + done,
               piece);
    }
}
