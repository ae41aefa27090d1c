#!/usr/bin/env bash
# A service loads the sampler itself, and its profile is taken while it runs.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain
coproc STALEPROF_DIR=$PWD/samples STALEPROF_OVERHEAD=50 LD_PRELOAD=$SAMPLER ./plain 100 serve
read -r first <&"${COPROC[0]}"
staleprof convert samples --binary=plain -o early.afdo
echo >&"${COPROC[1]}"
staleprof convert samples --binary=plain -o busy.afdo
read -r second <&"${COPROC[0]}"
staleprof convert samples --binary=plain -o late.afdo
expect_equal "$second" "$first"
for profile in early busy late; do
    expect_known_work $profile.afdo
done
expect_true "$(query late.afdo .samples) > $(query early.afdo .samples)"

# Losing the table costs samples, not the service.
: >samples/bursts
echo >&"${COPROC[1]}"
read -r third <&"${COPROC[0]}"
expect_equal "$third" "$first"

# Nor does the program notice a directory that cannot be used, or limits that the table breaks.
for directory in /dev/null/samples plain ''; do
    expect_equal "$(STALEPROF_DIR=$directory LD_PRELOAD=$SAMPLER ./plain 100 2>&1)" "$first"
done
for limit in -f -v; do
    expect_equal "$(ulimit $limit 100000 &&
        STALEPROF_DIR=$PWD/limited LD_PRELOAD=$SAMPLER ./plain 100 2>&1)" "$first"
done
