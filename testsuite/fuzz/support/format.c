#include <stdio.h>

#include "../fuzz.h"

static void write_and_read(const struct sp_format *format, const struct sp_profile *profile)
{
    const struct sp_recording *recording = &profile->recordings.items[0];
    if (!recording->objects.count ||
        !(sp_object_levels(&recording->objects.items[0]) & format->levels))
        return;
    struct sp_output output = {.profile = profile,
                               .recording = recording,
                               .object = &recording->objects.items[0],
                               .name = format->name};
    struct sp_buffer bytes = {0};
    struct sp_error error;
    if (format->write(&output, &bytes, &error)) {
        struct sp_input input = {.bytes = bytes.bytes, .size = bytes.size, .name = format->name};
        struct sp_profile *again = sp_profile_new();
        if (!format->read(&input, again, &error)) {
            fprintf(stderr, "cannot read what was written: %s\n", error.message);
            abort();
        }
        sp_profile_free(again);
    }
    sp_buffer_destroy(&bytes);
}

int fuzz_format(const struct sp_format *format, const uint8_t *bytes, size_t size)
{
    struct sp_input input = {.bytes = bytes, .size = size, .name = "input"};
    struct sp_error error;
    sp_format_detect(bytes, size);
    struct sp_profile *profile = sp_format_read(format, &input, &error);
    for (size_t number = 0; profile && sp_format_at(number); number++) {
        if (sp_format_at(number)->write)
            write_and_read(sp_format_at(number), profile);
    }
    sp_profile_free(profile);
    return 0;
}
