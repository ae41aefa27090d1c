/* A package of split DWARF, the .dwp file into which dwp and llvm-dwp pack the .dwo files. */
#ifndef SP_DWARF_PACKAGE_H
#define SP_DWARF_PACKAGE_H

#include "dwarf/open.h"

struct sp_dwp;

/* Looks for the package of ELF, whose skeleton units are in SKELETONS.  It is no error that there
 * is none, unless the user named it: *PACKAGE is then null.  Both must outlive the package. */
bool sp_dwp_open(const struct sp_elf *elf, const struct sp_elf_file *skeletons,
                 struct sp_dwp **package, struct sp_error *error);
void sp_dwp_close(struct sp_dwp *package);

/* Finds the root of the unit that SKELETON stands for; it lives as long as PACKAGE.  libdw does not
 * know that the two belong together, so the file table, and the base address of range lists, have
 * to be taken from SKELETON. */
bool sp_dwp_find_unit(struct sp_dwp *package, Dwarf_Die *skeleton, Dwarf_Die *root);

#endif
