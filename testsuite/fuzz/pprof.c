#include "formats/pprof/pprof.h"
#include "fuzz.h"

/* It is written from a whole profile, and is not in the table that fuzz_format() walks. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const struct sp_format *format = &sp_format_pprof;
    struct sp_input input = {.bytes = bytes, .size = size, .name = "input"};
    struct sp_error error;
    format->probe(bytes, size);
    struct sp_profile *profile = sp_format_read(format, &input, &error);
    struct sp_buffer written = {0};
    if (profile && format->write(&(struct sp_output){.profile = profile, .name = "output"},
                                 &written, &error)) {
        input = (struct sp_input){.bytes = written.bytes, .size = written.size, .name = "output"};
        struct sp_profile *again = sp_format_read(format, &input, &error);
        if (!again)
            abort();
        sp_profile_free(again);
    }
    sp_buffer_destroy(&written);
    sp_profile_free(profile);
    return fuzz_format(format, bytes, size);
}
