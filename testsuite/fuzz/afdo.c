#include "formats/gcov/afdo.h"
#include "fuzz.h"

/* One reader serves all versions. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    return fuzz_format(&sp_format_afdo_v2, bytes, size);
}
