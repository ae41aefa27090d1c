#!/usr/bin/env bash
# What ran is hot, what was there and never ran is cold, and what is new is neither.
. "$ROOT/testsuite/plugin/plugin.bash"

train_exactly p.afdo "$CC" -O2 "$PROGRAMS/machine.c"
cat "$PROGRAMS/machine.c" - >machine.c <<'END'
long added_since(long value) { return value * value + 17; }
END

"$CC" -O2 "$PLUGIN" "$ARG-profile=p.afdo" -c machine.c
expect_equal "$(section_of machine.o run)" .text.hot
expect_equal "$(section_of machine.o run.cold)" .text.unlikely
expect_equal "$(section_of machine.o serve_for_ever)" .text.unlikely
expect_equal "$(section_of machine.o added_since)" .text

"$CC" -O2 "$PLUGIN" "$ARG-profile=p.afdo" "$ARG-cold=off" -c machine.c
expect_equal "$(section_of machine.o run)" .text.hot
expect_equal "$(section_of machine.o serve_for_ever)" .text
