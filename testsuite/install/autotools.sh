#!/usr/bin/env bash
# The guide's recipe for autotools works, and leaves no flag in what configure writes.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs autoreconf automake
record_program app.afdo
write_autotools_project
recipe Autotools >recipe.sh
sh -e recipe.sh
expect_optimised ./app
expect_no_match app.pc staleprof
