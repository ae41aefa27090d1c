/* The language-specific data of one FDE, in the form that GCC and LLVM give it in
 * .gcc_except_table: which landing pad, and which handlers, belong to each call. */
#ifndef SP_DWARF_LSDA_H
#define SP_DWARF_LSDA_H

#include "dwarf/cfi.h"

struct sp_call_site {
    uint64_t start;
    uint64_t end;
    uint64_t landing_pad; /* zero if exceptions pass through */
    uint64_t action;      /* 1 more than an offset in the actions; zero for a cleanup */
};

/* Actions, types and specifications reach only as far as the call sites use them. */
struct sp_exception_table {
    SP_ARRAY(struct sp_call_site) sites; /* sorted, and apart */
    const uint8_t *actions;
    size_t action_size;
    const uint8_t *specifications;
    size_t specification_size;
    SP_ARRAY(uint64_t) types; /* from filter 1 on: what the encoded pointers name */
    uint8_t type_encoding;
    uint64_t end; /* the address after its last byte */
};

/* TABLE is zeroed, or holds an earlier table.  False if the data is not in the known form. */
bool sp_exception_table_read(struct sp_exception_table *table, const struct sp_image *image,
                             const struct sp_fde *fde);
void sp_exception_table_destroy(struct sp_exception_table *table);

/* The number of the first site that ends after ADDRESS; the count of sites if none does. */
size_t sp_exception_table_site_from(const struct sp_exception_table *table, uint64_t address);

/* Whether an action means the same in both tables, as far as both reach. */
bool sp_exception_tables_agree(const struct sp_exception_table *left,
                               const struct sp_exception_table *right);

#endif
