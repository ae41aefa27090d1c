#!/usr/bin/env bash
# After a random layout every call has its old line and inline frames, and packaging tools are silent.
. "$ROOT/testsuite/rewrite/dwarf.bash"

check() {
    echo "$CC $*"
    build_control -O2 "$@"
    shuffle app 1
    expect_same_debug_info app app.new
}

check -gdwarf-5 -g3
check -gdwarf-4 -ffunction-sections -Wl,--gc-sections
check -gdwarf-3
check -gdwarf-5 -flto
check -gdwarf-4 -flto
check -g -gz=zlib
if have_program clang-19; then
    CC=clang-19 check -gdwarf-5
fi

# A rewritten file can be rewritten again.
build_control -O2 -g
shuffle app 1
shuffle app.new 2
expect_same_debug_info app app.new.new

objcopy --compress-debug-sections=zstd app zstd
shuffle zstd 1
objcopy --decompress-debug-sections zstd.new
expect_same_debug_info app zstd.new

build_control -O2 -g -gsplit-dwarf
shuffle app 1
expect_match messages 'without -gsplit-dwarf'
