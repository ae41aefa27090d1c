#!/usr/bin/env bash
# How well the rewriter's counts from an old release agree with a recording of the new binary,
# beside those that BOLT infers.  The figure is the overlap of the counts on machine edges.
. "$(dirname "$0")/harness.bash"

work=$(mktemp -d "$BENCH_CACHE/counts.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# convert PROFILE BUILD FORMAT OUTPUT
convert() {
    "$STALEPROF" convert "$1" --binary="$(bench_binary "$program" "$2")" --format="$3" -o "$4" \
        2>log || bench_die "$(cat log)"
}

# score WHAT BUILD: of the counts in got.yaml
score() {
    convert "$(bench_record "$program" "$2")" "$2" fdata fresh.fdata
    convert got.yaml "$2" fdata got.fdata
    bench_figure "$program: stale machine counts, $1" \
        "$("$STALEPROF" overlap --json got.fdata fresh.fdata | jq '.edge_overlap | round')% overlap"
}

# ours WHAT BUILD [OPTION]...
ours() {
    "$STALEPROF" rewrite "$(bench_binary "$program" "$2")" -o rewritten -w got.yaml "${@:3}" \
        2>log || bench_die "$(cat log)"
    score "$1" "$2"
}

for program in $BENCH_PROGRAMS; do
    old=$(bench_build "$program" old -O2 -g)
    new=$(bench_build "$program" new -O2 -g)
    profile=$(bench_record "$program" "$old")
    ours "by our hashes" "$new" --data="$profile"
    if bench_have BOLT perf2bolt-22 llvm-bolt-22; then
        convert "$profile" "$old" preagg old.preagg
        perf2bolt-22 "$(bench_binary "$program" "$old")" --pa -p old.preagg -o old.yaml \
            --profile-format=yaml >log 2>&1
        ours "from BOLT's YAML" "$new" --data=old.yaml
        llvm-bolt-22 "$(bench_binary "$program" "$new")" -data=old.yaml -infer-stale-profile \
            -w got.yaml -o /dev/null >log 2>&1
        score "by BOLT from its YAML" "$new"
    fi

    profile=$(bench_record "$program" "$(bench_build "$program" old -O2 -gdwarf-4 "$BENCH_PLUGIN")")
    ours "by probes" "$(bench_build "$program" new -O2 -gdwarf-4 "$BENCH_PLUGIN")" --data="$profile"
    optimised=$(bench_build "$program" new -O2 "$BENCH_PLUGIN" "$BENCH_ARG-profile=$profile")
    ours "by probes, after the plugin" "$optimised" --data="$profile"
    ours "as the plugin left them" "$optimised"
done
