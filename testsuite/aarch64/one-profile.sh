#!/usr/bin/env bash
# A profile from either processor serves a build for the other.  What C leaves to the target loses
# no counts, and code that only one target has is new there, never cold.
. "$ROOT/testsuite/plugin/plugin.bash"
. "$ROOT/testsuite/aarch64/aarch64.bash"

cat >portable.c <<'END'
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#define KEEP __attribute__((noipa))
volatile unsigned sink;

/* Plain char and wchar_t are signed on one target alone. */
KEEP unsigned classify(const char *text)
{
    unsigned sum = 0;
    for (; *text; text++) {
        if (*text >= '0' && *text <= '9') sum += *text - '0';
        else if (*text == '\xe9') sum ^= 77;
        else if (*text > 0 && *text < ' ') sink = sum;
        else switch (*text) {
            case 'a': sum *= 3; break;
            case 'b': sum += 11; break;
            case '\xfc': sum -= 5; break;
            default: sum++;
        }
    }
    return sum;
}
KEEP unsigned widen(const wchar_t *text)
{
    unsigned sum = 0;
    for (; *text; text++)
        if (*text > 0x7f) sum += 2; else sink = sum++;
    return sum;
}
/* long double has 80 bits or 128. */
KEEP unsigned halve(long double value)
{
    unsigned steps = 0;
    for (; value > 1.5L; steps++) value /= 16;
    return steps;
}
/* va_list is an array or a structure. */
KEEP unsigned add_list(unsigned count, va_list list)
{
    unsigned sum = 0;
    while (count--) {
        unsigned value = va_arg(list, unsigned);
        if (value & 8) sink = value; else sum += value;
    }
    return sum;
}
KEEP unsigned add_all(unsigned count, ...)
{
    va_list list;
    va_start(list, count);
    unsigned sum = add_list(count, list);
    va_end(list);
    return sum;
}

/* Both targets have this, but it runs only where the other does not. */
KEEP static unsigned fallback(unsigned value) { return value * value >> 3; }
KEEP void never(void) { puts("never"); }
#ifdef __aarch64__
KEEP unsigned only_arm(unsigned value) { return __builtin_aarch64_get_fpcr() & value; }
#else
KEEP unsigned only_x86(unsigned value) { return __builtin_ia32_stmxcsr() & value & 0; }
#endif
KEEP unsigned by_target(unsigned value)
{
    if (value == 0xffffffff) sink = fallback(value);
#ifdef __aarch64__
    if (value & 1) sink = fallback(value) + 1;
    return only_arm(value);
#else
    __builtin_ia32_lfence();
    return only_x86(value);
#endif
}

int main(int count, char **arguments)
{
    unsigned sum = 0;
    for (unsigned round = atoi(arguments[1]); round; round--)
        sum += classify("a1b22\xe9 \xfc\tab") + widen(L"ab\x100") + halve(round % 300) +
               add_all(3, round, 8, 1) + by_target(round);
    if (count > 2) never();
    printf("%u\n", sum);
}
END

# status_of ELF FUNCTION
status_of() {
    staleprof report --json "$1" |
        jq -re --arg name "$2" 'first(.functions[] | select(.name == $name) | .treatment) // "none"'
}

"$CC" -O2 "$PLUGIN" portable.c -o x86
arm_cc -O2 "$ARM_PLUGIN" portable.c -o arm
staleprof record -q --overhead=50 -o x86.afdo -- ./x86 8000000 >/dev/null
arm_record arm.afdo ./arm 600000 >/dev/null

# Exact counts also show that nothing runs but what has them.
"$CC" -O2 "$PLUGIN" "$ARG-exact" portable.c -o counting
staleprof record -q -o x86-exact.afdo -- ./counting 3000 >/dev/null
arm_cc -O2 "$ARM_PLUGIN" "$ARG-exact" portable.c -o counting
arm_record arm-exact.afdo ./counting 3000 >/dev/null

for kind in '' -exact; do
    arm_cc -O2 -fchecking=2 "$ARM_PLUGIN" "$ARG-profile=x86$kind.afdo" -c portable.c -o arm.o
    arm_cc arm.o -o "arm-from-x86$kind"
    "$CC" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=arm$kind.afdo" -c portable.c -o x86.o
    "$CC" x86.o -o "x86-from-arm$kind"
    expect_same_output arm_run "./arm-from-x86$kind" 500 -- arm_run ./arm 500
    expect_same_output "./x86-from-arm$kind" 500 -- ./x86 500
    for function in only_arm fallback by_target; do
        expect_different "$(section_of arm.o $function)" .text.unlikely
    done
    expect_different "$(section_of x86.o only_x86)" .text.unlikely
    least=$([ "$kind" ] && echo 92 || echo 82)
    expect_true "$(edge_overlap "arm-from-x86$kind" arm-exact.afdo) > $least"
    expect_true "$(edge_overlap "x86-from-arm$kind" x86-exact.afdo) > $least"
    for function in classify widen halve add_list add_all; do
        expect_equal "$(status_of "arm-from-x86$kind" $function)" annotated
        expect_equal "$(status_of "x86-from-arm$kind" $function)" annotated
    done
done
# What is dead on both is still found.
expect_equal "$(section_of arm.o never)" .text.unlikely
expect_equal "$(section_of x86.o never)" .text.unlikely
expect_equal "$("$BUILD/testsuite/bench/cold_share" arm-from-x86-exact arm-exact.afdo)" 0.0000

# Recordings of both can be merged, and each target then finds its own code.
staleprof merge x86.afdo arm.afdo -o both.afdo
arm_cc -O2 "$ARM_PLUGIN" "$ARG-profile=both.afdo" portable.c -o arm-from-both
"$CC" -O2 "$PLUGIN" "$ARG-profile=both.afdo" portable.c -o x86-from-both
expect_equal "$(status_of arm-from-both only_arm)" annotated
expect_equal "$(status_of x86-from-both only_x86)" annotated
