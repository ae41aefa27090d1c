#!/usr/bin/env bash
# "compare" gives a verdict, picks a timing that suits the commands, and says what they print.
# How well it tells small differences is for testsuite/bench/compare.sh.
. "$ROOT/testsuite/common.bash"
need_programs jq

# The timer looks at a command every few milliseconds, so a run must be long on any processor.
"$CC" -O2 -x c - -o busy <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int count, char **arguments)
{
    long milliseconds = atol(arguments[count - 1]);
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        continue;
    printf("%ld\n", milliseconds);
}
END

# compared KEYS ARGUMENT...
compared() {
    staleprof compare --json "${@:2}" | jq -r "[$1] | map(. // \"none\") | join(\" \")"
}

# Fifty times the work is no matter of noise.
staleprof compare --timing=together --rounds=8 --min-gain=50% './busy 50' './busy 1' >text
expect_match text '^The other command is faster: \+[0-9.]+% \(99% interval \+[0-9.]+ to \+[0-9.]+\)'
expect_match text '^The commands print different things'
expect_failure 1 'the gain is -[0-9.]+%, and --min-gain asks for -5%' \
    staleprof compare --json --timing=apart --rounds=8 --min-gain=-5 './busy 1' './busy 50'
expect_equal "$(jq -c '[.verdict, .meets_min_gain, .rounds, (.base.seconds | length)]' stdout)" \
    '["slower",false,8,8]'

# Here each command is the slow one in every other round.
# shellcheck disable=SC2016 # that script expands these
echo 'if rm "$1" 2>/dev/null; then ./busy 50; else touch "$1"; fi >/dev/null' >seesaw
touch second
expect_failure 1 'no gain shows above the noise' \
    staleprof compare --timing=together --rounds=8 --min-gain=1 'sh seesaw first' 'sh seesaw second'
expect_match stdout '^The commands are level; the difference is within the noise'
expect_no_match stdout 'print different'

expect_equal "$(compared .verdict,.timing,.output --rounds=2 './busy 100' './busy 100')" \
    'undecided together same'
expect_equal "$(compared .output --rounds=1 'echo a >&2' 'echo b >&2')" different_errors
expect_equal "$(compared .output --rounds=1 'echo $$' 'echo $$')" varying
expect_equal "$(compared .output --rounds=1 'echo a; echo $$ >&2' 'echo b; echo $$ >&2')" different
# shellcheck disable=SC2016 # the commands' shell expands these
expect_equal "$(compared .base.command --rounds=1 ': "<\$a>"' true)" ': "<\$a>"'

# expect_in_turn TIMING REASON COMMAND
expect_in_turn() {
    expect_equal "$(compared .timing,.in_turn_because --rounds=2 "$3" "$3")" "$1 $2"
}
expect_in_turn apart clash 'mkdir lock && ./busy 100 && rmdir lock'
expect_in_turn apart clash 'flock -n held ./busy 100 || echo busy'
expect_in_turn apart clash 'echo $$ >&2; flock -n held ./busy 100 || echo busy'
expect_in_turn apart clash 'flock held ./busy 100'
expect_in_turn elapsed several_cores './busy 50 & ./busy 50 & ./busy 50; wait'
expect_in_turn elapsed waiting 'sleep 0.4'

expect_failure 1 "'./absent' failed with status 127, saying: .*not found" staleprof compare true ./absent
expect_failure 1 'killed by signal 9' staleprof compare --timing=together 'kill -9 $$' true
expect_failure 2 'two commands, each in quotes' staleprof compare ./busy 1 ./busy 2
expect_failure 2 'a command is empty' staleprof compare true ' '
expect_failure 2 'takes a percentage' staleprof compare --min-gain=nan true true
expect_failure 2 'from 1 to 1000' staleprof compare --rounds=0 true true
expect_failure 2 'at least 8 rounds' staleprof compare --rounds=3 --min-gain=1 true true
expect_failure 2 'takes auto, together' staleprof compare --timing=wall true true

# A signal leaves no command behind, which would hold this pipe open.
mkfifo alive
staleprof compare 'sleep 1000 >alive & wait' true &
exec 3<alive
kill $!
cat <&3
