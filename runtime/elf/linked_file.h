/* A linked ELF file, with its separate debug file if it has one. */
#ifndef SP_ELF_LINKED_FILE_H
#define SP_ELF_LINKED_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "elf/file.h"
#include "probemap/probe_map.h"

struct sp_elf;

struct sp_elf_function {
    const char *name;
    const char *file; /* the FILE symbol before a local symbol; otherwise null */
    uint64_t address;
    uint64_t size;   /* zero for assembly that does not state it */
    uint64_t extent; /* the size; or without one, up to the next function or the section's end */
    bool is_local;
};

struct sp_elf_facts {
    bool is_static;          /* a program that is started without the dynamic linker */
    bool has_symbol_table;   /* .symtab, here or in the debug file, and not just .dynsym */
    bool is_debug_file;      /* it has no code, and counts as of an unknown processor */
    const char *interpreter; /* null if it names none */
    uint64_t code_start;     /* the address of .text */
    uint64_t text_page;      /* the page on which the first executable segment starts */
};

/* Opens a linked file for any machine, and looks for its debug file by build id and debug link. */
struct sp_elf *sp_elf_open(const char *path, struct sp_error *error);
void sp_elf_close(struct sp_elf *elf);

/* The same with the debug file given.  Fails unless PATH has code, and DEBUG_PATH belongs to it. */
struct sp_elf *sp_elf_open_pair(const char *path, const char *debug_path, struct sp_error *error);

/* Where its split DWARF is packed, if the user has said so; else null.  PATH must outlive ELF. */
void sp_elf_set_dwarf_package(struct sp_elf *elf, const char *path);
const char *sp_elf_dwarf_package(const struct sp_elf *elf);

const char *sp_elf_path(const struct sp_elf *elf);

/* Lower-case hex; "" if there is none. */
const char *sp_elf_build_id(const struct sp_elf *elf);

const struct sp_elf_facts *sp_elf_facts(const struct sp_elf *elf);

/* The file itself, and its sections and segments. */
const struct sp_elf_file *sp_elf_main_file(const struct sp_elf *elf);
const struct sp_image *sp_elf_image(const struct sp_elf *elf);

/* The separate debug file, or null. */
const struct sp_elf_file *sp_elf_debug_file(const struct sp_elf *elf);

/* Function symbols from the best table there is, sorted by address.  Aliases stand side by side,
 * global ones first and then by name. */
const struct sp_elf_function *sp_elf_functions(const struct sp_elf *elf, size_t *count);

/* The function whose extent contains ADDRESS, or null.  Of aliases it is the first. */
const struct sp_elf_function *sp_elf_function_at(const struct sp_elf *elf, uint64_t address);

/* Looks for a symbol of any type, by going through all of them. */
bool sp_elf_symbol_address(const struct sp_elf *elf, const char *name, uint64_t *address);

/* The link-time address of a file offset, if an executable segment contains it. */
bool sp_elf_offset_to_address(const struct sp_elf *elf, uint64_t offset, uint64_t *address);

/* The file offset of a link-time address, if any segment holds it in the file. */
bool sp_elf_address_to_offset(const struct sp_elf *elf, uint64_t address, uint64_t *offset);

/* Reads the probe map of the file or of its debug file; the caller frees it.  A file without one
 * is no error: *MAP is then null. */
bool sp_elf_read_probe_map(const struct sp_elf *elf, struct sp_probe_map **map,
                           struct sp_error *error);

/* Just the jump tables that the map describes; none if it is missing or damaged. */
void sp_elf_read_jump_tables(const struct sp_elf *elf, struct sp_map_tables *tables);

#endif
