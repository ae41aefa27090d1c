#!/usr/bin/env bash
# The loader gives each GCC its own build of the plugin, or says what differs and how to add one.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

run_make install PREFIX="$PWD/prefix"
write_program
loader=-fplugin=$PWD/prefix/lib/staleprof.so
version=$("$CC" -dumpfullversion)
own=prefix/lib/staleprof/gcc/$("$CC" -dumpmachine)-$version

# As after an update of the compiler.
mv "$own" "${own%-*}-10.9.8"
expect_failure 1 "this compiler is GCC $version for $("$CC" -dumpmachine)" "$CC" "$loader" -c app.c
expect_match stderr 'has builds for: .*-10\.9\.8$'
expect_match stderr 'make install-plugin CC='
expect_no_match stderr 'internal compiler error'

run_make install-plugin PREFIX="$PWD/prefix"
"$CC" -O2 -flto "$loader" app.c -o app
readelf -SW app >sections
expect_match sections '\.debug\.staleprof'

echo damaged >"$own/staleprof.so"
expect_failure 1 'rebuild it' "$CC" "$loader" -c app.c

# The build for a cross compiler goes beside the native one.
cross=aarch64-linux-gnu-gcc-12
if have_program "$cross"; then
    run_make install-plugin PREFIX="$PWD/prefix" TARGET_CC="$cross" PLUGIN_BUILD="$BUILD/aarch64" \
        -o "$BUILD/aarch64/staleprof.so" -o "$BUILD/aarch64/libstaleprof-sampler.so"
    expect_equal "$(cat "$own/staleprof.so")" damaged
    other=${own%/*}/$("$cross" -dumpmachine)-$("$cross" -dumpfullversion)
    cmp "$other/staleprof.so" "$BUILD/aarch64/staleprof.so"
    cmp "$other/libstaleprof-sampler.so" "$BUILD/aarch64/libstaleprof-sampler.so"

    # In one directory, a build for another compiler replaces all that the last one left.
    run_make -n PLUGIN_BUILD="$BUILD/aarch64" "$BUILD/aarch64/plugin/main.o" >plan
    expect_match plan 'main\.cc'
fi
