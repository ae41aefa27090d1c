/* Finds files by build id alone: anywhere below some directories, or on debuginfod servers. */
#ifndef SP_ELF_BUILD_IDS_H
#define SP_ELF_BUILD_IDS_H

#include <stddef.h>

#include "base/error.h"

enum sp_build_file {
    SP_BUILD_BINARY = 1 << 0, /* it has the code */
    SP_BUILD_DEBUG = 1 << 1,  /* it has debug info or a probe map */
};

/* The search is slow and may use the network, so it finds nothing until a host with one thread has
 * started it.  It covers DIRECTORIES, those of SP_DEBUG_PATH_VARIABLE, and $DEBUGINFOD_URLS. */
void sp_build_ids_start(const char *const *directories, size_t count);

/* Whether it was started, and has any place to look. */
bool sp_build_ids_are_searched(void);

/* The path of such a file, which the caller frees; or null, and why. */
char *sp_build_id_find(const char *build_id, enum sp_build_file kind, struct sp_error *error);

/* Whether or not the search was started: the binary called NAME at or below ROOT, or null. */
char *sp_build_id_find_named(const char *build_id, const char *name, const char *root);

struct sp_elf_file;

/* The enum sp_build_file bits of FILE. */
unsigned sp_build_file_kinds(const struct sp_elf_file *file);

#endif
