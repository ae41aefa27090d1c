#!/usr/bin/env bash
# Counts follow new signatures, templates, renumbered lambdas and the inline functions of headers.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

COMPILER=$CXX
cat >shared.h <<'E'
#include "work.h"
#ifdef NEW
using number = unsigned long;
#else
using number = unsigned;
#endif
inline unsigned digits(unsigned value) { DIGITS_BODY(value); }
static inline unsigned bits(unsigned value) { BITS_BODY(value); }
template <typename T> KEEP unsigned collatz(T value) { COLLATZ_BODY(value); }
namespace store { unsigned fill(number count); }
E
cat >fill.cc <<'E'
#include "shared.h"
unsigned store::fill(number count) {
    unsigned sum = 0;
    for (unsigned value = 0; value < count; value++)
        sum += digits(value) + bits(value) + collatz<short>(value);
    return sum;
}
E
cat >main.cc <<'E'
#include "shared.h"
template <typename F> KEEP unsigned repeat(unsigned count, F function) {
    unsigned sum = 0;
    for (unsigned value = 0; value < count; value++) sum += function(value);
    return sum;
}
int main(int count, char **) {
    unsigned sum = store::fill(4000);
#ifdef NEW
    auto added = [](unsigned value) { return value ? puts("added") : 0; };
    if (count > 5) sum += added(count);
#endif
    sum += repeat(700, [](unsigned value) { return digits(value) + bits(value) + collatz<long>(value); });
    sum += repeat(90, [](unsigned value) { COLLATZ_BODY(value); });
    printf("%u\n", sum);
}
E
two_releases main.cc fill.cc
expect_field 'store::fill(unsigned long)' old_name 'store::fill(unsigned int)'
expect_field 'store::fill(unsigned long)' treatment annotated
expect_calls 'unsigned int collatz<short>(short)' 4000
expect_calls 'unsigned int collatz<long>(long)' 700
expect_calls 'digits(unsigned int)' 4700
expect_calls 'bits(unsigned int)' 4700
dump _ZL4bitsj old.afdo -DNEW main.cc
expect_match dump "entry count $((700 * 1024))$"
expect_calls 'main::{lambda(unsigned int)#2}::operator()(unsigned int) const' 700
expect_calls 'main::{lambda(unsigned int)#3}::operator()(unsigned int) const' 90
expect_field 'main::{lambda(unsigned int)#1}::operator()(unsigned int) const' entry_count 0
expect_overlap 99
