/* random SEED COUNT [evex]: checks COUNT random instructions, each on random registers and memory.
 *
 * All happens in the handler of the trap, which checks the instruction that has just run and puts
 * the next in its place.  Zydis tells what is valid and what it will touch. */
#include <cpuid.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "sampler/x86_64/decode.h"
#include "stepper.h"
#include "values.h"

enum {
    PAGE = 4096,
    DATA_SIZE = 1024,
    MARGIN = 256 /* more than any instruction here reaches from its address */
};

/* The parts of an XSAVE area that hold vectors. */
enum component {
    LOW_QUARTERS = 1,
    SECOND_QUARTERS = 2,
    MASKS = 5,
    UPPER_HALVES = 6,
    UPPER_REGISTERS = 7,
    PRESENT_COMPONENTS_OFFSET = 512
};

static const int general_registers[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};

static uint64_t seed, wanted, checked;
static bool wants_only_evex;
static unsigned component_offsets[UPPER_REGISTERS + 1]; /* zero for what the processor lacks */
static uint8_t *code, *data;
static bool is_seen[ZYDIS_MNEMONIC_MAX_VALUE + 1];
static struct decoded decoded;
static enum sp_stop prediction = SP_STOP_NOT_MODELLED;

static uint64_t below(uint64_t limit)
{
    return sp_random_next(&seed) % limit;
}

static uint64_t random_value(void)
{
    return random_operand(&seed);
}

static void fill(void *place, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 8)
        sp_word_merge((uint8_t *)place + offset, UINT64_MAX, random_value());
}

static uint8_t *put_legacy_start(uint8_t *to)
{
    static const uint8_t prefixes[] = {0x66, 0x66, 0x66, 0xf2, 0xf3, 0xf0, 0x2e};
    for (uint64_t count = below(8) ? below(2) : 2; count; count--)
        *to++ = prefixes[below(sizeof prefixes)];
    if (below(2))
        *to++ = (uint8_t)(0x40 + below(16));
    uint64_t map = below(6);
    if (map >= 2)
        *to++ = 0x0f;
    if (map >= 4)
        *to++ = map == 4 ? 0x38 : 0x3a;
    return to;
}

/* Many instructions are valid only if they name no register in vvvv. */
static uint8_t *put_vector_start(uint8_t *to, bool is_evex)
{
    bool has_no_third = below(2);
    *to++ = is_evex ? 0x62 : below(4) ? 0xc4 : 0xc5;
    if (to[-1] != 0xc5) {
        static const uint8_t maps[] = {SP_MAP_0F, SP_MAP_0F38, SP_MAP_0F3A, SP_MAP_5, SP_MAP_6};
        *to = (uint8_t)((*to & (is_evex ? 0xf0 : 0xe0)) | maps[below(is_evex ? 5 : 3)]);
        to++;
    }
    *to |= (has_no_third ? 0x78 : 0) | (is_evex ? 4 : 0);
    if (below(2))
        *to = (uint8_t)((*to & ~3) | SP_PREFIX_66);
    to++;
    if (is_evex) {
        *to = (uint8_t)((*to & (below(2) ? 0x68 : 0xff)) | (has_no_third ? 8 : 0));
        to++;
    }
    return to;
}

static void make_instruction(void)
{
    for (size_t offset = 0; offset < 16; offset += 8)
        sp_word_merge(code + offset, UINT64_MAX, sp_random_next(&seed));
    uint64_t kind = wants_only_evex ? 7 : below(8);
    uint8_t *opcode = kind < 2 ? put_legacy_start(code) : put_vector_start(code, kind >= 5);
    if (below(3) == 0)
        opcode[1] |= 0xc0;
    if (below(3) == 0)
        opcode[2] &= 0x1f;
    /* Gathers and scatters need an index byte. */
    if (below(4) == 0)
        opcode[1] = (uint8_t)((opcode[1] & ~7) | 4);
}

static void find_components(void)
{
    unsigned size, unused;
    component_offsets[LOW_QUARTERS] = offsetof(struct _libc_fpstate, _xmm);
    for (unsigned component = SECOND_QUARTERS; component <= UPPER_REGISTERS; component++) {
        if (component == SECOND_QUARTERS ? __builtin_cpu_supports("avx")
                                         : __builtin_cpu_supports("avx512f"))
            __cpuid_count(0xd, component, size, component_offsets[component], unused, unused);
    }
}

