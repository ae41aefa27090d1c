#!/usr/bin/env bash
# Real AutoFDO files give their known totals, and lose nothing in any version.
. "$ROOT/testsuite/store/store.bash"
need_samples
need_programs jq llvm-profdata-19

llvm-profdata-19 merge --sample --text "$SAMPLES/afdo/test-lbr.legacy.afdo" -o expected
for version in legacy v1 v2 v3; do
    sample=$SAMPLES/afdo/test-lbr.$version.afdo
    expect_equal "$(query '[.format, .releases[0].objects[0].lines[]]' "$sample")" \
        "[\"afdo-$version\",21,497051,7714,761,497051,[]]"
    staleprof convert "$sample" -o own.afdo
    staleprof convert own.afdo --format=afdo-legacy -o legacy
    llvm-profdata-19 merge --sample --text legacy -o - | diff - expected
done

# The summary of version 3 ends where the names begin.
staleprof convert own.afdo --format=afdo-v3 -o v3
cmp -n $((12 + 4 + 6 * 8 + 16 * 20 + 4)) v3 "$sample"

# Only the directories of absolute paths are lost.
contents='.releases | walk(if type == "string" then sub("^(\\.{3})?/(.*/)?"; "") else . end)'
find "$SAMPLES" -mindepth 2 -type f ! -path '*/licences/*' ! -name '*symbol-list*' | while read -r sample; do
    staleprof show "$sample" >shown
    expect_match shown '^Release 1 of'
    staleprof convert "$sample" -o own.afdo
    expect_equal "$(query "$contents" own.afdo)" "$(query "$contents" "$sample")"
done
