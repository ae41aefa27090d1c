#!/usr/bin/env bash
# A table of label differences still assembles when one of its labels is cold.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >table.c <<'END'
#define BODY(jump)                                                \
    unsigned sum = 0, steps = 6, code;                            \
next:                                                             \
    if (!steps--)                                                 \
        return sum;                                               \
    code = value == -1u ? 2 : (value + steps) % 2;                \
    goto *(jump);                                                 \
add:                                                              \
    sum += value;                                                 \
    goto next;                                                    \
triple:                                                           \
    sum *= 3;                                                     \
    goto next;                                                    \
never:                                                            \
    __builtin_printf("%u\n", sum);                                \
    goto next
__attribute__((noinline)) unsigned relative(unsigned value)
{
    static const int table[] = {0, (char *)&&triple - (char *)&&add, (char *)&&never - (char *)&&add};
    BODY((char *)&&add + table[code]);
}
__attribute__((noinline)) unsigned absolute(unsigned value)
{
    static void *const table[] = {&&add, &&triple, &&never};
    BODY(table[code]);
}
int main(int count, char **arguments)
{
    unsigned sum = 0;
    for (unsigned value = count; value < 100000; value++)
        sum += relative(value) + absolute(value);
    __builtin_printf("%u\n", sum);
}
END
for language in c c++; do
    train_exactly p.afdo "$CC" -O2 -x "$language" table.c
    for lto in -flto -fno-lto; do
        "$CC" -O2 "$lto" -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" -x "$language" table.c -o table
        expect_equal "$(./table)" "$(cat counting.out)"
    done
    nm table >symbols
    expect_match symbols 'absolute.*\.cold'
done