/* Changes a saved word, if the processor has it. */
static void set_saved_word(ucontext_t *context, enum component component, unsigned offset,
                           uint64_t value)
{
    uint8_t *state = (uint8_t *)context->uc_mcontext.fpregs;
    if (!component_offsets[component])
        return;
    if (component_offsets[SECOND_QUARTERS])
        state[PRESENT_COMPONENTS_OFFSET] |= (uint8_t)(1U << component);
    sp_word_merge(state + component_offsets[component] + offset, UINT64_MAX, value);
}

static void fill_vector(ucontext_t *context, unsigned number, uint64_t (*make_word)(void))
{
    for (unsigned offset = 0; offset < 64; offset += 8) {
        if (number >= 16)
            set_saved_word(context, UPPER_REGISTERS, (number - 16) * 64 + offset, make_word());
        else if (offset >= 32)
            set_saved_word(context, UPPER_HALVES, number * 32 + offset % 32, make_word());
        else
            set_saved_word(context, offset < 16 ? LOW_QUARTERS : SECOND_QUARTERS,
                           number * 16 + offset % 16, make_word());
    }
}

/* One index of a gather or scatter, or two short ones, that stay within the margin. */
static uint64_t random_indices(void)
{
    uint64_t index = below(32) - 16;
    return decoded.instruction.opcode & 1 ? index : index << 32 | (uint32_t)(below(32) - 16);
}

static bool is_vector(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31;
}

/* Results decay to zeros and NaNs, so the instruction's own registers are mostly filled afresh. */
static void scramble_vectors(ucontext_t *context)
{
    for (unsigned number = 0; number < 8; number++)
        set_saved_word(context, MASKS, 8 * number, random_value());
    for (unsigned number = 0; number < decoded.instruction.operand_count; number++) {
        const ZydisDecodedOperand *operand = &decoded.operands[number];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_vector(operand->reg.value) &&
            below(4))
            fill_vector(context, (unsigned)ZydisRegisterGetId(operand->reg.value), random_value);
    }
    for (unsigned number = 0; number < decoded.instruction.operand_count; number++) {
        const ZydisDecodedOperand *operand = &decoded.operands[number];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_vector(operand->mem.index))
            fill_vector(context, (unsigned)ZydisRegisterGetId(operand->mem.index), random_indices);
    }
}

static greg_t *register_in(ucontext_t *context, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64)
        return NULL;
    return &context->uc_mcontext.gregs[general_registers[ZydisRegisterGetId(whole)]];
}

static uint64_t address_of(ucontext_t *context, const ZydisDecodedOperandMem *memory)
{
    const greg_t *base = register_in(context, memory->base);
    const greg_t *index = register_in(context, memory->index);
    return (uint64_t)memory->disp.value + (base ? (uint64_t)*base : 0) +
           (index ? (uint64_t)*index * memory->scale : 0);
}

/* Points every memory operand into the data, in a first round; checks it in a second. */
static bool aim_at_data(ucontext_t *context)
{
    for (unsigned round = 0; round < 2; round++) {
        for (unsigned number = 0; number < decoded.instruction.operand_count; number++) {
            const ZydisDecodedOperand *operand = &decoded.operands[number];
            if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
                operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
                continue;
            greg_t *base = register_in(context, operand->mem.base);
            uint64_t offset = address_of(context, &operand->mem) - (uintptr_t)data - MARGIN;
            if (!base || operand->mem.segment == ZYDIS_REGISTER_FS ||
                (round == 1 && offset >= DATA_SIZE - 2 * MARGIN))
                return false;
            uint64_t aim = below(DATA_SIZE - 2 * MARGIN) & (below(2) ? UINT64_MAX : -UINT64_C(64));
            if (round == 0)
                *base = (greg_t)((uint64_t)*base + aim - offset);
        }
    }
    return true;
}

