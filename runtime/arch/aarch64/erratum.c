/* Finds the code that erratum 843419 of the Cortex-A53 may run wrongly.
 *
 * It takes an adrp in one of the last two words of a page, then any load or store, and as the third
 * or fourth instruction a load or store at an offset from the adrp's register.  Arm's notice has
 * further conditions; leaving them out only finds more.  So does counting an adr, which may be made
 * an adrp again when its field is written. */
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

static bool accesses_from(uint32_t word, uint32_t base)
{
    return (word & 0x3b000000) == 0x39000000 && sp_a64_bits(word, 5, 5) == base;
}

static bool starts_sequence(struct sp_code code)
{
    uint32_t first = word_number(code, 0);
    uint32_t holder = sp_a64_bits(first, 0, 5);
    return (first & 0x1f000000) == 0x10000000 &&
           (word_number(code, 1) & 0x0a000000) == 0x08000000 &&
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
