/* Looks for debug files in the places where gdb looks.
 *
 * A file with the right name may be left over from another build, so each candidate must prove
 * itself: by its build id, by the checksum in a debug link, or by that of a DWARF 5 supplement. */
#include "elf/debug_files.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/array.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "elf/build_ids.h"

#define SYSTEM_ROOT "/usr/lib/debug"

struct search {
    const struct sp_elf_file *origin;
    const char *name; /* as the origin gives it; may be null */
    const char *id;   /* build id or supplement checksum; "" if unknown */
    bool is_package;  /* which has no id; each of its units proves itself */
    bool has_crc;
    GElf_Word crc;
    const char *directory; /* of the origin, with links resolved */
    SP_ARRAY(const char *) roots;
    struct sp_elf_file *found;
    struct sp_arena arena;
};

static void begin_search(struct search *search)
{
    char *resolved = realpath(search->origin->path, NULL);
    const char *path = resolved ? resolved : "./";
    size_t length = (size_t)(sp_file_base_name(path) - path);
    search->directory = sp_arena_substring(&search->arena, path, length);
    free(resolved);

    char *rest = sp_arena_string(&search->arena, getenv(SP_DEBUG_PATH_VARIABLE));
    for (const char *root; (root = strsep(&rest, ":"));) {
        if (*root)
            SP_ARRAY_PUSH(&search->roots, root);
    }
    SP_ARRAY_PUSH(&search->roots, SYSTEM_ROOT);
}

static struct sp_elf_file *end_search(struct search *search)
{
    SP_ARRAY_DESTROY(&search->roots);
    sp_arena_destroy(&search->arena);
    return search->found;
}

/* Reads .debug_sup, in which a file names its supplement and a supplement names itself. */
static bool read_supplement_link(const struct sp_elf_file *file, struct sp_arena *arena,
                                 const char **name, const char **checksum)
{
    struct sp_elf_section section;
    if (!sp_elf_file_find_section(file, ".debug_sup", &section) || section.compression)
        return false;
    struct sp_cursor input = sp_cursor_make(section.stored, section.size, section.name);
    sp_cursor_bytes(&input, 3); /* version, and which of the two files this is */
    *name = sp_cursor_string(&input);
    uint64_t size = sp_cursor_uleb(&input);
    const uint8_t *bytes = sp_cursor_bytes(&input, size);
    *checksum = sp_elf_file_hex(arena, bytes, bytes ? size : 0);
    return !input.failure;
}

static bool read_alternate_link(struct search *search)
{
    struct sp_elf_section section;
    if (!sp_elf_file_find_section(search->origin, ".gnu_debugaltlink", &section))
        return false;
    struct sp_cursor input = sp_cursor_make(section.stored, section.stored_size, section.name);
    search->name = sp_cursor_string(&input);
    search->id =
        sp_elf_file_hex(&search->arena, input.bytes + input.position, sp_cursor_left(&input));
    return !input.failure;
}

static bool is_wanted(struct search *search, const struct sp_elf_file *file)
{
    const char *name;
    const char *checksum;
    if (search->is_package)
        return true;
    if (*search->id && read_supplement_link(file, &search->arena, &name, &checksum) && !*name)
        return strcmp(checksum, search->id) == 0;
    if (*search->id && *file->build_id)
        return strcmp(file->build_id, search->id) == 0;
    return search->has_crc && crc32_z(0, file->contents.bytes, file->contents.size) == search->crc;
}

static bool is_other_regular_file(const char *path, const char *origin_path)
{
    struct stat status;
    struct stat origin;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    return stat(origin_path, &origin) != 0 || origin.st_dev != status.st_dev ||
           origin.st_ino != status.st_ino;
}

/* Takes over PATH. */
static void try_path(struct search *search, char *path)
{
    if (!search->found && is_other_regular_file(path, search->origin->path)) {
        struct sp_error ignored;
        struct sp_elf_file *file = sp_elf_file_open(path, &ignored);
        if (file && is_wanted(search, file))
            search->found = file;
        else
            sp_elf_file_close(file);
    }
    free(path);
}

static void try_build_id(struct search *search)
{
    for (size_t root = 0; root < search->roots.count && strlen(search->id) > 2; root++)
        try_path(search, sp_memory_format("%s/.build-id/%.2s/%s.debug", search->roots.items[root],
                                          search->id, search->id + 2));
}

static void try_name(struct search *search)
{
    const char *name = search->name;
    const char *directory = *name == '/' ? "" : search->directory;
    try_path(search, sp_memory_format("%s%s", directory, name));
    try_path(search, sp_memory_format("%s.debug/%s", search->directory, name));
    /* An unpacked debug package holds below its root what it would install below the system's. */
    if (!strncmp(name, SYSTEM_ROOT "/", sizeof SYSTEM_ROOT))
        name += strlen(SYSTEM_ROOT);
    for (size_t number = 0; number < search->roots.count; number++) {
        const char *root = search->roots.items[number];
        try_path(search, sp_memory_format("%s%s%s", root, directory, name));
        try_path(search, sp_memory_format("%s/%s", root, sp_file_base_name(name)));
    }
}

static void try_wide_search(struct search *search)
{
    struct sp_error ignored;
    char *path = search->found ? NULL : sp_build_id_find(search->id, SP_BUILD_DEBUG, &ignored);
    if (path)
        try_path(search, path);
}

struct sp_elf_file *sp_debug_file_open(const struct sp_elf_file *binary)
{
    struct search search = {.origin = binary, .id = binary->build_id};
    search.name = dwelf_elf_gnu_debuglink(binary->image.handle, &search.crc);
    search.has_crc = search.name != NULL;
    begin_search(&search);
    try_build_id(&search);
    if (search.name)
        try_name(&search);
    if (!(sp_build_file_kinds(binary) & SP_BUILD_DEBUG))
        try_wide_search(&search);
    return end_search(&search);
}

struct sp_elf_file *sp_debug_file_open_package(const struct sp_elf_file *file)
{
    struct search search = {.origin = file, .id = "", .is_package = true};
    begin_search(&search);
    try_path(&search, sp_memory_format("%s.dwp", file->path));
    char *resolved = realpath(file->path, NULL);
    const char *base = sp_file_base_name(resolved ? resolved : file->path);
    const char *extension = strrchr(base, '.');
    size_t length =
        extension && strcmp(extension, ".debug") == 0 ? (size_t)(extension - base) : strlen(base);
    char *name = sp_memory_format("%.*s.dwp", (int)length, base);
    search.name = name;
    try_name(&search);
    free(name);
    free(resolved);
    return end_search(&search);
}

bool sp_debug_file_open_shared(const struct sp_elf_file *file, struct sp_elf_file **shared,
                               struct sp_error *error)
{
    struct search search = {.origin = file};
    bool is_named = read_alternate_link(&search) ||
                    read_supplement_link(file, &search.arena, &search.name, &search.id);
    if (is_named) {
        begin_search(&search);
        try_build_id(&search);
        try_name(&search);
        try_wide_search(&search);
    }
    *shared = end_search(&search);
    if (is_named && !*shared)
        return SP_FAIL(error,
                       "%s: part of its debug information is in %s, which is missing or of "
                       "another build; install that file, or name its directory in %s",
                       file->path, search.name, SP_DEBUG_PATH_VARIABLE);
    return true;
}
