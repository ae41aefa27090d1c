/* Random instructions, and states in which they are worth running. */
#ifndef SP_TESTSUITE_AARCH64_CASES_H
#define SP_TESTSUITE_AARCH64_CASES_H

#include "sampler/aarch64/decode.h"

enum {
    LONGEST_CASE = 3,
    DATA_REACH = 1 << 17 /* no store goes further from the middle of the data */
};

/* One instruction, with those that must come just before it. */
struct test_case {
    unsigned count;
    uint32_t words[LONGEST_CASE];
};

extern uint64_t case_seed;

uint64_t case_random_value(void);

/* The emulator models the result. */
struct test_case case_make(const struct sp_encoding *encoding);

/* Fills the registers.  Addresses point near DATA, which must not be executable. */
void case_prepare(const struct test_case *test, ucontext_t *context, uint64_t data);

#endif
