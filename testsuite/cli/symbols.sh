#!/usr/bin/env bash
# No name is defined twice in the library: a linker would silently take the first from the archive.
. "$ROOT/testsuite/common.bash"

nm -g --defined-only "$BUILD/libstaleprof.a" | awk 'NF == 3 && $2 != "W" && $2 != "V" { print $3 }' | sort >names
expect_match names '^sp_flow_infer$'
expect_empty "$(uniq -d names)"
