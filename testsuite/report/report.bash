# Builds "app", the second release of a program in which a bit of everything has happened.
# shellcheck shell=bash
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

COMPILER=$CXX
SOURCE='a<b>&"c".cc'
cat >"$SOURCE" <<'E'
#include "work.h"
#ifdef NEW
#define digits digit_sum
#endif
double weights[16];
template <typename T> KEEP unsigned collatz(T value) { COLLATZ_BODY(value); }
KEEP unsigned digits(unsigned value) { DIGITS_BODY(value); }
KEEP unsigned idle(unsigned value) { DIGITS_BODY(value * 77 + 5); }
#ifdef NEW
KEEP unsigned rewritten(unsigned value) { return (unsigned)(weights[value & 15] += 0.5); }
KEEP void added() { puts("added"); }
#define removed(value) 0
#else
KEEP unsigned rewritten(unsigned value) { BITS_BODY(value); }
KEEP unsigned removed(unsigned value) { BITS_BODY(value ^ (value >> 3)) + 1; }
#endif
int main() {
    unsigned sum = 0;
    for (unsigned value = 0; value < 10000; value++)
        sum += collatz<long>(value) + digits(value) + rewritten(value) + removed(value);
    printf("%u\n", sum);
}
E
train old "$SOURCE"
fit app old.afdo -DNEW "$SOURCE"
