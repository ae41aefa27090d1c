/* The records of our own format, which in a file lie behind checksums and compression. */
#include "fuzz.h"
#include "profile/codec.h"

/* The input is read from its start as each kind of record. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sp_profile *profile = sp_profile_new();
    struct sp_recording *recording = SP_ARRAY_ADD(&profile->recordings);
    struct sp_object *object = SP_ARRAY_ADD(&recording->objects);
    const struct sp_cursor start = sp_cursor_make(bytes, size, "input");
    struct sp_function function;

    struct sp_cursor input = start;
    sp_recording_header_decode(&input, recording);
    input = start;
    sp_function_decode(&input, &function, 0, &profile->arena);
    input = start;
    sp_line_instance_decode(&input, SP_ARRAY_ADD(&object->lines.functions));
    input = start;
    sp_machine_counts_decode(&input, object);
    sp_profile_normalise(profile);
    sp_profile_free(profile);
    return 0;
}
