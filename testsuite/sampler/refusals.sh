#!/usr/bin/env bash
# Bad usage and runs without usable samples fail with the reason, and leave an old profile whole.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain
build habits
echo old >p.afdo
expect_failure 2 'no command to run' staleprof record -o p.afdo
expect_failure 2 "unknown method 'psychic'" staleprof record --method=psychic true
for value in 0 101 -1 nan 2x ''; do
    expect_failure 2 'needs a percentage' staleprof record --overhead="$value" true
done
expect_failure 127 'command not found' staleprof record -o p.afdo no-such-command
expect_failure 126 'p.afdo: cannot run' staleprof record -o p.afdo ./p.afdo
expect_failure 1 'missing/p.afdo: cannot write' staleprof record -o missing/p.afdo touch ran
expect_failure 1 'missing: cannot read' staleprof record --binary=missing -o p.afdo touch ran
[ ! -e ran ]
expect_failure 1 'no samples: .*too little CPU time' \
    staleprof record --overhead=0.01 -o p.afdo true

# After a wrong --binary the samples can still be converted.
expect_failure 1 'habits: 0% of the [0-9]+ samples are in this file' \
    staleprof record --overhead=50 --binary=habits -o p.afdo -- ./plain 50
expect_equal "$(cat p.afdo)" old
staleprof convert "$(sed -n 's/.*samples are kept in \(.*\), for.*/\1/p' stderr)" --binary=plain \
    -o kept.afdo
expect_known_work kept.afdo
