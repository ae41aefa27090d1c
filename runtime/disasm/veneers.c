/* Veneers are told by what they do, since each linker names them in its own way. */
#include "disasm/veneers.h"

static uint64_t jump_target_at(const struct sp_image *image, uint64_t address)
{
    struct sp_decoded decoded;
    return sp_image_decode(image, address, &decoded) &&
                   decoded.instruction.kind == SP_INSTRUCTION_JUMP
               ? decoded.instruction.target
               : 0;
}

/* Where the veneer at ADDRESS jumps back to; zero if there is none. */
static uint64_t return_of(const struct sp_image *image, uint64_t address)
{
    struct sp_decoded moved;
    bool is_access = sp_image_decode(image, address, &moved) && moved.field_count &&
                     moved.fields[0].is_accessed && !moved.fields[0].is_relative;
    return is_access ? jump_target_at(image, address + image->arch->unit) : 0;
}

uint64_t sp_veneer_of(const struct sp_image *image, uint64_t site)
{
    uint64_t veneer = image->arch->has_erratum ? jump_target_at(image, site) : 0;
    return veneer && return_of(image, veneer) == site + image->arch->unit ? veneer : 0;
}

uint64_t sp_veneer_site(const struct sp_image *image, const struct sp_part *part)
{
    unsigned unit = image->arch->unit;
    if (!image->arch->has_erratum || part->size != UINT64_C(2) * unit)
        return 0;
    uint64_t site = return_of(image, part->address) - unit;
    return sp_veneer_of(image, site) == part->address ? site : 0;
}

static bool starts_room(const struct sp_image *image, uint64_t address)
{
    uint64_t target = jump_target_at(image, address);
    return target > address && (target - address) % SP_ADDRESS_PAGE_SIZE == 0;
}

bool sp_is_veneer_room(const struct sp_image *image, uint64_t start, uint64_t end)
{
    const struct sp_arch *arch = image->arch;
    const uint8_t *bytes = arch->has_erratum ? sp_image_bytes_at(image, start, end - start) : NULL;
    if (!bytes || (start | end) % arch->unit)
        return false;
    uint64_t before = start - UINT64_C(2) * arch->unit;
    bool is_in_room = return_of(image, before) &&
                      sp_veneer_of(image, return_of(image, before) - arch->unit) == before;
    for (uint64_t address = start; address < end; address += arch->unit) {
        if (arch->is_padding(bytes + (address - start), arch->unit))
            continue;
        if (is_in_room && return_of(image, address))
            address += arch->unit;
        else if (!is_in_room && starts_room(image, address))
            is_in_room = true;
        else
            return false;
    }
    return is_in_room;
}
