#include "formats/bolt/bolt.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    return fuzz_format(&sp_format_bolt_preaggregated, bytes, size);
}
