/* What the graph of any one function needs to know about the whole linked file: where functions
 * and their cold parts lie, which addresses of code the data holds, and the unwind tables. */
#ifndef SP_DISASM_PROGRAM_H
#define SP_DISASM_PROGRAM_H

#include "disasm/pointers.h"
#include "dwarf/cfi.h"
#include "elf/image.h"
#include "elf/linked_file.h"

enum {
    SP_PART_LIMIT = 2 /* the main part and ".cold" */
};

/* Why a function is not fully understood. */
enum sp_skip_reason {
    SP_SKIP_NONE,
    SP_SKIP_UNDECODABLE,
    SP_SKIP_OVERLAP,
    SP_SKIP_ODD_CONTROL_FLOW,
    SP_SKIP_RUNS_OFF_END,
    SP_SKIP_DATA_IN_CODE,
    SP_SKIP_LABEL_ARITHMETIC,
    SP_SKIP_INDIRECT_JUMP,
    SP_SKIP_UNPROVEN_TABLE,
    SP_SKIP_INNER_REFERENCE,
    SP_SKIP_FIXED_REFERENCE,
    SP_SKIP_UNREACHED,
    SP_SKIP_NEIGHBOUR,
    SP_SKIP_RUN,
    SP_SKIP_RELOCATION,
    SP_SKIP_UNWIND,
    SP_SKIP_EXCEPTIONS,
    SP_SKIP_SECTION,
    SP_SKIP_NO_ROOM,
    SP_SKIP_EXCLUDED,
    SP_SKIP_SELF_CHECK,
    SP_SKIP_LINKER_PATCH,
    SP_SKIP_REACH,
    SP_SKIP_COUNT
};

struct sp_part {
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;
    uint32_t function;
    uint32_t pool_size; /* of a literal pool at its end, which its symbol does not cover */
};

struct sp_machine_function {
    const struct sp_elf_function *symbol; /* the first of its aliases, which follow it */
    uint32_t alias_count;                 /* at least 1 */
    uint32_t part_count;
    struct sp_part parts[SP_PART_LIMIT];
    bool overlaps;          /* it shares bytes with another function */
    uint8_t pool_alignment; /* that its loads may need; zero unless it has literal pools */
};

struct sp_program {
    const struct sp_elf *elf;
    struct sp_image image; /* a copy of the ELF file's, which owns what it points to */
    SP_ARRAY(struct sp_machine_function) functions; /* by address; a cold part is not one */
    SP_ARRAY(struct sp_part) parts;                 /* of all functions, by address */
    struct sp_pointers pointers;
    struct sp_unwind unwind;     /* .eh_frame */
    struct sp_map_tables tables; /* what the probe map says of compact jump tables */
};

/* ELF must outlive the program.  It fails for a processor that arch/ does not know. */
struct sp_program *sp_program_open(const struct sp_elf *elf, struct sp_error *error);
void sp_program_close(struct sp_program *program);

/* The number of the first part that ends after ADDRESS; the count of parts if none does. */
size_t sp_program_part_from(const struct sp_program *program, uint64_t address);

/* The function that has ADDRESS in one of its parts, or SP_NONE. */
uint32_t sp_program_function_at(const struct sp_program *program, uint64_t address);

/* The number of the part of FUNCTION that holds ADDRESS, or SP_NONE. */
uint32_t sp_function_part_at(const struct sp_machine_function *function, uint64_t address);

/* As its symbol has it. */
static inline uint64_t sp_part_own_size(const struct sp_part *part)
{
    return part->size - part->pool_size;
}

static inline struct sp_code sp_part_code(const struct sp_part *part)
{
    return (struct sp_code){part->bytes, part->size, part->address};
}

/* A phrase for messages, such as "data among its instructions". */
const char *sp_skip_reason_text(enum sp_skip_reason skip_reason);

#endif
