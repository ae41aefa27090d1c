/* A linked ELF file, with its separate debug file if it has one. */
#ifndef SP_BINARY_ELF_H
#define SP_BINARY_ELF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "binary/probe_map.h"

struct sp_elf;

struct sp_elf_function {
    const char *name;
    const char *file; /* the FILE symbol before a local symbol; otherwise null */
    uint64_t address;
    uint64_t size;
    bool is_local;
};

/* Also looks for a debug file, by build id and by debug link. */
struct sp_elf *sp_elf_open(const char *path, struct sp_error *error);
void sp_elf_close(struct sp_elf *elf);

const char *sp_elf_path(const struct sp_elf *elf);

/* Lower-case hex; "" if there is none. */
const char *sp_elf_build_id(const struct sp_elf *elf);

/* Function symbols from the best table there is, sorted by address; aliases stand side by side. */
const struct sp_elf_function *sp_elf_functions(const struct sp_elf *elf, size_t *count);

/* The function that contains ADDRESS, or null. */
const struct sp_elf_function *sp_elf_function_at(const struct sp_elf *elf, uint64_t address);

/* The link-time address of a file offset, if an executable segment contains it. */
bool sp_elf_offset_to_address(const struct sp_elf *elf, uint64_t offset, uint64_t *address);

/* Reads the probe map of the file or of its debug file; the caller frees it.  A file without one
 * is no error: *MAP is then null. */
bool sp_elf_read_probe_map(struct sp_elf *elf, struct sp_probe_map **map, struct sp_error *error);

#endif
