/* Opens an ELF file, and unpacks its sections.
 *
 * Compressed sections are unpacked here and not by libelf, which knows zstd only from release
 * 0.189 on, and which would write to the section headers. */
#include "elf/file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/memory.h"

enum {
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    ALWAYS_UNPACKED_SIZE = 64 << 20,
    HIGHEST_PACKING_RATIO = 100,
};

const char *sp_elf_file_hex(struct sp_arena *arena, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char *text = SP_ARENA_NEW(arena, char, 2 * size + 1);
    for (size_t position = 0; position < size; position++) {
        text[2 * position] = digits[bytes[position] >> 4];
        text[2 * position + 1] = digits[bytes[position] & 15];
    }
    return text;
}

static bool read_headers(struct sp_elf_file *file, struct sp_error *error)
{
    if (!sp_image_read(&file->image, file->contents.bytes, file->contents.size, file->path, error))
        return false;
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(file->image.handle, &id);
    file->build_id = sp_elf_file_hex(&file->arena, id, length > 0 ? (size_t)length : 0);
    return true;
}

struct sp_elf_file *sp_elf_file_open(const char *path, struct sp_error *error)
{
    struct sp_elf_file *file = SP_ALLOCATE(struct sp_elf_file, 1);
    file->path = sp_arena_string(&file->arena, path);
    if (sp_file_open(&file->contents, path, error) && read_headers(file, error))
        return file;
    sp_elf_file_close(file);
    return NULL;
}

void sp_elf_file_close(struct sp_elf_file *file)
{
    if (!file)
        return;
    sp_image_destroy(&file->image);
    sp_file_close(&file->contents);
    sp_arena_destroy(&file->arena);
    free(file);
}

static bool read_compression_header(const struct sp_elf_file *file, Elf_Scn *handle,
                                    struct sp_elf_section *section)
{
    GElf_Chdr header;
    size_t header_size = gelf_fsize(file->image.handle, ELF_T_CHDR, 1, EV_CURRENT);
    if (!gelf_getchdr(handle, &header) || header_size > section->stored_size || !header.ch_type)
        return false;
    section->stored += header_size;
    section->stored_size -= header_size;
    section->size = header.ch_size;
    section->compression = header.ch_type;
    return true;
}

/* The form before SHF_COMPRESSED: "ZLIB" and a big-endian size. */
static bool read_zdebug_header(struct sp_elf_section *section)
{
    struct sp_cursor input = sp_cursor_make(section->stored, section->stored_size, section->name);
    const uint8_t *magic = sp_cursor_bytes(&input, 4);
    section->size = __builtin_bswap64(sp_cursor_u64(&input));
    section->stored += input.position;
    section->stored_size -= input.position;
    section->compression = ELFCOMPRESS_ZLIB;
    return !input.failure && memcmp(magic, "ZLIB", 4) == 0;
}

bool sp_elf_file_find_section(const struct sp_elf_file *file, const char *name,
                              struct sp_elf_section *section)
{
    for (uint32_t number = 0; file && number < file->image.section_count; number++) {
        const struct sp_section *found = &file->image.sections[number];
        bool is_zdebug = !strncmp(found->name, ".zdebug", 7) && !strcmp(found->name + 2, name + 1);
        if (!sp_section_count(found, 1) || (!is_zdebug && strcmp(found->name, name) != 0))
            continue;
        *section = (struct sp_elf_section){.name = found->name,
                                           .stored = found->bytes,
                                           .stored_size = found->header.sh_size,
                                           .size = found->header.sh_size};
        if (found->header.sh_flags & SHF_COMPRESSED)
            return read_compression_header(file, elf_getscn(file->image.handle, number), section);
        return !is_zdebug || read_zdebug_header(section);
    }
    return false;
}

static bool inflate_section(const struct sp_elf_section *section, uint8_t *output)
{
    if (section->compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(output, section->size, section->stored, section->stored_size) ==
               section->size;
    uLongf size = section->size;
    return section->compression == ELFCOMPRESS_ZLIB &&
           uncompress(output, &size, section->stored, section->stored_size) == Z_OK &&
           size == section->size;
}

bool sp_elf_file_unpack(const struct sp_elf_file *file, const struct sp_elf_section *section,
                        struct sp_buffer *output, struct sp_error *error)
{
    if (!section->compression) {
        sp_buffer_bytes(output, section->stored, section->size);
        return true;
    }
    if (section->size > ALWAYS_UNPACKED_SIZE &&
        section->size / HIGHEST_PACKING_RATIO > section->stored_size)
        return SP_FAIL(error,
                       "%s: section %s claims to unpack from %zu to %zu bytes, over %d times its "
                       "size; if that is right, run objcopy --decompress-debug-sections",
                       file->path, section->name, section->stored_size, section->size,
                       HIGHEST_PACKING_RATIO);
    if (!inflate_section(section, sp_buffer_extend(output, section->size)))
        return SP_FAIL(error,
                       "%s: section %s is damaged, or packed with neither zlib nor zstd; copy or "
                       "link the file again",
                       file->path, section->name);
    return true;
}
