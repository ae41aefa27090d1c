#!/usr/bin/env bash
# Profiles and probe maps of every version open, and old profiles match as well as they did.
# data/version-N.afdo counts the old release of regenerated.c, built by GCC 12 with
# -DDISPATCH=BY_ADDRESS.  data/version-N.map is the map of the new release, built with that profile
# by the same staleprof.
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

DATA=$ROOT/testsuite/matching/data

for version in 1 2; do
    echo 'int main(void) { return 0; }' | "$CC" -xc - -o "then-$version"
    objcopy --add-section .debug.staleprof="$DATA/version-$version.map" "then-$version"
    staleprof report --json "then-$version" >"then-$version.json"
done
methods() {
    jq -c '.block_methods | [.strict_hash, .test, .loose_hash, .names, .position | .count]' "$1"
}
expect_equal "$(methods then-1.json)" '[9,0,1,0,5]'
expect_equal "$(methods then-2.json)" '[9,1,1,6,0]'

cp "$PROGRAMS/regenerated.c" .
[ "$("$CC" -dumpversion | cut -d. -f1)" = 12 ] || skip "the kept counts are those of GCC 12's graphs"
for version in 1 2; do
    fit app "$DATA/version-$version.afdo" -DNEW -DDISPATCH=BY_ADDRESS regenerated.c
    expect_true "$(jq .matched_percent app.json) >= $(jq .matched_percent "then-$version.json")"
    expect_overlap 99.9 app "then-$version"

    # Its own source is still unchanged to it, and it survives being written in today's version.
    staleprof merge "$DATA/version-$version.afdo" -o copy.afdo
    fit app copy.afdo -DDISPATCH=BY_ADDRESS regenerated.c
    expect_equal "$(jq .block_methods.identical.samples_percent app.json | xargs printf %.0f)" 100
    fit app copy.afdo -DNEW -DDISPATCH=BY_ADDRESS regenerated.c
    expect_overlap 99.9 app "then-$version"
done
