#!/usr/bin/env bash
# A preloaded wrapper sees every call of an exported function, also those that come back to it
# through a function that the profile has inlined.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >library.c <<'END'
typedef unsigned step(unsigned);
step even, odd, walk, total, jump;
unsigned even(unsigned left) { return left ? odd(left - 1) : 1; }
unsigned odd(unsigned left) { return left ? even(left - 1) : 0; }
unsigned apply(step *next, unsigned left) { return next(left - 1); }
unsigned walk(unsigned left) { return left ? apply(walk, left) : 3; }
unsigned add(unsigned left) { return left + total(left - 1); }
unsigned total(unsigned left) { return left ? add(left) : 0; }
static unsigned land(unsigned left) { return jump(left - 1); }
step *volatile pointer = land;
unsigned jump(unsigned left) { return left ? pointer(left) : 5; }
unsigned work(unsigned turns)
{
    unsigned sum = 0;
    while (turns--)
        sum += even(turns % 16) + walk(turns % 16) + total(turns % 16) + jump(turns % 16);
    return sum;
}
END
cat >main.c <<'END'
unsigned work(unsigned), even(unsigned);
int main(int count, char **arguments)
{
    /* Only tail calls fit this into the stack. */
    __builtin_printf("%u\n", count > 1 ? work(100) + even(2000000) : work(1000000));
}
END
cat >wrapper.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#define WRAP(name)                                                                                 \
    static unsigned name##_calls, (*next_##name)(unsigned);                                        \
    unsigned name(unsigned left)                                                                   \
    {                                                                                              \
        next_##name = next_##name ? next_##name : dlsym(RTLD_NEXT, #name);                         \
        name##_calls++;                                                                            \
        return next_##name(left);                                                                  \
    }
WRAP(even) WRAP(walk) WRAP(total) WRAP(jump)
__attribute__((destructor)) static void tell(void)
{
    __builtin_printf("%u %u %u %u\n", even_calls, walk_calls, total_calls, jump_calls);
}
END

mkdir before after
"$CC" -O2 -fPIC -shared wrapper.c -o wrapper.so -ldl
"$CC" -O2 -fPIC -shared "$PLUGIN" library.c -o before/libwork.so
"$CC" -O2 main.c -Lbefore -lwork -o app
LD_LIBRARY_PATH=before staleprof record -q --overhead=50 -o p.afdo -- ./app >/dev/null

# wrapped DIRECTORY
wrapped() {
    LD_LIBRARY_PATH=$1 LD_PRELOAD=./wrapper.so ./app briefly
}

for flags in '-g -fcompare-debug' -fno-plt '-g -flto'; do
    # shellcheck disable=SC2086 # several flags
    "$CC" -O2 -fPIC -shared $flags -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" \
        -fopt-info-inline-optimized library.c -o after/libwork.so 2>said || fail "$(cat said)"
    expect_match said 'Inlined odd.* into even'
    expect_same_output wrapped before -- wrapped after
done
