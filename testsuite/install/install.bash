# Sourced by the tests of installation, after common.bash.
# shellcheck shell=bash

# run_make ARGUMENT...: uses what is already built, and never builds beside the other tests
run_make() {
    make -s -C "$ROOT" BUILD="$BUILD" CC="$CC" -o all -o "$BUILD/staleprof.so" \
        -o "$BUILD/libstaleprof-loader.so" "$@"
}

# Writes app.c, a program with one hot function.
write_program() {
    cp "$ROOT/testsuite/install/programs/app.c" .
}

# record_program PROFILE [ARGUMENT]...
record_program() {
    write_program
    "$CC" -O2 "$PLUGIN" app.c -o recorded
    staleprof record --overhead=30 -o "$1" -- ./recorded "${@:2}" >expected
}

# expect_optimised ELF: the profile reached the compiler, and the program still works
expect_optimised() {
    staleprof report --min-match=90 "$1" >verdict
    "$1" | cmp - expected
}

# recipe HEADING [N]: prints the first, or Nth, block of code under that heading of doc/packaging.md
recipe() {
    awk -v heading="## $1" -v wanted="${2:-1}" '$0 == heading { found = 1 }
        found && /^```/ { fences++; next }
        fences == 2 * wanted - 1' "$ROOT/doc/packaging.md" | grep .
}

write_autotools_project() {
    printf '%s\n' 'AC_INIT([app], [1])' 'AM_INIT_AUTOMAKE([foreign no-dependencies])' AC_PROG_CC \
        'AC_CONFIG_FILES([Makefile app.pc])' AC_OUTPUT >configure.ac
    echo 'bin_PROGRAMS = app' >Makefile.am
    echo 'Cflags: @CFLAGS@ @CC@ @LDFLAGS@' >app.pc.in
    autoreconf --install
}
