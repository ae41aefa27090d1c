#!/usr/bin/env bash
# Split DWARF gives the same counts from a .dwp file as from the .dwo files.
. "$ROOT/testsuite/collect/collect.bash"
need_programs dwp llvm-dwp-19 clang-19

# check PACKER COMPILER FLAG...: the unit that runs is the second, so none of its shares is the first
check() {
    rm -f ./*.dwo app.dwp
    "${@:2}" -O2 -gsplit-dwarf -DWITHOUT_MAIN '-DNAME(x)=other_##x' -c "$PROGRAMS/loops.c" -o first.o
    "${@:2}" -O2 -gsplit-dwarf -DWITHOUT_MAIN -c "$PROGRAMS/loops.c" -o second.o
    "$CC" first.o second.o main.o -o app
    trace app.perf ./app
    convert app.perf app afdo-v3 loose.afdo
    "$1" first.dwo second.dwo -o app.dwp
    rm ./*.dwo
    convert app.perf app afdo-v3 packed.afdo
    cmp loose.afdo packed.afdo
    convert app.perf app llvm-text app.text
    flatten app.text >app.lines
    expect_loops app.lines
}

echo 'void loop(void); int main(void) { loop(); }' | "$CC" -O2 -g -xc -c - -o main.o
check dwp "$CC" -gdwarf-4
check dwp "$CC" -gdwarf-4 -ffunction-sections
# llvm-dwp does not finish on the DWARF 5 of GCC.
check llvm-dwp-19 clang-19 -gdwarf-5 -fdebug-info-for-profiling
check llvm-dwp-19 clang-19 -gdwarf-5 -fdebug-info-for-profiling -ffunction-sections

mkdir kept
objcopy --compress-debug-sections app.dwp kept/app.dwp
rm app.dwp
expect_failure 1 'restore the .dwo files.*.dwp' staleprof convert app.perf --binary=app -o none
STALEPROF_DEBUG_PATH=kept convert app.perf app afdo-v3 packed.afdo
cmp loose.afdo packed.afdo
staleprof convert app.perf --binary=app --dwp=kept/app.dwp --format=afdo-v3 -o named.afdo
cmp loose.afdo named.afdo
expect_failure 1 'give --dwp the file that dwp wrote' \
    staleprof convert app.perf --binary=app --dwp=app.perf -o none
expect_failure 1 'main.o: the index of its units is missing' \
    staleprof convert app.perf --binary=app --dwp=main.o -o none
