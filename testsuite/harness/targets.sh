#!/usr/bin/env bash
# The benchmark's summary can say "no", claims no lead over a peer that was not measured, and keeps
# large programs and the rows that were run apart out of the means.
. "$ROOT/testsuite/common.bash"
need_programs jq

export BENCH_RESULTS=$PWD BENCH_COMMIT=today
. "$ROOT/testsuite/bench/harness.bash"

# row PROGRAM PIPELINE AGE SPEEDUP [TIMING]
row() {
    jq -n --arg program "$1" --arg pipeline "$2" --arg age "$3" --argjson speedup "$4" \
        --arg timing "${5:-together}" --arg machine "$(bench_machine)" \
        --arg commit "$BENCH_COMMIT" --argjson untrained "{\"speedup\": ${UNTRAINED:-0}}" '
        {text_bytes: 1, stripped_bytes: 1, build_seconds: 1} as $build
        | $ARGS.named + {compiler: "GCC 1", title: $pipeline, low: $speedup, high: $speedup,
            untrained: ($untrained + {low: 0, high: 0}),
            use: (if $program == "perl" then "held out" else "tuning" end),
            large: ($program == "giant"), orders: 1, rounds: 1, build: $build, baseline_build: $build
        }' >"row-$1-$2-$3-${5:-}.json"
}

row lua instrumented fresh 10
row lua plugin stale 8
row lua both stale 11
row lua autofdo_samples stale 1
row lua autofdo_traces stale 2
row lua instrumented fresh 10 apart
row lua plugin stale 9.5 apart
row giant instrumented fresh 10
row giant plugin fresh 20
row giant plugin stale 18
"$ROOT/testsuite/bench/report"
expect_match tables.md "fprofile-use's gain \| 0.80 \| at least 0.9 \| \*\*no\*\* "
expect_match tables.md "and rewriter, .* gain \| 1.10 \| at least 1 \| yes "
expect_match tables.md "giant: plugin, .* \| 0.90 \| at least 0.85 \| yes "
sed -n '/^### GCC 1, run apart/,$p' tables.md >apart.md
expect_match apart.md "fprofile-use's gain \| 0.95 \| at least 0.9 \| yes "
expect_no_match tables.md "ahead of the best (AutoFDO|pipeline)"

row lua autofdo_padded stale 8.5
"$ROOT/testsuite/bench/report"
expect_match tables.md "ahead of the best AutoFDO \| lua -0.5 \| at least 0 \| \*\*no\*\* "

# The peer is the best of its variants, one slow program fails a target, and old rows are dropped.
row perl instrumented fresh 5
row perl instrumented_tuned fresh 10
row perl instrumented_bolt fresh 12
UNTRAINED=-3 row perl both stale 8
BENCH_COMMIT=yesterday row zstd both stale 50
"$ROOT/testsuite/bench/report"
expect_match tables.md "held out \| perl 0.80 \| at least 0.9 \| \*\*no\*\* "
expect_match tables.md "untrained .* \| lua \+0.0, perl -3.0 \| at least -1 \| \*\*no\*\* "
expect_match tables.md "^\| perl \| held out \| \+8.0% / -3.0% / .* \| \+10.0% / .* \| \+12.0% / "
expect_match tables.md "those held out \| -4.0 \(1 programs\) \| at least 2 \| \*\*no\*\* "
expect_no_match tables.md "follow it: the tuning"
expect_match tables.md "after the plugin \| \+3.0 \(1 programs\) \| at least 1 \| yes "
expect_no_match tables.md zstd

row lua exact fresh 9
row lua clang_O2 none -20
row lua clang stale 25
"$ROOT/testsuite/bench/report"
expect_match tables.md "exact counts, .* \| -1.0 \(1 programs\) \| at least -0.5 \| \*\*no\*\* "
expect_match tables.md "ahead of clang .* \| lua \+11.0 \| at least 0 \| yes "
