#!/usr/bin/env bash
# A function whose lines and calls do not fit is set aside, or taken for a mere namesake.
# shellcheck source=testsuite/lines/lines.bash
. "$ROOT/testsuite/lines/lines.bash"

cat >other.prof <<'END'
scan:9000000:1000
 3: 3000000 read_row:3000000
 40: 3000000 parse_row:3000000
 90: 3000000 store_row:3000000
END
"$CC" -O2 -c new.c -o plain.o
"$CC" -O2 "$PLUGIN" "$ARG-profile=other.prof" -c new.c -o other.o
expect_equal "$(objdump -d other.o | tail -n +4)" "$(objdump -d plain.o | tail -n +4)"
fit app other.prof new.c
expect_field scan reason namesake

sed '/^scan/,/^churn/{/^churn/!d}' tokens.prof >>other.prof
fit app other.prof new.c
expect_field scan treatment set_aside
expect_field churn treatment annotated
