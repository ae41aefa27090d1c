#!/usr/bin/env bash
# Files of other tools merge as their own tools would merge them, and bad requests are refused.
. "$ROOT/testsuite/store/store.bash"
need_programs llvm-profdata-19

write_text text
printf 'main:12:2\n 1: 5\n 4: 7\n' >'1,comma'
staleprof convert text --format=afdo-v3 -o v3
gzip v3
staleprof merge 3,v3.gz 1,comma --format=llvm-text -o ours
llvm-profdata-19 merge --sample --text -weighted-input=3,text ./1,comma -o theirs
llvm-profdata-19 merge --sample --text ours -o - | diff - theirs

echo '1 f 0 1 g 0 1 10' >a.fdata
echo '1 f 0 1 g 0 2 30' >b.fdata
staleprof merge a.fdata 0.5,b.fdata --format=fdata -o sum.fdata
expect_equal "$(cat sum.fdata)" '1 f 0 1 g 0 2 25'

printf 'no_lbr\n1 f 0 3\n' >plain.fdata
printf 'main:1:1\n 1: 1\n !CFGChecksum: 7\n' >probes
expect_failure 1 'some count branches' staleprof merge a.fdata plain.fdata --format=fdata -o sum.fdata
expect_failure 1 'count different things' staleprof merge text probes --format=llvm-text -o sum.fdata
expect_failure 1 'ages are unknown' staleprof merge --keep=1 text probes -o sum.fdata
expect_failure 1 'missing: cannot read' staleprof merge text 2,missing -o sum.fdata
expect_equal "$(cat sum.fdata)" '1 f 0 1 g 0 2 25'
for weight in 0 -1 1e3 1.2.3 9999999999; do
    expect_failure 2 "the weight '$weight'" staleprof merge -o out -- "$weight,text"
done
expect_failure 2 'no output' staleprof merge text
expect_failure 2 'needs a factor' staleprof merge --decay=2 text -o out
expect_failure 2 'choose one of staleprof, ' staleprof merge --format=gcda text -o out
