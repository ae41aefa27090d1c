/* The new ELF file while it is being made.
 *
 * What is loaded starts as a copy of the old file and keeps its addresses.  Anything that outgrows
 * its place goes to one extra segment after all others, which exists only if it is needed. */
#ifndef SP_REWRITE_EMIT_OUTPUT_H
#define SP_REWRITE_EMIT_OUTPUT_H

#include "base/buffer.h"
#include "elf/image.h"
#include "rewrite/address_map.h"

struct sp_new_file_section {
    const char *name;
    Elf64_Shdr header;
    const uint8_t *bytes;         /* of a section that is not loaded */
    struct sp_buffer replacement; /* owns those bytes, if they are new */
    uint32_t number;              /* in the new file, once that is settled */
    bool is_dropped;
};

struct sp_new_file {
    const struct sp_image *image;
    Elf64_Ehdr header;
    SP_ARRAY(Elf64_Phdr) segments;
    SP_ARRAY(struct sp_new_file_section) sections; /* by their old numbers, then the new ones */
    struct sp_buffer file;
    uint64_t extra_address;
    uint64_t extra_offset;
    uint64_t page_size;
    uint64_t failed_address; /* of the first field that could not hold its value */
    bool has_failed;
};

void sp_new_file_start(struct sp_new_file *output, const struct sp_image *image);
void sp_new_file_destroy(struct sp_new_file *output);

/* These two are for an extra segment that is still empty.  The first makes it ask the loader for
 * that ALIGNMENT of the whole file.  The second also starts it on such a page, whose address it
 * returns. */
void sp_new_file_align_loading(struct sp_new_file *output, uint64_t alignment);
uint64_t sp_new_file_start_extra_on_page(struct sp_new_file *output, uint64_t alignment);

/* The SIZE bytes at ADDRESS, valid until the extra segment next grows; null if there are none. */
uint8_t *sp_new_file_at(struct sp_new_file *output, uint64_t address, uint64_t size);

/* Notes that the field at ADDRESS cannot hold its value, for sp_new_file_settle() to report. */
void sp_new_file_overflow(struct sp_new_file *output, uint64_t address);

/* Stores VALUE in a signed field. */
void sp_new_file_store(struct sp_new_file *output, uint64_t address, uint64_t value, size_t size);

/* The address of SIZE new bytes in the extra segment. */
uint64_t sp_new_file_extend(struct sp_new_file *output, uint64_t size, uint64_t alignment);
uint64_t sp_new_file_extra_end(const struct sp_new_file *output);

/* The new section that stands for an old one. */
struct sp_new_file_section *sp_new_file_section_for(struct sp_new_file *output,
                                                    const struct sp_section *old);

/* Without SHF_ALLOC in FLAGS, SPAN is empty. */
struct sp_new_file_section *sp_new_file_add_section(struct sp_new_file *output, const char *name,
                                                    uint64_t flags, uint64_t alignment,
                                                    struct sp_span span);

/* Gives a loaded section another place; its bytes are the caller's to write. */
void sp_new_file_move_section(struct sp_new_file *output, struct sp_new_file_section *section,
                              struct sp_span span);

/* Gives a section that is not loaded new contents, which are taken out of CONTENTS. */
void sp_new_file_replace(struct sp_new_file_section *section, struct sp_buffer *contents);

/* Fixes the segments, and the places and numbers of the sections. */
bool sp_new_file_settle(struct sp_new_file *output, struct sp_error *error);

/* Appends what is not loaded, and writes the headers.  FILE is then complete. */
void sp_new_file_finish(struct sp_new_file *output);

/* segment.c: the part of settling that describes the extra segment in a program header. */
bool sp_new_file_add_extra_segment(struct sp_new_file *output, struct sp_error *error);

#endif
