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

# A name that must stay text in shells, Makefiles, sed, CMake and Meson.
# shellcheck disable=SC2034,SC2016 # for the scripts
ODD_NAME='it'\''s "a" $HOME `x` #1, 50%s & <b>.afdo'

# write_project PROFILE: copies a project with several targets here, and records it
write_project() {
    cp -r "$ROOT/testsuite/install/project/." .
    mkdir counting
    "$CC" -O2 "$PLUGIN" -fPIC -shared libraries/steps.c -o counting/libsteps.so
    "$CC" -O2 "$PLUGIN" main.c libraries/digits.c counting/libsteps.so -o counting/app
    staleprof record -q --overhead=50 -o "$1" -- counting/app >expected
    rm -r counting
}

# write_foreign_profile PROFILE: of a program that has nothing to do with the others
write_foreign_profile() {
    echo 'int main(void) { for (volatile int turn = 0; turn < 99999; turn++); }' >stranger.c
    "$CC" -O2 "$PLUGIN" "$ARG-exact" stranger.c -o stranger
    staleprof record -q -o "$1" -- ./stranger
    rm stranger stranger.c
}

# shellcheck disable=SC2034 # for the scripts
FITS_NOTHING="the profile of 'stranger' fits neither"

# expect_project_optimised PROGRAM LIBRARY IDLE_PROGRAM: every source file got the profile, what ran
# was rewritten, and no relocations are left over
expect_project_optimised() {
    local file
    staleprof report --min-match=90 "$@" >verdict
    for file in "$1" "$2"; do
        expect_failure 0 'already' staleprof rewrite --in-place "$file"
    done
    expect_failure 0 'not exercised' staleprof rewrite --in-place "$3"
    readelf -SW "$@" >sections
    expect_no_match sections '\.rela\.text'
    LD_LIBRARY_PATH=$(dirname "$2") "$1" | cmp - expected
}

# expect_stripped_layout PROGRAM LIBRARY: both were rewritten before they were stripped
expect_stripped_layout() {
    local file
    for file; do
        readelf -SW "$file" >sections
        expect_no_match sections '\.symtab|\.debug\.staleprof'
        expect_match sections '\.note\.staleprof'
    done
    LD_LIBRARY_PATH=$(dirname "$2") "$1" | cmp - expected
}
