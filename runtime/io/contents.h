/* New contents for a file that is to stay the same in all else. */
#ifndef SP_IO_CONTENTS_H
#define SP_IO_CONTENTS_H

#include "base/buffer.h"
#include "base/error.h"

/* LINKS are real paths of one file.  Keeps its owner, mode, extended attributes and hard links.
 * If those are all its links, a new file takes their place, so that running programs go on with the
 * old.  Otherwise the file itself is written to, with a whole copy beside it meanwhile. */
bool sp_file_change_contents(const char *const *links, size_t link_count,
                             const struct sp_buffer *contents, struct sp_error *error);

#endif
