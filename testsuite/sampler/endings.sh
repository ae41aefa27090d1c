#!/usr/bin/env bash
# Samples survive any end of the program, and record exits with the program's status.
. "$ROOT/testsuite/sampler/sampler.bash"

ulimit -c 0
build plain
while read -r ending status; do
    rm -f p.afdo
    expect_failure "$status" 'wrote p.afdo' \
        staleprof record --overhead=50 --binary=plain -o p.afdo -- ./plain 50 "$ending"
    expect_known_work p.afdo
done <<'END'
_exit 7
crash 139
kill 137
END

# Ctrl-C reaches the whole job; a service manager may signal only record.
mkfifo requests replies
for target in group record; do
    rm p.afdo
    setsid env --default-signal=INT staleprof record --overhead=50 --binary=plain -o p.afdo -- \
        ./plain 50 serve <requests >replies &
    exec 3>requests 4<replies
    read -r _ <&4
    if [ $target = group ]; then kill -INT -- -$!; else kill -INT $!; fi
    status=0
    wait $! || status=$?
    exec 3>&- 4<&-
    expect_equal $status 130
    expect_known_work p.afdo
done
expect_equal "$(echo staleprof-*)" 'staleprof-*'
