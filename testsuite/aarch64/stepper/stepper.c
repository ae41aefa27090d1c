#include "stepper.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sampler/aarch64/decode.h"

struct sp_machine stepper_machine;
static struct sp_machine real_machine;
static uint64_t float_control, float_status; /* the emulator's, after its last instruction */
static uint64_t first_address, last_address;
static bool is_upper_in_doubt[32];
static const char *spoiled_part;
static volatile bool is_emulating;

void stepper_catch(int signal, void (*handler)(int, siginfo_t *, void *))
{
    static char stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigaction(signal, &action, NULL);
    spoiled_part = getenv("SPOIL");
}

void stepper_fail(const char *what, uint64_t emulated, uint64_t real)
{
    dprintf(STDERR_FILENO,
            "%s: emulated %#" PRIx64 ", real %#" PRIx64 ", from %08" PRIx32 " at %#" PRIx64
            " to %08" PRIx32 " at %#" PRIx64 "\n",
            what, emulated, real, word_at(first_address), first_address, word_at(last_address),
            last_address);
    _exit(1);
}

bool stepper_is_modelled(uint32_t word)
{
    struct sp_emulated_instruction instruction;
    sp_machine_decode((const uint8_t *)&word, 0, &instruction);
    return instruction.execute != sp_refuse;
}

static bool is_spoiled(const char *part)
{
    return spoiled_part && strcmp(spoiled_part, part) == 0;
}

static const uint8_t *own_page(void *unused, uint64_t start, bool is_store)
{
    (void)unused;
    (void)is_store;
    return (const uint8_t *)start;
}

void stepper_start(const ucontext_t *context)
{
    sp_machine_load(&stepper_machine, context, (uintptr_t)__builtin_thread_pointer());
    sp_memory_start(&stepper_machine.memory, own_page, NULL);
    first_address = stepper_machine.next;
    memset(is_upper_in_doubt, false, sizeof is_upper_in_doubt);
}

#define CONDITION(code, name)                                                                      \
    case code:                                                                                     \
        __asm__("msr nzcv, %1\n\tcsel %0, %2, xzr, " name                                          \
                : "=r"(result)                                                                     \
                : "r"(flags << SP_FLAGS_SHIFT), "r"(UINT64_C(1))                                   \
                : "cc");                                                                           \
        break;
#define CONDITIONS(code, name, inverse) CONDITION(code, name) CONDITION(code + 1, inverse)

/* What the emulator should note for WORD: the processor's verdict below a leading one. */
static uint64_t real_conditions(uint32_t word, uint64_t flags)
{
    if (!matches(word, 0x3fe00800, 0x1a800000))
        return 1;
    uint64_t result = 0;
    switch (word >> 12 & 15) {
        CONDITIONS(0, "eq", "ne")
        CONDITIONS(2, "cs", "cc")
        CONDITIONS(4, "mi", "pl")
        CONDITIONS(6, "vs", "vc")
        CONDITIONS(8, "hi", "ls")
        CONDITIONS(10, "ge", "lt")
        CONDITIONS(12, "gt", "le")
        CONDITIONS(14, "al", "nv")
    }
    return 2 | result;
}

/* By the architecture, every write of Advanced SIMD clears what SVE adds to the register.  qemu
 * (7.2 and 10.0) forgets that in many instructions of these classes. */
static void note_doubts(uint32_t word)
{
    unsigned count = 0;
    if (matches(word, 0xbf400000, 0x0d400000)) /* loads of one lane */
        count = ((word >> 12 & 2) | (word >> 21 & 1)) + 1;
    else if (matches(word, 0x9e000000, 0x0e000000) || /* data processing on vectors */
             matches(word, 0xde000000, 0x5e000000) || /* on their scalars */
             matches(word, 0xff000000, 0xce000000))   /* cryptography */
        count = 1;
    while (count--)
        is_upper_in_doubt[(word + count) % 32] = true;
}

