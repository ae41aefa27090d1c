#!/usr/bin/env bash
# create_gcov, llvm-profgen and perf2bolt each find the hot function in the addresses that we write.
. "$ROOT/testsuite/formats/formats.bash"
need_programs create_gcov dump_gcov llvm-profgen-19 perf2bolt-22

build_collatz -fPIE -pie
staleprof record -q --overhead=25 -o recorded.afdo -- ./collatz

in_format autofdo-text recorded.afdo --binary=collatz >samples.txt
create_gcov -binary=collatz -profile=samples.txt -profiler=text -gcov=peer.afdo -gcov_version=1
dump_gcov -gcov_version=1 peer.afdo >dumped
expect_match dumped '^step total:[1-9][0-9]* head:[1-9]'

in_format llvm-unsymbolized recorded.afdo --binary=collatz >unsymbolized.txt
llvm-profgen-19 --binary=collatz --unsymbolized-profile=unsymbolized.txt --format=text --output=peer.txt
expect_match peer.txt '^step:[1-9][0-9]*:[1-9]'

in_format preagg recorded.afdo --binary=collatz >aggregated.txt
perf2bolt-22 collatz --pa -p aggregated.txt -o peer.fdata >log
expect_match peer.fdata '^1 main [0-9a-f]+ 1 step/1 0 0 [1-9]'
expect_match log 'traces mismatching disassembled function contents: 0'

expect_failure 1 'holds file offsets, but the profile has link-time addresses.*--binary' \
    staleprof convert aggregated.txt --format=autofdo-text -o wrong
