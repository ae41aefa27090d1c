/* The relocations of "ELF for the Arm 64-bit Architecture". */
#include "arch/aarch64/aarch64.h"

enum {
    RELOCATION_OLD_NONE = 256,
    RELOCATION_PLT32 = 314, /* which older headers lack */
};

static struct sp_relocation_type in_data(enum sp_relocation_class class, uint8_t size)
{
    return (struct sp_relocation_type){.class = class, .size = size, .is_datum = true};
}

static struct sp_relocation_type in_word(enum sp_relocation_class class,
                                         enum sp_address_share share)
{
    return (struct sp_relocation_type){
        .class = class, .size = WORD_SIZE, .share = share, .is_bit_field = true};
}

struct sp_relocation_type sp_a64_classify_relocation(uint32_t type)
{
    switch (type) {
    case R_AARCH64_NONE:
    case RELOCATION_OLD_NONE:
        return (struct sp_relocation_type){.class = SP_RELOCATES_NOTHING};
    case R_AARCH64_ABS64:
        return in_data(SP_RELOCATES_ABSOLUTE, 8);
    case R_AARCH64_ABS32:
        return in_data(SP_RELOCATES_ABSOLUTE, 4);
    case R_AARCH64_PREL64:
        return in_data(SP_RELOCATES_RELATIVE, 8);
    case R_AARCH64_PREL32:
        return in_data(SP_RELOCATES_RELATIVE, 4);
    case RELOCATION_PLT32:
        return in_data(SP_RELOCATES_CALL, 4);
    case R_AARCH64_GOTREL64:
        return in_data(SP_RELOCATES_FROM_GOT, 8);
    case R_AARCH64_RELATIVE:
        return in_data(SP_RELOCATES_BY_BASE, 8);
    case R_AARCH64_IRELATIVE:
        return in_data(SP_RELOCATES_BY_RESOLVER, 8);
    case R_AARCH64_JUMP_SLOT:
    case R_AARCH64_GLOB_DAT:
        return in_data(SP_RELOCATES_SLOT, 8);
    case R_AARCH64_JUMP26:
    case R_AARCH64_CALL26:
        return in_word(SP_RELOCATES_CALL, SP_WHOLE_ADDRESS);
    case R_AARCH64_CONDBR19:
    case R_AARCH64_TSTBR14:
    case R_AARCH64_LD_PREL_LO19:
    case R_AARCH64_ADR_PREL_LO21:
        return in_word(SP_RELOCATES_RELATIVE, SP_WHOLE_ADDRESS);
    case R_AARCH64_ADR_PREL_PG_HI21:
    case R_AARCH64_ADR_PREL_PG_HI21_NC:
        return in_word(SP_RELOCATES_RELATIVE, SP_PAGE_OF_ADDRESS);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
    case R_AARCH64_LDST16_ABS_LO12_NC:
    case R_AARCH64_LDST32_ABS_LO12_NC:
    case R_AARCH64_LDST64_ABS_LO12_NC:
    case R_AARCH64_LDST128_ABS_LO12_NC:
        return in_word(SP_RELOCATES_ABSOLUTE, SP_REST_OF_ADDRESS);
    case R_AARCH64_ADR_GOT_PAGE:
        return in_word(SP_RELOCATES_GOT_SLOT, SP_PAGE_OF_ADDRESS);
    case R_AARCH64_LD64_GOT_LO12_NC:
    case R_AARCH64_LD64_GOTPAGE_LO15:
    case R_AARCH64_LD64_GOTOFF_LO15:
        return in_word(SP_RELOCATES_GOT_SLOT, SP_REST_OF_ADDRESS);
    case R_AARCH64_GOT_LD_PREL19:
        return in_word(SP_RELOCATES_GOT_SLOT, SP_WHOLE_ADDRESS);
    default:
        return in_word(SP_RELOCATES_OTHER, SP_WHOLE_ADDRESS);
    }
}
