#!/usr/bin/env bash
# Blocks are found through insertions, deletions, reordered cases and changed constants, with no calls.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >app.c <<'E'
#include "work.h"
unsigned state[8];
#ifdef NEW
#define FACTOR 37
#define BUMP(place) (state[place] = state[place] * 3 + 1)
#else
#define FACTOR 31
#define BUMP(place) (state[place]++)
#endif
KEEP void run(unsigned count) {
    for (unsigned step = 0; step < count; step++) {
#ifndef NEW
        if (step % 1000 == 1) state[6] |= step;
#endif
        switch (step % 16) {
#ifdef NEW
        case 9: state[3] -= state[1] >> 3; break;
        case 5: case 6: state[2] ^= step * FACTOR; break;
        case 0: case 1: case 2: case 3: BUMP(0); break;
#else
        case 0: case 1: case 2: case 3: BUMP(0); break;
        case 5: case 6: state[2] ^= step * FACTOR; break;
        case 9: state[3] -= state[1] >> 3; break;
#endif
        default: state[1] += step;
        }
#ifdef NEW
        state[7] += state[2] & 3;
#endif
        if (step % 50 == 0) state[4] += FACTOR;
        if (step % 3) state[5] = state[5] / 2 + step;
    }
}
int main(void) {
    run(100000);
    printf("%u\n", state[0] + state[1] + state[2] + state[3] + state[4] + state[5]);
}
E
two_releases app.c
expect_field run treatment annotated
expect_overlap 99
