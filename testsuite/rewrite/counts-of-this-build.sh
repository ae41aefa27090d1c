#!/usr/bin/env bash
# Every machine-level format gives the rewriter the counts of the binary that it was recorded in.
. "$ROOT/testsuite/rewrite/counts.bash"

build_release app
for format in preagg autofdo-text fdata yaml; do
    convert app.perf app "$format" "app.$format"
done

check() {
    count app --data="$1"
    expect_true "$(share "$2") == 100"
    expect_overlap app 99
    expect_equal "$(calls main step/1)" 300
}

check app.afdo 'by address'
check app.perf 'by address'
check app.preagg 'by address'
grep '^B' app.preagg >branches.preagg
check branches.preagg 'by address'
check app.autofdo-text 'by address'
check app.fdata 'by name and offset'
check app.yaml 'by strict hash'

"$CC" -O1 -Wl,-q "$PROGRAMS/releases.c" -o other
expect_failure 1 'agree with the code of other.*--binary' \
    staleprof rewrite other -o out --data=app.preagg
"$CC" -O2 -Wl,-q -Dmain=start -nostartfiles -Wl,-e,start "$PROGRAMS/loops.c" -o unrelated
expect_failure 1 '0% of the samples match a function of unrelated' \
    staleprof rewrite unrelated -o out --data=app.yaml
convert app.perf app llvm-text app.text
expect_failure 1 'app has no probe map' staleprof rewrite app -o out --data=app.text
