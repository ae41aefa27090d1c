#!/usr/bin/env bash
# The emulator agrees with the processor, on random instructions and in the C library.
. "$ROOT/testsuite/sampler/sampler.bash"
need_x86 "the trap flag; aarch64/emulator checks that emulator"

stepper=$BUILD/testsuite/sampler/stepper
"$stepper/random" 1 100000 >random
expect_match random '^100000 instructions agree, with ([2-9]|1[0-9])[0-9][0-9] mnemonics'

# glibc has string functions for AVX-512, AVX2 and SSE.
build strings -fno-builtin
for hidden in '' -AVX512VL,-AVX512F -AVX512VL,-AVX512F,-AVX2,-AVX_Fast_Unaligned_Load,-FMA; do
    export GLIBC_TUNABLES=glibc.cpu.hwcaps=$hidden
    STEPS=60000 LD_PRELOAD=$stepper/follow.so ./strings 100000000 2>followed
    expect_match followed '^60000 instructions agree'
    staleprof record --overhead=50 --binary=strings -o p.afdo -- ./strings 30000
    expect_true "$(query p.afdo '.input["bursts of full length"] / .samples') > 0.95"
done
