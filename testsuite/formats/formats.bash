# What the tests of other tools' formats share.
# shellcheck shell=bash
. "$ROOT/testsuite/common.bash"

SEEDS=$ROOT/testsuite/fuzz/seeds

# in_format FORMAT FILE [OPTION]...: prints FILE in FORMAT, and leaves the remarks in the file "notes"
in_format() {
    staleprof convert "${@:2}" --format="$1" -o converted 2>notes || fail "$(cat notes)"
    cat converted
}

# Prints an LLVM profile in LLVM's own normal form.
llvm_normal_form() {
    llvm-profdata-19 merge --sample --text "$1" -o -
}

# llvm_inputs: prints our own small LLVM texts, and the conformance samples if they are there
llvm_inputs() {
    printf '%s\n' "$SEEDS"/llvm-text/*
    if have_samples; then
        printf '%s\n' "$SAMPLES"/llvm-text/* "$SAMPLES"/llvm-binary/*.{extbin,binprof}
    fi
}

# build_collatz [FLAG]...: makes the program "collatz", which works for about 0.1 s in two processes
build_collatz() {
    cat >collatz.c <<'END'
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) static unsigned step(unsigned x)
{
    if (x & 1) {
        __asm__ volatile("");
        return 3 * x + 1;
    }
    return x / 2;
}
volatile unsigned long steps;
int main(void)
{
    fork();
    for (unsigned start = 1; start < 100000; start++)
        for (unsigned x = start; x > 1; x = step(x))
            steps++;
    wait(0);
    return 0;
}
END
    "$CC" -O2 -gdwarf-4 -Wl,-q "$@" collatz.c -o collatz
}
