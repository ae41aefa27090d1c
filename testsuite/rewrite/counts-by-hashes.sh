#!/usr/bin/env bash
# Without probes, an old release's blocks are found again by their hashes, and a renamed function too.
. "$ROOT/testsuite/rewrite/counts.bash"

echo 'int unused(int value) { return value * 5; }' >unused.c
build_release old unused.c
build_release new -DNEW unused.c

check() {
    count new --data="$1"
    expect_true "$(share 'not matched') < 10"
    expect_overlap new 90
    expect_equal "$(calls step/1 digest/1)" 224
    expect_true "$(calls digest/1 warn/1) > 0"
}

check old.afdo
expect_true "$(share 'by strict hash') > 50"

# What is new is placed with its caller, and what never ran is placed apart.
order=$(nm -n rewritten | awk '$3 ~ /^(step|digest|novel|unused)$/ { last = $3 } END { print last }')
expect_equal "$order" unused

# LTO's suffixes change from build to build.
convert old.perf old yaml old.yaml
sed 's|step/1|step.lto_priv.7/1|' old.yaml >suffixed.yaml
check suffixed.yaml

# Offsets still fit the functions that have not changed, and are not forced on the others.
convert old.perf old fdata old.fdata
count new --data=old.fdata
expect_equal "$(calls main step/1)" 300
expect_true "$(share 'by name and offset') > 5 && $(share 'not matched') > 50"
expect_no_match got.fdata '^1 step/1'

need_programs perf2bolt-22
convert old.perf old preagg old.preagg
perf2bolt-22 old --pa -p old.preagg -o unused.fdata -w bolt.yaml >log 2>&1
check bolt.yaml
llvm-bolt-22 old -data=bolt.yaml -profile-use-dfs -w dfs.yaml -o /dev/null >log 2>&1
expect_match dfs.yaml 'dfs-order: *true'
check dfs.yaml
