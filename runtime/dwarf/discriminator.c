/* Nothing in DWARF says how a discriminator is packed, so the name of the compiler decides. */
#include "dwarf/discriminator.h"

#include <stdlib.h>
#include <string.h>

enum sp_discriminator_style sp_discriminator_style(const char *producer)
{
    if (!producer)
        return SP_DISCRIMINATOR_PLAIN;
    if (strncmp(producer, "GNU ", 4) != 0)
        return strstr(producer, "clang") ? SP_DISCRIMINATOR_LLVM : SP_DISCRIMINATOR_PLAIN;
    /* "GNU C++17 16.1.0 -O2": the version is the first word that starts with a digit. */
    for (const char *space = producer; (space = strchr(space + 1, ' '));) {
        long major = strtol(space + 1, NULL, 10);
        if (major)
            return major >= 16 ? SP_DISCRIMINATOR_GCC_16 : SP_DISCRIMINATOR_PLAIN;
    }
    return SP_DISCRIMINATOR_PLAIN;
}

/* A component is a single one bit for zero, or 7 bits, or 14 bits if the seventh is set. */
static uint32_t take_llvm_component(uint32_t *bits)
{
    uint32_t packed = *bits;
    if (packed & 1) {
        *bits >>= 1;
        return 0;
    }
    uint32_t low = packed >> 1 & 0x1f;
    if (!(packed & 0x40)) {
        *bits >>= 7;
        return low;
    }
    *bits >>= 14;
    return (packed >> 2 & 0xfe0) | low;
}

struct sp_discriminator sp_discriminator_decode(enum sp_discriminator_style style, uint32_t value)
{
    struct sp_discriminator result = {.base = value};
    if (style == SP_DISCRIMINATOR_GCC_16) {
        result = (struct sp_discriminator){value & 0xff, value >> 8 & 0x7f, value >> 15 & 0x7ff};
    } else if (style == SP_DISCRIMINATOR_LLVM && (value & 7) == 7) {
        result.base = 0; /* three zero components mark a pseudo-probe */
    } else if (style == SP_DISCRIMINATOR_LLVM) {
        result.base = take_llvm_component(&value);
        result.factor = take_llvm_component(&value);
        result.copy = take_llvm_component(&value);
    }
    if (!result.factor)
        result.factor = 1;
    return result;
}
