/* System calls and signal frames of Linux on AArch64.  Only processor.h includes this, and explains
 * each function.
 *
 * From its lowest address, the kernel's frame is
 *
 *     the signal's details | the context, which ends in records | more records | x29 and x30
 *
 * The further records are there only if wide vectors or matrices do not fit the context. */
#ifndef SP_SAMPLER_AARCH64_HOST_H
#define SP_SAMPLER_AARCH64_HOST_H

#include <fcntl.h>
#include <string.h>

enum {
    SP_RED_ZONE = 0,
    SP_USUAL_FRAME_SIZE = 5120, /* of a signal, where the kernel does not tell */
    SP_HAS_RESTORER = 0,        /* the way back from a handler is in the vDSO */
    SP_STACK_ALIGNMENT = 16,
    SP_FRAME_RECORD_SIZE = 16 /* x29 and x30 */
};

#define SP_SUPERVISOR_CALL UINT32_C(0xd4000001) /* svc #0 */

/* The record of CONTEXT that has this MAGIC; null if there is none. */
const struct _aarch64_ctx *sp_find_record(const ucontext_t *context, uint32_t magic);

/* These are too long for a header, and are in host.c. */
size_t sp_kernel_page_size(void);
uintptr_t sp_frame_end(const ucontext_t *context);
uint64_t sp_mark_of_access(const ucontext_t *context, const void *own, size_t own_size);

static inline size_t sp_host_page_size(void)
{
    return sp_kernel_page_size();
}

static inline long sp_host_call(long number, long first, long second, long third, long fourth,
                                long fifth, long sixth)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;
    register long x4 __asm__("x4") = fifth;
    register long x5 __asm__("x5") = sixth;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline long sp_host_make_directory(const char *path, mode_t mode)
{
    return SP_SYSTEM(mkdirat, AT_FDCWD, path, mode);
}

static inline long sp_host_read_link(const char *path, char *target, size_t room)
{
    return SP_SYSTEM(readlinkat, AT_FDCWD, path, target, room);
}

static inline long sp_host_file_status(const char *path, struct stat *status)
{
    return SP_SYSTEM(newfstatat, AT_FDCWD, path, status, 0);
}

static inline void sp_host_fill(void *bytes, int value, size_t size)
{
    uint8_t *to = bytes;
    uint64_t word = (uint8_t)value * UINT64_C(0x0101010101010101);
    for (; size >= 16; size -= 16, to += 16)
        __asm__ volatile("stp %1, %1, [%0]" : : "r"(to), "r"(word) : "memory");
    for (; size; size--)
        *to++ = (uint8_t)value;
}

static inline uintptr_t sp_host_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

/* No register tells, so this reads the code, but never another page than the thread is in. */
static inline bool sp_host_comes_from_kernel(const ucontext_t *context)
{
    uint64_t next = context->uc_mcontext.pc;
    return next % SP_SMALLEST_PAGE >= 4 && ((const uint32_t *)next)[-1] == SP_SUPERVISOR_CALL;
}

static inline uint64_t sp_host_mark_of_fault(const ucontext_t *context, const void *own,
                                             size_t own_size)
{
    return sp_mark_of_access(context, own, own_size);
}

static inline uintptr_t sp_host_frame_start(const ucontext_t *context)
{
    return (uintptr_t)context - sizeof(siginfo_t);
}

static inline intptr_t sp_host_frame_distance(const ucontext_t *context, uintptr_t top)
{
    return (intptr_t)(top - top % SP_STACK_ALIGNMENT - sp_frame_end(context));
}

static inline void sp_host_move_frame(ucontext_t *context, intptr_t distance)
{
    uint8_t *start = (uint8_t *)sp_host_frame_start(context);
    size_t size = sp_frame_end(context) - (uintptr_t)start;
    struct extra_context *extra = (struct extra_context *)sp_find_record(context, EXTRA_MAGIC);
    if (extra)
        extra->datap += (uint64_t)distance;
    memcpy(start + distance, start, size);
}

static inline ucontext_t *sp_host_earlier_context(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    bool is_at_entry = machine->pc == (uintptr_t)sp_enter_handler &&
                       machine->regs[2] == machine->sp + sizeof(siginfo_t);
    return is_at_entry ? (ucontext_t *)machine->regs[2] : NULL;
}

static inline void sp_host_follow_earlier_frame(ucontext_t *context, intptr_t distance)
{
    mcontext_t *machine = &context->uc_mcontext;
    uint64_t *frame_record = (uint64_t *)(sp_frame_end(context) - SP_FRAME_RECORD_SIZE);
    machine->sp += (uint64_t)distance;
    machine->regs[1] += (uint64_t)distance;
    machine->regs[2] += (uint64_t)distance;
    machine->regs[29] += (uint64_t)distance;
    frame_record[0] = machine->regs[29];
}

#endif
