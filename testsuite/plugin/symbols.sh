#!/usr/bin/env bash
# The plugin's references to GCC are weak, so the linker cannot tell that one has no definition.
. "$ROOT/testsuite/plugin/plugin.bash"

names() {
    nm -D "$@" | awk '{ sub(/@.*/, "", $NF); print $NF }' | sort -u
}

mapfile -t libraries < <(ldd "$BUILD/staleprof.so" | grep -oE '/[^ ]+')
names --defined-only "$("$CC" -print-prog-name=cc1)" "${libraries[@]}" >defined
names --undefined-only "$BUILD/staleprof.so" | grep -vE '^(_ITM_|__gmon_start__)' >needed
expect_match needed '^register_callback$'
expect_empty "$(comm -23 needed defined)"
