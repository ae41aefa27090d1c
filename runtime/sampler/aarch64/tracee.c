/* A thread of another process, through ptrace.  This is no part of the library.
 *
 * Before a thread stops, this kernel forgets that it was in a system call, and has overwritten the
 * first argument with the result.  So the code tells of the call, and /proc of the argument. */
#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "sampler/processor.h"

enum {
    CALL_NUMBER = 8, /* the register */
    NO_CALL = -1,
    HAS_SCALABLE_REGISTERS = 1, /* SVE_PT_REGS_SVE */
    FIRST_LIBRARY_SIGNAL = 32,
    RING_MAGIC_OFFSET = 16 /* in the kernel's struct aio_ring */
};

#define RING_MAGIC UINT32_C(0xa10a10a1)

/* The kernel's struct user_sve_header, whose file clashes with glibc's.  The registers follow it as
 * they follow a struct sve_context, which has the same size. */
struct scalable_header {
    uint32_t size;
    uint32_t most_size;
    uint16_t vector_length;
    uint16_t most_vector_length;
    uint16_t flags;
    uint16_t reserved;
};

/* Returns how many bytes there were. */
static size_t read_set(pid_t thread, long set, void *bytes, size_t room)
{
    struct iovec area = {bytes, room};
    return ptrace(PTRACE_GETREGSET, thread, set, &area) == 0 ? area.iov_len : 0;
}

static bool write_set(pid_t thread, long set, void *bytes, size_t size)
{
    return ptrace(PTRACE_SETREGSET, thread, set, &(struct iovec){bytes, size}) == 0;
}

/* False for a 32-bit thread too, which has fewer. */
static bool read_general(pid_t thread, struct user_regs_struct *registers)
{
    return read_set(thread, NT_PRSTATUS, registers, sizeof *registers) == sizeof *registers;
}

static bool read_memory(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    struct iovec ours = {bytes, size}, theirs = {(void *)address, size};
    return process_vm_readv(thread, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

/* Unlike process_vm_readv(), this reads code that is only executable. */
static bool is_call_at(pid_t thread, uint64_t address)
{
    errno = 0;
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, thread, address - address % 8, NULL);
    return !errno && (uint32_t)(word >> address % 8 * 8) == SP_SUPERVISOR_CALL;
}

/* Returns the end of the record, which is RECORD itself on a processor without SVE. */
static uint8_t *add_scalable_record(pid_t thread, uint8_t *record, size_t room)
{
    struct scalable_header header;
    if (read_set(thread, NT_ARM_SVE, record, room - room % 16) < sizeof header)
        return record;
    memcpy(&header, record, sizeof header);
    bool has_registers = header.flags & HAS_SCALABLE_REGISTERS;
    if (has_registers && header.size > room)
        return record;
    struct sve_context context = {
        .head = {SVE_MAGIC, has_registers ? header.size : sizeof context},
        .vl = header.vector_length,
    };
    memcpy(record, &context, sizeof context);
    return record + context.head.size;
}

/* Lays them out as the records of a signal frame. */
static bool read_vectors(pid_t thread, struct sp_tracee_registers *registers)
{
    struct user_fpsimd_struct real;
    if (read_set(thread, NT_PRFPREG, &real, sizeof real) != sizeof real)
        return false;
    struct fpsimd_context vectors = {
        .head = {FPSIMD_MAGIC, sizeof vectors}, .fpsr = real.fpsr, .fpcr = real.fpcr};
    memcpy(vectors.vregs, real.vregs, sizeof vectors.vregs);
    size_t first = offsetof(ucontext_t, uc_mcontext.__reserved);
    memcpy(registers->room + first, &vectors, sizeof vectors);
    size_t second = first + sizeof vectors;
    uint8_t *end = add_scalable_record(thread, registers->room + second,
                                       sizeof registers->room - second - SP_STACK_ALIGNMENT);
    memset(end, 0, sizeof(struct _aarch64_ctx));
    return true;
}

bool sp_tracee_read(pid_t thread, struct sp_tracee_registers *registers)
{
    struct user_regs_struct real;
    /* A call that is to be restarted has been wound back already. */
    if (!read_general(thread, &real) || is_call_at(thread, real.pc - 4) ||
        is_call_at(thread, real.pc))
        return false;
    mcontext_t *machine = &registers->context.uc_mcontext;
    memcpy(machine->regs, real.regs, sizeof real.regs);
    machine->sp = real.sp;
    machine->pc = real.pc;
    machine->pstate = real.pstate;
    uint64_t *thread_pointer = &registers->thread_pointer;
    return read_set(thread, NT_ARM_TLS, thread_pointer, sizeof *thread_pointer) &&
           read_vectors(thread, registers);
}

bool sp_tracee_is_cut_short(pid_t thread)
{
    struct user_regs_struct registers;
    /* close() has done its work even so. */
    return read_general(thread, &registers) && (int64_t)registers.regs[0] == -EINTR &&
           registers.regs[CALL_NUMBER] != SYS_close && is_call_at(thread, registers.pc - 4);
}

static bool read_second_field(const char *path, uint64_t *value)
{
    char line[64] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_read = read(file, line, sizeof line - 1) > 0;
    close(file);
    const char *space = is_read && *line != '-' ? strchr(line, ' ') : NULL;
    if (space)
        *value = strtoull(space, NULL, 16);
    return space != NULL;
}

/* The kernel still has it, and shows it for a thread that it believes to be in a call. */
static bool read_first_argument(pid_t thread, int number, uint64_t *argument)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/syscall", thread);
    if (!write_set(thread, NT_ARM_SYSTEM_CALL, &number, sizeof number))
        return false;
    bool is_read = read_second_field(path, argument);
    write_set(thread, NT_ARM_SYSTEM_CALL, &(int){NO_CALL}, sizeof(int));
    return is_read;
}

