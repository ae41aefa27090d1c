/* Our own format: read whole and put through the operations on the model, then looked up in as the
 * compiler does.  Under "make fuzz" the checksums are not compared. */
#include "formats/native/native.h"

#include <string.h>

#include "base/memory.h"
#include "formats/native/reader.h"
#include "fuzz.h"
#include "profile/merge.h"
#include "profile/overlap.h"
#include "symbol/names.h"

enum {
    LOOKUP_LIMIT = 64
};

static void use_whole(const uint8_t *bytes, size_t size)
{
    struct sp_error error;
    struct sp_input input = {.bytes = bytes, .size = size, .name = "input"};
    struct sp_profile *profile = sp_format_read(&sp_format_native, &input, &error);
    if (!profile)
        return;
    struct sp_merge_input twice[] = {{profile, SP_WEIGHT_ONE}, {profile, SP_WEIGHT_ONE}};
    struct sp_profile *merged =
        sp_profile_merge(twice, 2, &(struct sp_merge_options){0}, NULL, &error);
    if (merged) {
        struct sp_overlap overlap;
        sp_overlap_measure(&overlap, (const struct sp_profile *[]){profile, merged}, 0, NULL,
                           &error);
        sp_overlap_destroy(&overlap);
        struct sp_buffer written = {0};
        sp_native_encode(&written, merged, 3);
        sp_buffer_destroy(&written);
    }
    sp_profile_free(merged);
    sp_profile_free(profile);
}

static void look_up(struct sp_store *store, uint32_t object, const char *name)
{
    uint64_t hash = sp_symbol_plain_hash(name);
    struct sp_store_numbers found = sp_store_find(store, SP_KEY_PLAIN_NAME, hash);
    for (uint32_t place = 0; place < SP_MIN(found.count, LOOKUP_LIMIT); place++) {
        sp_store_function_flags(store, found.items[place]);
        sp_store_function(store, found.items[place]);
    }
    found = sp_store_find_lines(store, SP_LINE_KEY_PLAIN_NAME, hash);
    for (uint32_t place = 0; place < SP_MIN(found.count, LOOKUP_LIMIT); place++)
        sp_store_line_function(store, found.items[place]);
    sp_store_lists_symbol(store, object, name);
}

static void use_lazily(const uint8_t *bytes, size_t size)
{
    struct sp_error error;
    struct sp_file file = {.bytes = memcpy(SP_ALLOCATE(uint8_t, size), bytes, size), .size = size};
    struct sp_store *store = sp_store_adopt(file, "input", &error);
    if (!store)
        return;
    const struct sp_store_recording *last =
        sp_store_recording(store, sp_store_recording_count(store) - 1);
    for (uint32_t object = 0; object < last->first_object + last->object_count; object++) {
        uint32_t count;
        const struct sp_store_hot_function *hot = sp_store_hot_functions(store, object, &count);
        for (uint32_t rank = 0; rank < SP_MIN(count, LOOKUP_LIMIT); rank++)
            look_up(store, object, hot[rank].name);
        sp_store_hot_count(store, object, SP_WEIGHT_ONE / 2);
    }
    sp_store_close(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (sp_format_native.probe(bytes, size)) {
        use_whole(bytes, size);
        use_lazily(bytes, size);
    }
    return 0;
}
