#include "formats/llvm/llvm.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    return fuzz_format(&sp_format_llvm_text, bytes, size);
}
