# Redis: data types, scripts, signals, background threads, forks, and modules.
# shellcheck shell=bash disable=SC2034,SC2016 # read by ../package

PROGRAM=redis
# The modules' objects are named so that make keeps them, for linking again.
PREPARE="make -C src $(redis_options)
    make -C tests/modules $(echo {basics,blockedclient,fork}.{xo,so})"

suite() {
    local unit units=()
    for unit in unit/type/{string,incr,hash,set,stream-cgroups} integration/logging \
        unit/{scripting,multi,pubsub,lazyfree,shutdown,bitfield,keyspace,protocol} \
        unit/moduleapi/{basics,blockedclient,fork}; do
        units+=(--single "$unit")
    done
    TERM=dumb ./runtest --clients 3 --durable --dont-clean --no-latency --tags -slow "${units[@]}"
}

verdicts() {
    sed -nE 's/^\[ok\]: (.*) \([0-9]+ ms\)$/PASS \1/p; s/^\[(err|exception)\]: /FAIL /p'
}
