#!/usr/bin/env bash
# LLVM finds the same in what we write as in the original, and we find the same in what it writes.
. "$ROOT/testsuite/formats/formats.bash"
need_programs llvm-profdata-19

while read -r input; do
    llvm_normal_form "$input" >expected 2>/dev/null
    in_format llvm-extbinary "$input" >ours.extbin
    llvm_normal_form ours.extbin 2>/dev/null >found
    # LLVM prints attributes only if it knows that the profile has contexts or was pre-inlined.
    diff <(grep -v '!Attributes' found) <(grep -v '!Attributes' expected)
    if [[ $input != *md5* ]]; then
        in_format llvm-text "$input" >ours.txt
        llvm_normal_form ours.txt | diff - expected
    fi
done < <(llvm_inputs)

summary_of() {
    llvm-profdata-19 show --sample --detailed-summary --function=none "$1"
}
in_format llvm-extbinary "$SEEDS/llvm-text/lines" >ours.extbin
summary_of ours.extbin >summary
expect_match summary 'Maximum block count: 360'
summary_of "$SEEDS/llvm-text/lines" | diff - summary

printf '%s\n' main never_ran step >symbols
in_format llvm-text "$SEEDS/llvm-text/lines" >expected
for options in --binary '--extbinary --compress-all-sections --prof-sym-list=symbols'; do
    # shellcheck disable=SC2086 # several options
    llvm-profdata-19 merge --sample $options "$SEEDS/llvm-text/lines" -o theirs
    in_format llvm-text theirs | diff - expected
done
expect_match notes 'dropped.*symbol list'
in_format llvm-extbinary theirs >ours.extbin
llvm-profdata-19 show --sample --show-prof-sym-list ours.extbin >shown
expect_match shown '^never_ran$'

llvm-profdata-19 merge --sample --extbinary --use-md5 "$SEEDS/llvm-text/probes" -o hashed
in_format llvm-text hashed >hashed.txt
expect_match hashed.txt '^15822663052811949562:30:1$'
expect_match hashed.txt '^  !CFGChecksum: 77$'
in_format llvm-extbinary hashed.txt >ours.extbin
expect_same_output llvm_normal_form ours.extbin -- llvm_normal_form hashed
