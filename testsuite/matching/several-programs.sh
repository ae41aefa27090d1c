#!/usr/bin/env bash
# A file linked into two programs has the counts of both, and each "main" has only its own.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

mkdir one two
printf '%s\n' '#include "work.h"' 'unsigned collatz(unsigned value) { COLLATZ_BODY(value); }' >common.c
cat >one/main.c <<'E'
#include "work.h"
unsigned collatz(unsigned);
int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 3000; value++)
        sum += collatz(value);
#ifdef NEW
    puts("one");
#endif
    printf("%u\n", sum);
}
E
cat >two/main.c <<'E'
#include "work.h"
unsigned collatz(unsigned);
int main(void) {
    long left = 500;
    while (left > 0)
        left -= collatz(27) > 5;
#ifdef NEW
    puts("two");
#endif
    return (int)left;
}
E
"$CC" -O2 "$PLUGIN" "$ARG-exact" -c common.c
for program in one two; do
    (cd $program && "$CC" -O2 "$PLUGIN" "$ARG-exact" main.c ../common.o -o $program)
done
for program in one two; do
    staleprof record -q -o $program.afdo -- $program/$program >output
done
staleprof merge one.afdo two.afdo -o both.afdo

fit app both.afdo -DNEW one/main.c common.c
expect_calls collatz 3500
expect_equal "$(jq -c .objects app.json)" '["one"]'
expect_true "$(jq .matched_percent app.json) > 99"
dump main both.afdo -DNEW one/main.c
expect_match dump "count $((3000 * 1024));"
dump main both.afdo -DNEW two/main.c
expect_match dump "count $((500 * 1024));"
