/* Reads debug info entries with the place and size of each value, which libdw does not tell. */
#ifndef SP_REWRITE_DEBUGINFO_READER_H
#define SP_REWRITE_DEBUGINFO_READER_H

#include "rewrite/debuginfo/update.h"

struct sp_dwarf_attribute {
    uint32_t name;
    uint32_t form;
    uint64_t value;
    struct sp_cursor block; /* for the forms that hold one */
    size_t position;        /* of the value in its section */
    size_t size;
    size_t
        declaration; /* where .debug_abbrev has the name and form; SIZE_MAX for an odd encoding */
};

struct sp_dwarf_reader {
    const struct sp_dwarf_unit *unit;
    struct sp_index abbreviations; /* offsets, by code */
    uint64_t abbreviations_offset;
    uint32_t tag; /* of the entry last read */
    SP_ARRAY(struct sp_dwarf_attribute) attributes;
};

/* Reads the header that follows a unit's length into UNIT, and prepares for its entries. */
void sp_dwarf_read_unit(struct sp_dwarf_reader *reader, struct sp_cursor *input,
                        struct sp_dwarf_unit *unit);

/* False for the null entry that ends a list of children, and after a failure. */
bool sp_dwarf_read_entry(struct sp_dwarf_reader *reader, struct sp_cursor *input);

/* An attribute of the entry last read, or null. */
const struct sp_dwarf_attribute *sp_dwarf_find(const struct sp_dwarf_reader *reader, uint32_t name);

void sp_dwarf_reader_destroy(struct sp_dwarf_reader *reader);

#endif
