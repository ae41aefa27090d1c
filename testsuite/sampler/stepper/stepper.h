/* Checks the emulator against the processor, one instruction at a time.
 *
 * The processor is stepped with the trap flag, as a debugger does it through ptrace.  Taking the
 * trap in the process itself is several times faster, and gives the emulator the same kind of
 * signal frame that the sampler gives it. */
#ifndef SP_TESTSUITE_STEPPER_H
#define SP_TESTSUITE_STEPPER_H

#include <Zydis/Zydis.h>
#include <signal.h>

#include "sampler/processor.h"

enum {
    TRAP_FLAG = 1 << 8
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Zydis's view of the instruction at ADDRESS. */
bool stepper_decode(uint64_t address, struct decoded *decoded);

/* Makes HANDLER that of SIGNAL, on an alternate stack. */
void stepper_catch(int signal, void (*handler)(int, siginfo_t *, void *));

/* Starts the emulator afresh.  Any store to the SIZE bytes at WATCHED that it misses is noticed. */
void stepper_start(const ucontext_t *context, uint64_t watched, size_t size);

/* Emulates the next instruction. */
enum sp_stop stepper_predict(void);

/* From the handler of a fault: if the emulator has raised it, this does not return. */
void stepper_pass_on_fault(void);

/* These end the process with a message if the emulator's state is not the real one. */
void stepper_check_registers(const ucontext_t *context);
void stepper_check_memory(void);
_Noreturn void stepper_fail(const char *what, uint64_t emulated, uint64_t real);

#endif
