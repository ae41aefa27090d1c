#include "base/shell.h"

#include <string.h>

const char sp_shell_plain_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                         "0123456789/._+-=:,@%~";

bool sp_shell_is_plain(const char *word)
{
    return *word && *word != '~' && !word[strspn(word, sp_shell_plain_characters)];
}

void sp_shell_quote(struct sp_buffer *line, const char *word)
{
    if (sp_shell_is_plain(word)) {
        sp_buffer_format(line, "%s", word);
        return;
    }
    sp_buffer_u8(line, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            sp_buffer_format(line, "'\\''");
        else
            sp_buffer_u8(line, (uint8_t)*word);
    }
    sp_buffer_u8(line, '\'');
}
