/* The form of an x86-64 instruction: what it is, and where its fields are. */
#ifndef SP_BINARY_ENCODING_H
#define SP_BINARY_ENCODING_H

#include <stdbool.h>

#include "base/array.h"

enum sp_instruction_kind {
    SP_INSTRUCTION_PLAIN,
    SP_INSTRUCTION_NOP,
    SP_INSTRUCTION_CALL,
    SP_INSTRUCTION_INDIRECT_CALL,
    SP_INSTRUCTION_BRANCH, /* a conditional jump; it may leave the function */
    SP_INSTRUCTION_JUMP,   /* a tail call, if it leaves the function */
    SP_INSTRUCTION_INDIRECT_JUMP,
    SP_INSTRUCTION_RETURN,
    SP_INSTRUCTION_TRAP, /* ud2 or hlt */
};

/* The displacement follows the head, and the first immediate follows that. */
struct sp_encoding {
    uint16_t mnemonic; /* a ZydisMnemonic */
    uint8_t kind;      /* an sp_instruction_kind */
    uint8_t size;
    uint8_t head_size;
    uint8_t displacement_size;
    uint8_t immediate_size;
    bool has_relative_displacement;
    bool has_relative_immediate;
    bool is_odd_branch; /* loop, jrcxz or xbegin: none has an opposite, and two no long form */
};

/* For each next byte: zero if it is new, else a node or a form. */
struct sp_encoding_node {
    uint16_t next[256];
};

/* The forms seen so far.  A zeroed set is empty. */
struct sp_encodings {
    SP_ARRAY(struct sp_encoding_node) nodes;
    SP_ARRAY(struct sp_encoding) forms;
};

/* False if the SIZE bytes do not start with an instruction. */
bool sp_encoding_read(struct sp_encodings *known, const uint8_t *bytes, size_t size,
                      struct sp_encoding *encoding);
void sp_encodings_release(struct sp_encodings *known);

#endif
