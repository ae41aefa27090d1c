/* Keeps the paths of the recording machine out of a stored profile, which may be published. */
#ifndef SP_PROFILE_PATHS_H
#define SP_PROFILE_PATHS_H

#include "profile/profile.h"

/* Stands for the directories that were left out: ".../libz.so.1". */
#define SP_HIDDEN_DIRECTORIES ".../"

/* Whether PATH is what the kernel calls memory that has no file.  Such names stay as they are. */
bool sp_path_names_memory(const char *path);

bool sp_paths_are_hidden(const struct sp_profile *profile);

/* Shortens the absolute paths of objects and source files, and leaves PROFILE normalised. */
void sp_paths_hide(struct sp_profile *profile);

/* WORD of a command line, in which paths below DIRECTORY are relative, and other absolute ones
 * shortened.  DIRECTORY may be null. */
const char *sp_paths_hide_in_word(const char *word, const char *directory, struct sp_arena *arena);

#endif
