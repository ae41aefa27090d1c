/* The directories are read once, at the first question.  libdebuginfod has a cache of its own, for
 * files and for refusals alike, but not for a server that fails to answer. */
#include "elf/build_ids.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/memory.h"
#include "elf/debug_files.h"
#include "formats/io.h"
#include "probemap/probe_map.h"

struct found_file {
    const char *build_id;
    const char *path;
    unsigned kinds;
};

struct catalogue {
    SP_ARRAY(struct found_file) files;
    struct sp_arena arena;
};

struct failed_download {
    const char *build_id;
    enum sp_build_file kind;
    int result;
};

static struct {
    SP_ARRAY(const char *) directories;
    size_t read_count; /* of the directories */
    struct catalogue catalogue;
    debuginfod_client *client; /* null without servers */
    SP_ARRAY(struct failed_download) failures;
} search;

unsigned sp_build_file_kinds(const struct sp_elf_file *file)
{
    struct sp_elf_section section;
    bool has_debug = sp_elf_file_find_section(file, ".debug_info", &section) ||
                     sp_elf_file_find_section(file, SP_PROBE_MAP_SECTION, &section);
    bool has_code = sp_elf_file_find_section(file, ".text", &section) || !file->image.section_count;
    return (has_code ? SP_BUILD_BINARY : 0) | (has_debug ? SP_BUILD_DEBUG : 0);
}

static void enter_file(struct catalogue *catalogue, const char *path)
{
    struct sp_error ignored;
    struct sp_elf_file *file = sp_is_elf_file(path) ? sp_elf_file_open(path, &ignored) : NULL;
    if (file && *file->build_id)
        SP_ARRAY_PUSH(&catalogue->files,
                      (struct found_file){sp_arena_string(&catalogue->arena, file->build_id),
                                          sp_arena_string(&catalogue->arena, path),
                                          sp_build_file_kinds(file)});
    sp_elf_file_close(file);
}

static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* With a NAME, only files of that name count, and other file systems are left alone. */
static void enter_tree(struct catalogue *catalogue, const char *directory, const char *name)
{
    char *roots[] = {sp_arena_string(&catalogue->arena, directory), NULL};
    int flags = FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT | (name ? FTS_XDEV : 0);
    FTS *tree = fts_open(roots, flags, compare_entries);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (!name || strcmp(sp_file_base_name(entry->fts_path), name) == 0)
            enter_file(catalogue, entry->fts_path);
    if (tree)
        fts_close(tree);
}

/* An unstripped binary is preferred, as it needs no other file. */
static char *look_up(const struct catalogue *catalogue, const char *build_id, unsigned kind)
{
    const struct found_file *best = NULL;
    for (size_t number = 0; number < catalogue->files.count; number++) {
        const struct found_file *file = &catalogue->files.items[number];
        if ((file->kinds & kind) && strcmp(file->build_id, build_id) == 0 &&
            (!best || file->kinds > best->kinds))
            best = file;
    }
    return best ? sp_memory_format("%s", best->path) : NULL;
}

char *sp_build_id_find_named(const char *build_id, const char *name, const char *root)
{
    struct catalogue catalogue = {0};
    enter_tree(&catalogue, root, name);
    char *path = look_up(&catalogue, build_id, SP_BUILD_BINARY);
    SP_ARRAY_DESTROY(&catalogue.files);
    sp_arena_destroy(&catalogue.arena);
    return path;
}

void sp_build_ids_start(const char *const *directories, size_t count)
{
    struct sp_arena *arena = &search.catalogue.arena;
    for (size_t number = 0; number < count; number++)
        SP_ARRAY_PUSH(&search.directories, sp_arena_string(arena, directories[number]));
    char *rest = sp_arena_string(arena, getenv(SP_DEBUG_PATH_VARIABLE));
    for (const char *directory; (directory = strsep(&rest, ":"));)
        if (*directory)
            SP_ARRAY_PUSH(&search.directories, directory);
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (servers && servers[strspn(servers, " ")] && !search.client)
        search.client = debuginfod_begin();
}

bool sp_build_ids_are_searched(void)
{
    return search.directories.count || search.client;
}

/* Yields a descriptor, or minus an error number.  A failure can take minutes, and each of a fleet's
 * recordings asks for the same files. */
static int ask_servers(const char *build_id, enum sp_build_file kind, char **path)
{
    for (size_t number = 0; number < search.failures.count; number++) {
        const struct failed_download *failure = &search.failures.items[number];
        if (failure->kind == kind && strcmp(failure->build_id, build_id) == 0)
            return failure->result;
    }
    /* A length of zero says that the id is text. */
    const unsigned char *id = (const unsigned char *)build_id;
    int result = kind == SP_BUILD_BINARY ? debuginfod_find_executable(search.client, id, 0, path)
                                         : debuginfod_find_debuginfo(search.client, id, 0, path);
    if (result < 0 && result != -ENOENT)
        SP_ARRAY_PUSH(&search.failures,
                      (struct failed_download){sp_arena_string(&search.catalogue.arena, build_id),
                                               kind, result});
    return result;
}

static char *download(const char *build_id, enum sp_build_file kind, struct sp_error *error)
{
    char *path = NULL;
    int result = ask_servers(build_id, kind, &path);
    if (result >= 0) {
        close(result);
        return path;
    }
    if (result != -ENOENT)
        sp_error_set(error, "cannot get build id %s from debuginfod: %s; check %s", build_id,
                     strerror(-result), DEBUGINFOD_URLS_ENV_VAR);
    return NULL;
}

char *sp_build_id_find(const char *build_id, enum sp_build_file kind, struct sp_error *error)
{
    sp_error_set(error,
                 "found no file with build id %s; name its directory with --debug-dir, or "
                 "its server in %s",
                 build_id, DEBUGINFOD_URLS_ENV_VAR);
    /* The id may come from a profile, and becomes part of a URL and of a path. */
    if (!*build_id || build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    for (; search.read_count < search.directories.count; search.read_count++)
        enter_tree(&search.catalogue, search.directories.items[search.read_count], NULL);
    char *path = look_up(&search.catalogue, build_id, kind);
    return path || !search.client ? path : download(build_id, kind, error);
}
