#!/usr/bin/env bash
# Exceptions are caught, and destructors run, wherever the throw, the call and the landing pad are
# put: with each linker, in each kind of file, and with both C++ libraries.
. "$ROOT/testsuite/rewrite/rewrite.bash"

# each_linker OUTPUT FLAG...
each_linker() {
    local output=$1 linker
    shift
    for linker in "${LINKERS[@]}"; do
        echo "$linker $*"
        link_with "$linker" "$CXX" main.o throw.o "$@" -pthread -o "$output" || continue
        shuffle "$output"
        expect_left_alone ''
        expect_match expected 'terminated$'
        expect_ordinary "$output.new"
    done
}

"$CC" -O2 -fPIC -c "$PROGRAMS/main.c"
"$CXX" -O2 -fPIC -std=c++14 -w -c "$PROGRAMS/throw.cc"
each_linker app -pie
each_linker libapp.so -shared
"$CXX" -O2 -fno-pie -fnon-call-exceptions -c "$PROGRAMS/throw.cc"
each_linker app -no-pie

# Here the unwinder and the personality routine are rewritten too.
"$CXX" main.o throw.o -static -pthread -Wl,-q -o app
shuffle app 1
