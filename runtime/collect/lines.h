/* From counts by address to counts by line, through DWARF. */
#ifndef SP_COLLECT_LINES_H
#define SP_COLLECT_LINES_H

#include "base/index.h"
#include "dwarf/symbolize.h"
#include "profile/profile.h"

struct sp_line_request {
    const struct sp_elf *elf;
    struct sp_source *source;
    const struct sp_address_profile *addresses; /* virtual; only ranges and branches are used */
    const struct sp_index *skipped;             /* addresses of the functions to leave out */
};

/* Adds the sampled functions to LINES, with strings from ARENA. */
void sp_collect_lines(const struct sp_line_request *request, struct sp_arena *arena,
                      struct sp_line_profile *lines);

#endif
