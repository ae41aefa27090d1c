#!/usr/bin/env bash
# A library inlines its exported functions at hot calls, yet the dynamic linker decides as before
# what those calls mean.
. "$ROOT/testsuite/plugin/plugin.bash"

need_x86 "-masm=intel"
need_programs ld.gold ld.lld ld.mold musl-gcc

cat >library.c <<'END'
static unsigned body_of_plain(unsigned) __attribute__((alias("plain")));
static unsigned real_calls;
unsigned count_real_calls(void) { return real_calls; }
__attribute__((noipa)) static char *place(void) { return __builtin_return_address(0); }
unsigned plain(unsigned value)
{
    real_calls += (unsigned long)(place() - (char *)body_of_plain) < 32;
    return value * 3 + 1;
}
unsigned counter(unsigned value) { static unsigned calls; return value + ++calls; }
__attribute__((weak)) unsigned feeble(unsigned value) { return value ^ 5; }
__attribute__((const)) unsigned constant(unsigned value) { return value / 3; }
__attribute__((visibility("protected"))) unsigned guarded(unsigned value) { return value + 7; }
unsigned original(unsigned value) { return value + 11; }
unsigned aliased(unsigned) __attribute__((alias("original")));
static unsigned chosen(unsigned value) { return value + 13; }
#ifdef NO_IFUNC
#define resolved chosen
#else
static void *choose(void) { return chosen; }
unsigned resolved(unsigned) __attribute__((ifunc("choose")));
#endif
void *caller(void) { return __builtin_return_address(0); }
unsigned seldom(unsigned value) { return value + 17; }
unsigned work(unsigned turns)
{
    unsigned sum = seldom(0);
    while (turns--) {
        sum += plain(sum) + counter(sum) + feeble(sum) + constant(sum) + guarded(sum);
        sum ^= aliased(sum) + resolved(sum) + !caller();
    }
    return sum;
}
END
cat >main.c <<'END'
unsigned work(unsigned), counter(unsigned), plain(unsigned), count_real_calls(void);
unsigned (*volatile pointer)(unsigned);
int main(int count, char **arguments)
{
    pointer = plain;
    unsigned sum = work(count > 1 ? 1000 : 8000000);
    if (count > 2)
        __builtin_printf("%u\n", count_real_calls());
    else
        __builtin_printf("%u %u\n", sum, counter(0));
}
END
echo 'unsigned NAME(unsigned value) { return value + 1000; }' >other.c
echo 'V1 { global: *; };' >versions
echo '{ global: work; count*; plain; local: *; };' >few

mkdir before after
"$CC" -O2 -fPIC -shared "$PLUGIN" library.c -o before/libwork.so
"$CC" -O2 main.c -Lbefore -lwork -o pie
"$CC" -O2 -fno-pie -no-pie main.c -Lbefore -lwork -o fixed
"$CC" -O2 -DNAME=plain main.c other.c -Lbefore -lwork -o defining
for name in plain counter feeble constant guarded original aliased resolved; do
    "$CC" -fPIC -shared "-DNAME=$name" other.c -o "$name.so"
done

# record DIRECTORY PROFILE
record() {
    LD_LIBRARY_PATH=$1 staleprof record -q --overhead=50 -o "$2" -- ./pie >/dev/null
}

# inlined PROFILE FLAG...: builds after/libwork.so, and prints what may be interposed but is inlined
inlined() {
    rm -f said
    "$CC" -O2 -fPIC -shared -fchecking=2 "$PLUGIN" "$ARG-profile=$1" -fopt-info-inline-optimized=said \
        library.c "${@:2}" -o after/libwork.so
    sed -nE 's/.*Inlined ([a-z]+).* into work.*/\1/p' said | sed /guarded/d | sort -u | xargs
}

