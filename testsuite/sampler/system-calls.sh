#!/usr/bin/env bash
# The manual lists the system calls that the sampler makes, for those who write seccomp filters.
. "$ROOT/testsuite/sampler/sampler.bash"

# listed PROCESSOR REGEX: the calls in the rows that start so
# shellcheck disable=SC2016 # the backquotes are Markdown's
listed() {
    local renaming=
    [ "$1" != aarch64 ] || renaming='s/^(mkdir|readlink)$/&at/; s/^stat$/newfstatat/'
    grep -E "^\| ($2) \|" "$ROOT/doc/recording.md" | grep -oP '`\K\w+(?=`)' | sed -E "$renaming" | sort
}

for processor in x86_64 aarch64; do
    {
        echo rt_sigreturn
        cat "$ROOT"/runtime/sampler/{,emulator/,$processor/}*.[chS] |
            grep -oP '(SP_SYSTEM\(|mov .*SYS_)\K(?!name)\w+'
    } | sort -u >in-source
    listed $processor 'at the start|at any time|only where there is no filter' | diff in-source -
done

need_programs strace
build forbid
build threads -Wl,--build-id=none
strace -o trace ./forbid true || skip "cannot trace under a filter here"

# calls_of STRACE_OPTION...
calls_of() {
    ./forbid strace -f -o trace "$@" ./threads cancelled >/dev/null
    grep -oP '^\d+ +\K\w+(?=\()' trace | sort -u
}

calls_of >alone
calls_of -E LD_PRELOAD="$SAMPLER" -E STALEPROF_DIR=samples -E STALEPROF_OVERHEAD=50 >sampled
expect_match sampled '^mremap$'
expect_empty "$(comm -23 sampled <(listed "$PROCESSOR" 'at the start|at any time' | sort -u - alone))"
