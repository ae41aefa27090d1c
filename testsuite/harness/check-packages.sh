#!/usr/bin/env bash
# A package's tests are counted after each stage, and one that passes only in the plain build fails
# the check.
. "$ROOT/testsuite/common.bash"

"$ROOT/testsuite/check-packages/isolated" true || skip "no user and network namespaces, or no ip"
mkdir tree
cp "$ROOT/testsuite/install/programs/app.c" tree
cat >toy.bash <<'END'
OLD_TREE=$PWD/tree NEW_TREE=$PWD/tree
BUILD_COMMAND='cc -c app.c && cc app.o -o app' BINARY=app TRAIN=./app
PREPARE='cp app app.as-built && chmod -x app.as-built'
suite() {
    ./app small >/dev/null && echo "PASS runs"
    cmp app app.as-built && echo "PASS is as built"
    echo "FAIL always"
}
verdicts() { cat; }
END
export BENCH_CACHE=$PWD/cache
package=$ROOT/testsuite/check-packages/package

if "$package" toy.bash >line 2>messages; then
    fail "a test was lost, and the check passed"
fi
expect_match line '^\| toy \| 2 of 3 \| 2 (\| \*\*1 lost\*\* ){5}\|$'
expect_match messages '^    is as built$'

sed -i '/PASS is as built/d' toy.bash
STAGES='random sampled' "$package" toy.bash >line
expect_equal "$(cat line)" '| toy | 1 of 2 |  |  | 1 |  |  | 1 |'

expect_failure 2 "no package 'emacs'" "$ROOT/testsuite/check-packages/run" emacs
