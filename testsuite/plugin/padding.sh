#!/usr/bin/env bash
# Hot jumps stay off 32-byte lines wherever the function lands, and nothing else is padded.
. "$ROOT/testsuite/plugin/plugin.bash"
need_x86 "its assembly"

cat >loop.c <<'END'
volatile unsigned state;
__attribute__((noipa)) void hot(unsigned end)
{
    __asm__ volatile(".fill " SHIFT ", 1, 0x90");
    for (unsigned value = 0; value < end; value++) {
        if (value & state)
            state += value;
        if (state > value)
            state ^= 5;
    }
}
__attribute__((noinline)) void rare(void) { if (state) hot(1); }
int main(void) { state = 3; rare(); hot(1000000); }
END
train_exactly p.afdo "$CC" -O2 -DSHIFT='"0"' loop.c

# fit SHIFT FLAG...
fit() {
    "$CC" -O2 -mtune=generic -fno-align-loops -fno-align-jumps -DSHIFT="\"$1\"" "$PLUGIN" \
        "$ARG-profile=p.afdo" -fno-unroll-loops -fno-peel-loops "${@:2}" loop.c
}

# Counts the conditional jumps that follow the first and touch a line.  The first runs once.
jumps_on_lines() {
    objdump -d --insn-width=16 --disassemble=hot a.out | while IFS=$'\t' read -r place bytes text; do
        [[ $text != j[!m]* ]] || echo $((16#${place//[ :]/} % 32 + $(wc -w <<<"$bytes") >= 32))
    done | awk 'NR > 1 { sum += $1 } END { print sum; exit NR < 2 }'
}

padded=0 plain=0
for shift in 0 3 6 9 12 15 18 21 24 27 30; do
    fit "$shift"
    padded=$((padded + $(jumps_on_lines)))
    fit "$shift" "$ARG-padding=off"
    plain=$((plain + $(jumps_on_lines)))
done
expect_equal "$padded" 0
expect_true "$plain > 0"

fit 0 -S -fchecking=2 -fcompare-debug
expect_match loop.s 'p2align 5,,'
sed -n '/^rare:/,/\.size/p' loop.s >rare.s
expect_match rare.s 'hot'
expect_no_match rare.s 'p2align 5,,'
for flag in -mtune=znver2 -mtune=icelake-server -Os -fsplit-stack; do
    fit 0 -S "$flag"
    expect_no_match loop.s 'p2align 5,,'
done

# The rewriter pads for the new addresses, so the old no-ops would only cost time.
# Those after a jump or return are never run.
no_ops() {
    objdump -d --no-show-raw-insn --disassemble=hot "$1" |
        awk '/nop[lw]|xchg +%ax,%ax/ { sum += !is_gap; next } { is_gap = $2 ~ /^(jmp|ret)/ }
            END { print sum + 0 }'
}
padded=0 rewritten=0
for shift in 0 6 12 18 24; do
    fit "$shift" -Wl,-q
    staleprof rewrite a.out -o moved --random=1 2>/dev/null
    ./moved
    padded=$((padded + $(no_ops a.out)))
    rewritten=$((rewritten + $(no_ops moved)))
done
expect_true "$padded > 0"
expect_equal "$rewritten" 0

# The processor that recorded decides, unless the argument does.
fit_sampled() {
    fit 0 -S "$ARG-profile=$1" "${@:2}" 2>notes || return
    grep -q 'p2align 5,,' loop.s && echo true || echo false
}
sed 's/hot(1000000)/hot(100000000)/' loop.c >long.c
train here.afdo "$CC" -O2 -DSHIFT='"0"' long.c
needs_padding=true
! grep -qw sha_ni /proc/cpuinfo || needs_padding=false
expect_equal "$(fit_sampled here.afdo)" $needs_padding
expect_equal "$(fit_sampled here.afdo "$ARG-padding=on")" true
staleprof merge --max-size=1M -o twice.afdo here.afdo here.afdo
expect_equal "$(fit_sampled twice.afdo)" $needs_padding
staleprof merge -o mixed.afdo here.afdo p.afdo
expect_equal "$(fit_sampled mixed.afdo)" true

# expect_choice CHOICE OPTION...: the rewriter follows the plugin, or without it the profile
expect_choice() {
    staleprof rewrite a.out -o by-default "${@:2}"
    staleprof rewrite a.out -o on --padding=on "${@:2}"
    staleprof rewrite a.out -o off --padding=off "${@:2}"
    cmp by-default "$1"
    cmp -s on off || differences=$((differences + 1))
}
differences=0
for shift in 0 9 18 27; do
    fit "$shift" -Wl,-q
    expect_choice on --data=here.afdo
    fit "$shift" -Wl,-q "$ARG-padding=off"
    expect_choice off --data=p.afdo
    "$CC" -O2 -DSHIFT="\"$shift\"" "$PLUGIN" -Wl,-q loop.c
    expect_choice on --data=p.afdo
    expect_choice "$($needs_padding && echo on || echo off)" --data=here.afdo
done
expect_true "$differences >= 4"
