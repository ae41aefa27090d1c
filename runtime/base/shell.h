/* Words as the shell reads them. */
#ifndef SP_BASE_SHELL_H
#define SP_BASE_SHELL_H

#include <stdbool.h>

#include "base/buffer.h"

/* Those that need no quotes within a word. */
extern const char sp_shell_plain_characters[];

bool sp_shell_is_plain(const char *word);

/* Appends WORD, in quotes if it needs them. */
void sp_shell_quote(struct sp_buffer *line, const char *word);

#endif
