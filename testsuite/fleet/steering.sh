#!/usr/bin/env bash
# A service is paused, resumed and reset as it runs, and its samples are taken by time.
. "$ROOT/testsuite/sampler/sampler.bash"

build plain
coproc STALEPROF_DIR=$PWD/samples STALEPROF_OVERHEAD=50 LD_PRELOAD=$SAMPLER exec ./plain 150 serve
service=$COPROC_PID
read -r first <&"${COPROC[0]}"

work() {
    echo >&"${COPROC[1]}"
    read -r result <&"${COPROC[0]}"
    expect_equal "$result" "$first"
}

count() {
    staleprof sampler status samples | sed -E 's/.*, ([0-9]+) samples/\1/'
}

staleprof sampler pause samples
before=$(count)
expect_true "$before > 0"
work
STALEPROF_DIR=$PWD/samples STALEPROF_OVERHEAD=50 LD_PRELOAD=$SAMPLER ./plain 50
expect_equal "$(staleprof sampler status samples)" "paused, $before samples"

sleep 1 # samples are dated in seconds
moment=$(date +%s)
sleep 0.1
staleprof sampler resume samples
while [ "$(count)" -lt $((before + 200)) ]; do work; done
staleprof sampler pause samples
for window in "all --since=1h" "early --until=@$moment" "late --since=@$moment"; do
    staleprof convert samples "${window#* }" -o "${window% *}.afdo"
done
expect_true "$(query early.afdo .samples) <= $before && $(query late.afdo .samples) >= 190"
expect_true "$(query early.afdo .samples) + $(query late.afdo .samples) == $(query all.afdo .samples)"
expect_known_work late.afdo
TZ=EST5 staleprof convert samples --since="$(TZ=EST5 date -d "@$moment" '+%F %T')" -o dated.afdo
cmp late.afdo dated.afdo
staleprof merge early.afdo late.afdo --since="$(date -ud "@$moment" '+%F %T UTC')" -o dated.afdo
expect_equal "$(query dated.afdo .samples)" "$(query late.afdo .samples)"
expect_failure 1 'none of its [0-9]+ samples is from that time' \
    staleprof convert samples --until='2 days ago' -o p.afdo
expect_failure 1 'all.afdo: nothing was recorded in that window' \
    staleprof convert all.afdo --until=2d -o p.afdo
staleprof convert samples --since="$(TZ=IST-5:30 date -d "@$moment" -Iseconds)" -o dated.afdo
cmp late.afdo dated.afdo

# One of several hosts has nothing from that time.
mkdir idle
STALEPROF_DIR=$PWD/idle STALEPROF_OVERHEAD=50 LD_PRELOAD=$SAMPLER ./plain 50
for command in convert merge; do
    staleprof $command idle samples --until="@$moment" -o dated.afdo
    expect_equal "$(query dated.afdo .samples)" "$(query early.afdo .samples)"
    expect_failure 1 'nothing was recorded in that window' \
        staleprof $command idle samples --until=2d -o p.afdo
done
staleprof sampler reset idle
expect_failure 1 'idle: no samples: .* raise STALEPROF_OVERHEAD' staleprof merge samples idle -o p.afdo
for time in 10 10x yesterday 2030-13-01 2030-02-29 2030-01-31T12:00+; do
    expect_failure 2 'needs a time' staleprof convert samples --since=$time -o p.afdo
done

staleprof sampler reset samples
expect_failure 1 'sampling is paused' staleprof convert samples -o p.afdo
staleprof sampler resume samples
while [ "$(count)" -lt 200 ]; do work; done
staleprof convert samples -o p.afdo 2>summary
expect_no_match summary lost
expect_known_work p.afdo
expect_failure 1 'is from that time' staleprof convert samples --until="@$moment" -o p.afdo

# A directory that was removed, also once another program has made it again
rm -r samples
work
removed="samples: .* was removed while process $service was using it"
expect_failure 1 "$removed" staleprof convert samples -o p.afdo
expect_failure 1 "$removed" staleprof sampler pause samples
STALEPROF_DIR=$PWD/samples STALEPROF_OVERHEAD=50 LD_PRELOAD=$SAMPLER ./plain 50
staleprof convert samples -o p.afdo 2>summary
expect_match summary "$removed"
# shellcheck disable=SC2016 # the variable is the child's
expect_failure 1 'it was removed' staleprof record -o p.afdo -- sh -c 'rm -r "${STALEPROF_DIR%/.}"'
expect_failure 1 'cannot create it, as .*/absent is missing' staleprof convert absent/samples -o p.afdo
expect_failure 1 'cannot create it, as .*/plain is no writable' staleprof convert plain/samples -o p.afdo
expect_failure 1 'all.afdo: it is not a directory' staleprof sampler status all.afdo
expect_failure 1 'to read the files that are here, name each' staleprof merge . -o p.afdo

mkdir old
gzip -dc "$ROOT/testsuite/sampler/bursts-1.gz" >old/bursts
expect_failure 1 'did not date them' staleprof convert old --since=1h -o p.afdo
expect_failure 1 'too old to pause' staleprof sampler pause old
expect_failure 2 'is not pause, resume' staleprof sampler stop old
