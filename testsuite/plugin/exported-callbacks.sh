#!/usr/bin/env bash
# A promoted call reaches a preloaded or stronger definition of its target, even where GCC comes to
# know which function the pointer names.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >targets.cc <<'END'
extern "C" unsigned inlined(unsigned value) { return value * 3; }
extern "C" unsigned cloned(unsigned value) { return value * 5; }
extern "C" __attribute__((weak)) unsigned feeble(unsigned value) { return value * 7; }
END
cat >calls.cc <<'END'
typedef unsigned action(unsigned);
extern "C" action inlined, cloned, feeble;
struct shape { virtual unsigned area(unsigned); };
unsigned shape::area(unsigned value) { return value * 9; }
#define REPEAT(call) { unsigned sum = 0; while (turns--) sum = sum * 31 + call(turns) / 3; return sum; }
static unsigned first(action *act, unsigned turns) REPEAT(act)
__attribute__((noinline)) static unsigned second(action *act, unsigned turns) REPEAT(act)
static unsigned third(action *act, unsigned turns) REPEAT(act)
__attribute__((noinline)) static unsigned fourth(shape &known, unsigned turns) REPEAT(known.area)
extern "C" void work(unsigned rounds)
{
    shape square;
    unsigned sums[4] = {};
    while (rounds--) {
        sums[0] += first(inlined, rounds % 8);
        sums[1] += second(cloned, rounds % 8);
        sums[2] += third(feeble, rounds % 8);
        sums[3] += fourth(square, rounds % 8);
    }
    __builtin_printf("%u %u %u %u\n", sums[0], sums[1], sums[2], sums[3]);
}
END
cat targets.cc calls.cc >both.cc
echo 'void work(unsigned); int main(int count, char **arguments) { work(count > 1 ? 99 : 3000000); }' >main.c
cat >others.c <<'END'
unsigned feeble(unsigned value) { return value + 1; }
#ifndef ONLY_WEAK
unsigned inlined(unsigned value) { return value + 2; }
unsigned cloned(unsigned value) { return value + 3; }
unsigned _ZN5shape4areaEj(void *self, unsigned value) { return value + 4; }
#endif
END
"$CC" -O2 -c main.c
"$CC" -O2 -c -DONLY_WEAK others.c -o strong.o
"$CC" -O2 -fPIC -shared others.c -o others.so
mkdir before after
# Here the calls stay indirect.
"$CXX" -O2 -fno-inline -fno-ipa-cp -fno-ipa-icf -fno-devirtualize -fPIC -shared "$PLUGIN" both.cc \
    -o before/libwork.so
"$CC" main.o -Lbefore -lwork -o app
LD_LIBRARY_PATH=before staleprof record -q --overhead=50 -o p.afdo -- ./app >/dev/null

# behaviour DIRECTORY
behaviour() {
    LD_LIBRARY_PATH=$1 ./app briefly
    LD_LIBRARY_PATH=$1 LD_PRELOAD=./others.so ./app briefly
}

optimise=(-O2 -fno-early-inlining -fno-ipa-icf -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo")
for sources in both.cc '-flto targets.cc calls.cc'; do
    # shellcheck disable=SC2086 # several words
    "$CXX" "${optimise[@]}" -fPIC -shared $sources -fopt-info-inline-optimized -o after/libwork.so 2>said ||
        fail "$(cat said)"
    expect_match said 'Inlined .*cloned.* into .*second'
    expect_same_output behaviour before -- behaviour after
done

"$CXX" -O2 both.cc main.o strong.o -o plain
"$CXX" "${optimise[@]}" both.cc main.o strong.o -o optimised
expect_same_output ./plain briefly -- ./optimised briefly
