/* A thread of another process, through ptrace.  This is no part of the library. */
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "sampler/processor.h"

enum {
    /* The kernel's ERESTARTNOHAND: try again, unless a handler runs, and then fail with EINTR. */
    RESTART_WITHOUT_HANDLER = 514
};

/* False for a 32-bit thread too, which has fewer. */
static bool read_general(pid_t thread, struct user_regs_struct *registers)
{
    struct iovec area = {registers, sizeof *registers};
    return ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &area) == 0 &&
           area.iov_len == sizeof *registers;
}

static bool is_in_system_call(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0;
}

/* A signal frame has the same XSAVE area as ptrace gives, but marks its size. */
static bool read_vectors(pid_t thread, struct sp_tracee_registers *registers)
{
    struct _libc_fpstate *state = (struct _libc_fpstate *)registers->xsave;
    struct _fpx_sw_bytes mark = {0};
    struct iovec area = {registers->xsave, sizeof registers->xsave};
    if (ptrace(PTRACE_GETREGSET, thread, (long)NT_X86_XSTATE, &area) == 0)
        mark = (struct _fpx_sw_bytes){.magic1 = FP_XSTATE_MAGIC1,
                                      .extended_size = (uint32_t)area.iov_len};
    else if (ptrace(PTRACE_GETFPREGS, thread, NULL, state) != 0)
        return false;
    memcpy(registers->xsave + sizeof *state - sizeof mark, &mark, sizeof mark);
    registers->context.uc_mcontext.fpregs = state;
    return true;
}

bool sp_tracee_read(pid_t thread, struct sp_tracee_registers *registers)
{
    struct user_regs_struct real;
    if (!read_general(thread, &real) || is_in_system_call(&real))
        return false;
    const uint64_t general[NGREG] = {
        [REG_RAX] = real.rax, [REG_RCX] = real.rcx,   [REG_RDX] = real.rdx, [REG_RBX] = real.rbx,
        [REG_RSP] = real.rsp, [REG_RBP] = real.rbp,   [REG_RSI] = real.rsi, [REG_RDI] = real.rdi,
        [REG_R8] = real.r8,   [REG_R9] = real.r9,     [REG_R10] = real.r10, [REG_R11] = real.r11,
        [REG_R12] = real.r12, [REG_R13] = real.r13,   [REG_R14] = real.r14, [REG_R15] = real.r15,
        [REG_RIP] = real.rip, [REG_EFL] = real.eflags};
    memcpy(registers->context.uc_mcontext.gregs, general, sizeof general);
    registers->thread_pointer = real.fs_base;
    return read_vectors(thread, registers);
}

bool sp_tracee_is_cut_short(pid_t thread)
{
    struct user_regs_struct registers;
    /* close() has done its work even so. */
    return read_general(thread, &registers) && is_in_system_call(&registers) &&
           (int64_t)registers.rax == -EINTR && registers.orig_rax != SYS_close;
}

/* This kernel decides after the stop, and knows of the handlers itself. */
void sp_tracee_restart_call(pid_t thread, uint64_t caught, uint64_t coming)
{
    (void)caught;
    (void)coming;
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, regs.rax),
           (long)-RESTART_WITHOUT_HANDLER);
}
