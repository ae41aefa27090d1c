#!/usr/bin/env bash
# Every encoding that Zydis knows is modelled, in the extensions of AVX-512 that the manual names.
. "$ROOT/testsuite/common.bash"
need_x86 "AVX-512"

"$BUILD/testsuite/sampler/stepper/unmodelled" >all
expect_match all '^unmodelled AVX512ER'
extensions='F|BW|CD|DQ|BF16|BITALG|FP16|GFNI|IFMA|VAES|VBMI2?|VNNI|VPCLMULQDQ|VPOPCNTDQ'
grep -E " AVX512_?($extensions)_(128|256|512|SCALAR)" all >promised
expect_no_match promised '^unmodelled'
expect_true "$(wc -l <promised) > 500"
