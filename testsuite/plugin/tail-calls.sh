#!/usr/bin/env bash
# Handlers that end by calling the next one need no more stack with a profile than without.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >handlers.c <<'END'
typedef struct { long value, error; } result;
typedef struct op { result (*run)(const struct op *, long value, long turns); } op;
extern op program[];
#define HANDLER(name) result name(const op *at, long value, long turns)
#define NEXT(value) return at[1].run(at + 1, value, turns)
__attribute__((noipa)) long mix(long value) { return value % 1001; }
HANDLER(add) { NEXT(value + turns); }
HANDLER(triple) { NEXT(value * 3); }
HANDLER(reduce) { NEXT(mix(value)); }
HANDLER(start) { return program[0].run(program, value, turns); }
HANDLER(repeat)
{
    if (!--turns)
        return (result){value, 0};
    return start(at, value, turns);
}
op program[] = {{add}, {triple}, {reduce}, {repeat}};
int main(void) { __builtin_printf("%ld\n", start(0, 1, 5000000).value); }
END

ulimit -s 8192
for flags in -fPIE -fPIC; do
    train p.afdo "$CC" -O2 $flags handlers.c
    "$CC" -O2 $flags -g -fcompare-debug -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" handlers.c -o optimised
    ./optimised | cmp - sampled.out
done
