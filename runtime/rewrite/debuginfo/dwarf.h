/* Brings DWARF up to date with moved code.  Call frame information is not its concern. */
#ifndef SP_REWRITE_DEBUGINFO_DWARF_H
#define SP_REWRITE_DEBUGINFO_DWARF_H

#include "base/buffer.h"
#include "base/error.h"
#include "rewrite/address_map.h"

struct sp_debug_section {
    const char *name;     /* such as ".debug_info", also for a ".zdebug_info" */
    const uint8_t *bytes; /* the old contents, unpacked */
    size_t size;
    bool is_replaced; /* by REPLACEMENT; an empty one removes the section */
    struct sp_buffer replacement;
};

struct sp_debug_sections {
    SP_ARRAY(struct sp_debug_section) list;
};

/* SECTIONS holds each ".debug_*" section but .debug_frame, and .gdb_index.  The update replaces
 * those it must, and may add new ones, with a name that is a string constant.  The caller destroys
 * the replacements, also after a failure, and packs them again if the input was packed.  Messages
 * need not name the file. */
bool sp_dwarf_update(struct sp_debug_sections *sections, const struct sp_address_map *address_map,
                     const struct sp_notes *notes, struct sp_error *error);

#endif
