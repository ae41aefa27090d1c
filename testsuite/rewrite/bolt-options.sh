#!/usr/bin/env bash
# A command line of llvm-bolt works with only the program's name changed, with one dash or two, and
# one line lists the options that have no effect here.
. "$ROOT/testsuite/rewrite/rewrite.bash"

profile_loops -Wl,-q
staleprof rewrite app -o app.direct --data=app.afdo -w old.yaml
expect_match old.yaml 'name: +"misjudged"'

options=(--data=old.yaml --dyno-stats --eliminate-unreachable --icf --icp-eliminate-loads
    --infer-stale-profile --inline-all --match-profile-with-function-hash --reorder-blocks=ext-tsp
    --reorder-functions=cdsort --split-all-cold --split-eh --split-functions
    --update-debug-sections --use-gnu-stack)
staleprof rewrite "${options[@]}" app -o app.two -v=1 >statistics 2>messages
expect_same_run app app.two
expect_true "$(figure statistics 'taken branches' after) < $(figure statistics 'taken branches' before)"
expect_equal "$(grep -c 'without effect' messages)" 1
expect_match messages 'without effect.*: --icf --icp-eliminate-loads --inline-all --use-gnu-stack$'

staleprof rewrite "${options[@]/#--/-}" app -o=app.one -v 1 >/dev/null
cmp app.one app.two
staleprof rewrite app -o app.old -b old.yaml -reorder-blocks=cache+ -reorder-functions=hfsort+ \
    -split-functions=3 -icf=1 -jump-tables move -peepholes=all -frame-opt=hot -lite=0
cmp app.old app.two

# No option that BOLT lists is unknown, and a value may be the next word.
expect_failure 2 'insert-retpolines is refused: .*-mindirect-branch' \
    staleprof rewrite app -o none --insert-retpolines
have_program llvm-bolt-22 || exit 0
llvm-bolt-22 --help | sed -nE 's/^  (--?[a-z0-9-]+)(=| )(<)?.*/\1 \3/p' >options
expect_true "$(wc -l <options) > 100"
while read -r option has_value; do
    staleprof rewrite "$option" ${has_value:+1} >said 2>&1 || true
    expect_no_match said 'unknown option'
    [ "$option" = --icf ] || expect_no_match said 'no output given'
done <options
