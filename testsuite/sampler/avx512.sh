#!/usr/bin/env bash
# AVX-512 agrees with the processor, and does not cut bursts short in vectorised loops.
. "$ROOT/testsuite/sampler/sampler.bash"
need_x86 "AVX-512"

# can_run ARCHITECTURE: the processor has every extension of AVX-512 that the compiler may then use
can_run() {
    "$CC" -march="$1" -dM -E - </dev/null >wanted 2>/dev/null || return 1
    "$CC" -march=native -dM -E - </dev/null >present
    ! grep -E '__(AVX|GFNI)' wanted | grep -qvxFf present
}

can_run x86-64-v4 || skip "the processor has no AVX-512, or the compiler no -march=x86-64-v4"

stepper=$BUILD/testsuite/sampler/stepper
"$stepper/random" 2 150000 evex >random
expect_match random '^150000 instructions agree, with [4-9][0-9][0-9] mnemonics'

for architecture in x86-64-v4 icelake-server sapphirerapids; do
    if ! can_run "$architecture"; then
        skip_part "the processor or the compiler lacks $architecture"
        continue
    fi
    for width in 256 512; do
        echo "$architecture, $width bits"
        build vectorised -Ofast -march="$architecture" -mprefer-vector-width="$width"
        objdump -d vectorised >code
        expect_match code '\{%k[1-7]\}'
        STEPS=30000 LD_PRELOAD=$stepper/follow.so ./vectorised 100000000 2>followed
        expect_match followed '^30000 instructions agree, 0 were not emulated'
        ./vectorised 100000 >expected
        staleprof record --overhead=50 --binary=vectorised -o p.afdo -- ./vectorised 100000 >actual
        cmp expected actual
        expect_true "$(query p.afdo '.input["bursts of full length"] / .samples') > 0.95"
    done
done

echo "an exception outside the mask leads no burst astray"
build masked_flags -march=x86-64-v4
staleprof record --overhead=50 --binary=masked_flags -o p.afdo -- ./masked_flags
expect_equal "$(entries p.afdo raised)" 0
expect_true "$(query p.afdo '.input["bursts ended by an instruction that is not modelled"]') > 0"
