#!/usr/bin/env bash
# A profile does not turn the loop of a freestanding memset into a call of itself.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >own.c <<'END'
__attribute__((noinline)) void *memset(void *to, int value, __SIZE_TYPE__ size)
{
    for (__SIZE_TYPE__ place = 0; place < size; place++)
        ((char *)to)[place] = value;
    return to;
}
char buffer[4096];
int main(int count, char **arguments)
{
    for (int turn = 0; turn < 3000; turn++)
        memset(buffer, turn, 4000 + count);
    return 0;
}
END
train_exactly p.afdo "$CC" -O2 -fno-builtin own.c
for flag in -fno-builtin -ffreestanding; do
    "$CC" -O2 "$flag" "$PLUGIN" "$ARG-profile=p.afdo" own.c -o optimised
    timeout 20 ./optimised
done
