#!/usr/bin/env bash
# gdb stops on a line in a moved block, and shows the variables and frames that it showed before.
. "$ROOT/testsuite/rewrite/dwarf.bash"

cat >debugged.c <<'END'
#include <stdio.h>
__attribute__((noipa)) void report(long value) { printf("%ld\n", value); }
static inline long weigh(long item, void (*tell)(long))
{
    long square = item * item;
    if (square % 1000 == 361) {
        tell(square);
        return square - item;
    }
    return square % 7 ? square : 0;
}
__attribute__((noipa)) long total(long limit)
{
    long sum = 0;
    for (long item = 0; item < limit; item++)
        sum += item % 2 ? weigh(item, report) : 1;
    return sum;
}
int main(void) { report(total(100)); }
END

session() {
    gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'break total' -ex 'break debugged.c:7' \
        -ex 'run >/dev/null' -ex continue -ex 'info locals' -ex backtrace -ex up -ex 'info locals' "./$1" 2>&1 |
        grep -E '^(#|Breakpoint [0-9.]+,|[a-z]+ = )' | sed -E 's/0x[0-9a-f]+( in )?//g'
}

for version in 4 5; do
    "$CC" -O2 "-gdwarf-$version" debugged.c -Wl,-q -o app
    session app >expected-session
    expect_match expected-session '^square = 361'
    expect_match expected-session '^item = 19'
    for seed in 1 2; do
        shuffle app "$seed"
        session app.new | diff expected-session -
    done
    staleprof rewrite app -o app.huge --random=1 --hugify
    session app.huge | diff expected-session -
done