/* A count of rounds, or the number of a bit, must not lead out of the data. */
static bool stays_in_data(ucontext_t *context)
{
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    greg_t *small = NULL;
    if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP)
        small = register_in(context, ZYDIS_REGISTER_RCX);
    else if (instruction->mnemonic >= ZYDIS_MNEMONIC_BT &&
             instruction->mnemonic <= ZYDIS_MNEMONIC_BTS &&
             decoded.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
        small = register_in(context, decoded.operands[1].reg.value);
    bool is_count = instruction->meta.category == ZYDIS_CATEGORY_STRINGOP;
    greg_t value = is_count ? (greg_t)below(MARGIN / 8) : (greg_t)below(2000) - 1000;
    if (small)
        *small = value;
    return aim_at_data(context) && (!small || *small == value);
}

static void scramble(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    for (size_t number = 0; number < SP_COUNT_OF(general_registers); number++)
        registers[general_registers[number]] = (greg_t)random_value();
    registers[REG_EFL] = (greg_t)(sp_random_next(&seed) & (SP_FLAGS | 1 << 10)) | TRAP_FLAG;
    registers[REG_RIP] = (greg_t)code;
    struct _libc_fpstate *state = context->uc_mcontext.fpregs;
    scramble_vectors(context);
    state->mxcsr = SP_EXCEPTION_MASKS | (uint32_t)below(4) << 13;
    state->cwd = (uint16_t)(0x37f | below(4) << 10);
    state->swd &= 0x7f00;
    fill(data + MARGIN, DATA_SIZE - 2 * MARGIN);
}

static bool is_worth_running(void)
{
    struct sp_emulated_instruction instruction;
    sp_machine_decode(code, (uintptr_t)code, &instruction);
    /* Without a model, an instruction ends a block.  Branches are what else does. */
    bool is_modelled = !instruction.ends_block || instruction.size;
    return is_modelled && stepper_decode((uintptr_t)code, &decoded) &&
           decoded.instruction.meta.category != ZYDIS_CATEGORY_SYSCALL;
}

static void prepare_next(ucontext_t *context)
{
    do {
        do
            make_instruction();
        while (!is_worth_running());
        scramble(context);
        prediction = SP_STOP_NOT_MODELLED;
        if (stays_in_data(context)) {
            stepper_start(context, (uintptr_t)data, DATA_SIZE);
            prediction = stepper_predict();
        }
    } while (prediction != SP_STOP_NONE && prediction != SP_STOP_FAULT);
}

static _Noreturn void finish(void)
{
    unsigned kinds = 0;
    for (size_t mnemonic = 0; mnemonic < SP_COUNT_OF(is_seen); mnemonic++)
        kinds += is_seen[mnemonic];
    dprintf(STDOUT_FILENO, "%" PRIu64 " instructions agree, with %u mnemonics\n", checked, kinds);
    _exit(0);
}

static void check_step(const ucontext_t *context)
{
    if (prediction == SP_STOP_FAULT)
        stepper_fail("fault", true, false);
    stepper_check_registers(context);
    stepper_check_memory();
    is_seen[decoded.instruction.mnemonic] = true;
    if (++checked == wanted)
        finish();
}

/* Where the real instruction faults, so would the program, and the burst does not matter. */
static void step(int signal, siginfo_t *details, void *saved)
{
    (void)details;
    ucontext_t *context = saved;
    stepper_pass_on_fault();
    if (signal == SIGTRAP && context->uc_mcontext.gregs[REG_RIP] == (greg_t)code &&
        decoded.instruction.meta.category == ZYDIS_CATEGORY_STRINGOP)
        return;
    if (signal == SIGTRAP && prediction != SP_STOP_NOT_MODELLED)
        check_step(context);
    prepare_next(context);
}

int main(int count, char **arguments)
{
    static const int signals[] = {SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    /* At a fixed address, so that a seed gives the same run. */
    code = mmap((void *)0x12340000, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (count < 3 || count > 4 || code == MAP_FAILED) {
        fputs("Usage: random SEED COUNT [evex], where memory may be both written and run\n",
              stderr);
        return 2;
    }
    seed = strtoull(arguments[1], NULL, 10);
    wanted = strtoull(arguments[2], NULL, 10);
    wants_only_evex = count == 4;
    data = code + PAGE;
    find_components();
    for (size_t number = 0; number < SP_COUNT_OF(signals); number++)
        stepper_catch(signals[number], step);
    raise(SIGTRAP);
    return 1;
}
