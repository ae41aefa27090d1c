/* Finds the files that debug information was moved to.  The last place to be tried is the search
 * of elf/build_ids.h, if that was started. */
#ifndef SP_ELF_DEBUG_FILES_H
#define SP_ELF_DEBUG_FILES_H

#include "elf/file.h"

/* Directories, separated by colons, that are searched before /usr/lib/debug. */
#define SP_DEBUG_PATH_VARIABLE "STALEPROF_DEBUG_PATH"

/* The separate debug file of BINARY, by build id or debug link, or null.  The caller closes it. */
struct sp_elf_file *sp_debug_file_open(const struct sp_elf_file *binary);

/* The file in which dwz put what FILE shares with others; the caller closes it.  *SHARED is null if
 * FILE names none.  It is an error if FILE names one that cannot be found. */
bool sp_debug_file_open_shared(const struct sp_elf_file *file, struct sp_elf_file **shared,
                               struct sp_error *error);

/* The package of split DWARF that is named after FILE, or null.  The caller closes it. */
struct sp_elf_file *sp_debug_file_open_package(const struct sp_elf_file *file);

#endif
