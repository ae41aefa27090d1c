#!/usr/bin/env bash
# The runner fails a run in which nothing passed, or which skipped for a reason that is not allowed.
. "$ROOT/testsuite/common.bash"

mkdir -p tree/testsuite/toy tree/build
cp "$ROOT"/testsuite/{run,common.bash} tree/testsuite
while read -r name script; do
    echo ". \"\$ROOT/testsuite/common.bash\"; $script" >"tree/testsuite/toy/$name.sh"
done <<'END'
passes true
fails fail on purpose
hangs sleep 60
skips need_programs absent-tool
mute exit 77
partial if have_samples; then fail there are no samples; fi
END
unset ALLOWED_SKIPS

# expect_run STATUS TOTALS TEST...
expect_run() {
    local status=0 tests=("${@:3}")
    BUILD=build tree/testsuite/run "${tests[@]/#/toy/}" >output || status=$?
    expect_equal "$status: $(tail -n 1 output)" "$1: $2"
}

expect_run 0 '2 passed, 0 failed, 1 skipped' passes skips partial
expect_match output '^SKIP toy/skips: absent-tool is not installed$'
expect_match output '^PASS toy/partial .*in part: the conformance samples are not'
expect_run 1 '0 passed, 0 failed, 1 skipped' skips
expect_run 1 '0 passed, 0 failed, 0 skipped' misspelt
expect_run 1 '1 passed, 1 failed, 0 skipped' passes fails
expect_match output 'failed: on purpose'
TEST_TIMEOUT=0.1 expect_run 1 '0 passed, 1 failed, 0 skipped' hangs

export ALLOWED_SKIPS=$PWD/allowed
expect_failure 2 'allowed: cannot read' tree/testsuite/run toy/passes
printf '# None.\n\n' >allowed
expect_run 1 '1 passed, 3 failed, 0 skipped' passes skips partial mute
expect_match output '^FAIL toy/skips: .*does not list: absent-tool is not installed$'

# CI does without the samples, but not without a package.
cp "$ROOT/.ci/allowed-skips" allowed
expect_run 1 '1 passed, 1 failed, 0 skipped' partial skips
echo 'absent-tool is not installed' >>allowed
expect_run 0 '1 passed, 0 failed, 1 skipped' partial skips
