#!/usr/bin/env bash
# With the profile of another program, the code is that of a build without one.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

mkdir other
cat >other/main.c <<'E'
#include "work.h"
KEEP static unsigned init(unsigned value) { COLLATZ_BODY(value); }
KEEP void usage(void) { puts("other [COUNT]"); exit(2); }
KEEP unsigned walk(unsigned value) { BITS_BODY(value); }
int main(int count, char **arguments) {
    if (count > 2) usage();
    unsigned sum = 0;
    for (unsigned value = 0; value < 10000; value++) sum += init(value) + walk(value);
    printf("%u\n", sum);
}
E
cat >main.c <<'E'
#include "work.h"
#include <string.h>
static char line[80];
KEEP static void init(const char *text) { if (text) strncpy(line, text, 79); }
KEEP void usage(const char *name) { fprintf(stderr, "%s WORD\n", name); }
KEEP void shout(void) { for (char *place = line; *place; place++) *place &= ~32; }
KEEP void mirror(char *first, char *last) {
    for (char kept; first < last; *last-- = kept) kept = *first, *first++ = *last;
}
int main(int count, char **arguments) {
    if (!arguments[1]) return usage(*arguments), 1;
    init(arguments[1]);
    shout();
    mirror(line, line + strlen(line) - 1);
    return puts(line) < 0;
}
E
train old other/main.c
fit app old.afdo main.c
"$CC" -O2 main.c -o plain
for program in app plain; do
    objcopy -O binary -j .text $program $program.text
done
cmp app.text plain.text
expect_equal "$(jq -r .verdict app.json)" wrong_program
expect_equal "$(jq .treatments.new app.json)" 5
expect_failure 1 'belongs to another program' staleprof report --min-match=1 app
expect_match stdout 'set aside'
