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

# Only with the profile is "new" inlined without "delete", and "grab" at all.
cat >paired.cc <<'END'
#include <cstdlib>
volatile int sink;
#define WORK sink = sink + 1, sink = sink ^ 2, sink = sink - 3
struct node {
    int value;
    static void *operator new(size_t size) { void *memory = malloc(size); WORK; return memory; }
    static void operator delete(void *memory) { WORK; free(memory); }
};
__attribute__((noipa)) bool consume(void *memory) { free(memory); return false; }
__attribute__((noipa)) void once() { node *made = new node; if (consume(made)) delete made; }
void drop(node *made) { delete made; }
void *grab(long size) { WORK, WORK; void *memory = malloc(size); consume(memory); return nullptr; }
int main() { for (int turn = 0; turn < 100000; turn++) once(), grab(-1); }
END
train_exactly p.afdo "$CXX" -O2 -w paired.cc
"$CXX" -O2 -Wall -c paired.cc 2>plain
"$CXX" -O2 -Wall -c paired.cc "$PLUGIN" "$ARG-profile=p.afdo" 2>fitted
expect_empty "$(comm -13 <(sed /warning/!d plain | sort) <(sed /warning/!d fitted | sort))"
