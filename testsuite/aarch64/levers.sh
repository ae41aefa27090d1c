#!/usr/bin/env bash
# The order of bursts is read on AArch64 as on x86-64, and the plugin's own optimisations either
# work there or stay off.
. "$ROOT/testsuite/plugin/plugin.bash"
. "$ROOT/testsuite/aarch64/aarch64.bash"

# count_in ELF FUNCTION REGEX: how many instructions match
count_in() {
    "${ARM_BINUTILS}objdump" --no-show-raw-insn --disassemble="$2" "$1" |
        awk -v pattern="$3" '$0 ~ pattern { count++ } END { print count + 0 }'
}

# Each way in which GCC prints a selection.  Their first arms run one time in 16.
cat >selections.c <<'END'
#define SELECT(name, rare, usual) \
    __attribute__((noipa)) unsigned name(unsigned key, unsigned value) { \
        unsigned result; \
        if (key < 16) result = rare; else result = usual; \
        return result; \
    }
SELECT(selects, value + 7, value * 8)
SELECT(increments, value + 1, key)
SELECT(inverts, ~value, key)
SELECT(negates, -value, key)
SELECT(or_one, value ^ key, 1)
SELECT(or_all, value ^ key, -1)
__attribute__((noipa)) unsigned sum(const unsigned *values, unsigned count)
{
    unsigned total = 0;
    for (unsigned place = 0; place < count; place++)
        total += values[place] ^ 5;
    return total;
}
unsigned values[32];
int main(void)
{
    unsigned total = 0;
    for (unsigned long state = 1, round = 0; round < 1500000; round++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        total += selects(state >> 56, total) + increments(state >> 48 & 255, total);
        total += inverts(state >> 40 & 255, total) + negates(state >> 32 & 255, total);
        total += or_one(state >> 28 & 255, total) + or_all(state >> 36 & 255, total);
        total += sum(values, 6);
    }
    __builtin_printf("%u\n", total);
}
END
arm_cc -O2 "$ARM_PLUGIN" selections.c -o selections
arm_record selections.afdo ./selections >/dev/null
for function in selects increments inverts negates or_one or_all; do
    expect_equal "$(count_in selections $function '\tcs(el|inc|inv|neg)\t')" 1
    arm_cc -O2 "$ARM_PLUGIN" "$ARG-profile=selections.afdo" "$ARG-dump=$function" \
        -c selections.c 2>dump
    expect_match dump 'mispredicted: [0-9.]+%, as a move'
    read -r rare usual < <(sed -n 's/^  block 1 .* to 2: \([0-9]*\), 3: \([0-9]*\)$/\1 \2/p' dump)
    expect_true "$usual > 8 * $rare && $usual < 30 * $rare"
done
staleprof show --function=sum selections.afdo >shown
expect_match shown 'with a trip count up to 8'

# A move where the branch is random, and a branch where it is not, from a profile of x86-64.
mkdir short
sed 's/ROUNDS = 3000/ROUNDS = 20/' "$PROGRAMS/choices.c" >short/choices.c
train choices.afdo "$CC" -O2 "$PROGRAMS/choices.c"
arm_cc -O2 -fchecking=2 "$ARM_PLUGIN" "$ARG-profile=choices.afdo" "$PROGRAMS/choices.c" -o choices
for function in heavy_noise light_noise; do
    expect_true "$(count_in choices $function '\tcsel\t') > 0"
done
for function in heavy_pattern light_pattern; do
    expect_equal "$(count_in choices $function '\tcsel\t')" 0
done
arm_cc -O2 "$ARM_PLUGIN" "$ARG-profile=choices.afdo" short/choices.c -o chosen
"$CC" -O2 short/choices.c -o native
expect_same_output arm_run ./chosen -- ./native

