#!/usr/bin/env bash
# The exception tables that we write are also read rightly by libc++ and LLVM's unwinder, and those
# of clang are read by us.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_programs clang-19 clang++-19
echo '#include <exception>' | clang++-19 -stdlib=libc++ -fsyntax-only -xc++ - 2>/dev/null ||
    skip "libc++ is not installed"

"$CC" -O2 -fPIC -c "$PROGRAMS/main.c"
clang++-19 -stdlib=libc++ -O2 -fPIC -std=c++14 -w -c "$PROGRAMS/throw.cc"
for kind in -pie -no-pie -shared; do
    output=app
    [ "$kind" != -shared ] || output=libapp.so
    clang++-19 -stdlib=libc++ main.o throw.o "$kind" -Wl,-q -o "$output"
    shuffle "$output"
    expect_left_alone ''
done

CC=clang-19 build_control -O2
shuffle app
