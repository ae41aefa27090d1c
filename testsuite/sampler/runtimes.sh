#!/usr/bin/env bash
# The sampler calls no allocator, and lives with C++'s unwinder and AddressSanitizer.
. "$ROOT/testsuite/sampler/sampler.bash"

build allocator -fno-builtin -rdynamic
expect_unchanged ./allocator

"$CXX" -O2 -g "$PROGRAMS/exceptions.cc" -o exceptions
./exceptions >expected
staleprof record --overhead=50 --binary=exceptions -o p.afdo -- ./exceptions >actual
cmp expected actual
ratio=$(entries p.afdo _ZL5oftenm)/$(entries p.afdo _ZL6seldomm)
expect_true "$ratio > 2.8 && $ratio < 3.2"

build plain -fsanitize=address
expect_unchanged ./plain 50
