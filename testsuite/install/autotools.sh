#!/usr/bin/env bash
# The guide's recipe for autotools works, and leaves no flag in what configure writes.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs autoreconf automake
record_program app.afdo
cat >configure.ac <<'END'
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
AC_CONFIG_FILES([Makefile app.pc])
AC_OUTPUT
END
echo 'bin_PROGRAMS = app' >Makefile.am
echo 'Cflags: @CFLAGS@ @CC@ @LDFLAGS@' >app.pc.in
autoreconf --install
recipe Autotools >recipe.sh
sh -e recipe.sh
expect_optimised ./app
expect_no_match app.pc staleprof
