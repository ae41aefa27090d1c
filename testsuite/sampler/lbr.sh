#!/usr/bin/env bash
# With --method=lbr, perf's branch records become the profile; a mock perf stands for the hardware.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain -no-pie
staleprof record --overhead=50 --binary=plain -o sampled.afdo -- ./plain 50
staleprof convert sampled.afdo --binary=plain --format=autofdo-text -o traces.txt
read -r address offset size < <(readelf -lW plain | awk '/LOAD.* R E/ { print $3, $2, $5 }')
"$BUILD/testsuite/formats/make_perf_data" file 1000 traces.txt "$PWD/plain" \
    $((address - offset)) "$offset" "$size" >branches.data

mkdir mock
cat >mock/perf <<'END'
#!/bin/sh
echo "$@" >perf-arguments
while [ "$1" != -- ]; do
    [ "$1" != -o ] || cp branches.data "$2"
    shift
done
shift
exec "$@"
END
chmod +x mock/perf
PATH=$PWD/mock:$PATH expect_failure 7 '/plain: debug info' \
    staleprof record --method=lbr -o p.afdo -- ./plain 1 _exit
expect_match perf-arguments ' --branch-filter=any,u -- ./plain 1 _exit$'
expect_equal "$(query p.afdo .counts)" traced
expect_known_work p.afdo
