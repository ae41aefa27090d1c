#!/usr/bin/env bash
# The command follows GNU conventions for help, version and bad usage.
. "$ROOT/testsuite/common.bash"

staleprof --help >help
expect_match help '^Usage: staleprof COMMAND'
staleprof --version >version
expect_match version '^staleprof [0-9]+\.[0-9]+'
expect_failure 2 'no command given' staleprof
expect_failure 2 "unknown command 'frobnicate'" staleprof frobnicate
expect_failure 1 'cannot write to standard output' sh -c 'staleprof --help >/dev/full'
