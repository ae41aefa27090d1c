#!/usr/bin/env bash
# Branches keep their counts when the macros around them become inline functions, and the reverse.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
struct cell { unsigned kind, users, weight, age, is_pinned; };
unsigned freed, heavy, aged;
#ifdef NEW
static inline int is_heavy(const struct cell *cell) { return cell->weight > 6; }
static inline int is_aged(const struct cell *cell) { return cell->age % 4 != 0; }
static inline void add_heavy(unsigned count) { heavy += count; }
static inline void add_aged(unsigned count) { aged += count; }
#define GUARD(cell) if ((cell)->is_pinned) return;
#else
#define is_heavy(cell) ((cell)->weight > 6)
#define is_aged(cell) ((cell)->age % 4 != 0)
#define add_heavy(count) (heavy += (count))
#define add_aged(count) (aged += (count))
#define GUARD(cell)
#endif
KEEP void classify(struct cell *cell) {
#ifdef NEW
    if (is_aged(cell)) add_aged(1);
#endif
    if (is_heavy(cell)) add_heavy(1);
#ifndef NEW
    if (is_aged(cell)) add_aged(1);
#endif
}
#ifdef NEW
KEEP void note(struct cell *cell) { if (cell->weight != 3) freed ^= heavy >> 31; }
#else
KEEP void note(struct cell *cell) { cell->kind++; }
#endif
/* The new guard splits a block, whose call stays before it and whose branch comes after it. */
KEEP void release(struct cell *cell) {
    note(cell);
    GUARD(cell)
    if (--cell->users == 0)
        freed++; /* freed */
}
int main(void) {
    for (unsigned number = 0; number < 8000; number++) {
        struct cell cell = {0, 1 + number % 5, number % 8, number, 0};
        classify(&cell);
        release(&cell);
    }
    printf("%u %u %u\n", freed, heavy, aged);
}
E
two_releases app.c
expect_field classify treatment annotated
expect_calls add_heavy 1000
expect_calls add_aged 6000
# All that a single block had to tell was how often it ran.
expect_field note treatment annotated
expect_calls note 8000
dump release old.afdo -DNEW app.c
expect_equal "$(count_at app.c freed)" $((1600 * 1024))

# The way back.
fit app truth.afdo app.c
expect_field classify treatment annotated
expect_overlap 97 app old.afdo
