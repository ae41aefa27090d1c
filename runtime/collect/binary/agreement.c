/* Nearly any address falls within some function of the wrong binary, but few fall on a jump to
 * just the recorded target, and only about a quarter on the start of an instruction.  For a
 * processor whose code is not understood there is only the weak test. */
#include "collect/binary/agreement.h"

#include <math.h>

#include "base/count.h"
#include "collect/parameters.h"

enum {
    PAGE_BYTES = 4096
};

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
    /* Beyond an instruction that the decoder does not know, nothing can be said. */
    return checker->position <= address;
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

double sp_collect_agreement(const struct sp_address_profile *addresses,
                            struct sp_placement placement, const struct sp_elf *elf)
{
    struct checker checker = {.elf = elf, .image = sp_elf_image(elf)};
    struct tally sums = {0};
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        if (branch->from != SP_ADDRESS_OUTSIDE)
            tally(&sums, branch->count,
                  is_branch(&checker, sp_collect_address(elf, placement, branch->from),
                            sp_collect_address(elf, placement, branch->to)));
    }
    bool has_branches = sums.total != 0;
    for (size_t number = 0; !has_branches && number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        tally(&sums, range->count,
              is_instruction(&checker, sp_collect_address(elf, placement, range->first)));
    }
    bool has_traces = sums.total != 0;
    for (size_t number = 0; !has_traces && number < addresses->samples.count; number++) {
        const struct sp_sample *sample = &addresses->samples.items[number];
        tally(&sums, sample->count,
              is_instruction(&checker, sp_collect_address(elf, placement, sample->address)));
    }
    return sp_count_percent(sums.agreeing, sums.total);
}

/* Distinct recorded addresses of instructions, spread over all of them. */
struct witnesses {
    uint64_t addresses[MOST_WITNESSES];
    size_t count;
};

static struct witnesses choose_witnesses(const struct sp_address_profile *addresses)
{
    struct witnesses witnesses = {0};
    bool has_ranges = addresses->ranges.count;
    size_t count = has_ranges ? addresses->ranges.count : addresses->samples.count;
    size_t chosen = SP_MIN(count, (size_t)MOST_WITNESSES);
    for (size_t number = 0; number < chosen; number++) {
        size_t place = number * count / chosen;
        uint64_t address = has_ranges ? addresses->ranges.items[place].first
                                      : addresses->samples.items[place].address;
        if (!witnesses.count || address != witnesses.addresses[witnesses.count - 1])
            witnesses.addresses[witnesses.count++] = address;
    }
    return witnesses;
}

/* A few of many may lie in the PLT or be noise.  Only one in a function proves anything. */
static bool do_witnesses_fit(const struct witnesses *witnesses, uint64_t shift,
                             const struct sp_elf *elf)
{
    struct checker checker = {.elf = elf, .image = sp_elf_image(elf)};
    size_t misses = 0;
    size_t allowed = witnesses->count / WITNESSES_PER_MISS;
    for (size_t number = 0; number < witnesses->count && misses <= allowed; number++) {
        uint64_t address = witnesses->addresses[number] + shift;
        const struct sp_elf_function *function = sp_elf_function_at(elf, address);
        misses += !function || !is_instruction(&checker, address) || checker.position != address;
    }
    return misses <= allowed;
}

bool sp_collect_find_placement(const struct sp_address_profile *addresses, const struct sp_elf *elf,
                               struct sp_placement *placement)
{
    struct witnesses witnesses = choose_witnesses(addresses);
    size_t function_count;
    const struct sp_elf_function *functions = sp_elf_functions(elf, &function_count);
    if (!sp_elf_image(elf)->arch || !function_count || !witnesses.count)
        return false;
    uint64_t first_page = functions[0].address / PAGE_BYTES;
    const struct sp_elf_function *last = &functions[function_count - 1];
    uint64_t page_count = (last->address + last->extent) / PAGE_BYTES - first_page + 1;
    double lucky_fits = (double)page_count * pow(CHANCE_OF_INSTRUCTION, (double)witnesses.count);
    if (page_count > MOST_SEARCHED_PAGES || lucky_fits > TOLERATED_CHANCE)
        return false;
    size_t fits = 0;
    uint64_t middle_page = witnesses.addresses[witnesses.count / 2] / PAGE_BYTES;
    for (uint64_t page = first_page; page < first_page + page_count && fits < 2; page++) {
        uint64_t shift = (page - middle_page) * PAGE_BYTES;
        if (do_witnesses_fit(&witnesses, shift, elf)) {
            *placement = (struct sp_placement){SP_ADDRESSES_VIRTUAL, shift};
            fits++;
        }
    }
    return fits == 1;
}
