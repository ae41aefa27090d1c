#!/usr/bin/env bash
# The guide's recipe for CMake works, and a new profile rebuilds the program.
. "$ROOT/testsuite/common.bash"
. "$ROOT/testsuite/install/install.bash"

need_programs cmake
record_program app.afdo
{
    printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(app C)' 'add_executable(app app.c)'
    recipe CMake
} >CMakeLists.txt
cmake -B out -DCMAKE_BUILD_TYPE=Release
cmake --build out
expect_optimised out/app

cp out/app before
staleprof record --overhead=30 -o app.afdo -- ./recorded small
cmake --build out
if cmp -s before out/app; then
    fail "the new profile changed nothing"
fi
