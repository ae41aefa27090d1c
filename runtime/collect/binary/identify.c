/* Nearly any address falls within some function of the wrong binary, but few fall on a jump to
 * just the recorded target, and only about a quarter on the start of an instruction.  For a
 * processor whose code is not understood there is only the weak test. */
#include "collect/binary/one_binary.h"

#include "base/count.h"
#include "collect/binary/address_spaces.h"

struct checker {
    const struct sp_elf *elf;
    const struct sp_image *image;
    const struct sp_elf_function *function; /* being swept, up to POSITION */
    uint64_t position;
};

static bool is_branch(const struct checker *checker, uint64_t from, uint64_t to)
{
    struct sp_decoded decoded;
    if (from == SP_ADDRESS_OUTSIDE || !checker->image->arch)
        return from != SP_ADDRESS_OUTSIDE;
    if (!sp_image_decode(checker->image, from, &decoded))
        return false;
    switch (decoded.instruction.kind) {
    case SP_INSTRUCTION_CALL:
    case SP_INSTRUCTION_BRANCH:
    case SP_INSTRUCTION_JUMP:
        return decoded.instruction.target == to;
    case SP_INSTRUCTION_INDIRECT_CALL:
    case SP_INSTRUCTION_INDIRECT_JUMP:
    case SP_INSTRUCTION_RETURN:
        return true;
    default:
        return false;
    }
}

/* Is fast when asked in order of address. */
static bool is_instruction(struct checker *checker, uint64_t address)
{
    if (address == SP_ADDRESS_OUTSIDE)
        return false;
    const struct sp_elf_function *function = sp_elf_function_at(checker->elf, address);
    if (!function || !checker->image->arch)
        return true;
    if (function != checker->function) {
        checker->function = function;
        checker->position = function->address;
    }
    struct sp_decoded decoded;
    while (checker->position < address &&
           sp_image_decode(checker->image, checker->position, &decoded))
        checker->position += decoded.instruction.size;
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
    struct checker checker = {.elf = elf, .image = sp_elf_image(elf)};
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