# Handlers test for the next case.  A table keeps its one jump, and computed gotos are copied.
machine=$PROGRAMS/stack-machine.c
jumps=(--param=case-values-threshold=4 -DROUNDS=1000000)
arm_cc -O2 "${jumps[@]}" "$ARM_PLUGIN" "$machine" -o machine
arm_record machine.afdo ./machine >/dev/null
staleprof show --function=run machine.afdo >shown
expect_match shown '^    after the case from block 2 to 5: [0-9]+ to 6$'
arm_run ./machine 7 >expected
for flags in '-g -fcompare-debug' '-flto -fPIC' '-mharden-sls=all -mcmodel=tiny'; do
    # shellcheck disable=SC2086 # several flags
    arm_cc -O2 "${jumps[@]}" $flags -fchecking=2 "$ARM_PLUGIN" "$ARG-profile=machine.afdo" \
        "$machine" -o tuned
    arm_run ./tuned 7 | cmp - expected
    expect_equal "$(count_in tuned run '\tbr\t')" 1
    expect_true "$(count_in tuned run '\tb\\.(eq|ne)\t') > $(count_in machine run '\tb\\.(eq|ne)\t')"
    "$BUILD/testsuite/bench/disassemble" functions tuned >verdicts
    expect_match verdicts '^run: understood$'
done
train_exactly threaded.afdo "$CC" -O2 -DTHREADED -DROUNDS=1000 "$machine"
arm_cc -O2 -DTHREADED -fchecking=2 "$ARM_PLUGIN" "$ARG-profile=threaded.afdo" "$machine" -o threaded
expect_true "$(count_in threaded run '\tbr\t') >= 6"
expect_same_output arm_run ./threaded 7 -- ./counting 7

# Padding and the choice of block copies are for x86-64 alone.
for switch in '' "$ARG-padding=off $ARG-block-copies=off"; do
    # shellcheck disable=SC2086 # several flags
    arm_cc -O2 "$ARM_PLUGIN" "$ARG-profile=choices.afdo" $switch -c "$PROGRAMS/choices.c"
    readelf -x .text.hot choices.o | grep 0x >"code${switch:+-off}"
done
cmp code code-off

# A library inlines its own exported function, unless that is interposed, and binds no name sooner.
cat >library.c <<'END'
static int body(int) __attribute__((alias("step"))), real_calls;
__attribute__((noipa)) static char *place(void) { return __builtin_return_address(0); }
__attribute__((weak)) int step(int value)
{
    real_calls += (unsigned long)(place() - (char *)body) < 48;
    return value * 3 + 1;
}
void walk(int count)
{
    int sum = 0;
    while (count--) sum ^= step(count);
    __builtin_printf("%d %d\n", sum, real_calls);
}
END
echo 'void walk(int); int main(void) { walk(100000); }' >walk.c
echo 'int step(int value) { return value == 1 ? 42 : 0; }' >interposer.c
"$CC" -O2 -fPIC -shared "$PLUGIN" "$ARG-exact" library.c -o library.so
"$CC" walk.c ./library.so -o walk
read -r sum _ < <(staleprof record -q -o library.afdo -- ./walk)
arm_cc -O2 -fPIC -shared interposer.c -o interposer.so

# walk_with FLAG...: prints the sum, and how many calls of step() were not inlined
walk_with() {
    arm_cc -O2 -fPIC -shared -fchecking=2 "$ARM_PLUGIN" "$ARG-profile=library.afdo" library.c \
        "${ARM_GUARDED[@]}" "$@" -o library.so 2>link-errors || fail "$(cat link-errors)"
    arm_cc walk.c ./library.so -o walk
    arm_run ./walk
}

expect_equal "$(walk_with -fno-plt)" "$sum 0"
expect_equal "$(walk_with -Wl,-Bsymbolic)" "$sum 1"
expect_equal "$(walk_with -Wl,-Bsymbolic interposer.c)" '42 0'
expect_equal "$(walk_with -Wl,-q)" "$sum 1"
expect_no_match <(readelf -rW library.so) 'GLOB_DAT.* step'
expect_equal "$(arm_run -E LD_PRELOAD=./interposer.so ./walk)" '42 0'
staleprof rewrite --random=1 library.so -o moved.so
mv moved.so library.so
expect_equal "$(arm_run ./walk)" "$sum 1"
