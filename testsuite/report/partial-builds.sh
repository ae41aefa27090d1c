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
