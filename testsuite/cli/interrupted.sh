#!/usr/bin/env bash
# A command that a signal ends leaves no temporary file or directory, and an old output whole.
. "$ROOT/testsuite/common.bash"

need_programs strace
strace -o /dev/null true || skip "cannot trace here"
ulimit -c 0
mkdir out scratch
export TMPDIR=$PWD/scratch
"$CC" -O2 -g -D_GNU_SOURCE "$PLUGIN" "$ROOT/testsuite/sampler/programs/plain.c" -Wl,-q -o plain
staleprof record --overhead=50 --binary=plain -o p.afdo -- ./plain 30

expect_tidy() {
    expect_equal "$(find out scratch -mindepth 1)" out/result
}

# interrupt STRACE_OPTIONS COMMAND...: the output is then the old one, or all of the new one
interrupt() {
    local options status=0
    read -ra options <<<"$1"
    "${@:2}"
    mv out/result whole
    echo old >out/result
    strace -o trace "${options[@]}" "${@:2}" || status=$?
    expect_true "$status > 128"
    expect_tidy
    [ "$(head -c 4 out/result | tr -d '\0')" = old ] || cmp whole out/result
}

while read -ra command; do
    for injection in write:signal={INT,KILL} linkat:signal={TERM,RT_9} rename:signal=HUP; do
        interrupt "--inject=$injection" staleprof "${command[@]}" -o out/result
    done
    # As on a file system that has no unnamed files.
    interrupt "--inject=linkat:error=EPERM --inject=write:signal=TERM:when=2" \
        staleprof "${command[@]}" -o out/result
done <<'END'
convert p.afdo
merge p.afdo p.afdo
rewrite plain --random=1
END

# record hands any signal to its command, and still writes the profile.
mkfifo requests replies
for signal in TERM ALRM XCPU RTMIN; do
    rm out/result
    staleprof record --overhead=50 -o out/result -- ./plain 30 serve <requests >replies &
    exec 3>requests 4<replies
    read -r _ <&4
    kill -$signal $!
    status=0
    wait $! || status=$?
    exec 3>&- 4<&-
    expect_equal $status $((128 + $(kill -l $signal)))
    expect_tidy
done

# A process that outlives record does not bring the directory back.
staleprof record --overhead=50 -o out/result -- \
    sh -c './plain 30; (read -r _ <requests; ./plain 1 >replies) &'
echo >requests
cat replies
expect_tidy
