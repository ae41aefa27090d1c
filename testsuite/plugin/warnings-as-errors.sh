#!/usr/bin/env bash
# A warning that only the profile brings out is never an error, and those of _FORTIFY_SOURCE show.
. "$ROOT/testsuite/plugin/plugin.bash"

# Only with the profile is "step" inlined, so that the compiler sees the size.
cat >step.c <<'END'
#include <string.h>
#include <unistd.h>
#ifdef PRAGMA
#pragma GCC diagnostic error "-Wattribute-warning"
#endif
volatile unsigned sink;
volatile size_t modest = 2, never;
char buffer[8], source[64];
#define STIR(n) sink = (sink ^ size) * n + (sink >> 3);
void step(size_t size)
{
    STIR(3) STIR(5) STIR(7) STIR(11) STIR(13) STIR(17) STIR(19)
    if (never)
        sink = !FILL;
}
int main(void)
{
    for (int turn = 0; turn < 10000; turn++)
        step(modest), step(32), step(modest + 1);
}
END

# expect_only_warning REGEX FLAG...
expect_only_warning() {
    local compile=("$CC" -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fno-ipa-cp -fno-partial-inlining
        "${@:2}" step.c)
    "${compile[@]}" -o plain 2>said
    expect_no_match said .
    train_exactly p.afdo "${compile[@]}" -w
    "${compile[@]}" "$PLUGIN" "$ARG-profile=p.afdo" -o fitted 2>said
    expect_match said "warning: .*$1"
}

reading='-DFILL=read(-1, buffer, size)'
expect_only_warning attribute-warning "$reading" -Werror
expect_only_warning attribute-warning "$reading" -Werror=attribute-warning
expect_only_warning attribute-warning "$reading" -DPRAGMA
expect_only_warning attribute-warning "$reading" -Werror -flto
expect_only_warning stringop-overflow '-DFILL=memcpy(buffer, source, size)' -Wall -Werror

# What the front end finds does not depend on the profile, and is still an error.
echo 'int careless(void) { int unused; return 0; }' >>step.c
expect_failure 1 'error: unused variable' \
    "$CC" -O2 -Wall -Werror "$reading" "$PLUGIN" "$ARG-profile=p.afdo" -c step.c
