#!/usr/bin/env bash
# Tags leave warnings as they were, and a profile adds none.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >warn.c <<'END'
#include <string.h>
#define COPY(to, from) strcpy(to, from)
char small[4];
int table[4];
void overflow(void) { COPY(small, "far too long"); }
static int element(int index) { return table[index]; }
int beyond(void) { return element(9); }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
int excused(void) { return table[7]; }
#pragma GCC diagnostic pop
END
"$CC" -O2 -Wall -c warn.c 2>plain
"$CC" -O2 -Wall -c warn.c "$PLUGIN" 2>probed
expect_match plain 'array-bounds'
diff <(grep -E 'warning|note' plain) <(grep -E 'warning|note' probed)

train_exactly p.afdo "$CXX" -O2 "$PROGRAMS/figures.cc"
"$CXX" -O2 -Wall -Wextra -Winline -Wsuggest-attribute=cold -Werror -c "$PROGRAMS/figures.cc" \
    "$PLUGIN" "$ARG-profile=p.afdo"
