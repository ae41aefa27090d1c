/* A libdw handle on a binary's debug information, wherever and however it is stored. */
#ifndef SP_DWARF_OPEN_H
#define SP_DWARF_OPEN_H

#include <elfutils/libdw.h>

#include "elf/linked_file.h"

struct sp_dwarf_view {
    Dwarf *handle;
    Elf *made_up;              /* null if libdw reads the file itself */
    struct sp_buffer headers;  /* the bytes of MADE_UP */
    struct sp_buffer unpacked; /* what its sections point to, if the view owns that */
};

struct sp_view_section {
    const char *name;
    const uint8_t *bytes;
    size_t size;
};

/* Fills the zeroed VIEW with a handle on just SECTIONS, which are not copied, for the machine of
 * FILE.  The handle is null if libdw refuses them. */
void sp_dwarf_view_open(struct sp_dwarf_view *view, const struct sp_elf_file *file,
                        const struct sp_view_section *sections, size_t count);
void sp_dwarf_view_close(struct sp_dwarf_view *view);

struct sp_dwarf {
    const struct sp_elf_file *file; /* that has the units */
    struct sp_dwarf_view own;
    struct sp_dwarf_view shared; /* what dwz took out */
    struct sp_elf_file *shared_file;
};

/* Enough is loaded for units, scopes and lines.  Having no debug information is no error, and
 * leaves the handle null.  ELF must outlive DWARF, which is closed after a failure too. */
bool sp_dwarf_open(struct sp_dwarf *dwarf, const struct sp_elf *elf, struct sp_error *error);
void sp_dwarf_close(struct sp_dwarf *dwarf);

#endif
