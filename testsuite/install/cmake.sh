#!/usr/bin/env bash
# The guide's two lines for CMake reach every later target, under LTO too, and leak nowhere.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs cmake ninja
run_make install PREFIX="$PWD/a prefix"
write_project app.afdo
recipe CMake >optimize.cmake
cmake -B out -DCMAKE_PREFIX_PATH="$PWD/a prefix" -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
expect_match out/CMakeCache.txt '^Staleprof_DIR.*/a prefix/'
cmake --build out >log
expect_match log 'Checking that the profile fits'
cmake --build out >log
expect_no_match log Checking
expect_project_optimised out/app out/libraries/libsteps.so out/idle
readelf -SW out/earlier >sections
expect_no_match sections staleprof
cmake --install out --strip --prefix stage
expect_stripped_layout stage/bin/app stage/lib/libsteps.so
expect_no_match stage/share/app/libraries.cmake '[Ss]taleprof|afdo'

# A new profile rebuilds all that it bears on.
cp out/app before
staleprof record -q --overhead=50 -o app.afdo -- out/app
cmake --build out --target app >log
expect_equal "$(grep -c 'Building C object' log)" 3

# configure_with LINE...: those stand for the two lines, in a second build directory
configure_with() {
    printf '%s\n' 'find_package(Staleprof 0.1 REQUIRED)' "$@" >optimize.cmake
    cmake -B second -G Ninja -DCMAKE_BUILD_TYPE=Release
}

cp app.afdo "$ODD_NAME"
configure_with "staleprof_optimize(PROFILE [=[$ODD_NAME]=])"
cmake --build second
expect_project_optimised second/app second/libraries/libsteps.so second/idle

# A profile that fits nothing stops the build, which does not build what "all" leaves out for that.
write_foreign_profile foreign.afdo
rm second/idle
configure_with 'staleprof_optimize(PROFILE foreign.afdo)' \
    'cmake_language(DEFER CALL set_property TARGET idle PROPERTY EXCLUDE_FROM_ALL TRUE)'
expect_failure 1 "$FITS_NOTHING" sh -c 'cmake --build second >&2'
[ ! -e second/idle ] || fail "the check built an excluded target"
configure_with 'staleprof_optimize(PROFILE foreign.afdo NO_CHECK)'
cmake --build second

configure_with 'staleprof_optimize(TARGETS earlier)'
cmake --build second --target earlier idle
readelf -SW second/earlier >sections
expect_match sections '\.debug\.staleprof'
readelf -SW second/idle >sections
expect_no_match sections staleprof

expect_failure 1 'absent.afdo' configure_with 'staleprof_optimize(PROFILE absent.afdo)'
# shellcheck disable=SC2016 # CMake expands this
expect_failure 1 'PROFILE needs a value' configure_with 'staleprof_optimize(PROFILE ${misspelt})'
expect_failure 1 "unexpected 'app.afdo'" configure_with 'staleprof_optimize(app.afdo)'
expect_failure 1 'app is not a target yet' configure_with 'staleprof_optimize(TARGETS app)'
expect_failure 1 'No target follows' configure_with 'staleprof_optimize()' 'staleprof_optimize()'
