#!/usr/bin/env bash
# The report and -fopt-info tell when what the profile said was not put to use.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

printf '%s\n' '#include "work.h"' 'unsigned collatz(unsigned value) { COLLATZ_BODY(value); }' >hot.c
cat >main.c <<'E'
unsigned collatz(unsigned);
__attribute__((hot)) unsigned wanted(unsigned value) { return collatz(value) + 1; }
unsigned idle(unsigned value) { return collatz(value) * 3; }
int main(void) {
    for (unsigned value = 0; value < 30000; value++) collatz(value);
}
E
train old main.c hot.c
verdict() {
    jq -r '"\(.verdict) \(.unoptimised_percent | round)"' app.json
}

fit app old.afdo main.c hot.c -fopt-info-optimized=info
expect_equal "$(verdict)" 'good 0'
expect_field idle treatment cold
expect_field wanted treatment unsampled
expect_match info 'staleprof: wanted: unsampled'
expect_no_match info 'wanted: cold|ignored'

for linking in -fno-lto -flto; do
    fit app old.afdo main.c hot.c -O0 "$linking" -fopt-info-optimized="info$linking"
    expect_equal "$(verdict)" 'unoptimised 100'
    expect_match "info$linking" 'staleprof: collatz: .*ignored at -O0'
done
staleprof report app >text
expect_match text '100.0% of its samples are in code that ignored the counts'

"$CC" -O0 "$PLUGIN" "$ARG-profile=old.afdo" -c main.c
fit app old.afdo main.o hot.c
expect_equal "$(jq -r .verdict app.json)" good
expect_true "$(jq .unoptimised_percent app.json) > 0"

"$CC" -O2 -flto "$PLUGIN" "$ARG-profile=old.afdo" -c main.c hot.c
"$CC" -O2 -flto main.o hot.o -o app
expect_equal "$(staleprof report --json app | jq -r .verdict)" partly_linked
"$CC" -O2 -flto "$PLUGIN" -c main.c hot.c
"$CC" -O2 -flto main.o hot.o -o app
staleprof record --overhead=30 -o lost.afdo -- ./app >/dev/null 2>said || true
expect_match said 'give the plugin to the link too'
