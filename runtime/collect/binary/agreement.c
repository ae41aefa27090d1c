/* Nearly any address falls within some function of the wrong binary, but few fall on a jump to
 * just the recorded target, and only about a quarter on the start of an instruction.  For a
 * processor whose code is not understood there is only the weak test, and so it is for plain
 * samples where all instructions have one size. */
#include "collect/binary/agreement.h"

#include <math.h>

#include "base/count.h"
#include "collect/parameters.h"

enum {
    PAGE_BYTES = 4096,
    WORD_BYTES = 4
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

static bool has_one_size(const struct sp_image *image)
{
    return image->arch && image->arch->unit > 1;
}

/* Fill between functions does not run. */
static bool may_run(const struct checker *checker, uint64_t address)
{
    const struct sp_image *image = checker->image;
    const struct sp_section *section = sp_image_section_at(image, address);
    struct sp_decoded decoded;
    if ((section && !(section->header.sh_flags & SHF_EXECINSTR)) ||
        !sp_image_decode(image, address, &decoded))
        return false;
    return decoded.instruction.kind == SP_INSTRUCTION_NOP
               ? sp_elf_function_at(checker->elf, address) ||
                     !sp_elf_facts(checker->elf)->has_symbol_table
               : decoded.instruction.kind != SP_INSTRUCTION_TRAP;
}

/* Is fast when asked in order of address. */
static bool is_instruction(struct checker *checker, uint64_t address)
{
    if (address == SP_ADDRESS_OUTSIDE)
        return false;
    if (has_one_size(checker->image))
        return may_run(checker, address);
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

bool sp_collect_can_prove(const struct sp_address_profile *addresses, const struct sp_elf *elf)
{
    const struct sp_image *image = sp_elf_image(elf);
    return image->arch && (addresses->branches.count || !has_one_size(image));
}

/* Distinct recorded addresses of instructions, spread over all of them. */
struct witnesses {
    uint64_t addresses[MOST_WITNESSES];
    size_t count;
};

/* With WANTS_BRANCHES they are the ends of ranges, and not the starts. */
static struct witnesses choose_witnesses(const struct sp_address_profile *addresses,
                                         bool wants_branches)
{
    struct witnesses witnesses = {0};
    bool has_ranges = addresses->ranges.count;
    size_t count = has_ranges ? addresses->ranges.count : addresses->samples.count;
    size_t chosen = SP_MIN(count, (size_t)MOST_WITNESSES);
    for (size_t number = 0; number < chosen; number++) {
        size_t place = number * count / chosen;
        uint64_t address = !has_ranges      ? addresses->samples.items[place].address
                           : wants_branches ? addresses->ranges.items[place].last
                                            : addresses->ranges.items[place].first;
        if (!witnesses.count || address != witnesses.addresses[witnesses.count - 1])
            witnesses.addresses[witnesses.count++] = address;
    }
    return witnesses;
}

bool sp_collect_is_of_other_processor(const struct sp_address_profile *addresses,
                                      const struct sp_elf *elf)
{
    struct witnesses witnesses = choose_witnesses(addresses, true);
    size_t aligned = 0;
    for (size_t number = 0; number < witnesses.count; number++)
        aligned += witnesses.addresses[number] % WORD_BYTES == 0;
    if (has_one_size(sp_elf_image(elf)))
        return 4 * aligned < 3 * witnesses.count;
    return sp_elf_image(elf)->arch && aligned == witnesses.count && aligned >= PROVING_ALIGNED;
}

static bool does_witness_fit(struct checker *checker, uint64_t address)
{
    struct sp_decoded decoded;
    if (!sp_elf_function_at(checker->elf, address))
        return false;
    if (has_one_size(checker->image))
        return sp_image_decode(checker->image, address, &decoded) &&
               decoded.instruction.kind > SP_INSTRUCTION_NOP;
    return is_instruction(checker, address) && checker->position == address;
}

/* A few of many may lie in the PLT or be noise.  Only one in a function proves anything. */
static bool do_witnesses_fit(const struct witnesses *witnesses, uint64_t shift,
                             const struct sp_elf *elf)
{
    struct checker checker = {.elf = elf, .image = sp_elf_image(elf)};
    size_t misses = 0;
    size_t allowed = witnesses->count / WITNESSES_PER_MISS;
    for (size_t number = 0; number < witnesses->count && misses <= allowed; number++)
        misses += !does_witness_fit(&checker, witnesses->addresses[number] + shift);
    return misses <= allowed;
}

bool sp_collect_find_placement(const struct sp_address_profile *addresses, const struct sp_elf *elf,
                               struct sp_placement *placement)
{
    struct witnesses witnesses = choose_witnesses(addresses, has_one_size(sp_elf_image(elf)));
    size_t function_count;
    const struct sp_elf_function *functions = sp_elf_functions(elf, &function_count);
    if (!sp_collect_can_prove(addresses, elf) || !function_count || !witnesses.count)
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
