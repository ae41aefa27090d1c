#!/usr/bin/env bash
# Exceptions are caught, and destructors run, wherever the throw, the call and the landing pad are
# put: with each linker, in each kind of file, and with both C++ libraries.
. "$ROOT/testsuite/rewrite/rewrite.bash"

# each_linker COMPILER OUTPUT FLAG...
each_linker() {
    local compiler=$1 output=$2 linker
    shift 2
    for linker in "${LINKERS[@]}"; do
        echo "$compiler $linker $*"
        "$compiler" -fuse-ld="$linker" main.o throw.o "$@" -pthread -Wl,-q -o "$output"
        shuffle "$output"
        expect_left_alone
        expect_match expected '^terminated$|^last$'
        expect_ordinary "$output.new"
    done
}

"$CC" -O2 -fPIC -c "$PROGRAMS/main.c"
"$CXX" -O2 -fPIC -std=c++14 -w -c "$PROGRAMS/throw.cc"
each_linker "$CXX" app -pie
each_linker "$CXX" libapp.so -shared
"$CXX" -O2 -fno-pie -fnon-call-exceptions -c "$PROGRAMS/throw.cc"
each_linker "$CXX" app -no-pie

# Here the unwinder and the personality routine are rewritten too.
"$CXX" main.o throw.o -static -pthread -Wl,-q -o app
shuffle app 1
