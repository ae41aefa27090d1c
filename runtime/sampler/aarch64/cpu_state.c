/* Takes over a thread's registers, from the form that they have in a signal frame. */
#include <sys/auxv.h>

#include "sampler/processor.h"

enum {
    STREAMING_MODE = 1,      /* among the flags of the SVE record */
    MEMORY_TAGGING = 1 << 18 /* in AT_HWCAP2 */
};

/* A recording from here may serve a build for any x86 core. */
bool sp_machine_lacks_jump_erratum(void)
{
    return false;
}

/* Writing either register can stall the processor. */
void sp_set_float_control(uint64_t control)
{
    control &= ~(uint64_t)SP_TRAP_ENABLES;
    if (control != sp_float_control())
        __asm__ volatile("msr fpcr, %0" : : "r"(control));
}

void sp_set_float_status(uint64_t status)
{
    if (status != sp_float_status())
        __asm__ volatile("msr fpsr, %0" : : "r"(status));
}

/* The emulator reads whole lines through untagged pointers.  That would fail the checks of memory
 * tags, and an asynchronous failure might be laid at the program's door. */
static void suspend_tag_checks(void)
{
    /* Threads that race here store the same value, which is never 0. */
    static _Atomic unsigned long features;
    if (!features)
        features = getauxval(AT_HWCAP2) | 1;
    if (features & MEMORY_TAGGING)
        __asm__ volatile(".inst 0xd503419f" : : : "memory"); /* msr tco, #1 */
}

/* The record has no registers unless the thread has used SVE since its last system call. */
static void load_scalable(struct sp_machine *machine, const struct sve_context *record)
{
    /* Older headers call the flags reserved. */
    const uint16_t *flags = record ? &record->vl + 1 : NULL;
    bool is_usable = record && !(*flags & STREAMING_MODE) && record->vl <= SP_LONGEST_VECTOR;
    size_t length = is_usable ? record->vl : 0;
    size_t quadwords = length / SP_VECTOR_SIZE;
    bool is_live = is_usable && record->head.size >= SVE_SIG_CONTEXT_SIZE(quadwords);
    machine->vector_length = length;
    memset(machine->has_upper, is_live, sizeof machine->has_upper);
    if (!is_live) {
        for (size_t number = 0; length && number < 16; number++)
            memset(machine->predicates[number], 0, length / 8);
        return;
    }
    const uint8_t *bytes = (const uint8_t *)record;
    for (size_t number = 0; length > SP_VECTOR_SIZE && number < 32; number++)
        memcpy(machine->uppers[number],
               bytes + SVE_SIG_ZREG_OFFSET(quadwords, number) + SP_VECTOR_SIZE,
               length - SP_VECTOR_SIZE);
    for (size_t number = 0; number < 16; number++)
        memcpy(machine->predicates[number], bytes + SVE_SIG_PREG_OFFSET(quadwords, number),
               length / 8);
}

void sp_machine_load(struct sp_machine *machine, const ucontext_t *context, uint64_t thread_pointer)
{
    const mcontext_t *saved = &context->uc_mcontext;
    memcpy(machine->registers, saved->regs, sizeof saved->regs);
    machine->registers[SP_STACK_POINTER] = saved->sp;
    machine->registers[SP_THREAD_POINTER] = thread_pointer;
    machine->next = saved->pc;
    machine->flags = saved->pstate >> SP_FLAGS_SHIFT & SP_FLAGS;
    machine->has_branched = false;

    const struct fpsimd_context *floats = (const void *)sp_find_record(context, FPSIMD_MAGIC);
    memcpy(machine->vectors, floats->vregs, sizeof machine->vectors);
    machine->trap_enables = floats->fpcr & SP_TRAP_ENABLES;
    sp_set_float_control(floats->fpcr);
    sp_set_float_status(floats->fpsr);
    load_scalable(machine, (const void *)sp_find_record(context, SVE_MAGIC));
    suspend_tag_checks();
}
