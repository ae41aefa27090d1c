/* Checks the emulator against the processor, or against qemu in its place.
 *
 * AArch64 has no trap flag, and qemu-user no ptrace.  So the real code runs from one signal frame
 * to an undefined instruction, whose frame is compared with what the emulator made of the first.
 *
 * To show that the check can fail, $SPOIL may name a part of the emulator's state to falsify:
 * register, flags, vector, status, condition or store. */
#ifndef SP_TESTSUITE_AARCH64_STEPPER_H
#define SP_TESTSUITE_AARCH64_STEPPER_H

#include <signal.h>

#include "sampler/processor.h"

enum {
    UNDEFINED_INSTRUCTION = 0
};

extern struct sp_machine stepper_machine;

/* Makes HANDLER that of SIGNAL, on an alternate stack. */
void stepper_catch(int signal, void (*handler)(int, siginfo_t *, void *));

/* Starts the emulator afresh. */
void stepper_start(const ucontext_t *context);

/* Emulates the next instruction. */
enum sp_stop stepper_predict(void);

/* From the handler of a fault: if the emulator has raised it, this does not return. */
void stepper_pass_on_fault(void);

/* These end the process with a message if the emulator's state is not the real one. */
void stepper_check(const ucontext_t *context);
_Noreturn void stepper_fail(const char *what, uint64_t emulated, uint64_t real);

bool stepper_is_modelled(uint32_t word);

static inline uint32_t word_at(uint64_t address)
{
    return *(const uint32_t *)address;
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

/* Kinds of instruction that cannot be checked alone, or at all. */

static inline bool is_exclusive_load(uint32_t word)
{
    return matches(word, 0x3fe00000, 0x08400000) || matches(word, 0xbfe00000, 0x88600000);
}

static inline bool is_exclusive_store(uint32_t word)
{
    return is_exclusive_load(word ^ 1U << 22);
}

/* Of MOPS. */
static inline bool is_bulk(uint32_t word)
{
    return matches(word, 0xfb200c00, 0x19000400);
}

static inline bool reads_counter(uint32_t word)
{
    return matches(word, 0xffffff60, 0xd53be040);
}

#endif
