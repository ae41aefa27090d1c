/* All that the sampler asks of a processor.  Each has a folder that supplies it, and no other file
 * outside those folders knows which it is. */
#ifndef SP_SAMPLER_PROCESSOR_H
#define SP_SAMPLER_PROCESSOR_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* For the emulator, cpu_state.h defines SP_LONGEST_INSTRUCTION, SP_DECODER_REACH, a machine with
 * the members next, has_branched, conditions and memory, and an instruction with execute, length
 * and ends_block.  While a block runs, next is its end; a taken branch changes that.  A conditional
 * move or set shifts its outcome into conditions. */
struct sp_machine;
struct sp_emulated_instruction;

void sp_machine_load(struct sp_machine *machine, const ucontext_t *context,
                     uint64_t thread_pointer);

/* CODE is what the program has at ADDRESS.  What is not modelled will stop the machine. */
void sp_machine_decode(const uint8_t *code, uint64_t address,
                       struct sp_emulated_instruction *instruction);

/* Whether this is an x86 core that surely runs a jump on a 32-byte line at full speed. */
bool sp_machine_lacks_jump_erratum(void);

/* For sampling from outside, tracee.h defines a structure with the members context and
 * thread_pointer.  THREAD is stopped under ptrace. */
struct sp_tracee_registers;

/* False if the thread is in a system call, or cannot be emulated. */
bool sp_tracee_read(pid_t thread, struct sp_tracee_registers *registers);

/* Whether the stop has made a system call fail with EINTR. */
bool sp_tracee_is_cut_short(pid_t thread);

/* In a mask of the kernel's. */
static inline uint64_t sp_signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* Has that call repeated, unless the thread goes on to run a handler.  The masks are of the signals
 * that have one, and of those that the thread is about to take. */
void sp_tracee_restart_call(pid_t thread, uint64_t caught, uint64_t coming);

/* For running inside a program, host.h defines SP_RED_ZONE, SP_USUAL_FRAME_SIZE, SP_HAS_RESTORER
 * and the inline functions below.  They run on stacks with little room. */

static inline size_t sp_host_page_size(void);

/* A system call.  Yields the result, or minus the error number. */
#define SP_SYSTEM(name, ...) SP_SYSTEM_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SP_SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                            \
    sp_host_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long sp_host_call(long number, long first, long second, long third, long fourth,
                                long fifth, long sixth);

/* Newer processors have these only as the calls that end in "at". */
static inline long sp_host_make_directory(const char *path, mode_t mode);
static inline long sp_host_read_link(const char *path, char *target, size_t room);
static inline long sp_host_file_status(const char *path, struct stat *status);

/* memset(), without a call of it. */
static inline void sp_host_fill(void *bytes, int value, size_t size);

static inline uintptr_t sp_host_stack_pointer(const ucontext_t *context);

/* Whether the signal came on the way back from a system call.  It may fault. */
static inline bool sp_host_comes_from_kernel(const ucontext_t *context);

/* If the interrupted instruction may have faulted, a number that is the same each time that it is
 * tried again; or else 0.  An access to the OWN_SIZE bytes at OWN does not fault. */
static inline uint64_t sp_host_mark_of_fault(const ucontext_t *context, const void *own,
                                             size_t own_size);

/* The signal frame around CONTEXT: its lowest address, how far it is from where the kernel would
 * put it on a stack that ends at TOP, and moving it by that DISTANCE. */
static inline uintptr_t sp_host_frame_start(const ucontext_t *context);
static inline intptr_t sp_host_frame_distance(const ucontext_t *context, uintptr_t top);
static inline void sp_host_move_frame(ucontext_t *context, intptr_t distance);

/* If CONTEXT is that of sp_enter_handler() just as the kernel has called it, the context that it
 * was given, or else null.  The second function tells it that this frame has moved. */
static inline ucontext_t *sp_host_earlier_context(const ucontext_t *context);
static inline void sp_host_follow_earlier_frame(ucontext_t *context, intptr_t distance);

/* The rest is assembly. */

/* Calls WORK on the stack that ends at TOP. */
void sp_call_on_stack(void *argument, void (*work)(void *), void *top);

/* Calls WORK in a thread made by clone() with FLAGS, which must include CLONE_VFORK: the thread
 * borrows the stack of the caller.  Returns its id, or minus the error number. */
long sp_call_in_thread(void *argument, void (*work)(void *), unsigned long flags);

/* The handler that the kernel knows.  It asks sp_actions_plan(), and then jumps to the program's
 * handler with nothing of ours left on the stack. */
void sp_enter_handler(int signal, siginfo_t *details, void *context);

#ifdef __x86_64__
#include "sampler/x86_64/cpu_state.h"
#include "sampler/x86_64/host.h"
#include "sampler/x86_64/tracee.h"
#elif defined __aarch64__
#include "sampler/aarch64/cpu_state.h"
#include "sampler/aarch64/host.h"
#include "sampler/aarch64/tracee.h"
#else
#error "The sampler does not know this processor."
#endif

#endif
