/* A libdw handle on a binary's debug information, wherever and however it is stored. */
#ifndef SP_DWARF_OPEN_H
#define SP_DWARF_OPEN_H

#include <elfutils/libdw.h>

#include "elf/linked_file.h"

struct sp_dwarf_view {
    Dwarf *handle;
    Elf *unpacked;          /* null if libdw reads the file itself */
    struct sp_buffer image; /* the bytes of UNPACKED */
};

struct sp_dwarf {
    struct sp_dwarf_view own;
    struct sp_dwarf_view shared; /* what dwz took out */
    struct sp_elf_file *shared_file;
};

/* Enough is loaded for units, scopes and lines.  Having no debug information is no error, and
 * leaves the handle null.  ELF must outlive DWARF, which is closed after a failure too. */
bool sp_dwarf_open(struct sp_dwarf *dwarf, const struct sp_elf *elf, struct sp_error *error);
void sp_dwarf_close(struct sp_dwarf *dwarf);

#endif
