#include "stepper.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    X87_REGISTER_SIZE = 10
};

static struct sp_machine machine;
static struct sp_machine real_machine;
static uint32_t vector_control; /* each signal handler starts with a fresh MXCSR */
static struct decoded last;
static uint64_t last_address;
static volatile bool is_emulating;

bool stepper_decode(uint64_t address, struct decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, (const void *)address,
                                               ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded->instruction,
                                               decoded->operands));
}

void stepper_catch(int signal, void (*handler)(int, siginfo_t *, void *))
{
    static char stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigaddset(&action.sa_mask, SIGPROF);
    sigaction(signal, &action, NULL);
}

void stepper_fail(const char *what, uint64_t emulated, uint64_t real)
{
    char text[256] = "";
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterFormatInstruction(&formatter, &last.instruction, last.operands,
                                    last.instruction.operand_count_visible, text, sizeof text,
                                    last_address, NULL);
    dprintf(STDERR_FILENO, "%s: emulated %#" PRIx64 ", real %#" PRIx64 ", after %s:", what,
            emulated, real, text);
    for (unsigned place = 0; place < last.instruction.length; place++)
        dprintf(STDERR_FILENO, " %02x", ((const uint8_t *)last_address)[place]);
    dprintf(STDERR_FILENO, "\n");
    _exit(1);
}

static const uint8_t *own_page(void *unused, uint64_t start, bool is_store)
{
    (void)unused;
    (void)is_store;
    return (const uint8_t *)start;
}

static void start_whole(struct sp_machine *started, const ucontext_t *context)
{
    sp_machine_load(started, context, (uintptr_t)__builtin_thread_pointer());
    sp_memory_start(&started->memory, own_page, NULL);
    sp_machine_import_vectors(started);
    started->x87 = *started->saved_state;
    started->has_x87 = true;
}

void stepper_start(const ucontext_t *context, uint64_t watched, size_t size)
{
    start_whole(&machine, context);
    vector_control = __builtin_ia32_stmxcsr();
    for (size_t offset = 0; offset < size; offset += SP_LINE_SIZE)
        sp_memory_own_line(&machine.memory, watched + offset);
}

static void run_one(void *unused)
{
    (void)unused;
    struct sp_emulated_instruction instruction;
    sp_machine_decode((const uint8_t *)machine.next, machine.next, &instruction);
    machine.next += instruction.length;
    instruction.execute(&machine, &instruction);
}

enum sp_stop stepper_predict(void)
{
    last_address = machine.next;
    if (!stepper_decode(last_address, &last))
        return SP_STOP_NOT_MODELLED;
    __builtin_ia32_ldmxcsr(vector_control);
    is_emulating = true;
    enum sp_stop end = sp_escape_try(&machine.memory.escape, run_one, NULL);
    is_emulating = false;
    vector_control = __builtin_ia32_stmxcsr();
    return end;
}

void stepper_pass_on_fault(void)
{
    if (is_emulating)
        sp_machine_stop(&machine, SP_STOP_FAULT);
}

static void check_bytes(const char *what, const void *emulated, const void *real, size_t size)
{
    if (memcmp(emulated, real, size) == 0)
        return;
    for (size_t offset = 0;; offset += 8) {
        uint64_t words[2] = {0};
        size_t length = size - offset < 8 ? size - offset : 8;
        memcpy(&words[0], (const char *)emulated + offset, length);
        memcpy(&words[1], (const char *)real + offset, length);
        char place[64];
        snprintf(place, sizeof place, "%s, byte %zu", what, offset);
        if (words[0] != words[1])
            stepper_fail(place, words[0], words[1]);
    }
}

/* What the manuals leave open is taken from the processor. */
static void copy_undefined(void)
{
    ZydisMnemonic mnemonic = last.instruction.mnemonic;
    uint32_t undefined = last.instruction.cpu_flags->undefined;
    if (last.instruction.meta.category == ZYDIS_CATEGORY_SHIFT &&
        last.instruction.operand_width < 32)
        undefined |= SP_CARRY;
    machine.flags = (machine.flags & ~undefined) | (real_machine.flags & undefined);
    if (mnemonic == ZYDIS_MNEMONIC_RDTSC || mnemonic == ZYDIS_MNEMONIC_RDTSCP)
        memcpy(machine.registers, real_machine.registers, SP_RDX + 8);
}

void stepper_check_registers(const ucontext_t *context)
{
    start_whole(&real_machine, context);
    const struct sp_machine *real = &real_machine;
    uint32_t real_control = __builtin_ia32_stmxcsr();
    copy_undefined();
    vector_control &= real_control | ~machine.unknown_exceptions;
    machine.unknown_exceptions = 0;
    check_bytes("next instruction", &machine.next, &real->next, sizeof real->next);
    check_bytes("registers", machine.registers, real->registers, sizeof real->registers);
    check_bytes("flags", &machine.flags, &real->flags, sizeof real->flags);
    check_bytes("direction", &machine.is_backward, &real->is_backward, sizeof real->is_backward);
    check_bytes("vectors", machine.vectors, real->vectors, sizeof real->vectors);
    check_bytes("masks", machine.masks, real->masks, sizeof real->masks);
    check_bytes("MXCSR", &vector_control, &real_control, sizeof real_control);
    check_bytes("x87 words", &machine.x87, &real->x87, offsetof(struct _libc_fpstate, fop));
    for (size_t number = 0; number < 8; number++)
        check_bytes("x87 stack", &machine.x87._st[number], &real->x87._st[number],
                    X87_REGISTER_SIZE);
}

void stepper_check_memory(void)
{
    const struct sp_stores *stores = &machine.memory.stores;
    for (uint32_t line = 1; line <= stores->count; line++)
        check_bytes("a line of memory", stores->lines[line], (const void *)stores->addresses[line],
                    SP_LINE_SIZE);
}
