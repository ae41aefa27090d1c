#!/usr/bin/env bash
# After a random layout every kind of file works, from both linkers, with PAC and BTI enforced and
# after strip: jump tables, pointers, TLS, signals, backtraces, exceptions and DWARF.
. "$ROOT/testsuite/aarch64/rewrite.bash"

DIFFERENCES='label_differences threaded_differences'

compile_control -O2 "$ARM_PLUGIN" "$TABLES" -g -fPIC
link_guarded arm_cc "${OBJECTS[@]}" -o app
shuffle app 1 2
expect_left_alone "$DIFFERENCES"
expect_enforced app.new
expect_same_stripped app

# Each call has its old line and inline frames.
list_call_places() {
    disassemble "$1" | awk '$2 == "bl" { print "0x" $1 }' | tr -d : |
        "${ARM_BINUTILS}addr2line" -ips -e "$1" | grep -v '??' | sort
}
staleprof rewrite app -o direct --random=3 --plt=none
list_call_places app >old-places
expect_true "$(wc -l <old-places) > 20"
list_call_places direct | diff old-places -
expect_empty "$(readelf -W --debug-dump=frames,info,loc,Ranges,decodedline app.new 2>&1 >/dev/null)"
expect_match <(disassemble app.new) 'blr\s+x17'
expect_no_match <(disassemble direct) 'blr\s+x17'

for kind in -pie -no-pie -shared; do
    file=app
    [ $kind != -shared ] || file=libapp.so
    link_guarded arm_cc "${LLD[@]}" "${OBJECTS[@]}" $kind -o $file
    shuffle $file 1
    expect_left_alone "$DIFFERENCES"
done
link_guarded arm_cc "${OBJECTS[@]}" -shared -o libapp.so
shuffle libapp.so 1
expect_enforced libapp.so.new

# Without relocations, and with the usual start files.
arm_cc "${OBJECTS[@]}" -o app
shuffle app 1 2

# Barriers against speculation, the second key, and code that is not position-independent.
build_control -O2 "$TABLES" -fno-pie -no-pie -mharden-sls=retbr -mbranch-protection=pac-ret+leaf+b-key
shuffle app 1
expect_rewritten table_into_cold descend
expect_equal "$(disassemble app.new | grep -c isb)" "$(disassemble app | grep -c isb)"

arm_cxx -O2 -fPIC -std=c++14 -w -mno-outline-atomics -c "$PROGRAMS/throw.cc"
arm_cc -O2 -c "$PROGRAMS/main.c"
link_guarded arm_cxx main.o throw.o -pthread -o app
shuffle app 1 2
expect_left_alone ''
expect_match expected 'terminated$'
expect_enforced app.new
expect_same_stripped app
link_guarded arm_cxx "${LLD[@]}" throw.o -pthread -shared -o libapp.so
shuffle libapp.so 1

# Here the unwinder and the C library are rewritten too.
arm_cxx main.o throw.o -static -pthread -Wl,-q -o app
shuffle app 1
expect_equal "$(count_errata app.new)" 0
expect_same_stripped app
