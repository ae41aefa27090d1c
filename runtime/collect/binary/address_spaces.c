/* Every address goes by way of its file offset, which must lie in an executable segment.  That one
 * rule covers fixed executables, PIEs and libraries, whatever the linker and the alignment. */
#include "collect/binary/address_spaces.h"

struct move {
    const struct sp_elf *elf;
    struct sp_placement from;
    enum sp_address_space to;
};

uint64_t sp_collect_address(const struct sp_elf *elf, struct sp_placement placement,
                            uint64_t address)
{
    if (address == SP_ADDRESS_OUTSIDE)
        return address;
    address += placement.shift;
    if (placement.space == SP_ADDRESSES_TEXT_OFFSETS)
        address += sp_elf_facts(elf)->text_page;
    uint64_t offset = address;
    if (placement.space != SP_ADDRESSES_FILE_OFFSETS &&
        !sp_elf_address_to_offset(elf, address, &offset))
        return SP_ADDRESS_OUTSIDE;
    return sp_elf_offset_to_address(elf, offset, &address) ? address : SP_ADDRESS_OUTSIDE;
}

static uint64_t move_address(const struct move *move, uint64_t address)
{
    address = sp_collect_address(move->elf, move->from, address);
    if (address != SP_ADDRESS_OUTSIDE && move->to == SP_ADDRESSES_FILE_OFFSETS)
        sp_elf_address_to_offset(move->elf, address, &address);
    if (address != SP_ADDRESS_OUTSIDE && move->to == SP_ADDRESSES_TEXT_OFFSETS)
        address -= sp_elf_facts(move->elf)->text_page;
    return address;
}

static void move_branches(const struct move *move, struct sp_address_profile *addresses)
{
    size_t kept = 0;
    for (size_t number = 0; number < addresses->branches.count; number++) {
        struct sp_branch branch = addresses->branches.items[number];
        branch.from = move_address(move, branch.from);
        branch.to = move_address(move, branch.to);
        if (branch.from != SP_ADDRESS_OUTSIDE || branch.to != SP_ADDRESS_OUTSIDE)
            addresses->branches.items[kept++] = branch;
    }
    addresses->branches.count = kept;
}

static void move_ranges(const struct move *move, struct sp_address_profile *addresses)
{
    size_t kept = 0;
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        struct sp_range range = addresses->ranges.items[number];
        range.first = move_address(move, range.first);
        range.last = move_address(move, range.last);
        if (range.first <= range.last && range.last != SP_ADDRESS_OUTSIDE)
            addresses->ranges.items[kept++] = range;
    }
    addresses->ranges.count = kept;
}

static void move_samples(const struct move *move, struct sp_address_profile *addresses)
{
    size_t kept = 0;
    for (size_t number = 0; number < addresses->samples.count; number++) {
        struct sp_sample sample = addresses->samples.items[number];
        sample.address = move_address(move, sample.address);
        if (sample.address != SP_ADDRESS_OUTSIDE)
            addresses->samples.items[kept++] = sample;
    }
    addresses->samples.count = kept;
}

static void move_callers(const struct move *move, struct sp_address_profile *addresses)
{
    size_t kept = 0;
    for (size_t number = 0; number < addresses->callers.count; number++) {
        struct sp_branch call = addresses->callers.items[number];
        call.from = move_address(move, call.from);
        call.to = move_address(move, call.to);
        if (call.from != SP_ADDRESS_OUTSIDE)
            addresses->callers.items[kept++] = call;
    }
    addresses->callers.count = kept;
}

static void move_all(struct move move, struct sp_address_profile *addresses)
{
    move_branches(&move, addresses);
    move_ranges(&move, addresses);
    move_samples(&move, addresses);
    move_callers(&move, addresses);
    addresses->space = move.to;
    sp_address_profile_normalise(addresses);
}

void sp_collect_locate(struct sp_address_profile *addresses, const struct sp_elf *elf,
                       enum sp_address_space space)
{
    move_all((struct move){elf, {.space = addresses->space}, space}, addresses);
}

void sp_collect_place(struct sp_address_profile *addresses, struct sp_placement placement,
                      const struct sp_elf *elf)
{
    move_all((struct move){elf, placement, SP_ADDRESSES_VIRTUAL}, addresses);
}
