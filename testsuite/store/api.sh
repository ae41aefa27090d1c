#!/usr/bin/env bash
# The example of the C API builds and works, and the API turns every failure into a result.
. "$ROOT/testsuite/store/store.bash"

# build SOURCE PROGRAM, with only the libraries that the header names
build() {
    "$CC" -std=c99 -Wall -Wextra -pedantic -Werror -I"$ROOT/include" "$1" -o "$2" \
        -L"$BUILD" -lstaleprof -lzstd -lyaml -lz -lm
}

write_text text
build "$ROOT/doc/examples/hottest.c" hottest
./hottest merged.afdo text text >shown
expect_match shown '^release 1: +1300 _Z4workPKci$'
staleprof merge text text -o expected.afdo
cmp merged.afdo expected.afdo
expect_failure 1 'hottest: missing: cannot read' ./hottest merged.afdo text missing
"$CXX" -fsyntax-only -Wall -Wextra -Werror -x c++ "$ROOT/include/staleprof.h"

"$BUILD/testsuite/store/inflate_profile" text lines 5000 large.afdo
build "$ROOT/testsuite/store/programs/api-checks.c" checks
./checks text large.afdo
