#!/usr/bin/env bash
# Bursts leave the floating-point environment alone, and set off no check of memory tags.
. "$ROOT/testsuite/aarch64/aarch64.bash"

cat >program.c <<'END'
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static const int modes[] = {FE_UPWARD, FE_TOWARDZERO, FE_DOWNWARD, FE_TONEAREST};
    volatile double *cells[2] = {malloc(sizeof(double)), malloc(sizeof(double))};
    unsigned long digest = 0;
    *cells[0] = 1;
    for (int round = 0; round < 1000000; round++) {
        fesetround(modes[round % 4]);
        feclearexcept(FE_ALL_EXCEPT);
        *cells[1] = *cells[0] / (round % 7);
        digest = digest * 31 + fetestexcept(FE_ALL_EXCEPT) + *(volatile unsigned long *)cells[1];
    }
    printf("%lx, %s\n", digest, (unsigned long)cells[0] >> 56 ? "tagged" : "untagged");
    return 0;
}
END
arm_cc -O2 -g -frounding-math program.c -lm -o program

# With this, a wrong tag kills the program some time after the access.
QEMU+=(-E GLIBC_TUNABLES=glibc.mem.tagging=1)
arm_run ./program >alone
expect_match alone ', tagged$'
arm_record p.afdo ./program >sampled
expect_equal "$(cat alone)" "$(cat sampled)"
expect_true "$(staleprof show --json p.afdo |
    jq '.releases[0] | .input["bursts of full length"] / .samples') > 0.9"
