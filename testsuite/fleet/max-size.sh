#!/usr/bin/env bash
# A trimmed profile fits, keeps the hottest code, and never makes code that ran look cold.
. "$ROOT/testsuite/fleet/fleet.bash"

# Each function runs a tenth less than the one before.
{
    echo 'volatile unsigned sink;'
    for number in {1..60}; do
        echo "__attribute__((noipa)) void f$number(unsigned n) { while (n--) switch (n % 7) {"
        echo "case 0: sink += $number; break; case 1: sink ^= n; break; case 4: sink *= 3; } }"
    done
    echo '__attribute__((noipa)) void never(void) { sink = 7; sink = 9; }'
    echo 'int main(void) { for (int round = 0; round < 40000; round++) { unsigned n = 600;'
    printf 'f%d(n = n * 9 / 10 + 1);\n' {1..60}
    echo '} }'
} >many.c
"$CC" -O2 "$PLUGIN" many.c -o probes
"$CC" -O2 -g many.c -o lines

cold_functions() {
    "$CC" -O2 "$PLUGIN" "$ARG-profile=$1" many.c -o built
    staleprof report --all --json built | jq -r '.functions[] | select(.treatment == "cold") | .name'
}

for program in probes lines; do
    staleprof record -q --overhead=50 --binary="$program" -o whole.afdo -- "./$program"
    staleprof merge whole.afdo -o whole.afdo
    staleprof merge --max-size=1G whole.afdo -o same.afdo
    cmp whole.afdo same.afdo

    for ((limit = 8000; ; limit -= limit / 10)); do
        staleprof merge --max-size=$limit whole.afdo -o small.afdo 2>notes
        expect_true "$(wc -c <small.afdo) <= $limit"
        query '.releases[0].objects[0].hottest[].name' small.afdo --all >kept
        [ "$(wc -l <kept)" -ge 50 ] || break
    done
    expect_true "$(wc -c <small.afdo) > 0.8 * $limit"
    expect_match notes 'trimmed from [0-9]+ to [0-9]+ bytes, which keep [0-9.]+% of the samples'
    expect_match kept '^f1$'
    staleprof overlap --json whole.afdo small.afdo >score
    expect_true "$(jq .block_overlap score) > 70"
    cold_functions whole.afdo >cold
    expect_match cold '^never$'
    expect_empty "$(cold_functions small.afdo | grep -vxFf cold || true)"
    "$CC" -O2 -fauto-profile=small.afdo -c many.c

    # It is still the same release, and adds up with a whole profile.
    staleprof merge small.afdo whole.afdo --keep=1 -o both.afdo
    expect_true "$(query '[.releases[].samples] | add' both.afdo) == 2 * $(query '.releases[0].samples' whole.afdo)"
done

expect_failure 1 'no counts fit into 512 bytes' staleprof merge --max-size=0.5K whole.afdo -o both.afdo
for size in 0 -1 1X M; do
    expect_failure 2 'needs a size' staleprof merge --max-size=$size whole.afdo -o out
done
expect_failure 2 'only to the default format' staleprof merge --max-size=1M --format=yaml whole.afdo -o out
