#!/usr/bin/env bash
# The manual keeps up with the code: it has every option that --help names, and every pass.
# Its links lead to files and headings that exist, and so do the paths that the guide names.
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

anchors_of() {
    sed -nE 's/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

for page in "$ROOT"/README.md "$ROOT"/doc/*.md "$ROOT"/doc/internals/*.md; do
    { grep -oP '\]\(\K(?!https?:)[^)]+' "$page" || true; } >links
    while IFS='#' read -r file anchor; do
        target=${file:+$(dirname "$page")/$file}
        [ -e "${target:=$page}" ] || fail "$page links to $file, which is missing"
        [ -n "$anchor" ] || continue
        anchors_of "$target" >anchors
        grep -qxF -- "$anchor" anchors || fail "$page links to $file#$anchor, which is missing"
    done <links
done

grep -oP '\x60\K[a-z_0-9]+/[a-z_0-9/.-]*(?=\x60)' "$ROOT/doc/internals/contributing.md" |
    grep -E '\.|/.*/' | grep -v '^build/' >paths
while read -r path; do
    [[ -e $ROOT/$path || -e $ROOT/runtime/$path ]] || fail "contributing.md names $path, which is missing"
done <paths
