#!/usr/bin/env bash
# The kept profile has values of three kinds that no staleprof defines, at a call, a block and an
# edge.  The commands keep them, add them up and show them.
. "$ROOT/testsuite/store/store.bash"
need_programs jq

kept=$ROOT/testsuite/store/data/version-2-site-values.afdo
staleprof merge "$kept" "$kept" -o twice.afdo

context='.releases[0].objects[0].function.probes[0].contexts[1]'
expect_equal "$(query "$context.targets" twice.afdo --function=function1)" \
    '[{"call":1,"name":"handler","count":14}]'
expect_equal "$(query "$context.values[]" twice.afdo --function=function1)" \
    '{"kind":400,"label":null,"call":0,"name":"allocator","count":6}
{"kind":405,"label":null,"block":2,"number":16,"count":10}
{"kind":410,"label":null,"edge":3,"number":1,"count":4}'

expect_equal "$(staleprof show --function=function1 twice.afdo | tail -n 4)" \
    '    call 1 in block 2: 14 to handler
    call 0 in block 1: 6 with kind 400, value allocator
    block 2: 10 with kind 405, value 16
    edge 3 in block 2: 4 with kind 410, value 1'
