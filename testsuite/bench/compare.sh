#!/usr/bin/env bash
# How true the verdicts of "staleprof compare" are, with its defaults, on a busy machine: on two
# copies of one program, and on that program with 2% more work.
. "$(dirname "$0")/harness.bash"

work=$(mktemp -d)
load=()
trap '[ ${#load[@]} -eq 0 ] || kill "${load[@]}"; rm -rf "$work"' EXIT
cd "$work"
"$CC" -O2 "$BENCH_HOME/workloads/steps.c" -o first
cp first second

# Gives work to the cores that have none.
read -r busy_cores _ </proc/loadavg
for ((core = ${busy_cores%.*}; core < $(nproc); core++)); do
    ./first 1000000000 &
    load+=($!)
done

# judge RUNS BASE OTHER: prints the results as an array
judge() {
    local run
    for ((run = 0; run < $1; run++)); do
        "$STALEPROF" compare --json "$2" "$3"
    done | jq -s .
}

# tell VERDICT < RESULTS
tell() {
    jq -r --arg verdict "$1" 'def tenths: . * 10 | round / 10; [.[].gain_percent | tenths] as $gains
        | "\(map(select(.verdict == $verdict)) | length) of \(length), "
            + "\($gains | min)% to \($gains | max)%"'
}

level=$(judge 20 './first 50' './second 50' | tell level)
bench_figure "compare: two copies are called level" "$level" "at least 19 of 20"
faster=$(judge 10 './first 51' './second 50' | tell faster)
bench_figure "compare: a true 2% is called faster" "$faster" "at least 9 of 10"
