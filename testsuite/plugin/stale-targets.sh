#!/usr/bin/env bash
# The old target of an indirect call is called directly only if today's function of that name can be.
. "$ROOT/testsuite/plugin/plugin.bash"

cat >caller.c <<'END'
extern int (*volatile call)(int *, int);
__attribute__((noipa)) int run(void)
{
    int sum = 0;
    for (int turn = 0; turn < 30000000; turn++)
        sum = call(&turn, sum);
    return sum;
}
int main(void) { return run() == 1; }
END

# release DEFINITION: writes callee.c, and both.c with the caller too
release() {
    echo "$1 int (*volatile call)(int *, int) = (int (*)(int *, int))tick;" >callee.c
    cat callee.c caller.c >both.c
}

# expect_promotion yes|no DEFINITION
expect_promotion() {
    local sources found
    release "$2"
    for sources in both.c "-flto callee.c caller.c"; do
        # shellcheck disable=SC2086 # several words
        "$CC" -O2 -fchecking=2 "$PLUGIN" "$ARG-profile=p.afdo" $sources -o fitted 2>said
        expect_no_match said 'warning|error'
        body_of fitted run >run.s
        found=$(grep -q '<tick' run.s && echo yes || echo no)
        [ "$found" = "$1" ] || fail "promoted: $found, from $sources with $2"
    done
}

body='(int *turn, int sum) { return sum + 3; }'
release "int tick$body"
train p.afdo "$CC" -O2 both.c

expect_promotion yes "int tick$body"
expect_promotion yes 'unsigned tick(void *turn, unsigned sum) { return sum + 3; }'
expect_promotion no 'int tick(int *turn, double sum) { return sum + 3; }'
expect_promotion no 'struct wide { long parts[4]; } tick(int *turn, int sum) { return (struct wide){{sum}}; }'
expect_promotion no 'int tick(int *turn, int sum, ...) { return sum + 3; }'
for attribute in 'error("no")' 'warning("no")' returns_twice 'section(".text.exit")' ms_abi; do
    expect_promotion no "__attribute__(($attribute)) int tick$body"
done
expect_promotion no "extern __attribute__((always_inline, target(\"avx2\"))) inline int tick$body"
expect_promotion no \
    '__attribute__((interrupt, target("general-regs-only"))) void tick(void *frame, unsigned long code) {}'

# A pointer may promise that its function is const.
release "int tick$body"
sed -i 's/int (\*volatile call)(int \*, int)/& __attribute__((const))/' both.c
"$CC" -O2 -w "$PLUGIN" "$ARG-profile=p.afdo" -c both.c

# Nor is a function that exists only to be inlined made to exist on its own.
stir='sum = sum * 3 + (sum >> 7); sum ^= sum >> 3;'
for kind in inline 'static inline'; do
    cat - caller.c >both.c <<END
$kind int tick(int *turn, int sum)
{
    __asm__ volatile("" : "+r"(sum) : "i"(sum));
    $stir $stir $stir $stir $stir $stir
    return sum;
}
int user(int *turn) { return tick(turn, 1) + tick(turn, 2); }
int next(int *turn, int sum) { return sum + 3; }
int (*volatile call)(int *, int) = next;
END
    "$CC" -O2 "$PLUGIN" "$ARG-profile=p.afdo" both.c -o fitted
    nm fitted >symbols
    expect_no_match symbols tick
done
