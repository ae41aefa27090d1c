/* The programs and libraries among some files and directories. */
#ifndef SP_CLI_BINARIES_H
#define SP_CLI_BINARIES_H

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

/* One file, however many names it has. */
struct sp_found_binary {
    const char *path;             /* as it was first found */
    SP_ARRAY(const char *) links; /* its hard links that were found, as real paths */
    bool is_named;                /* by the user, and not just found in a directory */
};

struct sp_found_binaries {
    SP_ARRAY(struct sp_found_binary) list; /* in the order of the paths, each directory sorted */
    bool has_directory;
    struct sp_arena arena;
};

/* Fills a zeroed BINARIES, which is to be destroyed also after a failure.  Symbolic links are
 * followed only among PATHS.  Other files are passed over. */
bool sp_found_binaries_search(struct sp_found_binaries *binaries, const char *const *paths,
                              size_t count, struct sp_error *error);
/* The same, but it tells of each path that has no binary, and fails if all are so. */
bool sp_found_binaries_build(struct sp_found_binaries *binaries, const char *const *paths,
                             size_t count, struct sp_error *error);
void sp_found_binaries_destroy(struct sp_found_binaries *binaries);

#endif
