#!/usr/bin/env bash
# Under a private prefix, "staleprof flags" and pkg-config give what works, also after a move.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs pkg-config
run_make install PREFIX="$PWD/prefix"
printf '#include <staleprof.h>\nint main(void) { return 0; }\n' >client.c
read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs staleprof)
"$CC" client.c -Wl,--whole-archive prefix/lib/libstaleprof.a -Wl,--no-whole-archive "${flags[@]}"

mv prefix "it's moved"
record_program "a \$profile.afdo"
line=$("./it's moved/bin/staleprof" flags --link --profile="a \$profile.afdo")
eval "$CC -O2 $line app.c -o app"
expect_optimised ./app
readelf -SW app >sections
expect_match sections '\.rela\.text'
