/* The binaries that the user names for some recordings. */
#ifndef SP_COLLECT_BINARY_BINARIES_H
#define SP_COLLECT_BINARY_BINARIES_H

#include "elf/linked_file.h"
#include "profile/profile.h"

struct sp_binary {
    struct sp_elf *elf;
    bool is_used;  /* some input was recorded in it */
    bool was_raw;  /* some input has addresses in it that were never counted by probe */
    char *mistake; /* why an input's namesake is not this file; or null */
};

struct sp_binaries {
    SP_ARRAY(struct sp_binary) list;
};

struct sp_binary_request {
    const char *const *paths;
    size_t path_count;
    struct sp_profile *const *profiles; /* which tell where the recorded files were */
    size_t profile_count;
    const char *dwarf_package; /* of split DWARF, if it is not beside its binary; or null */
    const struct sp_notes *notes;
};

/* Fills the zeroed BINARIES, which are to be closed also after a failure.  A path may name a debug
 * file: its code is then taken from another of the paths or from the recorded file, and failing
 * those it goes without.  A file that is named twice is opened once. */
bool sp_binaries_open(struct sp_binaries *binaries, const struct sp_binary_request *request,
                      struct sp_error *error);
void sp_binaries_close(struct sp_binaries *binaries);

#endif
