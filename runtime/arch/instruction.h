/* Machine instructions, in terms that suit any processor. */
#ifndef SP_ARCH_INSTRUCTION_H
#define SP_ARCH_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes, and the address at which they are loaded. */
struct sp_code {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

enum sp_instruction_kind {
    SP_INSTRUCTION_PLAIN,
    SP_INSTRUCTION_NOP,
    SP_INSTRUCTION_CALL,
    SP_INSTRUCTION_INDIRECT_CALL,
    SP_INSTRUCTION_BRANCH, /* a conditional jump; it may leave the function */
    SP_INSTRUCTION_JUMP,   /* a tail call, if it leaves the function */
    SP_INSTRUCTION_INDIRECT_JUMP,
    SP_INSTRUCTION_RETURN,
    SP_INSTRUCTION_TRAP, /* one that does not continue */
};

enum sp_instruction_flag {
    SP_IS_BREAKPOINT = 1 << 0,   /* also serves as fill, and as a guard against speculation */
    SP_IS_LANDING = 1 << 1,      /* marks a target of indirect jumps */
    SP_IS_ADDRESSING = 1 << 2,   /* computes an address, and does not go there */
    SP_IS_FUSING = 1 << 3,       /* runs as one with a branch after it */
    SP_IS_ODD_BRANCH = 1 << 4,   /* has no opposite or no long form, or else cannot move */
    SP_IS_IF_ABOVE = 1 << 5,     /* a branch that a range check takes for a bad index, */
    SP_IS_IF_NOT_ABOVE = 1 << 6, /* or for a good one */
    SP_IS_DISPLACED =
        1 << 7, /* only in a graph: it really lies at its target; see disasm/veneers.h */
};

/* A condition is all that a branch has besides its target, such as a register and a bit to test.
 * Only its processor reads it, but opposites differ in just the lowest bit. */
#define SP_ALWAYS UINT16_MAX

enum {
    SP_CONDITION_REGISTER_SHIFT = 9, /* the bits from here on only name a register */
    SP_ADDRESS_PAGE_SIZE = 4096,
};

/* An address may be made in two steps: its page, and then the rest. */
enum sp_address_share {
    SP_WHOLE_ADDRESS,
    SP_PAGE_OF_ADDRESS,
    SP_REST_OF_ADDRESS, /* as decoded, this is any small offset */
};

struct sp_instruction {
    uint64_t address;
    uint64_t target; /* of a direct call or jump, or of a relative operand; else zero */
    uint16_t condition;
    uint8_t size;
    uint8_t kind;  /* an sp_instruction_kind */
    uint8_t flags; /* sp_instruction_flag bits */
};

/* The bits of an instruction that may hold an address. */
struct sp_address_field {
    uint8_t offset; /* where a relocation of it would apply */
    uint8_t form;   /* only its processor reads this */
    uint8_t instruction_size;
    uint8_t loaded_size; /* if it only reads there, on a processor with literal pools; else zero */
    bool is_relative : 1;
    bool is_near : 1; /* it cannot reach every address of a file */
    bool is_transfer : 1;
    bool is_accessed : 1; /* the instruction reads or writes there */
    uint8_t share : 2;    /* an sp_address_share */
};

/* The instructions just before a jump through a table of small entries.  It goes to
 * BASE + (entry << SHIFT). */
struct sp_dispatch {
    uint64_t load;   /* the address of the instruction that loads the entry, */
    uint64_t anchor; /* of the one that takes BASE, */
    uint64_t sum;    /* and of the one that adds */
    uint64_t base;
    uint8_t entry_size;
    uint8_t shift;
    bool is_signed;
};

enum {
    SP_FIELD_LIMIT = 2,
    SP_INSTRUCTION_SIZE_LIMIT = 15,
};

struct sp_decoded {
    struct sp_instruction instruction;
    unsigned field_count;
    struct sp_address_field fields[SP_FIELD_LIMIT];
    uint64_t targets[SP_FIELD_LIMIT];
};

/* Registers count whole.  Those without a name here have numbers of the processor's choice. */
enum {
    SP_NO_REGISTER,
    SP_STACK_POINTER,
    SP_FRAME_POINTER,
    SP_PROGRAM_COUNTER,
    SP_CONDITION_FLAGS,
    SP_FIRST_OTHER_REGISTER,
};

struct sp_operand {
    enum {
        SP_OPERAND_NONE,
        SP_OPERAND_REGISTER,
        SP_OPERAND_MEMORY,
        SP_OPERAND_IMMEDIATE,
    } kind;
    uint16_t base; /* or the register itself */
    uint16_t index;
    uint8_t scale;
    uint64_t value; /* an immediate, a displacement, or the target of a direct transfer */
};

enum sp_operation {
    SP_OPERATION_OTHER,
    SP_OPERATION_COPY,
    SP_OPERATION_ADDRESS, /* of its source */
    SP_OPERATION_SUM,     /* or difference, of its destination and its source */
    SP_OPERATION_NEGATE,
    SP_OPERATION_COMPARE,
    SP_OPERATION_PUSH,
    SP_OPERATION_CALL,
    SP_OPERATION_JUMP,
    SP_OPERATION_BARRIER, /* changes no value */
};

/* What an instruction does to values, as far as following an address needs it. */
struct sp_effect {
    enum sp_operation operation;
    uint8_t size;
    struct sp_operand destination; /* or its only operand */
    struct sp_operand source;
    bool stores; /* to its destination, which is in memory */
    unsigned written_count;
    uint16_t written[10]; /* registers */
};

struct sp_spelling {
    char text[40];
};

/* An instruction as LLVM knows it, because BOLT's hashes are made of those names.  A prefix may
 * count as an instruction of its own. */
struct sp_llvm_form {
    unsigned name_count;
    struct sp_spelling mnemonics[2]; /* as in the loose hash of a block: "addl", "cmov" */
    struct sp_spelling opcodes[2];   /* as in the hash of a function: "ADD32ri8" */
    unsigned operand_count;
    struct {
        uint32_t kind;
        uint64_t constant; /* zero where it would depend on the layout or the frame */
    } operands[5];
};

static inline struct sp_code sp_code_after(struct sp_code code, size_t offset)
{
    return (struct sp_code){code.bytes + offset, code.size - offset, code.address + offset};
}

static inline uint64_t sp_dispatch_start(const struct sp_dispatch *dispatch)
{
    return dispatch->load < dispatch->anchor ? dispatch->load : dispatch->anchor;
}

static inline uint64_t sp_page_of(uint64_t address)
{
    return address - address % SP_ADDRESS_PAGE_SIZE;
}

static inline bool sp_instruction_is_call(const struct sp_instruction *instruction)
{
    return instruction->kind == SP_INSTRUCTION_CALL ||
           instruction->kind == SP_INSTRUCTION_INDIRECT_CALL;
}

/* Whether the next instruction can run after this one. */
static inline bool sp_instruction_continues(const struct sp_instruction *instruction)
{
    return instruction->kind <= SP_INSTRUCTION_BRANCH;
}

#endif