/* Whether a signal frame with these very registers lies below the stack pointer. */
static bool has_spent_frame(pid_t thread, const struct user_regs_struct *registers)
{
    uint64_t top = registers->sp - registers->sp % SP_STACK_ALIGNMENT;
    uint64_t context = top - SP_FRAME_RECORD_SIZE - sizeof(ucontext_t);
    uint8_t saved[offsetof(struct user_regs_struct, pstate)];
    return read_memory(thread, context + offsetof(ucontext_t, uc_mcontext.regs), saved,
                       sizeof saved) &&
           memcmp(saved, registers, sizeof saved) == 0;
}

static bool is_descriptor_of(pid_t thread, uint64_t descriptor, const char *kind)
{
    char path[64], target[32] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%" PRIu32, thread, (uint32_t)descriptor);
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, kind) == 0;
}

/* A thread waits only for signals that it blocks. */
static bool is_set_of_blocked_signals(pid_t thread, uint64_t address)
{
    uint64_t never_blocked = sp_signal_bit(SIGKILL) | sp_signal_bit(SIGSTOP);
    uint64_t set, blocked;
    return read_memory(thread, address, &set, sizeof set) &&
           ptrace(PTRACE_GETSIGMASK, thread, sizeof blocked, &blocked) == 0 && set & blocked &&
           !(set & ~blocked & ~never_blocked);
}

/* A context of asynchronous I/O is the address of its ring. */
static bool is_context_of_io(pid_t thread, uint64_t address)
{
    uint32_t magic;
    return read_memory(thread, address + RING_MAGIC_OFFSET, &magic, sizeof magic) &&
           magic == RING_MAGIC;
}

/* Whether ARGUMENT is too apt to be what a handler has left in the register.  No socket or
 * semaphore is: their numbers are as small as that of a signal, and a program has many. */
static bool proves_itself(pid_t thread, uint64_t number, uint64_t argument)
{
    switch (number) {
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return is_descriptor_of(thread, argument, "anon_inode:[eventpoll]");
    case SYS_io_uring_enter:
        return is_descriptor_of(thread, argument, "anon_inode:[io_uring]");
    case SYS_rt_sigtimedwait:
        return is_set_of_blocked_signals(thread, argument);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return is_context_of_io(thread, argument);
    default:
        return false;
    }
}

/* Faults come from the thread's own code, and glibc's two signals do not reach a program's. */
static bool has_interrupting_handlers(uint64_t caught)
{
    static const int harmless[] = {SIGSEGV,
                                   SIGBUS,
                                   SIGILL,
                                   SIGFPE,
                                   SIGTRAP,
                                   SIGABRT,
                                   SIGSYS,
                                   FIRST_LIBRARY_SIGNAL,
                                   FIRST_LIBRARY_SIGNAL + 1};
    for (size_t number = 0; number < sizeof harmless / sizeof *harmless; number++)
        caught &= ~sp_signal_bit(harmless[number]);
    return caught != 0;
}

/* A thread that is just returning from a handler to a call that this has cut short looks the same
 * as one that we have woken, but its argument is lost.  Its frame gives it away, unless that was on
 * an alternate stack.  So in a program with handlers, which can get EINTR anyway, the argument must
 * prove itself. */
static bool find_first_argument(pid_t thread, const struct user_regs_struct *registers,
                                uint64_t caught, uint64_t *argument)
{
    uint64_t number = registers->regs[CALL_NUMBER];
    return !has_spent_frame(thread, registers) &&
           read_first_argument(thread, (int)number, argument) &&
           (!has_interrupting_handlers(caught) || proves_itself(thread, number, *argument));
}

/* A call such as epoll_pwait() has a mask of its own.  Reading gives the thread's, and writing puts
 * that back in force, so that a signal which only the call lets in waits for the repeated call. */
static void restore_mask(pid_t thread)
{
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, thread, sizeof mask, &mask) == 0)
        ptrace(PTRACE_SETSIGMASK, thread, sizeof mask, &mask);
}

void sp_tracee_restart_call(pid_t thread, uint64_t caught, uint64_t coming)
{
    struct user_regs_struct registers;
    uint64_t argument;
    if (caught & coming || !read_general(thread, &registers) ||
        !find_first_argument(thread, &registers, caught, &argument))
        return;
    registers.regs[0] = argument;
    registers.pc -= 4;
    if (write_set(thread, NT_PRSTATUS, &registers, sizeof registers))
        restore_mask(thread);
}
