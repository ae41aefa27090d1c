#!/usr/bin/env bash
# The report tells when hot files were compiled without the profile, or with another.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

printf '%s\n' '#include "work.h"' 'unsigned collatz(unsigned value) { COLLATZ_BODY(value); }' >hot.c
printf '%s\n' '#include "work.h"' 'unsigned digits(unsigned value) { DIGITS_BODY(value); }' >warm.c
cat >main.c <<'E'
unsigned collatz(unsigned), digits(unsigned);
int main(int count, char **arguments) {
    for (unsigned value = 0; value < 10000U * count; value++) collatz(digits(value) + value);
}
E
train old main.c hot.c warm.c
"$CC" -O2 -c hot.c
fit app old.afdo main.c warm.c hot.o
expect_equal "$(jq -r .verdict app.json)" partly_built
expect_field collatz treatment outside
expect_true "$(jq .outside_percent app.json) > 80"

WORKLOAD=(longer)
train other main.c hot.c warm.c
"$CC" -O2 "$PLUGIN" "$ARG-profile=other.afdo" -c warm.c
fit app old.afdo main.c hot.c warm.o
expect_equal "$(jq -c .units app.json)" '{"total":3,"with_profile":2,"with_other_profile":1}'

# Inlining leaves no symbols of the files that the flags missed, but their callers still tell.
WORKLOAD=()
cat >warm.c <<'E'
#include "work.h"
unsigned collatz(unsigned);
static unsigned helper(unsigned value) { BITS_BODY(value); }
unsigned digits(unsigned value) { return helper(value) % 2 + collatz(value); }
E
sed -i 's/collatz(digits(value) + value)/if (digits(value) == 9999) return 1/' main.c
for lto in -flto -fno-lto; do
    train old $lto main.c hot.c warm.c
    "$CC" -O2 $lto -c hot.c warm.c
    fit app old.afdo $lto main.c hot.o warm.o
    expect_equal "$(jq -r '[.verdict, .matched_percent] | join(" ")' app.json)" 'partly_built 100'
    expect_field helper treatment outside
    expect_field collatz treatment outside
    expect_failure 1 'less than the 80% asked for; .*flags to every compile' \
        staleprof report --min-match=80 app
done

# A file that was really replaced is another matter.
echo 'unsigned digits(unsigned value) { return value % 5; }' >warm.c
fit app old.afdo main.c warm.c
expect_equal "$(jq -r .verdict app.json)" rotted
