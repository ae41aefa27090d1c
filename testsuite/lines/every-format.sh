#!/usr/bin/env bash
# GCC's and LLVM's formats, hashed names and calling contexts all give the same counts.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

for format in afdo-legacy afdo-v1 afdo-v2 afdo-v3 llvm-extbinary; do
    staleprof convert tokens.prof --format="$format" -o "$format"
    expect_share new.c "$format" scan tenth 'nine tenths' 10 0.1
done

sed -E 's/^(scan|churn):/[main:4 @ \1]:/; s/^([a-z]+):/[\1]:/' tokens.prof >contexts.prof
expect_shares new.c contexts.prof 0.1

need_programs llvm-profdata-19
llvm-profdata-19 merge --sample --extbinary --use-md5 tokens.prof -o hashed.prof
expect_shares new.c hashed.prof 0.1
