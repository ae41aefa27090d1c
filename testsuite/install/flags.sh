#!/usr/bin/env bash
# A build that asks for a profile and cannot have one stops, whatever becomes of the exit status.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

expect_equal "$(staleprof flags)" "$PLUGIN"
expect_equal "$(staleprof flags --sampler)" "$BUILD/libstaleprof-sampler.so"
expect_failure 2 'goes with no other option' staleprof flags --sampler --link

write_program
"$CC" -c app.c

# expect_stop STATUS REGEX ARGUMENT...: "flags" says so, and neither a compile nor a link goes on
expect_stop() {
    local flags
    expect_failure "$1" "$2" staleprof flags "${@:3}"
    read -ra flags <stdout
    expect_failure 1 staleprof-flags-failed "$CC" "${flags[@]}" -c app.c
    expect_failure 1 staleprof-flags-failed "$CC" "${flags[@]}" app.o
}

echo nonsense >bad.afdo
expect_stop 1 'absent.afdo' --profile=absent.afdo
expect_stop 1 'not a regular file' --profile=.
expect_stop 1 'bad.afdo' --profile=bad.afdo
expect_stop 2 'needs a file name' --profile=
expect_stop 2 'with --profile=FILE' bad.afdo
expect_stop 2 'unknown option' --porfile=bad.afdo
expect_stop 2 'profile' --profile=one.afdo --profile=two.afdo

# In the second, all samples are in code that was built without the plugin.
printf 'main:0:0\n 1: 0\n' >zero.afdo
echo 'int idle(int x) { return x > 3 ? x * 5 : 1; }' >idle.c
"$CC" -O2 "$PLUGIN" -shared -fPIC -nostartfiles idle.c -o libidle.so
"$CC" -O2 app.c -Wl,--no-as-needed ./libidle.so -o plain
staleprof record -q --overhead=30 -o idle.afdo -- ./plain
for profile in zero.afdo idle.afdo; do
    expect_stop 1 "$profile: the profile (has no counts|counts machine code)" --profile=$profile
    expect_failure 1 "$profile: the profile" "$CC" -O2 "$PLUGIN" "$ARG-profile=$profile" -c app.c
done

# An odd path needs no quotes, and so survives the Makefile of a parallel LTO link.
record_program "$ODD_NAME"
read -ra flags < <(staleprof flags --profile="$ODD_NAME")
"$CC" -O2 -flto=2 "${flags[@]}" app.c -o app
expect_optimised ./app

# A second profile does not silently replace the first.
expect_failure 0 'note: .* overrides .absent.afdo' \
    env LC_ALL=C "$CC" -O2 -Werror "$PLUGIN" "$ARG-profile=absent.afdo" "${flags[@]}" -c app.c
expect_empty "$("$CC" -O2 "${flags[@]}" "${flags[@]}" -c app.c 2>&1)"

if have_program clang-19; then
    for library in staleprof.so libstaleprof-loader.so; do
        expect_failure 1 'the plugin is for GCC' clang-19 -fplugin="$BUILD/$library" -c app.c
    done
fi
