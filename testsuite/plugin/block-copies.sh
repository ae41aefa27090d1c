#!/usr/bin/env bash
# Hot functions copy and clear without "rep", unless the user has chosen; rare ones are as they were.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "its compiler flags"

cat >copies.c <<'END'
int printf(const char *, ...);
struct small { long words[16]; };
struct large { long words[100]; };
__attribute__((noipa)) void clear_small(struct small *to) { *to = (struct small){0}; }
__attribute__((noipa)) void copy_large(struct large *to, struct large *from) { *to = *from; }
__attribute__((noipa)) void rare(struct large *to, struct large *from) { *to = *from; }
int main(int count, char **arguments)
{
    static struct small small;
    static struct large from, to;
    long sum = 0;
    for (int round = 0; round < 100000; round++) {
        small.words[round % 16] = from.words[round % 100] = round;
        clear_small(&small);
        copy_large(&to, &from);
        sum += small.words[round % 16] + to.words[round % 100];
    }
    if (count > 1)
        rare(&to, &from);
    printf("%ld\n", sum);
}
END
train_exactly p.afdo "$CC" -O2 copies.c
"$CC" -O2 -mtune=generic -c copies.c -o plain.o

fit() {
    "$CC" -O2 -mtune=generic "$PLUGIN" "$ARG-profile=p.afdo" "$ARG-padding=off" -fchecking=2 \
        "$@" -c copies.c
}

instructions() {
    body_of "$1" "$2" | cut -s -f 2 | cut -d ' ' -f 1 | grep .
}

fit
"$CC" copies.o -o fitted
expect_same_output ./fitted -- ./counting
body_of copies.o clear_small >small.s
expect_no_match small.s 'rep|memset'
body_of copies.o copy_large >large.s
expect_match large.s memcpy
expect_equal "$(instructions copies.o rare)" "$(instructions plain.o rare)"

for flag in "$ARG-block-copies=off" -ffreestanding; do
    fit "$flag"
    expect_equal "$(instructions copies.o copy_large)" "$(instructions plain.o copy_large)"
done
fit -mstringop-strategy=rep_byte
body_of copies.o copy_large >large.s
expect_match large.s 'rep movs'
