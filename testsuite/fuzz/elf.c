/* A binary in which every function has run once, joined at every level. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/collect.h"
#include "fuzz.h"

static void collect(const struct sp_elf *elf)
{
    struct sp_profile *profile = sp_profile_new();
    struct sp_recording *recording = sp_profile_add_recording(profile, "made up", SP_COUNTS_TRACED);
    struct sp_object *object = sp_profile_add_object(profile, recording, "input", "");
    size_t count;
    const struct sp_elf_function *functions = sp_elf_functions(elf, &count);
    for (size_t number = 0; number < count; number++) {
        uint64_t first = functions[number].address;
        *SP_ARRAY_ADD(&object->addresses.ranges) = (struct sp_range){
            .first = first, .last = first + functions[number].extent - 1, .count = 1};
        *SP_ARRAY_ADD(&object->addresses.branches) =
            (struct sp_branch){.from = SP_ADDRESS_OUTSIDE, .to = first, .count = 1};
    }
    struct sp_collect_totals totals;
    struct sp_error error;
    sp_collect_levels(profile, object, elf, SP_LEVELS_ALL, &totals, &error);
    sp_profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("input", 0);
    if (descriptor < 0 || write(descriptor, bytes, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct sp_error error;
    struct sp_elf *elf = sp_elf_open(path, &error);
    if (elf) {
        /* So that one input can hold split units and their package. */
        sp_elf_set_dwarf_package(elf, path);
        collect(elf);
    }
    sp_elf_close(elf);
    close(descriptor);
    return 0;
}
