#!/usr/bin/env bash
# An address that counts from a symbol of the linker is not taken for that of the function which
# happens to lie there, and loads through the GOT reach the same things, relaxed or not.
. "$ROOT/testsuite/rewrite/rewrite.bash"

cat >marks.c <<'END'
#include <stdio.h>
extern char __executable_start[], etext[];
int shared_value = 42;
__attribute__((noipa)) int callee(int value) { return value & 1 ? shared_value : value * 3; }
__attribute__((noipa)) char *mark(void) { return __executable_start + OFFSET; }
char *volatile stored = __executable_start + OFFSET;
int main(void)
{
    int (*volatile pointer)(int) = callee;
    char *volatile start = __executable_start;
    printf("%td %td %td\n", mark() - start, stored - start, etext - start);
    printf("%d %d %d\n", pointer(1), callee(2), pointer == callee);
}
END
while read -ra flags; do
    echo "${flags[*]}"
    "$CC" -O2 -DOFFSET=0x1000 marks.c "${flags[@]}" -Wl,-q -o app
    offset=$(($(address_of app callee) - $(address_of app __executable_start)))
    "$CC" -O2 -DOFFSET="$offset" marks.c "${flags[@]}" -Wl,-q -o app
    shuffle app
    expect_match expected "^$offset $offset "
done <<'END'
-fno-pie -no-pie
-fPIE -pie
-fPIC -fno-plt -no-pie
-fPIC -fno-plt -no-pie -Wl,--no-relax
-fPIC -fno-plt -pie -Wl,--no-relax
END
