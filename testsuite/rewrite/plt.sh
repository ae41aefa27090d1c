#!/usr/bin/env bash
# Hot calls skip the PLT, and the dynamic linker binds, interposes and audits them as before.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its auditor is for that processor; aarch64/rewrite-kinds has the other"

cat >work.cc <<'END'
#include <stdio.h>
#include <stdlib.h>
extern "C" unsigned stir(unsigned), seldom(unsigned), missing(unsigned);
extern "C" int run()
{
    unsigned sum = seldom(1);
    for (unsigned turn = getenv("LONG") ? 30000000 : 3; turn; turn--) {
        try {
            sum += stir(turn) ^ stir(sum | 2);
        } catch (unsigned thrown) {
            sum += thrown;
        }
    }
    return printf("%u\n", getenv("NEVER") ? missing(sum) : sum) < 0;
}
END
cat >stir.cc <<'END'
extern "C" unsigned stir(unsigned value) { return value == 1 ? throw value : value * FACTOR; }
extern "C" unsigned seldom(unsigned value) { return value; }
END
cat >auditor.c <<'END'
#define _GNU_SOURCE
#include <link.h>
#include <string.h>
#include <unistd.h>
unsigned la_version(unsigned version) { return version; }
unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) { return LA_FLG_BINDTO | LA_FLG_BINDFROM; }
Elf64_Addr la_x86_64_gnu_pltenter(Elf64_Sym *symbol, unsigned number, uintptr_t *from, uintptr_t *to,
    La_x86_64_regs *registers, unsigned *flags, const char *name, long *frame_size)
{
    return strcmp(name, "stir") || write(1, "entered\n", 8) ? symbol->st_value : 0;
}
END
"$CXX" -O2 -fPIC -c work.cc
"$CXX" -O2 -fPIC -shared -DFACTOR=3 stir.cc -o libstir.so
"$CXX" -O2 -fPIC -shared -DFACTOR=5 stir.cc -o other.so
"$CC" -fPIC -shared auditor.c -o auditor.so
"$CXX" -shared work.o ./libstir.so -Wl,-q,-soname,libwork.so -o libwork.so
"$CC" "$PROGRAMS/main.c" libwork.so -Wl,--allow-shlib-undefined -o app
LONG=1 LD_LIBRARY_PATH=. staleprof record -q --overhead=25 -o p.afdo -- ./app >/dev/null
echo 'unsigned missing(unsigned value) { return value; }' | "$CC" -fPIC -shared -x c - -o libmissing.so

# behaviour DIRECTORY
behaviour() {
    LD_LIBRARY_PATH=$1 ./app
    LD_LIBRARY_PATH=$1 LD_PRELOAD=./other.so ./app
    LD_LIBRARY_PATH=$1 LD_AUDIT=./auditor.so ./app
}

# calls_of_stir: how many still go to the PLT
calls_of_stir() {
    objdump -d new/libwork.so | grep -cE 'call.*<stir[@$]plt>' || true
}

mkdir old new
for linker in "${LINKERS[@]}"; do
    # With lazy binding, a function that is never called need not exist.
    for flags in -Wl,-z,lazy '-Wl,-z,now ./libmissing.so'; do
        # shellcheck disable=SC2086 # several words
        link_with "$linker" "$CXX" -shared work.o ./libstir.so $flags -o old/libwork.so
        staleprof rewrite old/libwork.so -o new/libwork.so --data=p.afdo 2>messages
        expect_no_match messages 'would have'
        expect_same_output behaviour old -- behaviour new
        expect_match second-output entered
        # Its entries pass a number in a register.
        [ "$linker" != mold ] || continue
        expect_equal "$(calls_of_stir)" 0
        expect_match <(objdump -d new/libwork.so) 'call.*<missing@plt>'
    done
done

staleprof rewrite libwork.so -o new/libwork.so --data=p.afdo --plt=none
expect_equal "$(calls_of_stir)" 2
expect_caught libwork.so slots 'another address in an instruction'
