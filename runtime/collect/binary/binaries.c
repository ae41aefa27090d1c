#include "collect/binary/binaries.h"

#include <string.h>

#include "base/memory.h"
#include "collect/binary/by_build_id.h"
#include "collect/binary/identify.h"
#include "formats/io.h"

/* The file at PATH with DEBUG as its debug file, if they belong together. */
static struct sp_elf *try_code_file(const char *path, const struct sp_elf *debug)
{
    struct sp_error ignored;
    return sp_is_elf_file(path) ? sp_elf_open_pair(path, sp_elf_path(debug), &ignored) : NULL;
}

static struct sp_elf *find_recorded_file(const struct sp_profile *profile,
                                         const struct sp_elf *debug)
{
    struct sp_elf *elf = NULL;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        for (size_t place = 0; !elf && place < recording->objects.count; place++) {
            const struct sp_object *object = &recording->objects.items[place];
            if (sp_join_knows_both_ids(object, debug) && !sp_join_is_same_build(object, debug))
                continue;
            char *path = sp_object_find_binary(object);
            elf = path ? try_code_file(path, debug) : NULL;
            free(path);
        }
    }
    return elf;
}

/* "app" for "app.debug". */
static struct sp_elf *find_neighbour(const struct sp_elf *debug)
{
    char *path = sp_memory_format("%s", sp_elf_path(debug));
    char *extension = strrchr(path, '.');
    if (extension)
        *extension = '\0';
    struct sp_elf *elf = try_code_file(path, debug);
    free(path);
    return elf;
}

/* Takes over DEBUG. */
static struct sp_elf *complete(struct sp_elf *debug, const struct sp_binary_request *request)
{
    struct sp_elf *elf = NULL;
    for (size_t number = 0; !elf && number < request->path_count; number++)
        elf = try_code_file(request->paths[number], debug);
    for (size_t number = 0; !elf && number < request->profile_count; number++)
        elf = find_recorded_file(request->profiles[number], debug);
    if (!elf)
        elf = find_neighbour(debug);
    if (elf) {
        sp_elf_close(debug);
        return elf;
    }
    sp_notes_add(request->notes,
                 "%s is only a debug file, and its program was not found, so the addresses cannot "
                 "be checked and plain samples are coarser; name the program too, with --binary",
                 sp_elf_path(debug));
    return debug;
}

static bool is_same_code(const struct sp_elf *left, const struct sp_elf *right)
{
    const struct sp_file *left_file = &sp_elf_main_file(left)->contents;
    const struct sp_file *right_file = &sp_elf_main_file(right)->contents;
    return left_file->size == right_file->size &&
           memcmp(left_file->bytes, right_file->bytes, left_file->size) == 0;
}

/* Of two that are the same, the one with a debug file stays. */
static void add_once(struct sp_binaries *binaries, struct sp_elf *elf)
{
    for (size_t number = 0; number < binaries->list.count; number++) {
        struct sp_binary *other = &binaries->list.items[number];
        if (is_same_code(other->elf, elf)) {
            bool is_fuller = sp_elf_debug_file(elf) != NULL;
            sp_elf_close(is_fuller ? other->elf : elf);
            if (is_fuller)
                other->elf = elf;
            return;
        }
    }
    SP_ARRAY_PUSH(&binaries->list, (struct sp_binary){.elf = elf});
}

bool sp_binaries_open(struct sp_binaries *binaries, const struct sp_binary_request *request,
                      struct sp_error *error)
{
    for (size_t number = 0; number < request->path_count; number++) {
        struct sp_elf *elf = sp_elf_open(request->paths[number], error);
        if (!elf)
            return false;
        if (sp_elf_facts(elf)->is_debug_file)
            elf = complete(elf, request);
        sp_elf_set_dwarf_package(elf, request->dwarf_package);
        add_once(binaries, elf);
    }
    return true;
}

void sp_binaries_close(struct sp_binaries *binaries)
{
    for (size_t number = 0; number < binaries->list.count; number++) {
        sp_elf_close(binaries->list.items[number].elf);
        free(binaries->list.items[number].mistake);
    }
    SP_ARRAY_DESTROY(&binaries->list);
}
