#!/usr/bin/env bash
# Counts by line follow a C++ function that was given another parameter.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

sed -E 's/\b(scan|churn|never)\b/_Z\1j/g; s/\b(often|seldom|weigh)\b/_ZL\1j/g' tokens.prof |
    sed -E 's/(_ZL?)(churn|often|weigh)/\15\2/g; s/_Zscan/_Z4scan/; s/_ZLseldom/_ZL6seldom/g' \
        >mangled.prof
sed 's/void scan(unsigned value)/void scan(unsigned value, long = 0)/' new.c >new.cc
COMPILER=$CXX
expect_share new.cc mangled.prof scan tenth 'nine tenths' 10 0.1
expect_match dump 'without signature as _Z4scanj'
