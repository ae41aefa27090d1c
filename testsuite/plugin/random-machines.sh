#!/usr/bin/env bash
# Random interpreters compute the same with invented advice, which brings out the plugin's own
# transformations.  "make check-packages PACKAGES=machines" tries many more.
. "$ROOT/testsuite/plugin/plugin.bash"
. "$ROOT/testsuite/plugin/changes.bash"

# check SEED COMPILER FLAG...
check() {
    "$BUILD/testsuite/bench/machines" "$1" >machine.c
    train_exactly exact.afdo "$2" -w -O1 machine.c
    "$BUILD/testsuite/bench/advise" exact.afdo advised.afdo
    "${@:2}" -w -fchecking=2 "$PLUGIN" "$ARG-profile=advised.afdo" -fopt-info-optimized machine.c \
        -o advised 2>>remarks || fail "$(tail -n 30 remarks)"
    ./advised | cmp - counting.out
}

# In the first, every way into a block before the switch gets a copy of it.
check 1 "$CC" -O3 -g -fcompare-debug
check 2 "$CC" -O2 -fPIC -flto
check 3 "$CXX" -O2 -fPIC
check 5 "$CC" -O2 -fPIC -g
# Here an "asm goto" falls through into cold code.
check 31 "$CC" -O2 -fPIC
# Those that are left out depend on what this release of GCC would do by itself.
expect_equal "$(list_changes remarks | grep -cvE 'to-branch|block-copies|trip-counts')" $((${#CHANGES[@]} - 3))
