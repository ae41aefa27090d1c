/* A routine is written twice.  The first round only finds its labels. */
#include "arch/assembler.h"

bool sp_assemble_hugifier(struct sp_buffer *output, uint64_t address, sp_hugifier_writer *write,
                          const struct sp_hugifier *hugifier)
{
    struct sp_assembler assembler = {.output = output, .address = address};
    for (unsigned round = 0; round < 2; round++) {
        output->size = 0;
        assembler.reaches = true;
        write(&assembler, hugifier);
    }
    return assembler.reaches;
}
