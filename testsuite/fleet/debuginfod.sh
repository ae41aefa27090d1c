#!/usr/bin/env bash
# A real debuginfod gives the same profile as a directory, and the plugin needs no client.
. "$ROOT/testsuite/fleet/fleet.bash"
need_programs debuginfod debuginfod-find ip

# The server listens on every interface, so it gets a network that has only the loopback.
if [ "${1:-}" != inside ]; then
    unshare -rn true || skip "cannot make a network namespace"
    exec unshare -rn "$0" inside
fi
ip link set lo up

ship_ledger
staleprof record --raw -q --overhead=25 -o one.raw -- host/ledger
staleprof convert --debug-dir=archive one.raw -o local.afdo
id=$(readelf -n ledger | sed -n 's/.*Build ID: //p')
rm -r host ledger

debuginfod -F -d :memory: -c 1 -p 8002 archive >log 2>&1 &
server=$!
trap 'kill $server' EXIT
export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/waiting no_proxy=127.0.0.1
until debuginfod-find debuginfo "$id" && debuginfod-find executable "$id"; do
    rm -rf waiting
    sleep 0.2
done

export DEBUGINFOD_CACHE_PATH=$PWD/cache
staleprof merge --raw one.raw -o same.raw
staleprof show one.raw >shown
[ ! -e cache ] || fail "the server was asked without need"
staleprof convert one.raw -o served.afdo
cmp local.afdo served.afdo
probed_functions served.afdo >functions
expect_match functions '^deposit .*settle$'
rm -r cache
staleprof merge one.raw -o served.afdo
expect_same_output probed_functions served.afdo -- probed_functions local.afdo

DEBUGINFOD_CACHE_PATH=$PWD/other DEBUGINFOD_URLS=http://127.0.0.1:8003 \
    staleprof convert one.raw -o unserved.afdo 2>notes
expect_match notes 'ledger: cannot get build id .* from debuginfod: Connection refused'

# questions INPUT...: how often merge asks a server that is down for the program
questions() {
    DEBUGINFOD_CACHE_PATH=$PWD/other DEBUGINFOD_URLS=http://127.0.0.1:8003 DEBUGINFOD_VERBOSE=1 \
        staleprof merge "$@" -o unserved.afdo 2>&1 | grep -c "/buildid/$id/"
}
expect_same_output questions one.raw -- questions one.raw one.raw one.raw

readelf -d "$BUILD/staleprof.so" "$BUILD/libstaleprof-sampler.so" >needed
expect_match needed NEEDED
expect_no_match needed 'debuginfod|protobuf'
