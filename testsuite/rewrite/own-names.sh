#!/usr/bin/env bash
# A program that prints the names on its own stack still finds them.
. "$ROOT/testsuite/rewrite/rewrite.bash"

cat >app.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
__attribute__((noipa)) void tell(int step)
{
    Dl_info found;
    dladdr(__builtin_return_address(0), &found);
    printf("%d %s\n", step, found.dli_sname ? found.dli_sname : "nameless");
}
#define BODY { for (int bit = 0; bit < 4; bit++) { if (value & 1) tell(1); if (value & 2) tell(2); \
               if (value & 4) tell(3); if (value & 8) tell(4); value >>= 1; } return value; }
__attribute__((noipa)) int exported(int value) BODY
__attribute__((noipa)) static int hidden(int value) BODY
int main(void) { return exported(15) + hidden(15); }
END
"$CC" -O2 -rdynamic app.c -Wl,-q -o app
shuffle app
expect_match expected '^4 exported$'
expect_match <(nm app.new) ' hidden\.cold$'
