/* One ELF file on disk: a program, a library or a debug file.  Most code wants elf/linked_file.h.
 */
#ifndef SP_ELF_FILE_H
#define SP_ELF_FILE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "elf/image.h"
#include "io/file.h"

struct sp_elf_file {
    const char *path;
    const char *build_id; /* lower-case hex; "" if there is none */
    struct sp_file contents;
    struct sp_image image; /* over CONTENTS, which cannot be written */
    struct sp_arena arena;
};

/* A section that has bytes, all of which are within the file. */
struct sp_elf_section {
    const char *name;
    const uint8_t *stored; /* without any compression header */
    size_t stored_size;
    size_t size;          /* unpacked */
    uint32_t compression; /* an ELFCOMPRESS_ value, or zero */
};

struct sp_elf_file *sp_elf_file_open(const char *path, struct sp_error *error);
void sp_elf_file_close(struct sp_elf_file *file);

/* Looks for the section NAME, also under its ".zdebug" name.  FILE may be null. */
bool sp_elf_file_find_section(const struct sp_elf_file *file, const char *name,
                              struct sp_elf_section *section);

/* Appends the contents of SECTION to OUTPUT, unpacked from zlib or zstd.  A section that claims
 * to be over 64 MiB and over 100 times its stored size is refused. */
bool sp_elf_file_unpack(const struct sp_elf_file *file, const struct sp_elf_section *section,
                        struct sp_buffer *output, struct sp_error *error);

/* BYTES as lower-case hex. */
const char *sp_elf_file_hex(struct sp_arena *arena, const uint8_t *bytes, size_t size);

#endif