static void run_one(void *unused)
{
    (void)unused;
    struct sp_machine *machine = &stepper_machine;
    struct sp_emulated_instruction instruction;
    uint64_t conditions = real_conditions(word_at(machine->next), machine->flags);
    sp_machine_decode((const uint8_t *)machine->next, machine->next, &instruction);
    uint64_t following = machine->next += instruction.length;
    machine->has_branched = false;
    machine->conditions = 1;
    instruction.execute(machine, &instruction);
    note_doubts(word_at(last_address));
    machine->conditions ^= is_spoiled("condition");
    if (machine->conditions != conditions)
        stepper_fail("conditions", machine->conditions, conditions);
    if (machine->has_branched ? !instruction.ends_block : machine->next != following)
        stepper_fail("a branch that a burst would miss", machine->next, following);
}

enum sp_stop stepper_predict(void)
{
    last_address = stepper_machine.next;
    is_emulating = true;
    enum sp_stop end = sp_escape_try(&stepper_machine.memory.escape, run_one, NULL);
    is_emulating = false;
    float_control = sp_float_control() | stepper_machine.trap_enables;
    float_status = sp_float_status();
    return end;
}

void stepper_pass_on_fault(void)
{
    if (is_emulating)
        sp_machine_stop(&stepper_machine, SP_STOP_FAULT);
}

static void check_word(const char *what, size_t number, uint64_t emulated, uint64_t real)
{
    if (emulated == real)
        return;
    char place[64];
    snprintf(place, sizeof place, "%s %zu", what, number);
    stepper_fail(place, emulated, real);
}

static void check_scalable(const struct sp_machine *machine, const struct sp_machine *real)
{
    size_t words = real->vector_length / 8;
    for (size_t number = 0; number < 32; number++) {
        if (is_upper_in_doubt[number])
            continue;
        uint64_t kept = machine->has_upper[number] ? UINT64_MAX : 0;
        uint64_t real_kept = real->has_upper[number] ? UINT64_MAX : 0;
        for (size_t word = 0; word + SP_VECTOR_SIZE / 8 < words; word++)
            check_word("upper part of vector", number, machine->uppers[number][word] & kept,
                       real->uppers[number][word] & real_kept);
    }
    for (size_t number = 0; number < 16; number++) {
        for (size_t place = 0; place < words; place++)
            check_word("predicate", number, machine->predicates[number][place],
                       real->predicates[number][place]);
    }
}

static void check_memory(const struct sp_stores *stores)
{
    for (uint32_t line = 1; line <= stores->count; line++) {
        for (size_t offset = 0; offset < SP_LINE_SIZE; offset += 8)
            check_word("memory, byte", offset, sp_word_at(stores->lines[line] + offset),
                       sp_word_at((const uint8_t *)stores->addresses[line] + offset));
    }
}

static void spoil(struct sp_machine *machine)
{
    machine->registers[SP_LINK] ^= is_spoiled("register");
    machine->flags ^= is_spoiled("flags");
    machine->vectors[31][1] ^= is_spoiled("vector");
    float_status ^= is_spoiled("status");
    machine->memory.stores.lines[1][0] ^= is_spoiled("store");
}

void stepper_check(const ucontext_t *context)
{
    struct sp_machine *machine = &stepper_machine;
    const struct sp_machine *real = &real_machine;
    const struct fpsimd_context *floats = (const void *)sp_find_record(context, FPSIMD_MAGIC);
    sp_machine_load(&real_machine, context, 0);
    spoil(machine);
    if (machine->next != real->next)
        stepper_fail("next instruction", machine->next, real->next);
    for (size_t number = 0; number <= SP_ZERO; number++)
        check_word("register", number, machine->registers[number], real->registers[number]);
    if (machine->flags != real->flags)
        stepper_fail("flags", machine->flags, real->flags);
    for (size_t half = 0; half < 64; half++)
        check_word("vector", half / 2, machine->vectors[half / 2][half % 2],
                   real->vectors[half / 2][half % 2]);
    if (float_control != floats->fpcr)
        stepper_fail("FPCR", float_control, floats->fpcr);
    if (float_status != floats->fpsr)
        stepper_fail("FPSR", float_status, floats->fpsr);
    if (real->vector_length)
        check_scalable(machine, real);
    check_memory(&machine->memory.stores);
}
