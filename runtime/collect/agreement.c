/* Nearly any address falls within some function of the wrong binary, but few fall on a jump to
 * just the recorded target, and only about a quarter on the start of an instruction.  For machines
 * other than x86-64 there is only the weak test. */
#include "collect/agreement.h"

#include <Zydis/Zydis.h>

#include "base/count.h"
#include "collect/locate.h"

struct checker {
    const struct sp_elf *elf;
    ZydisDecoder decoder;
    const struct sp_elf_function *function; /* being swept, up to POSITION */
    uint64_t position;
};

static bool decode(const struct checker *checker, uint64_t address,
                   ZydisDecodedInstruction *instruction)
{
    size_t available;
    const uint8_t *bytes = sp_elf_bytes_at(checker->elf, address, &available);
    return bytes && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&checker->decoder, NULL, bytes,
                                                               available, instruction));
}

static bool is_branch(const struct checker *checker, uint64_t from, uint64_t to)
{
    ZydisDecodedInstruction instruction;
    if (from == SP_ADDRESS_OUTSIDE || !sp_elf_facts(checker->elf)->is_x86_64)
        return from != SP_ADDRESS_OUTSIDE;
    if (!decode(checker, from, &instruction) ||
        instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
        return false;
    return !instruction.raw.imm[0].is_relative ||
           from + instruction.length + instruction.raw.imm[0].value.u == to;
}

/* Is fast when asked in order of address. */
static bool is_instruction(struct checker *checker, uint64_t address)
{
    if (address == SP_ADDRESS_OUTSIDE)
        return false;
    const struct sp_elf_function *function = sp_elf_function_at(checker->elf, address);
    if (!function || !sp_elf_facts(checker->elf)->is_x86_64)
        return true;
    if (function != checker->function) {
        checker->function = function;
        checker->position = function->address;
    }
    ZydisDecodedInstruction instruction;
    while (checker->position < address && decode(checker, checker->position, &instruction))
        checker->position += instruction.length;
    return checker->position == address;
}

struct tally {
    uint64_t agreeing;
    uint64_t total;
};

static void tally(struct tally *sums, uint64_t count, bool agrees)
{
    sums->total = sp_count_add(sums->total, count);
    sums->agreeing = sp_count_add(sums->agreeing, agrees ? count : 0);
}

double sp_collect_agreement(const struct sp_address_profile *addresses, enum sp_address_space space,
                            const struct sp_elf *elf)
{
    struct checker checker = {.elf = elf};
    ZydisDecoderInit(&checker.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct tally sums = {0};
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        if (branch->from != SP_ADDRESS_OUTSIDE)
            tally(&sums, branch->count,
                  is_branch(&checker, sp_collect_address(elf, space, branch->from),
                            sp_collect_address(elf, space, branch->to)));
    }
    bool has_branches = sums.total != 0;
    for (size_t number = 0; !has_branches && number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        tally(&sums, range->count,
              is_instruction(&checker, sp_collect_address(elf, space, range->first)));
    }
    bool has_traces = sums.total != 0;
    for (size_t number = 0; !has_traces && number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        tally(&sums, sample->count,
              is_instruction(&checker, sp_collect_address(elf, space, sample->address)));
    }
    return sp_count_percent(sums.agreeing, sums.total);
}
