/* The names behind calls that go through the PLT or the GOT. */
#ifndef SP_ELF_PLT_H
#define SP_ELF_PLT_H

#include "base/index.h"
#include "elf/linked_file.h"

struct sp_stubs {
    const struct sp_image *image;
    SP_ARRAY(const char *) names;
    struct sp_index slots; /* from the address of a GOT slot to its name */
};

/* ELF must outlive the result. */
struct sp_stubs sp_stubs_read(const struct sp_elf *elf);
void sp_stubs_destroy(struct sp_stubs *stubs);

/* The symbol that the PLT entry at ADDRESS jumps to, or null if there is no such entry. */
const char *sp_stubs_target(const struct sp_stubs *stubs, uint64_t address);

#endif
