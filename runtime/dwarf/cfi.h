/* Call frame information: the records of .eh_frame or .debug_frame. */
#ifndef SP_DWARF_CFI_H
#define SP_DWARF_CFI_H

#include "base/array.h"
#include "base/buffer.h"
#include "elf/image.h"

/* A common information entry.  Offsets are within the section. */
struct sp_cie {
    uint64_t offset;
    uint32_t size;         /* with its length field */
    uint32_t instructions; /* offset */
    uint64_t personality;  /* the routine, or the place that points to it */
    uint32_t personality_offset;
    int32_t data_alignment;
    uint8_t personality_encoding;
    uint8_t address_encoding;
    uint8_t table_encoding;
    uint8_t code_alignment; /* the bytes that addresses advance by */
    bool has_augmentation;
    bool has_second_key; /* return addresses are signed with it */
    bool has_tagged_stack;
    bool is_ordinary; /* no signal frame, and addresses can advance to any instruction */
};

/* A frame description entry. */
struct sp_fde {
    uint64_t address;
    uint64_t code_size;
    uint64_t exception_table; /* its address, or zero */
    uint32_t cie;             /* a number */
    uint32_t instructions;    /* offset */
    uint32_t end;             /* offset */
};

struct sp_unwind {
    const struct sp_arch *arch;
    const uint8_t *bytes;
    bool is_debug;
    SP_ARRAY(struct sp_cie) cies;
    SP_ARRAY(struct sp_fde) fdes; /* by address, without those of discarded code */
};

/* Reads .eh_frame, whose address is the origin of INPUT, or .debug_frame.  The bytes must outlive
 * UNWIND, which is to be destroyed also after a failure. */
bool sp_unwind_read(struct sp_unwind *unwind, const struct sp_arch *arch, struct sp_cursor input,
                    bool is_debug, struct sp_error *error);

/* The same for the .eh_frame of IMAGE, into a zeroed UNWIND.  A file may have none. */
bool sp_unwind_read_loaded(struct sp_unwind *unwind, const struct sp_image *image,
                           struct sp_error *error);

void sp_unwind_destroy(struct sp_unwind *unwind);

/* The entry that covers ADDRESS, or null. */
const struct sp_fde *sp_unwind_find(const struct sp_unwind *unwind, uint64_t address);

/* Whether FDE states no rule, as for code that never has a frame. */
bool sp_fde_is_frameless(const struct sp_unwind *unwind, const struct sp_fde *fde);

/* Whether it states one for its very first address, as for code that is entered with a frame. */
bool sp_fde_starts_framed(const struct sp_unwind *unwind, const struct sp_fde *fde);

/* Reads a pointer in a DW_EH_PE_ encoding, but does not follow an indirect one.  The origin of
 * INPUT is the address of its bytes. */
uint64_t sp_unwind_read_pointer(struct sp_cursor *input, uint8_t encoding);

/* Appends such a pointer to OUTPUT, whose first byte will have the address ORIGIN. */
void sp_unwind_write_pointer(struct sp_buffer *output, uint64_t origin, uint64_t value,
                             uint8_t encoding);

/* The bytes that such a pointer takes; zero if that varies. */
size_t sp_unwind_pointer_size(uint8_t encoding);

#endif
