#!/usr/bin/env bash
# bench-quick times a build of staleprof against the one before it, and builds nothing twice.
. "$ROOT/testsuite/common.bash"

mkdir old tools
cp "$ROOT/testsuite/install/programs/app.c" old
cp -r "$BUILD/staleprof" "$BUILD"/*.so tools
ln -s "$BUILD/testsuite" tools
# shellcheck disable=SC2016 # the benchmark expands $CC
export OLD_TREE=old NEW_TREE=old BUILD_COMMAND='$CC -c app.c && $CC app.o -o app' BINARY=app \
    TRAIN=./app MEASURE='./app small' UNTRAINED='./app other' BENCH_PROGRAMS=own \
    BENCH_CACHE=$PWD/cache ORDERS=0 ROUNDS=1 BUILD=$PWD/tools
quick=$ROOT/testsuite/bench/quick

"$quick" >first
expect_match first 'over plain -O2:'

echo >>tools/staleprof.so
"$quick" >second 2>steps
expect_match second 'over the build of '
expect_match second '^mean( +[-+][0-9.]+% \([-+][0-9.]+ to [-+][0-9.]+\)){2} +\+0\.0%$'
expect_equal "$(grep -c 'making own-new-objects' steps)" 1
expect_no_match steps 'making own-profile'

"$quick" >third 2>steps
expect_match third 'over the build of '
expect_no_match steps making

BENCH_PROGRAMS=perl expect_failure 1 "'perl' is not for tuning" "$quick"
