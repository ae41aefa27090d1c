#!/usr/bin/env bash
# A tree gets one verdict, weighted by samples, and each binary is judged by its own.
# shellcheck source=testsuite/report/package.bash
. "$ROOT/testsuite/report/package.bash"

# rows PATH...: prints "NAME:VERDICT" for each binary, and leaves the report in app.json
rows() {
    staleprof report --json "$@" >app.json
    jq -r '[.binaries[] | (.program | sub(".*/"; "")) + ":" + .verdict] | sort | join(" ")' app.json
}
figure() { jq --arg name "$1" ".binaries[] | select(.program | endswith(\$name)) | .$2" app.json; }

ln root/bin/app root/bin/link
ln -s libhot.so root/lib/libhot.so.1
ln -s ../../old root/lib/elsewhere
echo text >root/README
"$CC" -c idle.c -o root/lib/idle.o
idle='extra.so:not_exercised libhot.so:good libidle.so:not_exercised tool:not_exercised'
expect_equal "$(rows root | sed 's/few_samples/good/g')" "app:good $idle"
expect_equal "$(jq '.functions | map(select(.name == "twice")) | length' app.json)" 1
expect_field collatz binary root/lib/libhot.so
expect_true "($(jq '[.binaries[].samples_percent] | add' app.json) - 100) ^ 2 < 1e-6"
app_share=$(figure bin/app samples_percent)
staleprof report --min-match=100 --html=page.html root >text
expect_match text '^root: 100.0% of the samples matched$'
expect_match text '^ +- +- +not exercised +lib/libidle.so$'
expect_match page.html '<td class="c">bin/tool</td>.*>not exercised</td>'
for never_ran in root/lib/{libidle,extra}.so; do
    staleprof report --min-match=100 "$never_ran" >text
    expect_match text "^$never_ran: not exercised$"
done

# Code that moves to another binary takes its samples along.
IN_APP=(app.c common.c) IN_LIBRARY=(hot.c bits.c)
build_package moved "$ARG-profile=old.afdo"
staleprof report --min-match=100 --json moved/bin/app moved/lib/* >app.json
expect_equal "$(figure bin/app matched_percent) $(figure libhot.so matched_percent)" '100 100'
expect_true "$(figure bin/app samples_percent) < $app_share / 2"

# Without the library that has its code now, a program is not told that the profile is old.
"$CC" -O2 -fPIC -shared "$PLUGIN" "$ARG-profile=old.afdo" hot.c common.c bits.c -o moved/liball.so
mkdir thin
"$CC" -O2 -Wl,-q "$PLUGIN" "$ARG-profile=old.afdo" app.c -Lmoved -lall -o thin/app
expect_equal "$(rows thin)" app:moved_out
expect_failure 1 'asked for; much hot code has moved' staleprof report --min-match=80 thin/app
staleprof report --min-match=100 thin/app moved/liball.so >text
staleprof rewrite thin/app -o rewritten --data=old.afdo 2>notes
expect_no_match notes 'record'

# A small binary that has rotted weighs little.
cp -a root rotted
echo 'unsigned collatz(unsigned); unsigned digits(unsigned value) { return value; }' >changed.c
"$CC" -O2 "$PLUGIN" "$ARG-profile=old.afdo" -Dbits=digits app.c changed.c -Lroot/lib -lhot \
    -o rotted/bin/app
rm rotted/bin/{link,tool}
staleprof report --min-match=85 --json rotted >app.json
expect_equal "$(figure bin/app verdict)" '"rotted"'
lost=$(jq '[.binaries[] | .samples_percent * (100 - .matched_percent) / 100] | add' app.json)
expect_true "($(jq .matched_percent app.json) + $lost - 100) ^ 2 < 1e-6"
expect_failure 1 'rotted: .* less than the 99% asked for' staleprof report --min-match=99 rotted

# A hot library that the flags missed is the build's fault, and a stripped one is nobody's.
cp -a root missed
"$CC" -O2 -fPIC -shared hot.c -o missed/lib/libhot.so
"$CC" -O2 -fPIC -shared idle.c -o missed/lib/libidle.so
rows missed >text
expect_match text 'libhot.so:partly_built libidle.so:no_profile'
expect_failure 1 'flags to every compile' staleprof report --min-match=80 missed
cp -a root split
objcopy --only-keep-debug split/lib/libhot.so hot.debug
strip split/lib/libhot.so
rows split >text
expect_match text 'libhot.so:stripped'
expect_equal "$(rows split hot.debug | sed 's/few_samples/good/g')" "app:good $idle"

head -c 40 root/bin/app >root/truncated
staleprof report --min-match=100 root >text 2>notes
expect_match notes 'root/truncated: .*truncated'
expect_failure 1 'truncated' staleprof report root/bin/app root/truncated
expect_failure 1 'missing: cannot read' staleprof report root missing
expect_failure 1 'none of the 5 binaries .* without a profile' staleprof report old
mkdir empty
expect_failure 1 'empty: no linked ELF file' staleprof report empty

source_file other.c 'int main(void) { for (int turn = 0; turn < 999; turn++) putchar(turn); }'
train other other.c
build_package wrong "$ARG-profile=other.afdo"
expect_failure 1 'belongs to another program' staleprof report --min-match=1 wrong
