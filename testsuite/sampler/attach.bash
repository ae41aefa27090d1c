# What the tests of sampling from outside share.
# shellcheck shell=bash
. "$ROOT/testsuite/sampler/sampler.bash"

NOTHING_NOTICED='0 interruptions, 0 stray signals, 0 lost signals, 0 short writes, 0 wrong answers'

staleprof record --method=attach -o /dev/null true 2>trial || true
! grep -q 'ptrace is not allowed' trial || skip "cannot trace here"

# serve COMMAND...: starts it as $served, with its input on descriptor 3 and its output on 4, and
# waits for a first line
serve() {
    rm -f requests replies
    mkfifo requests replies
    "$@" <requests >replies &
    served=$!
    exec 3>requests 4<replies
    read -r _ <&4
}

# Ends its input, and leaves the rest of its output in the file "rest".
stop_serving() {
    exec 3>&-
    cat <&4 >rest
    exec 4<&-
    wait "$served"
}

# start_recording OPTION...: records into p.afdo as $recorder, and waits until it has attached
start_recording() {
    : >summary
    staleprof record --overhead=50 -o p.afdo "$@" 2>summary 3>&- 4<&- &
    recorder=$!
    until grep -q '^staleprof: recording' summary; do
        kill -0 $recorder || fail "record has ended: $(cat summary)"
        sleep 0.02
    done
}

finish_recording() {
    wait "$recorder" || fail "status $? from record: $(cat summary)"
}

expect_nothing_noticed() {
    expect_equal "$(cat rest)" "$NOTHING_NOTICED"
}

# state_of PID: a letter, as ps shows it
state_of() {
    awk '$1 == "State:" { print $2 }' "/proc/$1/status"
}

# wait_for_state PID LETTERS
wait_for_state() {
    until [[ $2 == *$(state_of "$1")* ]]; do sleep 0.02; done
}
