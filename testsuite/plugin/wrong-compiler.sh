#!/usr/bin/env bash
# Another release of GCC is told what differs and how to rebuild.
. "$ROOT/testsuite/plugin/plugin.bash"

echo 'int main(void) { return 0; }' >x.c
tried=0
for other in gcc-11 gcc-12 gcc-13 gcc-14; do
    if command -v "$other" >/dev/null && [ "$("$other" -dumpfullversion)" != "$("$CC" -dumpfullversion)" ]; then
        expect_failure 1 "built for GCC $("$CC" -dumpfullversion) .* but this is GCC $("$other" -dumpfullversion).*make" \
            "$other" -c x.c "$PLUGIN"
        tried=1
    fi
done
[ "$tried" -eq 1 ] || skip 'no other release of GCC is installed'
