/* The instructions of MOPS, which copy and set memory.
 *
 * They come as a prologue, a main part and an epilogue, among which a processor divides the work
 * as it likes.  Here the first that runs does all that is left.  A burst may begin between them,
 * where the flags tell which of two conventions the real processor has for its registers. */
#include "base/array.h"
#include "sampler/aarch64/decode.h"

#define DESTINATION machine->registers[instruction->destination]
#define COUNT machine->registers[instruction->first]
#define SOURCE machine->registers[instruction->second]

/* The flags in the option. */
enum {
    IS_PROLOGUE = 1,
    MAY_OVERLAP = 2
};

/* What is left to do. */
struct work {
    uint64_t size;
    uint64_t lead; /* by which the address registers are ahead of its start */
    bool is_backward;
};

static struct work take_work(struct sp_machine *machine,
                             const struct sp_emulated_instruction *instruction)
{
    uint64_t count = COUNT;
    COUNT = 0;
    if (instruction->option & IS_PROLOGUE) {
        uint64_t distance = sp_untagged(DESTINATION) - sp_untagged(SOURCE);
        bool is_backward = instruction->option & MAY_OVERLAP && distance && distance < count;
        machine->flags = 0;
        return (struct work){count, 0, is_backward};
    }
    /* Option B moves the addresses along. */
    if (machine->flags & SP_CARRY) {
        bool is_backward = instruction->option & MAY_OVERLAP && machine->flags & SP_NEGATIVE;
        return (struct work){count, is_backward ? count : 0, is_backward};
    }
    /* Option A leaves them where the work ends, and counts towards zero. */
    if ((int64_t)count < 0)
        return (struct work){-count, -count, false};
    return (struct work){count, 0, true};
}

/* Moves an address register to where the work ends, and returns the lowest address. */
static uint64_t pass_over(uint64_t *address, struct work work)
{
    uint64_t start = *address - work.lead;
    *address = work.is_backward ? start : start + work.size;
    return sp_untagged(start);
}

SP_EXECUTE(copy)
{
    struct work work = take_work(machine, instruction);
    uint64_t to = pass_over(&DESTINATION, work);
    uint64_t from = pass_over(&SOURCE, work);
    uint8_t bytes[SP_LINE_SIZE];
    for (uint64_t done = 0, piece; done < work.size; done += piece) {
        piece = SP_MIN(work.size - done, sizeof bytes);
        uint64_t offset = work.is_backward ? work.size - done - piece : done;
        sp_memory_read(&machine->memory, from + offset, bytes, piece);
        sp_memory_write(&machine->memory, to + offset, bytes, piece);
    }
}

SP_EXECUTE(fill)
{
    struct work work = take_work(machine, instruction);
    uint64_t to = pass_over(&DESTINATION, work);
    uint8_t bytes[SP_LINE_SIZE];
    memset(bytes, (uint8_t)SOURCE, sizeof bytes);
    for (uint64_t done = 0; done < work.size; done += sizeof bytes)
        sp_memory_write(&machine->memory, to + done, bytes, SP_MIN(work.size - done, sizeof bytes));
}

static bool has_three_registers(const struct sp_emulated_instruction *instruction)
{
    return instruction->destination != 31 && instruction->first != 31 &&
           instruction->destination != instruction->first &&
           instruction->second != instruction->first &&
           instruction->second != instruction->destination;
}

SP_DECODE(decode_set)
{
    unsigned stage = sp_bits(word, 14, 2);
    instruction->second = sp_source(instruction->second);
    instruction->option = stage == 0 ? IS_PROLOGUE : 0;
    return stage != 3 && has_three_registers(instruction) ? fill : NULL;
}

SP_DECODE(decode_copy)
{
    unsigned stage = sp_bits(word, 22, 2);
    instruction->option = (stage == 0 ? IS_PROLOGUE : 0) | (sp_bit(word, 26) ? MAY_OVERLAP : 0);
    return stage != 3 && instruction->second != 31 && has_three_registers(instruction) ? copy
                                                                                       : NULL;
}

const struct sp_encoding sp_bulk_encodings[] = {
    {0xffe00c00, 0x19c00400, decode_set},
    {0xfb200c00, 0x19000400, decode_copy},
    {0},
};
