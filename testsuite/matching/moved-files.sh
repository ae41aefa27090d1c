#!/usr/bin/env bash
# Counts follow a function into another file, a file to another name, and a tree to another directory.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

mkdir -p one/src two/lib
cat >one/src/main.c <<'E'
#include "work.h"
unsigned collatz(unsigned), digits(unsigned), mix(unsigned);
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 3000; value++) sum += collatz(value) + digits(value) + mix(value);
    printf("%u\n", sum);
}
E
collatz='unsigned collatz(unsigned value) { COLLATZ_BODY(value); }'
digits='unsigned digits(unsigned value) { DIGITS_BODY(value); }'
bits='KEEP static unsigned bits(unsigned value) { BITS_BODY(value); }
unsigned mix(unsigned value) { return bits(value) + bits(~value); }'
printf '%s\n' '#include "work.h"' "$collatz" "$bits" >one/src/numbers.c
printf '%s\n' '#include "work.h"' "$digits" >one/src/text.c
train old "$PWD"/one/src/*.c

cp one/src/main.c two/lib/start.c
printf '%s\n' '#include "work.h"' "$bits" >two/lib/arithmetic.c
printf '%s\n' '#include "work.h"' "$digits" "$collatz" >two/lib/text.c
train truth two/lib/*.c
fit app old.afdo two/lib/*.c
expect_calls collatz 3000
expect_field collatz old_file "one/src/numbers.c"
expect_calls bits 6000
expect_calls main 1
expect_equal "$(jq '.treatments.gone' app.json)" 0
expect_overlap 99.9

# A static function takes its counts along too, and may get another name on the way.
printf '%s\n' '#include "work.h"' "$collatz" >two/lib/arithmetic.c
printf '%s\n' '#include "work.h"' "$digits" "${bits//bits(/scramble(}" >two/lib/text.c
fit app old.afdo two/lib/*.c
expect_calls scramble 6000
