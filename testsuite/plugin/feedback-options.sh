#!/usr/bin/env bash
# GCC's FDO passes run on annotated functions only, and not if the user turned them off.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >loops.c <<'END'
#define SCALE(name)                                             \
    __attribute__((noipa)) void name(int *to, int *from, int n) \
    {                                                           \
        for (int i = 0; i < n; i++)                             \
            to[i] = from[i] * 5 + __LINE__;                     \
    }
SCALE(trained)
#ifdef NEW
SCALE(unknown)
#endif
int a[1000], b[1000];
int main(void)
{
    for (int round = 0; round < 1000; round++)
        trained(a, b, 1000);
}
END
train_exactly p.afdo "$CC" -O2 loops.c
"$CC" -O2 -DNEW -c loops.c -o plain.o
"$CC" -O2 -DNEW -c loops.c "$PLUGIN" "$ARG-profile=p.afdo" -fopt-info-vec=vectorised
expect_match vectorised 'loops.c:7:.*loop vectorized'
expect_no_match vectorised 'loops.c:9:'
expect_equal "$(nm -S loops.o | awk '/unknown/ { print $2 }')" "$(nm -S plain.o | awk '/unknown/ { print $2 }')"

for refusal in -fno-tree-vectorize -fno-tree-loop-vectorize; do
    : >refused
    "$CC" -O2 -c loops.c "$PLUGIN" "$ARG-profile=p.afdo" "$refusal" -fopt-info-vec=refused
    expect_no_match refused 'loop vectorized'
done
