#!/usr/bin/env bash
# Bash completes commands and their options, and every command has a well-formed man page.
. "$ROOT/testsuite/common.bash"

. "$ROOT/runtime/install/completion.bash"

completions() {
    COMP_WORDS=(staleprof "$@")
    COMP_CWORD=$#
    _staleprof staleprof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

expect_equal "$(completions re)" "record report rewrite"
expect_equal "$(completions flags --p)" "--profile="
expect_equal "$(completions merge --fo)" "--format="
expect_equal "$(completions record -- sha256s | cut -d ' ' -f 1)" sha256sum

need_programs man
for command in $(completions ""); do
    [[ $command == -* ]] || [ -f "$ROOT/doc/man/staleprof-$command.1" ] ||
        fail "$command has no man page"
done
for page in "$ROOT"/doc/man/*.1; do
    expect_empty "$(LC_ALL=C.UTF-8 man --warnings -l "$page" 2>&1 >/dev/null)"
done
