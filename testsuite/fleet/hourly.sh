#!/usr/bin/env bash
# The example units are valid, and their commands keep a rolling profile of a service.
. "$ROOT/testsuite/fleet/fleet.bash"
need_programs systemd-analyze

mkdir units
cp "$ROOT"/doc/examples/staleprof-record@.* units
# systemd looks for a bare command only in the system's directories.
sed -i "s,^ExecStart=staleprof ,ExecStart=$BUILD/staleprof ," units/*.service
printf '[Service]\nExecStart=/bin/true\n' >units/app.service
SYSTEMD_UNIT_PATH=$PWD/units: systemd-analyze verify --man=no staleprof-record@app.{service,timer} \
    >complaints 2>&1
expect_no_match complaints staleprof-record

sed -n -e 's/--duration=60/--duration=1 --overhead=25/' -e "s,%i,app,g; s,%T,.,g; s,%S,state,g" \
    -e 's/^ExecStart=//p' "$ROOT/doc/examples/staleprof-record@.service" >hourly
mkdir -p state/staleprof app.service
sed 's/settle(8000000)/settle(4000000000U)/' "$LEDGER" >ledger.c

# an_hour RELEASE.  A directory that lists the process stands in for the unit's control group.
an_hour() {
    "$CC" -O2 -DRELEASE="$1" "$PLUGIN" ledger.c -o app
    ./app &
    echo $! >app.service/cgroup.procs
    local status=0
    bash -e hourly 2>notes || status=$?
    kill $!
    wait $! || true
    [ $status -eq 0 ] || ! grep -q ptrace notes || skip "cannot debug here"
    [ $status -eq 0 ] || fail "$(cat notes)"
}

an_hour 1
first_samples=$(query '.releases[0].samples' state/staleprof/app.afdo)
an_hour 1
expect_true "$(query '.releases[0].samples' state/staleprof/app.afdo) > $first_samples"
an_hour 2
expect_equal "$(query '[.releases[].weight]' state/staleprof/app.afdo)" '[0.97,1]'
probed_functions state/staleprof/app.afdo >functions
expect_match functions 'deposit .*settle'
