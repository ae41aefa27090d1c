#!/usr/bin/env bash
# Releases and YAML documents are matched one by one, and added up with their weights.
. "$ROOT/testsuite/rewrite/counts.bash"

build_release old
build_release new -DNEW

staleprof merge 2,old.afdo new.afdo -o both.afdo
count new --data=both.afdo
expect_equal "$(calls main step/1)" 900
expect_true "$(share 'by address') > 25 && $(share 'by strict hash') > 25"

convert old.perf old yaml old.yaml
convert new.perf new yaml new.yaml
cat old.yaml new.yaml >both.yaml
count new --data=both.yaml
expect_equal "$(calls main step/1)" 600
expect_equal "$(calls step/1 digest/1)" 448
expect_overlap new 95
