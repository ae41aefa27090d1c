#!/usr/bin/env bash
# Bursts show which case follows which.  The pairs are stored, merged and carried to a release that
# numbers its cases differently, where a handler tests for its usual successor.
. "$ROOT/testsuite/plugin/dispatch.bash"

# usual_pairs PROFILE: the cases that are nearly always followed by one other, as edges
usual_pairs() {
    staleprof show --json --function=run "$1" | jq -ce '
        [.. | objects | select(.label? == "next case")] | group_by(.edge) |
        map((map(.count) | add) as $all | .[] | select(.count > 0.9 * $all) | [.edge, .number])'
}

# tested_values ELF: the operations that "run" compares with, but for its range check
tested_values() {
    body_of "$1" run | grep -A 2 -E 'cmpb? +\$|test +(%[a-z0-9]+),\1$' |
        awk '/cmp/ { value = $3; sub(/,.*/, "", value) } /test/ { value = "$0x0" }
             /\tjn?e / && value { print substr(value, 2) } /\tj/ { value = "" }' | sort -u | xargs
}

train 0.afdo "$CC" -O2 -Wl,--build-id "$MACHINE"
pairs=$(usual_pairs 0.afdo)
expect_equal "$(jq length <<<"$pairs")" 4
staleprof show --function=run 0.afdo >shown
expect_match shown '^    after the case from block 2 to 5: [0-9]+ to 6$'

staleprof merge -o twice.afdo 0.afdo 0.afdo
expect_equal "$(usual_pairs twice.afdo)" "$pairs"

# ADD follows LOAD, MIX follows ADD, STORE follows MIX, and PUSH follows REPEAT.
train_exactly truth.afdo "$CC" -O2 "$MACHINE"
for generation in 1 2; do
    train "$generation.afdo" "$CC" -O2 "$ARG-profile=$((generation - 1)).afdo" "$MACHINE"
    expect_equal "$(tested_values sampled)" '0x0 0x2 0x3 0x4'
    expect_equal "$(usual_pairs "$generation.afdo")" "$pairs"
    expect_true "$(edge_overlap truth.afdo "$generation.afdo") > 90"
done

for flags in -fno-lto -flto; do
    "$CC" -O2 $flags -DRENUMBER "$PLUGIN" "$ARG-profile=twice.afdo" "$ARG-dump=run" "$MACHINE" \
        -o renumbered 2>dump
    expect_equal "$(tested_values renumbered)" '0x2b 0x2e 0x2f 0x32'
    expect_match dump '^    after the case from block 2 to 6: [0-9]+ to 7, of [0-9]+$'
done

# Exact counts have no pairs, like the profiles of earlier releases.
"$CC" -O2 "$PLUGIN" "$ARG-profile=truth.afdo" "$MACHINE" -o without
expect_empty "$(tested_values without)"
"$CC" -O2 "$PLUGIN" "$ARG-profile=0.afdo" "$ARG-next-case=off" "$MACHINE" -o without
expect_empty "$(tested_values without)"

# A case is known even if all its code is that of an inlined function.
cat >calling.c <<'END'
volatile unsigned sink;
static inline unsigned mix(unsigned value) { return value * 5 + 1; }
static inline void put(unsigned value) { sink = value; }
static inline void relay(unsigned value) { put(value); }
__attribute__((noipa)) unsigned run(const char *next, unsigned value)
{
    for (;;) {
        switch (*next++) {
        case 'a': value = mix(value); break;
        case 'b': relay(value); break;
        case 'c': sink ^= value; break;
        case 'd': sink += 3; break;
        case 'e': sink *= 7; break;
        default: return value;
        }
    }
}
int main(void)
{
    for (unsigned turn = 0; turn < 1000000; turn++)
        run("abcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcd", turn);
}
END
train calling.afdo "$CC" -O2 calling.c
expect_equal "$(usual_pairs calling.afdo | jq 'map(select(.[1] == .[0] + 1)) | length')" 4

check_under_flags 0.afdo "$CC" -DRENUMBER "$MACHINE"
