#!/usr/bin/env bash
# A library inlines its exported functions at hot calls, yet the dynamic linker decides as before
# what those calls mean.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >library.c <<'END'
unsigned plain(unsigned value) { return value * 3 + 1; }
unsigned counter(unsigned value) { static unsigned calls; return value + ++calls; }
__attribute__((weak)) unsigned feeble(unsigned value) { return value ^ 5; }
__attribute__((const)) unsigned constant(unsigned value) { return value / 3; }
__attribute__((visibility("protected"))) unsigned guarded(unsigned value) { return value + 7; }
unsigned original(unsigned value) { return value + 11; }
unsigned aliased(unsigned) __attribute__((alias("original")));
static unsigned chosen(unsigned value) { return value + 13; }
static void *choose(void) { return chosen; }
unsigned resolved(unsigned) __attribute__((ifunc("choose")));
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
unsigned work(unsigned), counter(unsigned), plain(unsigned);
unsigned (*volatile pointer)(unsigned);
int main(int count, char **arguments)
{
    pointer = plain;
    unsigned sum = work(count > 1 ? 1000 : 8000000);
    __builtin_printf("%u %u\n", sum, counter(0));
}
END
echo 'unsigned NAME(unsigned value) { return value + 1000; }' >other.c
echo 'V1 { global: *; };' >versions
echo '{ global: work; counter; plain; local: *; };' >few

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
    expect_equal "$(inlined "$((generation - 1)).afdo" -fno-plt)" "$all"
    record after "$generation.afdo"
    expect_true "$(edge_overlap 0.afdo "$generation.afdo") > 90"
done
expect_true "$(behaviour before | sort -u | wc -l) > 6"

"$CC" -O2 -fPIC -DNAME=feeble -c other.c -o strong.o
for flags in -O2 -flto -Wl,-z,now -Wl,-Bsymbolic -Wl,--version-script=versions \
    '-flto -Wl,--version-script=few' strong.o; do
    read -ra words <<<"$flags"
    "$CC" -O2 -fPIC -shared library.c "${words[@]}" -o before/libwork.so
    inlined 0.afdo "$ARG-inline-exported=on" "${words[@]}" >names
    expect_match names plain
    expect_same_output behaviour before -- behaviour after
done

# By default no name is bound any sooner.  An interposer that is an ifunc could tell.
cat >ifunc.c <<'END'
static unsigned other(unsigned value) { return value + 2000; }
static void *choose(void) { return other; }
unsigned counter(unsigned) __attribute__((ifunc("choose")));
END
"$CC" -fPIC -shared ifunc.c -o ifunc.so
"$CC" -O2 main.c ifunc.c -Lbefore -lwork -o choosing

# bindings DIRECTORY
bindings() {
    readelf -rW "$1/libwork.so" | awk '/GLOB_DAT|JUMP_SLO/ { print $3, $5 }' | sort
    behaviour "$1" 2>&1 | sed "s/$1//"
    LD_LIBRARY_PATH=$1 ./choosing briefly 2>&1 | sed "s/$1//" || echo stopped
}

for flags in -O2 -flto -fno-plt '-fno-plt -flto'; do
    read -ra words <<<"$flags"
    "$CC" -O2 -fPIC -shared library.c "${words[@]}" -o before/libwork.so
    inlined 0.afdo "${words[@]}" >names
    expect_same_output bindings before -- bindings after
done
expect_equal "$(cat names)" "$all"
echo 'unsigned plain(unsigned) __attribute__((noplt));' >noplt.h
expect_equal "$(inlined 0.afdo -include noplt.h)" plain

expect_empty "$(inlined 0.afdo -fno-plt "$ARG-inline-exported=off")"
"$CC" -O2 -fPIC "$PLUGIN" "$ARG-profile=0.afdo" "$ARG-dump=work" -include noplt.h -c library.c 2>dumped
expect_match dumped 'may inline plain unless it is interposed'
expect_match dumped 'could inline counter with -fno-plt'

# A call that is not inlined after all keeps its lazy binding.
"$CC" -O2 -fPIC "$PLUGIN" "$ARG-profile=0.afdo" --param=max-inline-insns-auto=0 \
    "$ARG-inline-exported=on" -fno-inline-small-functions -c library.c
expect_no_match <(readelf -rW library.o) 'GOTPCREL.* (plain|counter)'
