#!/usr/bin/env bash
# Each YAML document is a release with its own ids, and our probes travel in one that BOLT ignores.
. "$ROOT/testsuite/formats/formats.bash"
need_programs jq merge-fdata-22

staleprof show --json "$SEEDS/yaml/documents" >shown.json
expect_equal "$(jq -c '[.releases[].event]' shown.json)" '["misses",null]'
staleprof show --function=main "$SEEDS/yaml/documents" >shown
expect_match shown 'leaf'
expect_no_match shown 'step'

sed 's/profile-version: 2/profile-version: 3/' "$SEEDS/yaml/documents" >newer.yaml
expect_failure 1 'newer.yaml: line 2: "profile-version" is neither 1 nor 2' staleprof show newer.yaml

build_collatz "$PLUGIN"
staleprof record -q --overhead=25 -o recorded.afdo -- ./collatz
in_format yaml recorded.afdo --binary=collatz >ours.yaml
expect_match ours.yaml '^staleprof-probes:'
merge-fdata-22 ours.yaml >merged.yaml
expect_match merged.yaml "name: +'step/1'"
in_format yaml ours.yaml | cmp - ours.yaml
staleprof convert recorded.afdo --binary=collatz --format=llvm-text -o expected
in_format llvm-text ours.yaml | diff - expected

sed '$!{/^staleprof-probes:/{n;d}}' ours.yaml >damaged.yaml
expect_failure 1 'damaged.yaml: staleprof-probes' staleprof show damaged.yaml

# A name stays a name, whatever it holds.
cat >names.yaml <<'END'
---
header: { profile-version: 1 }
functions: [ { name: "a\"b\\c: #\n- é\U0001F600", fid: 1, hash: 1, exec: 1, nblocks: 1 } ]
END
in_format yaml names.yaml >written.yaml
names_in() {
    staleprof show --json "$1" | jq '.. | .name? // empty' | grep -F 'a\"b'
}
expect_same_output names_in names.yaml -- names_in written.yaml
merge-fdata-22 written.yaml >merged.yaml
expect_match merged.yaml 'é'
