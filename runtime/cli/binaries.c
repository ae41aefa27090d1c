#include "cli/binaries.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/index.h"
#include "cli/cli.h"
#include "io/file.h"

struct search {
    struct sp_found_binaries *binaries;
    struct sp_index places; /* in the list, by device and inode */
    size_t link_count;      /* every name that was found, also twice */
};

static bool fail_to_read(const char *path, int cause, struct sp_error *error)
{
    return SP_FAIL(error, "%s: cannot read: %s; %s", path, strerror(cause), sp_file_remedy(cause));
}

/* One that was cut before its type counts, so that it is reported as damaged. */
static bool starts_as_linked_file(const uint8_t *start, off_t size)
{
    const uint8_t *field = start + EI_NIDENT;
    unsigned type =
        start[EI_DATA] == ELFDATA2MSB ? field[0] << 8 | field[1] : field[1] << 8 | field[0];
    return memcmp(start, ELFMAG, SELFMAG) == 0 &&
           (type == ET_EXEC || type == ET_DYN || size < EI_NIDENT + (off_t)sizeof(Elf64_Half));
}

static bool add_link(struct search *search, const char *path, const struct stat *status,
                     bool is_named, struct sp_error *error)
{
    struct sp_found_binaries *binaries = search->binaries;
    char *real = realpath(path, NULL);
    if (!real)
        return fail_to_read(path, errno, error);
    uint32_t next = (uint32_t)binaries->list.count;
    uint32_t place =
        sp_index_intern(&search->places, sp_hash_mix(status->st_dev, status->st_ino), next);
    if (place == next)
        SP_ARRAY_ADD(&binaries->list)->path = sp_arena_string(&binaries->arena, path);
    struct sp_found_binary *binary = &binaries->list.items[place];
    binary->is_named |= is_named;
    search->link_count++;
    size_t link = 0;
    while (link < binary->links.count && strcmp(binary->links.items[link], real) != 0)
        link++;
    if (link == binary->links.count)
        SP_ARRAY_PUSH(&binary->links, sp_arena_string(&binaries->arena, real));
    free(real);
    return true;
}

static bool add_file(struct search *search, const FTSENT *entry, struct sp_error *error)
{
    uint8_t start[EI_NIDENT + sizeof(Elf64_Half)] = {0};
    int descriptor = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read(descriptor, start, sizeof start) >= 0;
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (!is_read)
        return fail_to_read(entry->fts_path, cause, error);
    return !starts_as_linked_file(start, entry->fts_statp->st_size) ||
           add_link(search, entry->fts_path, entry->fts_statp, entry->fts_level == FTS_ROOTLEVEL,
                    error);
}

static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool walk(struct search *search, const char *path, struct sp_error *error)
{
    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
    if (!tree)
        return fail_to_read(path, errno, error);
    bool is_well = true;
    for (FTSENT *entry; is_well && (entry = fts_read(tree));) {
        search->binaries->has_directory |= entry->fts_info == FTS_D;
        if (entry->fts_info == FTS_F)
            is_well = add_file(search, entry, error);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS ||
                 entry->fts_info == FTS_ERR)
            is_well = fail_to_read(entry->fts_path, entry->fts_errno, error);
    }
    fts_close(tree);
    return is_well;
}

static const char *lack_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return "a symbolic link to nothing";
    return S_ISREG(status.st_mode) && !status.st_size ? "the file is empty" : "no linked ELF file";
}

/* A path without binaries is no error, since a wildcard names scripts too.  NOTES hears of it. */
static bool walk_all(struct sp_found_binaries *binaries, const char *const *paths, size_t count,
                     const struct sp_notes *notes, struct sp_error *error)
{
    struct search search = {.binaries = binaries};
    bool is_well = true;
    for (size_t number = 0; is_well && number < count; number++) {
        size_t before = search.link_count;
        is_well = walk(&search, paths[number], error);
        if (is_well && search.link_count == before)
            sp_notes_add(notes, "%s: passed over: %s", paths[number], lack_of(paths[number]));
    }
    sp_index_destroy(&search.places);
    return is_well;
}

bool sp_found_binaries_search(struct sp_found_binaries *binaries, const char *const *paths,
                              size_t count, struct sp_error *error)
{
    return walk_all(binaries, paths, count, NULL, error);
}

bool sp_found_binaries_build(struct sp_found_binaries *binaries, const char *const *paths,
                             size_t count, struct sp_error *error)
{
    static const char remedy[] = "name programs, shared libraries, or directories that hold some";
    if (!walk_all(binaries, paths, count, count > 1 ? &sp_cli_notes : NULL, error))
        return false;
    if (binaries->list.count)
        return true;
    if (count > 1)
        return SP_FAIL(error, "%s and the other paths: no linked ELF file; %s", paths[0], remedy);
    return SP_FAIL(error, "%s: %s; %s", paths[0], lack_of(paths[0]), remedy);
}

void sp_found_binaries_destroy(struct sp_found_binaries *binaries)
{
    for (size_t number = 0; number < binaries->list.count; number++)
        SP_ARRAY_DESTROY(&binaries->list.items[number].links);
    SP_ARRAY_DESTROY(&binaries->list);
    sp_arena_destroy(&binaries->arena);
}
