#!/usr/bin/env bash
# Events of different kinds are never added: one is chosen and named, and --event overrides that.
. "$ROOT/testsuite/collect/collect.bash"
need_programs jq

"$CC" -O2 -g -no-pie "$PROGRAMS/loops.c" -Wl,-q -o app

# samples EVENT FUNCTION COUNT: as "perf script -F event,ip" prints them
samples() {
    printf '%s\n%s: %16s\n' "$3" "$1" "$(address_of app "$2")"
}

# counted ARGUMENT...: the functions and their samples, as in "loop=200"
counted() {
    staleprof convert "$@" --binary=app --format=fdata -o out.fdata 2>notes || fail "$(cat notes)"
    awk 'NR > 1 { print $2 "=" $4 }' out.fdata | sort | xargs
}

{ samples page-faults:u rare 900 && samples cpu-clock:u loop 200; } >faults.txt
expect_equal "$(counted faults.txt)" loop=200
expect_match notes 'used the event cpu-clock:u, and left out page-faults:u'
expect_equal "$(counted faults.txt --event=page-faults)" rare=900
expect_failure 1 "no samples of the event 'cycles'; choose among page-faults:u, cpu-clock:u" \
    staleprof convert faults.txt --event=cycles -o none

# Instructions tell more than time, unless there are too few.
{ samples cycles:pp loop 500 && samples instructions:pp rare 300; } >both.txt
expect_equal "$(counted both.txt)" rare=300
{ samples cycles:pp loop 500 && samples instructions:pp rare 3; } >few.txt
expect_equal "$(counted few.txt)" loop=500

# The two kinds of core of one processor count one event.
{
    samples cpu_core/cycles/P loop 300 && samples cpu_atom/cycles/P loop 100
    samples cpu_core/branch-misses/ rare 700 && samples sched:sched_switch never 700
} >hybrid.txt
expect_equal "$(counted hybrid.txt)" loop=400
expect_equal "$(counted hybrid.txt --event=cpu_atom/cycles/P)" loop=100

samples cache-misses rare 400 >misses.txt
expect_failure 1 'cache-misses does not tell how often code ran' \
    staleprof convert misses.txt --binary=app -o none
expect_equal "$(counted misses.txt --event=cache-misses)" rare=400

# The same holds between inputs, in the other commands, and for a recording that was stored first.
samples instructions rare 300 >instructions.txt
samples cycles loop 500 >cycles.txt
expect_equal "$(counted cycles.txt instructions.txt)" rare=300
expect_match notes 'left out cycles'
staleprof convert faults.txt -o stored.afdo
expect_equal "$(staleprof show --json stored.afdo | jq -c '[.releases[].event]')" \
    '["page-faults:u","cpu-clock:u"]'
expect_equal "$(counted stored.afdo)" loop=200
staleprof convert misses.txt --binary=app --event=cache-misses -o misses.afdo
staleprof convert cycles.txt --binary=app -o cycles.afdo
staleprof merge misses.afdo cycles.afdo -o merged.afdo 2>notes
expect_match notes 'left out cache-misses'
expect_equal "$(staleprof show --json merged.afdo | jq -c '[.releases[].event]')" '["cycles"]'
staleprof rewrite app -o app.new -p faults.txt -w saved.yaml
expect_match saved.yaml 'name: +"loop"'
staleprof rewrite app -o app.new -p faults.txt --event=page-faults -w saved.yaml
expect_match saved.yaml 'name: +"rare"'
expect_no_match saved.yaml 'name: +"loop"'
