#!/usr/bin/env bash
# The manual keeps up with the code: it has every option that --help names, and every pass.
. "$ROOT/testsuite/common.bash"

for page in "$ROOT"/doc/man/staleprof-*.1; do
    command=$(basename "$page" .1)
    sed 's/\\-/-/g' "$page" >text
    staleprof "${command#staleprof-}" --help | grep -oE -- '--[a-z][a-z-]+' >options
    while read -r option; do
        grep -q -- "$option" text || fail "$page lacks $option"
    done <options
done

grep -oE '"staleprof-[a-z-]+"' "$ROOT/plugin/passes.cc" | tr -d '"' >passes
while read -r pass; do
    expect_match "$ROOT/doc/internals/architecture.md" "^\| .$pass. \|"
done <passes
