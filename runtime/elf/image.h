/* An ELF file in memory, of any class and byte order, as checked arrays of its sections and
 * segments. */
#ifndef SP_ELF_IMAGE_H
#define SP_ELF_IMAGE_H

#include <gelf.h>

#include "arch/arch.h"
#include "base/bytes.h"
#include "base/cursor.h"

struct sp_section {
    const char *name;
    Elf64_Shdr header;
    const uint8_t *bytes; /* all of sh_size; null for a section that takes no room in the file */
    Elf_Data *entries;    /* of a table of symbols or relocations */
};

struct sp_image {
    const char *path; /* for messages */
    const uint8_t *bytes;
    size_t size;
    Elf *handle;
    const struct sp_arch *arch; /* null if its code is not understood */
    bool is_debug_file;         /* it has sections of code, but not their bytes, and so no ARCH */
    Elf64_Ehdr header;
    struct sp_section *sections;
    Elf64_Phdr *segments;
    uint32_t section_count;
    uint32_t segment_count;
    /* The first that lies beyond the end of the file, or SP_NONE.  Such a one counts as empty, as
     * the segments of a debug file are. */
    uint32_t cut_section;
    uint32_t cut_segment;
};

/* BYTES and PATH must outlive the image, which is to be destroyed also after a failure. */
bool sp_image_read(struct sp_image *image, const void *bytes, size_t size, const char *path,
                   struct sp_error *error);
void sp_image_destroy(struct sp_image *image);

/* Fails unless the file is whole, and its code is understood. */
bool sp_image_check(const struct sp_image *image, struct sp_error *error);

/* Each gives the first such section that has bytes, or null. */
const struct sp_section *sp_image_section_named(const struct sp_image *image, const char *name);
const struct sp_section *sp_image_section_of_type(const struct sp_image *image, uint32_t type);
const struct sp_section *sp_image_section_at(const struct sp_image *image, uint64_t address);

/* The SIZE bytes that are loaded at ADDRESS, or null. */
const uint8_t *sp_image_bytes_at(const struct sp_image *image, uint64_t address, uint64_t size);

/* From ADDRESS to the end of its segment; empty if the file has no such byte. */
struct sp_code sp_image_code_at(const struct sp_image *image, uint64_t address);

/* Decodes the instruction at ADDRESS, with no cache. */
bool sp_image_decode(const struct sp_image *image, uint64_t address, struct sp_decoded *decoded);

bool sp_image_has_breakpoint(const struct sp_image *image, uint64_t address);

/* A cursor over the section that holds ADDRESS, placed there; a failed one if there is none.
 * Its origin is the section's address. */
struct sp_cursor sp_image_cursor_at(const struct sp_image *image, uint64_t address);

/* The table that SECTION links to, or null. */
const struct sp_section *sp_image_linked(const struct sp_image *image,
                                         const struct sp_section *section);

/* Entries of tables.  A null TABLE is empty, and an entry that is not there is all zero. */
size_t sp_section_count(const struct sp_section *table, size_t entry_size);
Elf64_Sym sp_section_symbol(const struct sp_section *table, size_t number);
Elf64_Rela sp_section_relocation(const struct sp_section *table, size_t number);
const char *sp_section_string(const struct sp_section *table, size_t offset);

static inline struct sp_code sp_section_code(const struct sp_section *section)
{
    return (struct sp_code){section->bytes, section->header.sh_size, section->header.sh_addr};
}

static inline bool sp_section_holds(const struct sp_section *section, uint64_t address)
{
    return section && address - section->header.sh_addr < section->header.sh_size;
}

static inline uint64_t sp_section_end(const struct sp_section *section)
{
    return section->header.sh_addr + section->header.sh_size;
}

#endif
