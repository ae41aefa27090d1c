/* Writes a routine whose jumps may lead to labels further on. */
#ifndef SP_ARCH_ASSEMBLER_H
#define SP_ARCH_ASSEMBLER_H

#include "arch/instruction.h"
#include "base/buffer.h"

enum {
    SP_LABEL_LIMIT = 8
};

struct sp_assembler {
    struct sp_buffer *output;
    uint64_t address;                /* of its first byte */
    uint64_t labels[SP_LABEL_LIMIT]; /* the routine numbers and sets them */
    bool reaches;                    /* every field so far gets to its target */
};

/* What the routine that puts code on huge pages is to do; see rewrite/emit/hugify.c. */
struct sp_hugifier {
    struct sp_code code;
    uint64_t next; /* where it jumps in the end, with all registers as they were; zero to return */
    bool has_landing_pads;
};

/* No instruction's size may depend on a label. */
typedef void sp_hugifier_writer(struct sp_assembler *assembler, const struct sp_hugifier *hugifier);

/* Fills OUTPUT with the routine for ADDRESS.  False if something is out of reach. */
bool sp_assemble_hugifier(struct sp_buffer *output, uint64_t address, sp_hugifier_writer *write,
                          const struct sp_hugifier *hugifier);

static inline uint64_t sp_assembler_here(const struct sp_assembler *assembler)
{
    return assembler->address + assembler->output->size;
}

#endif
