#!/usr/bin/env bash
# Only a function on the symbol list can be cold.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

fit app tokens.prof new.c
expect_field never treatment new

printf '%s\n' main scan churn often seldom never >symbols
staleprof convert tokens.prof --prof-sym-list=symbols --format=llvm-extbinary -o listed.prof
fit app listed.prof new.c
expect_field never treatment cold
expect_field added treatment new
expect_equal "$(section_of never "$PLUGIN" "$ARG-profile=listed.prof" new.c)" .text.unlikely
