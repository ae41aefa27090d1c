/* From machine code back to the source, through DWARF 2 to 5: lines and inline stacks. */
#ifndef SP_DWARF_SYMBOLIZE_H
#define SP_DWARF_SYMBOLIZE_H

#include "dwarf/discriminator.h"
#include "elf/linked_file.h"

struct sp_source;

/* A function's own code, or one inlined copy of a function. */
struct sp_source_scope {
    const char *name; /* the linkage name where there is one; never null */
    const char *file; /* null if unknown */
    uint32_t line;    /* of the declaration */
    uint32_t parent;  /* an earlier scope; SP_NONE unless it was inlined */
    uint32_t call_line;
    uint32_t call_discriminator; /* the base */
};

/* Instructions that come from one place. */
struct sp_source_span {
    uint64_t begin;
    uint64_t end;
    uint32_t scope;
    uint32_t line; /* never zero */
    struct sp_discriminator discriminator;
};

/* A machine function with its cold part.  Scope 0 is the function itself. */
struct sp_source_function {
    struct sp_source_scope *scopes;
    struct sp_source_span *spans; /* sorted by address */
    uint32_t scope_count;
    uint32_t span_count;
};

/* A binary without debug information is no error; nothing is found in it.  ELF must outlive the
 * result.  A unit is decoded when it is first asked about. */
struct sp_source *sp_source_open(const struct sp_elf *elf, struct sp_error *error);
void sp_source_close(struct sp_source *source);

/* The function with code at ADDRESS, or null.  It is the same pointer for all its addresses, and
 * lives as long as SOURCE. */
const struct sp_source_function *sp_source_function_at(struct sp_source *source, uint64_t address);

/* Whether a unit that was asked about is neither in its .dwo file nor in a package. */
bool sp_source_lacks_split_unit(const struct sp_source *source);

#endif
