# What the tests of fleets and stored profiles share.
# shellcheck shell=bash
. "$ROOT/testsuite/store/store.bash"
need_programs jq

# ship_ledger: builds "ledger", and splits it into host/ledger, which is stripped, and the directory
# "archive", which has a copy of that and its debug file
ship_ledger() {
    mkdir -p host archive/bin archive/debug
    cp "$LEDGER" ledger.c
    "$CC" -O2 -g -DRELEASE=1 "$PLUGIN" ledger.c -o ledger
    objcopy --only-keep-debug ledger archive/debug/any-name
    strip ledger -o host/ledger
    cp host/ledger archive/bin
}

# sample_into DIRECTORY COMMAND...
sample_into() {
    STALEPROF_DIR=$PWD/$1 STALEPROF_OVERHEAD=25 LD_PRELOAD=$BUILD/libstaleprof-sampler.so \
        "${@:2}" >/dev/null
}

# probed_functions PROFILE: the names of those with counts by probe, sorted
probed_functions() {
    query '[.releases[].objects[] | select(.probes) | .hottest[].name] | unique | join(" ")' "$1"
}
