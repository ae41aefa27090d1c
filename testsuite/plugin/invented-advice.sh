#!/usr/bin/env bash
# Whatever a profile says of branches and loops, the program computes the same.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >edges.c <<'END'
#include <limits.h>
#define KEEP __attribute__((noipa))
/* Each arm is undefined, or knows something, only on its own outcome. */
KEEP int bump(int value, int step) { return value < 1000 ? value * 3 + step : value - step; }
KEEP int shift(int count) { return count < 31 ? (5 << count) + 1 : count; }
KEEP int divide(int value, int by) { return by ? value / by : value; }
KEEP int load(const int *place, int other) { return place ? *place + 1 : other; }
KEEP void store(int *place, int value) { if (value & 1) *place = value; }
KEEP int narrow(unsigned value, int other)
{
    int low = other, high = 7;
    if (value < 16) { low = value + 2; high = low * other; }
    return (low > 100) + high;
}
KEEP long nested(long left, long right)
{
    long result = left;
    if (left & 1) result = right & 2 ? left ^ right : left - right;
    return result;
}
int main(void)
{
    static const int constant = 4;
    unsigned sum = 0;
    for (int turn = 0, cell = 0; turn < 64; turn++) {
        int odd = turn & 1;
        store(odd ? &cell : (int *)&constant, turn);
        sum = sum * 31 + bump(odd ? INT_MAX : turn, 1) + shift(odd ? 99 : turn % 28);
        sum += divide(turn, odd) + load(odd ? &cell : 0, turn) + narrow(turn * turn, turn * 9);
        sum += nested(turn, turn / 2);
    }
    __builtin_printf("%u\n", sum);
}
END

for source in edges.c "$PROGRAMS/machine.c"; do
    train_exactly exact.afdo "$CC" -O2 "$source"
    "$BUILD/testsuite/bench/advise" exact.afdo advised.afdo
    for flags in '-O2 -g -fcompare-debug' '-O3 -flto' '-O2 -ftrapv'; do
        # shellcheck disable=SC2086 # several flags
        "$CC" $flags -fchecking=2 "$PLUGIN" "$ARG-profile=advised.afdo" "$source" -o advised
        ./advised | cmp - counting.out
    done
    "$CC" -O2 "$PLUGIN" "$ARG-profile=advised.afdo" -c "$source" -o on.o
    "$CC" -O2 "$PLUGIN" "$ARG-profile=advised.afdo" "$ARG-moves=off" -c "$source" -o off.o
    [ "$(code_of on.o)" != "$(code_of off.o)" ] || fail "the advice changed nothing in $source"
done
