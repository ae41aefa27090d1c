#!/usr/bin/env bash
# Jump tables, computed goto, function pointers, ifuncs, constructors and all four TLS models stay
# right under random layouts, for each linker and each kind of file.  Only the functions that do
# arithmetic on labels are left alone.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its compiler flags"

# each_linker OUTPUT FLAG...
each_linker() {
    local output=$1 linker
    shift
    for linker in "${LINKERS[@]}"; do
        echo "$linker $*"
        link_with "$linker" "$CC" "${OBJECTS[@]}" "$@" -o "$output" || continue
        shuffle "$output"
        expect_left_alone label_differences threaded_differences
        expect_ordinary "$output.new"
    done
}

compile_control -O2 -fPIE
each_linker app -pie
compile_control -O2 -fno-pie
each_linker app -no-pie
compile_control -O2 -fPIC
each_linker libapp.so -shared
each_linker app -pie
each_linker app -no-pie
# What gold makes of TLS descriptors in a library crashes as it is.
read -ra LINKERS <<<"${LINKERS[*]/gold/}"
compile_control -O2 -fPIC -fno-plt -mtls-dialect=gnu2
each_linker libapp.so -shared -Wl,-Bsymbolic
each_linker app -no-pie
each_linker app -pie
