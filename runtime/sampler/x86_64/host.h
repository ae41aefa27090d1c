/* System calls and signal frames of Linux on x86-64.  Only processor.h includes this, and explains
 * each function. */
#ifndef SP_SAMPLER_X86_64_HOST_H
#define SP_SAMPLER_X86_64_HOST_H

#include <string.h>

enum {
    SP_RED_ZONE = 128,
    SP_USUAL_FRAME_SIZE = 3584,  /* of a signal, where the kernel does not tell */
    SP_HAS_RESTORER = 0x04000000 /* SA_RESTORER, which glibc's headers lack */
};

static inline size_t sp_host_page_size(void)
{
    return SP_SMALLEST_PAGE;
}

static inline long sp_host_call(long number, long first, long second, long third, long fourth,
                                long fifth, long sixth)
{
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = fifth;
    register long r9 __asm__("r9") = sixth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline long sp_host_make_directory(const char *path, mode_t mode)
{
    return SP_SYSTEM(mkdir, path, mode);
}

static inline long sp_host_read_link(const char *path, char *target, size_t room)
{
    return SP_SYSTEM(readlink, path, target, room);
}

static inline long sp_host_file_status(const char *path, struct stat *status)
{
    return SP_SYSTEM(stat, path, status);
}

static inline void sp_host_fill(void *bytes, int value, size_t size)
{
    __asm__ volatile("rep stosb" : "+D"(bytes), "+c"(size) : "a"(value) : "memory");
}

static inline uintptr_t sp_host_stack_pointer(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

/* SYSCALL leaves the address of the next instruction in RCX. */
static inline bool sp_host_comes_from_kernel(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t sp_host_mark_of_fault(const ucontext_t *context, const void *own,
                                             size_t own_size)
{
    (void)own;
    (void)own_size;
    const greg_t resume_flag = 1 << 16;
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_EFL] & resume_flag ? (uint64_t)registers[REG_RIP] : 0;
}

/* Of the floating-point and vector state in a signal frame.  The kernel marks one that has more
 * than the FXSAVE area. */
static inline size_t sp_xsave_size(const struct _libc_fpstate *state)
{
    const struct _fpx_sw_bytes *extension = (const struct _fpx_sw_bytes *)(state + 1) - 1;
    return extension->magic1 == FP_XSTATE_MAGIC1 ? extension->extended_size : sizeof *state;
}

/* The kernel's frame is a return address, CONTEXT, the signal's details, and the saved state. */
static inline uintptr_t sp_host_frame_start(const ucontext_t *context)
{
    return (uintptr_t)context - sizeof(void *);
}

static inline intptr_t sp_host_frame_distance(const ucontext_t *context, uintptr_t top)
{
    const uintptr_t alignment = 64;
    const struct _libc_fpstate *state = context->uc_mcontext.fpregs;
    return (intptr_t)(((top - sp_xsave_size(state)) & -alignment) - (uintptr_t)state);
}

static inline void sp_host_move_frame(ucontext_t *context, intptr_t distance)
{
    uint8_t *start = (uint8_t *)sp_host_frame_start(context);
    uint8_t *state = (uint8_t *)context->uc_mcontext.fpregs;
    size_t size = (size_t)(state - start) + sp_xsave_size(context->uc_mcontext.fpregs);
    context->uc_mcontext.fpregs = (fpregset_t)(state + distance);
    memcpy(start + distance, start, size);
}

static inline ucontext_t *sp_host_earlier_context(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    bool is_at_entry = registers[REG_RIP] == (greg_t)sp_enter_handler &&
                       registers[REG_RDX] == registers[REG_RSP] + (greg_t)sizeof(void *);
    return is_at_entry ? (ucontext_t *)registers[REG_RDX] : NULL;
}

static inline void sp_host_follow_earlier_frame(ucontext_t *context, intptr_t distance)
{
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RSP] += distance;
    registers[REG_RSI] += distance;
    registers[REG_RDX] += distance;
}

#endif
