#!/usr/bin/env bash
# What a profile loses when the distribution changes compiler.  The old release is built by $CC and
# sampled; the new one is built by $CC and by $NEXT_CC, and each is compared with its own exact counts.
. "$(dirname "$0")/harness.bash"
. "$BENCH_HOME/overlap.bash"

if [ -z "${NEXT_CC:-}" ]; then
    bench_say "skipping the change of compiler: set NEXT_CC to another GCC"
    exit 0
fi

# overlap_with_truth PROGRAM PROFILE
overlap_with_truth() {
    local truth
    truth=$(exact_profile "$1" new train)
    edge_overlap "$1" "$2" "$truth"
}

next_version=$("$NEXT_CC" -dumpfullversion)
next_build=$("$ROOT/testsuite/build-plugin" "$NEXT_CC")

for program in $BENCH_PROGRAMS; do
    profile=$(sampled_profile "$program" old)
    same=$(overlap_with_truth "$program" "$profile")
    next=$(CC=$NEXT_CC BENCH_PLUGIN=-fplugin=$next_build/staleprof.so overlap_with_truth "$program" "$profile")
    bench_figure "$program: overlap that GCC $("$CC" -dumpversion)'s profile keeps under GCC ${next_version%%.*}" \
        "$(awk "BEGIN { printf \"%.3f (%.1f/%.1f)\", $next / $same, $next, $same }")" "at least 0.9"
done
