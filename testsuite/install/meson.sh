#!/usr/bin/env bash
# The guide's native file for Meson reaches every target, under LTO too, before any stripping.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs meson ninja
write_project "$ODD_NAME"
ln -s "$ODD_NAME" app.afdo
recipe Meson | sed 's/^meson setup .*/& -Db_lto=true --prefix=\/ --libdir=lib/' | sh -e
expect_project_optimised build/app build/libraries/libsteps.so build/idle
meson install -C build --strip --destdir "$PWD/stage"
expect_stripped_layout stage/bin/app stage/lib/libsteps.so

rm "$ODD_NAME"
touch main.c
expect_failure 1 'afdo: ' sh -c 'ninja -C build >&2'
