/* The longer parts of host.h. */
#include <sys/auxv.h>

#include "base/hash.h"
#include "sampler/processor.h"

enum {
    STACK_POINTER = 31 /* as the base of an address */
};

/* 4, 16 or 64 KiB.  The first call comes before any handler's, when the table is opened. */
size_t sp_kernel_page_size(void)
{
    static _Atomic size_t size;
    if (!size)
        size = getauxval(AT_PAGESZ);
    return size;
}

const struct _aarch64_ctx *sp_find_record(const ucontext_t *context, uint32_t magic)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != magic) {
        if (record->magic == EXTRA_MAGIC)
            record = (const void *)((const struct extra_context *)record)->datap;
        else
            record = (const void *)((const uint8_t *)record + record->size);
    }
    return record->magic ? record : NULL;
}

uintptr_t sp_frame_end(const ucontext_t *context)
{
    const struct extra_context *extra = (const void *)sp_find_record(context, EXTRA_MAGIC);
    uintptr_t end = (uintptr_t)(context + 1);
    if (extra && extra->datap + extra->size > end)
        end = (extra->datap + extra->size + SP_STACK_ALIGNMENT - 1) & -SP_STACK_ALIGNMENT;
    return end + SP_FRAME_RECORD_SIZE;
}

/* A load or store, other than of a literal. */
static bool has_base_register(uint32_t instruction)
{
    return (instruction & 0x0a000000) == 0x08000000 && (instruction & 0x3b000000) != 0x18000000;
}

static bool has_index_register(uint32_t instruction)
{
    return (instruction & 0x3b200c00) == 0x38200800;
}

/* Nothing in a context says that its instruction has faulted, and a thread that was only kept from
 * running can be found twice in the same state.  So only such an access has a mark as could have
 * faulted anyway; to be stopped there costs a burst, and leaves nothing half done. */
uint64_t sp_mark_of_access(const ucontext_t *context, const void *own, size_t own_size)
{
    const mcontext_t *machine = &context->uc_mcontext;
    uint32_t instruction = *(const uint32_t *)machine->pc;
    unsigned base = instruction >> 5 & 31;
    unsigned index = has_index_register(instruction) ? instruction >> 16 & 31 : base;
    if (!has_base_register(instruction) || base == STACK_POINTER || index == STACK_POINTER ||
        machine->regs[base] - (uintptr_t)own < own_size ||
        machine->regs[index] - (uintptr_t)own < own_size)
        return 0;
    uint64_t mark = machine->pc;
    for (size_t number = 0; number < STACK_POINTER; number++)
        mark = sp_hash_mix(mark, machine->regs[number]);
    return mark | 1;
}
