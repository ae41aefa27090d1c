/* The x87 instructions, which long double still needs.  Each is run by its native stub, between
 * loading and saving the whole state of the unit: slow, but they are rare. */
#include "sampler/x86_64/decode.h"
#include "sampler/x86_64/stubs.h"

enum {
    FIRST_OPCODE = 0xd8,
    STORES = 0x80,
    EXCEPTIONS = 0x3f,
    RESERVED_FLAGS = 0x202
};

/* Bytes of memory by opcode and reg field; zero for those that move the unit's environment. */
static const uint8_t memory_sizes[8][8] = {
    {4, 4, 4, 4, 4, 4, 4, 4},
    {4, 0, STORES | 4, STORES | 4, 0, 2, 0, STORES | 2},
    {4, 4, 4, 4, 4, 4, 4, 4},
    {4, STORES | 4, STORES | 4, STORES | 4, 0, 10, 0, STORES | 10},
    {8, 8, 8, 8, 8, 8, 8, 8},
    {8, STORES | 8, STORES | 8, STORES | 8, 0, 0, 0, STORES | 2},
    {2, 2, 2, 2, 2, 2, 2, 2},
    {2, STORES | 2, STORES | 2, STORES | 2, 10, 8, STORES | 10, STORES | 8},
};

SP_EXECUTE(run)
{
    if (!machine->has_x87)
        memcpy(&machine->x87, machine->saved_state, sizeof machine->x87);
    machine->has_x87 = true;
    if (~machine->x87.cwd & EXCEPTIONS) /* an exception would reach us as SIGFPE */
        sp_machine_stop(machine, SP_STOP_NOT_MODELLED);
    uint64_t address = sp_machine_address(machine, instruction);
    bool stores = instruction->condition;
    uint8_t operand[16];
    if (!stores)
        sp_memory_read(&machine->memory, address, operand, instruction->size);
    uint64_t flags = machine->flags | RESERVED_FLAGS;
    machine->x87.mxcsr = __builtin_ia32_stmxcsr();
    __asm__ volatile(
        SP_CALL_STUB("fxrstor64 (%[state])\npush %[flags]\npopfq\n",
                     "pushfq\npop %[flags]\nfxsave64 (%[state])\nfninit\n")
        : [flags] "+r"(flags), "+a"(machine->registers[SP_RAX / 8])
        : [stub] "r"(sp_stubs + instruction->stub), [state] "r"(&machine->x87), "d"(operand)
        : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
          "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
    machine->flags = flags & SP_FLAGS;
    if (stores)
        sp_memory_write(&machine->memory, address, operand, instruction->size);
}

bool sp_x87_decode(struct sp_decoding *decoder)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned row = decoder->opcode - (unsigned)FIRST_OPCODE;
    if (decoder->encoding != SP_LEGACY || decoder->map != SP_MAP_PLAIN || row >= 8)
        return false;
    sp_decoding_read_operands(decoder);
    unsigned modrm = decoder->modrm;
    if (decoder->rm == SP_MEMORY) {
        unsigned entry = memory_sizes[row][decoder->reg & 7];
        instruction->size = entry & ~STORES;
        instruction->condition = entry & STORES;
        modrm = (modrm & 0x38) | SP_RDX / 8;
    }
    instruction->stub = (SP_X87_PAGE + row) * SP_STUB_PAGE + modrm * SP_STUB_SIZE;
    instruction->execute = run;
    return decoder->rm != SP_MEMORY || instruction->size;
}
