/* The meaning of call frame instructions: for each address, how to find the caller's registers. */
#ifndef SP_REWRITE_UNWIND_FRAME_RULES_H
#define SP_REWRITE_UNWIND_FRAME_RULES_H

#include "base/index.h"
#include "dwarf/cfi.h"

enum {
    SP_FRAME_REGISTER_LIMIT = 96 /* the most that any processor has */
};

/* A rule is the instruction that states it, by its number plus one.  Zero is no rule. */
struct sp_frame_state {
    uint64_t offset; /* of the frame address from its base register */
    uint64_t argument_size;
    uint32_t base;
    uint32_t expression; /* a rule that stands in for the base and the offset */
    uint32_t is_signed;  /* the return address is; a whole word, so that there is no padding */
    uint32_t register_count;
    uint32_t registers[SP_FRAME_REGISTER_LIMIT];
};

struct sp_frame_rule {
    const uint8_t *bytes;
    size_t size;
};

/* Equal states have equal numbers, also across files.  A zeroed set is empty. */
struct sp_frame_rules {
    SP_ARRAY(struct sp_frame_rule) rules;
    SP_ARRAY(struct sp_frame_state) states;
    struct sp_index rule_index;
    struct sp_index state_index;
};

/* STATE holds from ADDRESS to the next row. */
struct sp_frame_row {
    uint64_t address;
    uint32_t state;
};

struct sp_frame_rows {
    struct sp_frame_row *items;
    size_t count;
    size_t capacity; /* as in SP_ARRAY */
};

/* The state that a CIE sets up; SP_NONE if it is not understood. */
uint32_t sp_frame_rules_initial(struct sp_frame_rules *rules, const struct sp_unwind *unwind,
                                uint32_t cie);

/* Replaces ROWS by those of FDE.  False if they are not understood, or would not hold elsewhere. */
bool sp_frame_rules_run(struct sp_frame_rules *rules, const struct sp_unwind *unwind,
                        const struct sp_fde *fde, struct sp_frame_rows *rows);

/* Appends the instructions that lead from one row to the next, in an entry under CIE. */
void sp_frame_rules_write_step(const struct sp_frame_rules *rules, const struct sp_cie *cie,
                               struct sp_frame_row from, struct sp_frame_row to,
                               struct sp_buffer *output);

void sp_frame_rules_destroy(struct sp_frame_rules *rules);

/* Appends a row to those from number FIRST on, unless it changes nothing. */
void sp_frame_rows_add(struct sp_frame_rows *rows, size_t first, struct sp_frame_row row);

/* The number of the row that holds at ADDRESS, which is not before the first. */
size_t sp_frame_rows_find(const struct sp_frame_rows *rows, uint64_t address);

#endif
