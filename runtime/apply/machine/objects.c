/* Files are renamed between releases, libraries with every version, so an object is known by the
 * functions that it shares with the binary.  The name of the file only settles close cases. */
#include "apply/machine/objects.h"

#include <string.h>

#include "io/file.h"

/* Whether the names are equal up to a version: "libz.so.1.2" and "libz.so.1.3". */
static bool have_same_stem(const char *left_path, const char *right_path)
{
    const char *left = sp_file_base_name(left_path);
    const char *right = sp_file_base_name(right_path);
    size_t length = strcspn(left, ".-0123456789");
    return length && length == strcspn(right, ".-0123456789") && !strncmp(left, right, length);
}

static double similarity(const struct sp_counter *counter, const struct sp_object *object)
{
    size_t shared = 0;
    for (size_t number = 0; number < object->code.functions.count; number++)
        shared += sp_counter_find(counter, object->code.functions.items[number].name) !=
                  SP_ADDRESS_OUTSIDE;
    double share = (double)shared / (double)SP_MAX(object->code.functions.count, 1);
    bool has_same_stem = have_same_stem(object->name, sp_elf_path(counter->program->elf));
    return ((double)shared + has_same_stem) * (share + has_same_stem);
}

const struct sp_object *sp_counts_choose_object(const struct sp_counter *counter,
                                                const struct sp_recording *recording)
{
    const struct sp_object *best = NULL;
    double best_similarity = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        if (!(sp_object_levels(object) & (SP_LEVEL_CODE | SP_LEVEL_OFFSETS)))
            continue;
        if (recording->objects.count == 1)
            return object;
        double object_similarity = similarity(counter, object);
        if (object_similarity > best_similarity) {
            best = object;
            best_similarity = object_similarity;
        }
    }
    return best;
}
