#!/usr/bin/env bash
# The archive that the plugin links holds no user of libelf, libdw or Zydis, nor a caller of one.
. "$ROOT/testsuite/common.bash"

names() {
    nm "$@" | awk 'NF > 1 { sub(/@.*/, "", $NF); print $NF }' | sort -u
}

names --undefined-only "$BUILD/libstaleprof-core.a" >core-needs
names --undefined-only "$BUILD/libstaleprof.a" >library-needs
expect_match core-needs '^memcpy$'

for library in elf dw Zydis; do
    names -D --defined-only "$("$CC" -print-file-name="lib$library.so")" >offered
    expect_match <(comm -12 library-needs offered) .
    expect_empty "$(comm -12 core-needs offered)"
done

names -g --defined-only "$BUILD/libstaleprof-core.a" >core-has
expect_no_match <(comm -23 core-needs core-has) '^sp_'
