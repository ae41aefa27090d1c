#!/usr/bin/env bash
# The emulator agrees with qemu, on random instructions and in the C library.
. "$ROOT/testsuite/aarch64/aarch64.bash"
. "$ROOT/testsuite/aarch64/stepper/stepper.bash"

# All but the system call, and MOPS where qemu is too old for it.
arm_run "$ARM_STEPPER/random" 1 60000 >random
expect_match random '^60000 instructions agree, in 1[0-9][0-9] of'
expect_empty "$(grep '^not checked' random | grep -vE 'd4000001|19c00400|19000400' || true)"

# The longest vectors do not fit into the signal frame proper.
on_processor "$WITH_SVE,sve-default-vector-length=256" arm_run "$ARM_STEPPER/random" 2 5000 >random
expect_match random '^5000 instructions agree'
on_processor cortex-a57 arm_run "$ARM_STEPPER/random" 3 10000 older >random
expect_match random '^10000 instructions agree'

arm_cc -O2 -g -fno-builtin -D_GNU_SOURCE "$ROOT/testsuite/sampler/programs/strings.c" -lm -o strings
for processor in "$WITH_SVE" "$WITHOUT_SVE" a64fx; do
    on_processor "$processor" follow 100000 ./strings 100000000 >followed
    expect_match followed '^1[0-9]{5} instructions agree, .* 0 were not modelled'
done

# The checks can fail.
for part in register:'register 30' flags:flags vector:'vector 31' status:FPSR \
    condition:conditions store:memory; do
    export SPOIL=${part%:*}
    expect_failure 1 "^${part#*:}" arm_run "$ARM_STEPPER/random" 1 1000
    expect_failure 1 "^${part#*:}" \
        arm_run -E STEPS=1000 -E "LD_PRELOAD=$ARM_STEPPER/follow.so" ./strings 100000000
done
unset SPOIL

# In Debian's libraries, only memory tagging is not modelled.
instructions_of "$ARM_LIBRARIES"/lib/{libc.so.6,libm.so.6,libstdc++.so.6} | unmodelled >gaps
expect_match gaps '\sirg\s'
expect_empty "$(grep -vP '\t(irg|gmi|ldg|stz?2?g|dc\tgz?va)\b' gaps || true)"
