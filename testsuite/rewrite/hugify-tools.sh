#!/usr/bin/env bash
# A profile puts only hot code on huge pages.  There it can be debugged, and recorded for the next
# release, be the pages the file's or a copy.
. "$ROOT/testsuite/rewrite/hugify.bash"
need_programs gdb perf

# expect_recorded PROFILE
expect_recorded() {
    staleprof rewrite app.new -o again --data="$1" -w counts.yaml 2>messages || fail "$(cat messages)"
    expect_match counts.yaml 'name: +"hot'
}

"$CC" main.o pages.o -Wl,-q -o app
LONG=1 staleprof record -q --overhead=25 -o app.afdo -- ./app >/dev/null 2>&1
staleprof rewrite app -o app.new --data=app.afdo --hugify
objdump -t app.new >symbols
expect_match symbols '\.text\.huge.* hot$'
expect_no_match symbols '\.text\.huge.* _start$'

for denied in - c; do
    LONG=1 ./deny "$denied" staleprof record -q --overhead=25 -o new.afdo -- ./app.new >/dev/null 2>pages
    expect_match pages '^huge'
    expect_recorded new.afdo
    if LONG=1 ./deny "$denied" perf record -q --no-buildid-cache --no-bpf-event -e cpu-clock:u \
        -o perf.data ./app.new >/dev/null 2>pages; then
        expect_match pages '^huge'
        expect_recorded perf.data
    else
        skip_part "perf cannot record here"
    fi
done

# debug DENIED COMMAND...
debug() {
    ./deny "$1" gdb -nx -batch -iex 'set debuginfod enabled off' "${@:2}" -ex bt -ex delete \
        -ex continue ./app.new >session 2>&1 || true
    grep -q '^#0' session || skip "gdb cannot run programs here"
    expect_match session '^#0 .*hot \(turns='
    expect_match session '^#[12] .* run \('
    expect_match session 'exited normally'
}

for denied in - c; do
    debug "$denied" -ex 'break *_start' -ex run -ex 'break hot' -ex continue
done
# Code with a breakpoint in it is not copied.
debug c -ex 'break hot' -ex run
expect_no_match session 'copy$'
