# A package of several binaries, recorded once.  "app" calls libhot and the static common.c, and
# loads libidle without calling it.  "tool" has common.c too, and like extra.so never runs.
# shellcheck shell=bash
# shellcheck source=testsuite/matching/matching.bash
. "$ROOT/testsuite/matching/matching.bash"

cat >twice.h <<'E'
#include "work.h"
static inline unsigned twice(unsigned value) { return value > 9 ? 2 * value : value; }
unsigned collatz(unsigned), digits(unsigned), bits(unsigned);
E
source_file() { printf '%s\n' '#include "twice.h"' "$2" >"$1"; }
source_file hot.c 'unsigned collatz(unsigned value) { COLLATZ_BODY(twice(value)); }'
source_file common.c 'unsigned digits(unsigned value) { DIGITS_BODY(twice(value)); }'
source_file bits.c 'unsigned bits(unsigned value) { BITS_BODY(value); }'
source_file idle.c 'int idle(int value) { return value > 3 ? value * 5 : value - 1; }'
source_file extra.c 'unsigned extra(const char *text) { return twice(collatz(atoi(text))); }'
source_file tool.c 'int main(int count, char **words) { return !puts(words[digits(count) % 1]); }'
source_file app.c 'int main(void) {
    unsigned sum = 0;
    for (unsigned value = 0; value < 3000; value++)
        sum += collatz(value) + digits(value) + bits(value);
    printf("%u\n", sum);
}'

# build_package TREE FLAG...: with the sources of app and libhot in IN_APP and IN_LIBRARY
build_package() {
    local tree=$1 compile=("$CC" -O2 -fPIC '-Wl,-q' "$PLUGIN" "${@:2}")
    mkdir -p "$tree"/{bin,lib}
    "${compile[@]}" -shared "${IN_LIBRARY[@]}" -o "$tree/lib/libhot.so"
    "${compile[@]}" -shared idle.c -o "$tree/lib/libidle.so"
    "${compile[@]}" -shared extra.c -o "$tree/lib/extra.so"
    "${compile[@]}" tool.c common.c -o "$tree/bin/tool"
    # shellcheck disable=SC2016 # for the dynamic linker
    "${compile[@]}" "${IN_APP[@]}" -L"$tree/lib" -Wl,--no-as-needed -lhot -lidle \
        '-Wl,-rpath,$ORIGIN/../lib' -o "$tree/bin/app"
}

IN_APP=(app.c common.c bits.c)
IN_LIBRARY=(hot.c)
build_package old "$ARG-exact"
staleprof record -q -o old.afdo -- old/bin/app >expected
build_package root "$ARG-profile=old.afdo"
