/* Finds the code that two errata of the Cortex-A53 may run wrongly.
 *
 * Erratum 835769 takes a load, store or prefetch, and straight after it a multiply-accumulate of 64
 * bits.  Compilers put a nop between them.
 *
 * Erratum 843419 takes an adrp in one of the last two words of a page, then any load or store, and
 * as the third or fourth instruction a load or store at an offset from the adrp's register.  Arm's
 * notice has further conditions; leaving them out only finds more.  So does counting an adr, which
 * may be made an adrp again when its field is written. */
#include "arch/aarch64/aarch64.h"

enum {
    FIRST_BAD_OFFSET = SP_ADDRESS_PAGE_SIZE - 2 * WORD_SIZE,
};

/* Zero beyond the end. */
static uint32_t word_number(struct sp_code code, size_t number)
{
    size_t offset = number * WORD_SIZE;
    return offset + WORD_SIZE <= code.size ? sp_a64_word(sp_code_after(code, offset)) : 0;
}

static bool accesses_memory(uint32_t word)
{
    return (word & 0x0a000000) == 0x08000000;
}

/* madd and msub, also their widening forms.  With the zero register they only multiply. */
static bool accumulates(uint32_t word)
{
    bool has_addend = sp_a64_bits(word, 10, 5) != REGISTER_ZERO_OR_STACK;
    return has_addend && ((word & 0xffe00000) == 0x9b000000 || (word & 0xff600000) == 0x9b200000);
}

bool sp_a64_needs_spacer(struct sp_code first, struct sp_code second)
{
    return accesses_memory(word_number(first, 0)) && accumulates(word_number(second, 0));
}

static bool accesses_from(uint32_t word, uint32_t base)
{
    return (word & 0x3b000000) == 0x39000000 && sp_a64_bits(word, 5, 5) == base;
}

static bool starts_sequence(struct sp_code code)
{
    uint32_t first = word_number(code, 0);
    uint32_t holder = sp_a64_bits(first, 0, 5);
    return (first & 0x1f000000) == 0x10000000 && accesses_memory(word_number(code, 1)) &&
           (accesses_from(word_number(code, 2), holder) ||
            accesses_from(word_number(code, 3), holder));
}

bool sp_a64_has_erratum(struct sp_code code)
{
    uint64_t end = code.address + code.size;
    for (uint64_t page = sp_page_of(code.address); page < end; page += SP_ADDRESS_PAGE_SIZE) {
        for (uint64_t address = SP_MAX(page + FIRST_BAD_OFFSET, code.address);
             address < SP_MIN(page + SP_ADDRESS_PAGE_SIZE, end); address += WORD_SIZE) {
            if (starts_sequence(sp_code_after(code, address - code.address)))
                return true;
        }
    }
    return false;
}
