/* Opens a profile for the compiler. */
#include "apply/source/open_profile.h"

static bool has_source_counts(const struct sp_store *store)
{
    for (uint32_t number = 0; number < sp_store_recording_count(store); number++) {
        const struct sp_store_recording *recording = sp_store_recording(store, number);
        for (uint32_t place = 0; place < recording->object_count; place++) {
            const struct sp_store_object *object =
                sp_store_object(store, recording->first_object + place);
            if (object->work || object->maximum_count)
                return true;
        }
    }
    return false;
}

struct sp_store *sp_apply_open_profile(const char *path, struct sp_error *error)
{
    struct sp_store *store = sp_store_open(path, error);
    if (!store || has_source_counts(store))
        return store;
    sp_store_close(store);
    sp_error_set(error,
                 "%s: the profile has no counts for any source code, so the compiler has nothing "
                 "to use; 'staleprof show %s' tells what it holds",
                 path, path);
    return NULL;
}
