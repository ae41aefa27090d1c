#!/usr/bin/env bash
# The sampler's test programs notice nothing of it under qemu-user, and get the right profile.
# "make check-aarch64-system" runs the sampler's own tests, on a real kernel.
. "$ROOT/testsuite/sampler/sampler.bash"
. "$ROOT/testsuite/aarch64/aarch64.bash"

# The start files may lack landing pads, so the program goes into a library, where BTI is enforced.
build_guarded() {
    CC=arm_cc build "$1" -DMILLISECOND=25000 -fPIC -fno-semantic-interposition -shared \
        -nostartfiles -mno-outline-atomics -Wl,-z,force-bti -o "lib$1.so"
    expect_match <(readelf -n "lib$1.so") 'AArch64 feature: BTI'
    arm_cc "$PWD/lib$1.so" -o "$1"
}

# expect_unchanged_under_qemu PROGRAM ARGUMENT
expect_unchanged_under_qemu() {
    echo "running $*"
    rm -rf samples
    arm_run "./$1" "$2" >expected
    arm_sample "$PWD/samples" "./$1" "$2" >actual
    cmp expected actual
    staleprof convert samples --binary="lib$1.so" -o p.afdo
    expect_known_work p.afdo
}

while read -r program scenarios; do
    build_guarded "$program"
    for scenario in $scenarios; do
        expect_unchanged_under_qemu "$program" "$scenario"
    done
done <<'END'
plain 100
handlers jumps nested two-at-once wide-vectors
faults guard-page generated-code
threads cancelled small-stacks
END
