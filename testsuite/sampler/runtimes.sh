#!/usr/bin/env bash
# The sampler calls no allocator, and lives with C++'s unwinder and the sanitizers.
. "$ROOT/testsuite/sampler/sampler.bash"

build allocator -fno-builtin -rdynamic
expect_unchanged ./allocator

"$CXX" -O2 -g "$PROGRAMS/exceptions.cc" -o exceptions
./exceptions >expected
staleprof record --overhead=50 --binary=exceptions -o p.afdo -- ./exceptions >actual
cmp expected actual
expect_about_three "$(entries p.afdo _ZL5oftenm)" "$(entries p.afdo _ZL6seldomm)"

build plain -fsanitize=address
expect_unchanged ./plain 50

# GCC's ThreadSanitizer comes after the sampler in the search for symbols, and Clang's before it.
for compiler in "$CC" clang-19; do
    have_program "$compiler" || continue
    CC=$compiler build sanitized -fsanitize=thread -w
    ./sanitized >expected || skip "ThreadSanitizer does not run here"
    staleprof record --overhead=50 --binary=sanitized -o p.afdo -- ./sanitized >actual
    cmp expected actual
    expect_true "$(query p.afdo .samples) > 0"
done
