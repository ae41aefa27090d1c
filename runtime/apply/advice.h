/* What the order of bursts advises for a block of today's code. */
#ifndef SP_APPLY_ADVICE_H
#define SP_APPLY_ADVICE_H

#include "apply/apply.h"

/* Bits, which are stored in LTO objects. */
enum sp_advice {
    SP_ADVICE_MOVE = 1 << 0,       /* its branch is often mispredicted */
    SP_ADVICE_BRANCH = 1 << 1,     /* its branch is hardly ever mispredicted */
    SP_ADVICE_SHORT_LOOP = 1 << 2, /* its loop nearly always ends after a few trips */
    SP_ADVICE_SEARCH = 1 << 3,     /* a move pays even if the next trip has to wait for it */
};

/* The advice for each block of a function that has counts. */
uint8_t *sp_apply_advise(const struct sp_apply *apply, uint32_t function, struct sp_arena *arena);

/* Adds a line, after a newline, for the predictions and one for the trip counts at BLOCK. */
void sp_apply_describe_advice(const struct sp_apply *apply, uint32_t function, uint32_t block,
                              struct sp_buffer *text);

#endif
