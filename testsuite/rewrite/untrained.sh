#!/usr/bin/env bash
# Functions that the training missed keep their instructions in order, and stay as aligned as the
# compiler made them and their loops, also when the new code needs more room than the old.
. "$ROOT/testsuite/rewrite/rewrite.bash"
need_x86 "the names of its instructions"

{
    echo 'volatile unsigned sink;'
    for number in $(seq 40); do
        echo "__attribute__((noipa)) void missed$number(unsigned count) {
                  if (count == $number) sink = 0;
                  for (unsigned step = 0; step < count; step++) sink += step * $number; }"
    done
    echo '__attribute__((noipa)) void trained(unsigned step) {'
    for number in $(seq 60); do
        echo "if (__builtin_expect(step == 1000000000 + $number, 1)) { sink *= $number; sink ^= step; sink++; }"
        echo 'sink++;'
    done
    echo '}'
    echo 'int puts(const char *);'
    echo 'int main(int count, char **arguments) {'
    echo '    for (unsigned step = 0; step < 1500000; step++) trained(step);'
    echo "    if (count > 9) { $(printf 'missed%d(count); ' $(seq 40)) }"
    echo '    return puts("done") < 0; }'
} >app.c

# shape FILE NAME ALIGNMENT: the mnemonics, and how the entry and the loop's head are aligned
shape() {
    local address mnemonic target entry
    while read -r address mnemonic target _; do
        address=$((0x${address%:}))
        : "${entry:=$address}"
        [[ $mnemonic =~ ^(nop.*|cs|data16|xchg)$ ]] || echo "$mnemonic"
        [[ $mnemonic != j* || $mnemonic == jmp ]] || ((0x$target > address)) ||
            echo "loop $((0x$target % $3))"
    done < <(objdump -d --no-show-raw-insn --disassemble="$2" "$1" | grep -E '^ +[0-9a-f]+:')
    echo "entry $((entry % $3))"
}

for alignment in 16 32 64; do
    "$CC" -O2 -falign-functions=$alignment -falign-loops=$alignment -fno-reorder-blocks-and-partition \
        app.c -Wl,-q -o app
    staleprof record -q --overhead=50 -o app.afdo -- ./app >/dev/null
    staleprof rewrite app -o app.new --data=app.afdo
    expect_same_run app app.new
    expect_match <(nm app.new) 'trained\.cold'
    for number in 1 2 7 18 29 40; do
        shape app "missed$number" $alignment >before
        expect_match before '^loop 0$'
        expect_equal "$(shape app.new "missed$number" $alignment | xargs)" "$(xargs <before)"
    done
done
