#!/usr/bin/env bash
# The guide's recipe for Meson works.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs meson ninja
record_program app.afdo
{
    echo "project('app', 'c')"
    recipe Meson
} >meson.build
meson setup --buildtype=release out
ninja -C out
expect_optimised out/app

export DESTDIR=$PWD/stage
meson install -C out
recipe Meson 2 | PATH=$BUILD:$PATH sh -e 2>rewritten
expect_match rewritten 'rewrote [1-9]'
expect_optimised stage/usr/local/bin/app
