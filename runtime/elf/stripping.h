/* What strip and objcopy have done to a linked file, which decides what to advise its user. */
#ifndef SP_ELF_STRIPPING_H
#define SP_ELF_STRIPPING_H

#include "elf/linked_file.h"

/* Whether it has lost its debug sections, and so any probe map, and no debug file is found. */
bool sp_elf_is_stripped(const struct sp_elf *elf);

#endif
