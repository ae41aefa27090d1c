/* The SFrame stack trace table of a linked file, in versions 1 to 3.
 *
 * An entry covers a range of code, and each of its rows tells how to find the caller's frame from
 * some address on.  Unlike DWARF's rules a row stands alone and names no address, so it can be
 * moved and compared as bytes. */
#ifndef SP_DWARF_SFRAME_H
#define SP_DWARF_SFRAME_H

#include "base/array.h"
#include "base/buffer.h"
#include "elf/image.h"

enum {
    SP_SEGMENT_SFRAME = 0x6474e554, /* PT_GNU_SFRAME, which older headers lack */
    SP_SFRAME_ROW_LIMIT = UINT16_MAX,
};

struct sp_sframe_row {
    uint32_t start; /* from the start of the entry, or of each of its repeated blocks */
    uint32_t size;
    const uint8_t *rule; /* the info byte and the words after it, in the section that was read */
};

struct sp_sframe_entry {
    uint64_t address;
    uint32_t size;
    uint32_t first_row;
    uint32_t row_count;
    uint16_t kind; /* how its rules are to be read: both info bytes, without the form of starts */
    bool repeats;  /* its rows hold for each block of the same size, as in a PLT */
    uint8_t block_size;
};

struct sp_sframe_header {
    uint8_t version;
    uint8_t flags;
    uint8_t abi;
    uint8_t fixed_frame_offset;
    uint8_t fixed_return_offset;
};

struct sp_sframe {
    struct sp_sframe_header header;
    SP_ARRAY(struct sp_sframe_entry) entries; /* by address, and apart */
    SP_ARRAY(struct sp_sframe_row) rows;
    bool was_in_order; /* the section was one table, fit for a binary search */
};

/* What holds from some address on. */
struct sp_sframe_state {
    const struct sp_sframe_entry *entry; /* null if none covers the address */
    const struct sp_sframe_row *row;     /* null if no row does */
    uint64_t end;                        /* where that may next change */
};

bool sp_section_is_sframe(const struct sp_section *section);

/* The section of IMAGE, or null. */
const struct sp_section *sp_sframe_section(const struct sp_image *image);

/* TABLE is to be destroyed also after a failure.  The message tells only the place and the cause.
 */
bool sp_sframe_read(struct sp_sframe *table, const struct sp_image *image,
                    const struct sp_section *section, struct sp_error *error);
void sp_sframe_destroy(struct sp_sframe *table);

struct sp_sframe_state sp_sframe_state_at(const struct sp_sframe *table, uint64_t address);
bool sp_sframe_rows_agree(const struct sp_sframe_row *left, const struct sp_sframe_row *right);

/* The bytes that ENTRY takes with its rows, and that the whole table takes. */
uint64_t sp_sframe_entry_size(const struct sp_sframe *table, const struct sp_sframe_entry *entry);
uint64_t sp_sframe_size(const struct sp_sframe *table);

/* Fills the empty BYTES with a section for ADDRESS.  False if some code is out of its reach. */
bool sp_sframe_write(const struct sp_sframe *table, uint64_t address, struct sp_buffer *bytes);

#endif
