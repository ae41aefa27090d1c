/* The places in a linked file that hold addresses of code, found through its relocations. */
#ifndef SP_DISASM_POINTERS_H
#define SP_DISASM_POINTERS_H

#include "base/array.h"
#include "base/search.h"
#include "elf/image.h"

enum sp_pointer_kind {
    SP_POINTER_ABSOLUTE,
    SP_POINTER_RELATIVE, /* to its own place */
    SP_POINTER_GUESSED,  /* in a file without relocations: bytes that look like an address */
    SP_POINTER_FIXED,    /* one that cannot be changed, such as a symbol plus an offset */
};

struct sp_pointer {
    uint64_t target;
    uint64_t place; /* the address of the field */
    uint64_t slot;  /* where the program finds it; that differs if the field is an addend */
    uint8_t size;
    uint8_t kind; /* an sp_pointer_kind */
};

enum sp_relocation_kind {
    SP_RELOCATION_ABSOLUTE, /* of a function or a label */
    SP_RELOCATION_RELATIVE,
    SP_RELOCATION_GOT,     /* the linker may have relaxed it to either of those */
    SP_RELOCATION_FOREIGN, /* not of code, though its value may happen to lie there */
    SP_RELOCATION_UNKNOWN,
};

struct sp_relocation {
    uint64_t place;
    enum sp_relocation_kind kind;
    uint8_t share;   /* an sp_address_share */
    uint64_t target; /* for a share: the whole address, if the instruction agrees; else zero */
};

struct sp_data_span {
    uint64_t start;
    uint64_t end;
};

struct sp_code_slot {
    uint64_t address;
    uint64_t target;
};

struct sp_pointers {
    bool has_relocations;                   /* linked with --emit-relocs */
    bool relocates_unwind_table;            /* the dynamic linker writes to one */
    bool is_fixed;                          /* not position-independent */
    SP_ARRAY(struct sp_pointer) in_data;    /* by target */
    SP_ARRAY(struct sp_relocation) in_code; /* by place */
    /* By address.  Words that hold an address of this file's code when the program starts. */
    SP_ARRAY(struct sp_code_slot) slots;
    /* Sorted.  Places in data with a distance to a label: entries of jump tables, as a rule. */
    SP_ARRAY(uint64_t) distances;
    /* Sorted.  Addresses of data that code names; a jump table ends at the next one. */
    struct sp_addresses anchors;
    SP_ARRAY(struct sp_data_span) data_in_code; /* sorted, and apart */
    /* A section of relocations that could not be read, or null.  With a static one, the file counts
     * as linked without --emit-relocs. */
    const struct sp_section *unread_static;
    const struct sp_section *unread_dynamic;
};

void sp_pointers_read(struct sp_pointers *pointers, const struct sp_image *image);
void sp_pointers_destroy(struct sp_pointers *pointers);

/* The address of code that the word at SLOT holds, or zero. */
uint64_t sp_pointers_held_at(const struct sp_pointers *pointers, uint64_t slot);

/* Whether ADDRESS, in a section of code, is known to hold data such as a literal pool. */
bool sp_pointers_is_data(const struct sp_pointers *pointers, uint64_t address);

/* Whether NAME is "$x" or "$d", which say that instructions or data follow. */
bool sp_is_mapping_symbol(const struct sp_arch *arch, const char *name);

/* Such a table is written anew for new code, so the addresses in it are no pointers. */
bool sp_section_is_unwind_table(const struct sp_section *section);

#endif
