/* The compiler flags that load the plugin that belongs to this command, and their quoting. */
#ifndef SP_CLI_FLAGS_H
#define SP_CLI_FLAGS_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"

/* A command line or a part of one, which owns its words. */
typedef SP_ARRAY(char *) sp_words;

void sp_words_add(sp_words *words, const char *word);
void sp_words_destroy(sp_words *words);

/* Appends WORDS with spaces between them, quoted for the shell where they need it. */
void sp_words_quote(const sp_words *words, struct sp_buffer *text);

/* Adds the flags to WORDS.  The profile, which may be null, is opened as the plugin will open it,
 * so that a bad one stops a build before the first compile. */
bool sp_flags_add(sp_words *words, const char *profile_path, struct sp_error *error);

#endif
