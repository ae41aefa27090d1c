#!/usr/bin/env bash
# --jitter moves hot functions by its seed, and does not change the results.
. "$ROOT/testsuite/rewrite/rewrite.bash"

{
    for number in {3..34}; do
        echo "__attribute__((noipa)) unsigned step$number(unsigned x) { return x % $number ? x + 1 : 7 * x; }"
    done
    echo 'int main(void) { unsigned x = 1; for (unsigned round = 0; round < 500000; round++) {'
    printf 'x = step%d(x + round);\n' {3..34}
    printf '%s\n' '} __builtin_printf("%u\n", x); }'
} >app.c
"$CC" -O2 app.c -Wl,-q -o app
staleprof record -q --overhead=50 -o app.afdo -- ./app >/dev/null

staleprof rewrite app -o usual --data=app.afdo
for seed in 0 1 2; do
    staleprof rewrite app -o "seed-$seed" --data=app.afdo --jitter=$seed
    expect_same_run app "seed-$seed"
    nm -n "seed-$seed" | grep -E ' step[0-9]+$' >"places-$seed"
done
cmp usual seed-0
expect_equal "$(cksum places-? | cut -d ' ' -f 1 | sort -u | wc -l)" 3
expect_failure 2 'a whole number' staleprof rewrite app -o usual --data=app.afdo --jitter=some
