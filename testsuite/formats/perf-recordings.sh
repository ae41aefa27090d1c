#!/usr/bin/env bash
# Whatever way perf records or prints a run, we count the samples in the program as perf does.
. "$ROOT/testsuite/formats/formats.bash"
need_programs perf jq

build_collatz -fPIE -pie
record() {
    perf record -q --no-buildid-cache --no-bpf-event -e cpu-clock:u "$@" ./collatz
}
record -o plain.data || skip "perf cannot record here"

samples_in() {
    in_format autofdo-text "$@" | grep : | sort
}

# agrees_with_perf FILE: for the event cpu-clock
agrees_with_perf() {
    local expected
    expected=$(perf script -i "$1" -G -F event,ip,dso | grep -c 'cpu-clock.*/collatz)')
    expect_true "$expected > 20"
    expect_equal "$(samples_in "$1" --event=cpu-clock | awk -F: '{ sum += $2 } END { print sum }')" "$expected"
}

agrees_with_perf plain.data
samples_in plain.data >expected
gzip -k plain.data
samples_in plain.data.gz | diff - expected
samples_in <(cat plain.data) | diff - expected
samples_in <(cat plain.data.gz) | diff - expected
for fields in ip pid,ip comm,tid,time,period,event,ip,sym,dso; do
    perf script -i plain.data -F "$fields" --header --show-mmap-events --show-task-events >script.txt
    samples_in script.txt | diff - expected
done

build_id=$(readelf -n collatz | sed -n 's/.*Build ID: //p')
staleprof show --json plain.data >shown.json
expect_match shown.json "$build_id"

record -o - >piped.data
agrees_with_perf piped.data

record -z -g --buildid-mmap -e task-clock:u -o packed.data
agrees_with_perf packed.data
staleprof show --json packed.data >shown.json
expect_equal "$(jq -c '[.releases[].event] | sort' shown.json)" '["cpu-clock:u","task-clock:u"]'
expect_match shown.json "$build_id"

# Each processor has a file of its own, and one's samples need another's mappings.
for packing in --no-buildid -z; do
    record --threads "$packing" -o "threads$packing"
    agrees_with_perf "threads$packing"
done
expect_same_output samples_in threads-z -- samples_in threads-z/data
cp threads-z/data header-alone
expect_failure 1 'header-alone.0 is missing' staleprof show header-alone
printf 'cut' >>threads-z/data.0
expect_failure 1 'threads-z/data.0: offset [0-9]+: the file ends too early' staleprof show threads-z

record -g -o chains.data
perf script -i chains.data --show-mmap-events --show-task-events >script.txt
expect_same_output samples_in script.txt -- samples_in chains.data

# The program forks.
record -o two.data
perf script -i two.data -F pid,ip,dso --show-mmap-events >two.txt
pid=$(awk '/collatz\)$/ { print $1; exit }' two.txt)
for file in two.data two.txt; do
    staleprof convert "$file" --pid="$pid" --format=autofdo-text -o one.txt
    expect_equal "$(awk -F: '{ sum += $2 } END { print sum }' one.txt)" \
        "$(grep -c "^ *$pid .*collatz)$" two.txt)"
    expect_failure 1 "$file: has no samples of process 1;" staleprof convert "$file" --pid=1 -o none
done
expect_failure 1 'leave out --pid' staleprof convert one.txt --pid=1 -o none
expect_failure 2 "not 'self'" staleprof convert two.data --pid=self -o none

head -c -100 plain.data >cut.data
expect_failure 1 'cut.data: offset [0-9]+: the file ends too early' staleprof show cut.data
