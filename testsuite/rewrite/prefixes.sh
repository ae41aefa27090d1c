#!/usr/bin/env bash
# What a compiler puts just before an entry stays there: a type's hash, or nops to be patched.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "its compiler flags"

cat >patchable.c <<'END'
#include <stdio.h>
extern unsigned char *__start___patchable_function_entries[], *__stop___patchable_function_entries[];
__attribute__((patchable_function_entry(7, 3), noipa)) int traced(int value) { return value + 1; }
int main(void)
{
    for (unsigned char **site = __start___patchable_function_entries;
         site < __stop___patchable_function_entries; site++)
        printf("%lx %d\n", *(long *)*site & 0xffffffffffffff, *site + 3 == (void *)traced);
    return traced(-1);
}
END
for flags in '-pie -Wl,-q' '-fno-pie -no-pie -Wl,-q' -pie '-fno-pie -no-pie'; do
    read -ra words <<<"$flags"
    "$CC" -O2 -fcf-protection=none patchable.c "${words[@]}" -o app
    shuffle app
    expect_match expected '^90909090909090 1$'
    expect_pinned . traced
done

need_programs clang-19
while read -ra flags; do
    echo "${flags[*]}"
    clang-19 -O2 "$PROGRAMS/calls.c" "${flags[@]}" -o app
    shuffle app
    expect_pinned . halve grow flip
done <<'END'
-fsanitize=kcfi
-fsanitize=kcfi -Wl,-q -fno-asynchronous-unwind-tables
-fsanitize=kcfi -Wl,-q -fpatchable-function-entry=3,3
-fsanitize=function -fsanitize-trap=function -Wl,-q
-fsanitize=kcfi -Wl,-q
END
expect_mended app runs 'a prefix parted from its entry'