# behaviour DIRECTORY
behaviour() {
    local program preloaded
    for program in pie fixed defining; do
        for preloaded in '' ./*.so; do
            LD_LIBRARY_PATH=$1 LD_PRELOAD=$preloaded "./$program" briefly
        done
    done
}

all='constant counter feeble original plain'
record before 0.afdo
for generation in 1 2; do
    expect_equal "$(inlined "$((generation - 1)).afdo")" "$all"
    record after "$generation.afdo"
    expect_true "$(edge_overlap 0.afdo "$generation.afdo") > 90"
done
expect_true "$(behaviour before | sort -u | wc -l) > 6"

# No name is bound any sooner.  An interposer that is an ifunc could tell.
cat >ifunc.c <<'END'
static unsigned other(unsigned value) { return value + 2000; }
static void *choose(void) { return other; }
unsigned counter(unsigned) __attribute__((ifunc("choose")));
END
"$CC" -fPIC -shared ifunc.c -o ifunc.so
"$CC" -O2 main.c ifunc.c -Lbefore -lwork -o choosing
# The body cannot tell that this one was on the way.
cat >wrapper.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
static unsigned (*next)(unsigned);
unsigned plain(unsigned value)
{
    next = next ? next : dlsym(RTLD_NEXT, "plain");
    return next(value + 1);
}
END
"$CC" -O2 -fPIC -shared wrapper.c -o wrapper.so -ldl

# bindings DIRECTORY
bindings() {
    readelf -rW "$1/libwork.so" | awk '/GLOB_DAT|JUMP_SLO/ { print $3, $5 }' | sort
    behaviour "$1" 2>&1 | sed "s/$1//"
    LD_LIBRARY_PATH=$1 ./choosing briefly 2>&1 | sed "s/$1//" || echo stopped
}

# real_calls [VARIABLE=VALUE]... PROGRAM: how many of 1000 calls of plain() were not inlined
real_calls() {
    env LD_LIBRARY_PATH=after "$@" briefly counting
}

# check REAL_CALLS FLAG...
check() {
    "$CC" -O2 -fPIC -shared library.c "${@:2}" -o before/libwork.so
    inlined 0.afdo "${@:2}" >names
    expect_match names plain
    expect_same_output bindings before -- bindings after
    expect_equal "$(real_calls ./pie)" "$1"
}

"$CC" -O2 -fPIC -DNAME=feeble -c other.c -o strong.o
echo 'unsigned plain(unsigned); void *take(void) { return plain; }' >taking.c
check 0 -fno-plt
check 1 -Wl,-Bsymbolic strong.o
check 1 -Wl,-z,now -fuse-ld=gold
check 1 -Wl,--version-script=versions -Wl,--gc-sections -fuse-ld=lld strong.o
check 1 -flto -Wl,--version-script=few -fuse-ld=mold
check 1 taking.c
cat >wrap.c <<'END'
unsigned __real_plain(unsigned);
unsigned __wrap_plain(unsigned value) { return __real_plain(~value); }
END
check 1000 -fuse-ld=lld -Wl,--wrap=plain wrap.c
check 1 -Wl,-q -Wl,-z,defs -masm=intel
expect_equal "$(real_calls ./fixed)" 1
expect_equal "$(real_calls LD_BIND_NOT=1 ./pie)" 1000

staleprof rewrite --random=1 after/libwork.so -o moved
expect_different "$(nm moved | grep -w work)" "$(nm after/libwork.so | grep -w work)"
mv moved after/libwork.so
expect_same_output bindings before -- bindings after
expect_equal "$(real_calls ./pie)" 1

# Under musl the dynamic section is not relocated, and a static program has none.
optimise=(-O2 -fPIC "$PLUGIN" "$ARG-profile=0.afdo" -DNO_IFUNC library.c)
REALGCC=$CC musl-gcc "${optimise[@]}" -shared -o after/libwork.so
musl-gcc main.c -Lafter -lwork -o musl
expect_equal "$(real_calls ./musl)" 1
REALGCC=$CC musl-gcc "${optimise[@]}" -static main.c strong.o -o static
expect_equal "$(real_calls ./static)" 1
expect_same_output ./static briefly -- env LD_LIBRARY_PATH=before LD_PRELOAD=./feeble.so ./pie briefly

# A link without the plugin could not replace GCC's test, so it makes none.
"$CC" "${optimise[@]}" -flto -c
"$CC" -O2 -flto -shared library.o -o after/libwork.so
expect_no_match <(readelf -rW after/libwork.so) 'GLOB_DAT.* plain'

expect_empty "$(inlined 0.afdo "$ARG-inline-exported=off")"
"$CC" "${optimise[@]}" "$ARG-dump=work" -c 2>dumped
expect_match dumped 'may inline plain unless it is interposed'

# A call that is not inlined after all gets no test.
"$CC" "${optimise[@]}" --param=max-inline-insns-auto=0 -fno-inline-small-functions -c
expect_no_match <(readelf -rW library.o) '(GOTPCREL|record).* (plain|counter)|plain.localalias'

# The functions that find a slot have bare returns.
"$CC" "${optimise[@]}" -mfunction-return=thunk -c
expect_no_match <(nm library.o) __staleprof_

# Assembly that defines a label is not copied.
sed 's/return value ^ 5/__asm__("site:"); &/' library.c >labelled.c
"$CC" -O2 -fPIC "$PLUGIN" "$ARG-profile=0.afdo" -c labelled.c
