#!/usr/bin/env bash
# The report gives a verdict, the shares by method, the losses and the lists; so does the compiler.
# shellcheck source=testsuite/report/report.bash
. "$ROOT/testsuite/report/report.bash"

staleprof report app >text
expect_match text '^app: 8[0-9]\.[0-9]% of the samples matched$'
expect_match text '^Verdict: the profile is aging; record again soon\.$'
expect_match text '^  by equal body +1 +[0-9.]+% +[0-9.]+%$'
expect_match text '^  in an unchanged function +[1-9]'

expect_listed() {
    sed -n "/^$1\$/,/^\$/p" text >list
    expect_match list "$2"
}
expect_listed 'Hottest samples lost' 'removed\(unsigned int\) .*: no function of this build is like it'
expect_listed 'Hottest samples lost' 'rewritten\(unsigned int\) .*: too little of its hot code'
expect_listed 'Renamed or moved' 'digit_sum\(unsigned int\) .* was digits\(unsigned int\)'
expect_listed 'Set aside' 'rewritten\('
expect_listed Gone 'removed\('
expect_listed New 'added\(\)'
expect_listed Cold 'idle\('

"$CXX" -O2 "$PLUGIN" "$ARG-profile=old.afdo" -DNEW -fopt-info-all -c "$SOURCE" -o app.o 2>notes
expect_match notes 'annotated; found by equal body as _Z6digitsj; 6 of 6 blocks and 100% of its'
expect_match notes 'set aside \(too little'
dump _Z9digit_sumj old.afdo -DNEW "$SOURCE"
expect_match dump 'block 1 \(line 7\): count 10240000; matched in an unchanged function'

# The debug file of a stripped program tells the same.
objcopy --only-keep-debug app app.debug
staleprof report app.debug | sed 1d | cmp - <(sed 1d text)
