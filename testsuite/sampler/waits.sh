#!/usr/bin/env bash
# The sampler never waits for something that the program itself has to do.
. "$ROOT/testsuite/sampler/sampler.bash"

build waits
build forbid
expect_unchanged ./waits loader-lock

# Under a seccomp filter a burst may ask early, and is then called off.
expect_no_early_request() {
    grep -q '^Seccomp:.2' /proc/self/status || expect_match summary '^0 early requests'
}

./waits missing-loads || skip "userfaultfd is not allowed here"
for scenario in missing-loads missing-stores missing-code; do
    expect_unchanged ./waits $scenario
    expect_no_early_request
done
./forbid staleprof record --overhead=50 -o p.afdo -- ./waits missing-loads >actual
cmp expected actual

./waits minor-faults || skip "this kernel has no minor faults"
expect_unchanged ./waits minor-faults

if grep -q '^Seccomp:.2' /proc/self/status || ! unshare -rm ./waits own-file-system; then
    skip "cannot serve a file system here"
fi
staleprof record --overhead=50 --binary=waits -o p.afdo -- unshare -rm ./waits own-file-system \
    >actual 2>summary
cmp expected actual
expect_no_early_request
expect_known_work p.afdo
