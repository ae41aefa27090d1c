#!/usr/bin/env bash
# Without relocations every function keeps its address, blocks move within it where that is proven
# safe, and the message names the flag that would give more.
. "$ROOT/testsuite/rewrite/rewrite.bash"

code_of() {
    objdump -d --no-addresses --disassemble="$2" "$1" | sed -n '/>:$/,$p' | grep .
}

check() {
    shuffle "$1" 1 2 3 4 5 6 7 8
    expect_match messages 'no relocations.*-Wl,-q'
    expect_match messages 'left alone: label_differences'
    expect_equal "$(address_of "$1.new" computed_goto)" "$(address_of "$1" computed_goto)"
    expect_different "$(objdump -d "$1" | tail -n +4 | cksum)" "$(objdump -d "$1.new" | tail -n +4 | cksum)"
}

compile_control -O2 -fno-pie
"$CC" "${OBJECTS[@]}" -no-pie -o app
check app
expect_match messages 'left alone: computed_goto .*unproven size'
expect_equal "$(code_of app.new computed_goto)" "$(code_of app computed_goto)"
"$CC" "${OBJECTS[@]}" -static -o app
expect_failure 1 'static program.*link with -Wl,-q' staleprof rewrite app -o app.new --random=1
compile_control -O2 -fPIC
"$CC" "${OBJECTS[@]}" -shared -o libapp.so
check libapp.so

"$CXX" -O2 -xc "$PROGRAMS/main.c" -xc++ "$PROGRAMS/throw.cc" -pthread -o app
shuffle app 1 2 3 4

profile_loops -fPIE -pie
staleprof rewrite app -o app.new --data=app.afdo --dyno-stats >statistics
expect_same_run app app.new
expect_true "$(figure statistics 'taken branches' after) < $(figure statistics 'taken branches' before)"
