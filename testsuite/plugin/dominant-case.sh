#!/usr/bin/env bash
# A case that takes most runs of a switch is tested before the table, and goes on being so.
. "$ROOT/testsuite/plugin/dispatch.bash"

cat >tags.c <<'END'
#define KEEP __attribute__((noipa))
volatile long seen[8];
#define CASES(type, name)                                                                          \
    KEEP void name(type tag)                                                                       \
    {                                                                                              \
        switch (tag) {                                                                             \
        case -3 ... -1: seen[0]++; break;                                                          \
        case 0: seen[1] += 2; break;                                                               \
        case 1: seen[2] ^= 3;                                                                      \
        case 2: seen[3] -= 5; break;                                                               \
        case 3: case 7: seen[4] += tag; break;                                                     \
        case 4: seen[5] |= seen[1]; break;                                                         \
        case 5: seen[6] += seen[2]; break;                                                         \
        default: seen[7]--;                                                                        \
        }                                                                                          \
    }
CASES(int, one) CASES(int, only) CASES(int, two) CASES(long, range) CASES(signed char, joined)
CASES(int, even) CASES(int, scattered) CASES(int, others) CASES(int, seldom)
CASES(int, halves) CASES(int, thirds)
END
cat >main.c <<'END'
extern volatile long seen[8];
void one(int), only(int), two(int), range(long), joined(signed char);
void even(int), scattered(int), others(int), seldom(int), halves(int), thirds(int);
int main(int count, char **arguments)
{
    for (long turn = 0; turn < (count > 1 ? 1000 : 6000000); turn++) {
        int any = turn % 13 - 4, is_usual = count == 1 && turn % 8;
        one(is_usual ? 5 : any);
        only(count == 1 ? 5 : any);
        two(!is_usual ? any : turn % 5 ? 5 : 4);
        range(is_usual ? -1 - turn % 3 : any);
        joined(is_usual ? 2 : any);
        even(any);
        scattered(is_usual ? 7 : any);
        others(is_usual ? 6 : any);
        halves(count == 1 ? 4 + turn % 2 : any);
        thirds(count > 1 ? any : turn % 3 ? 3 + turn % 3 : 0);
        if (turn < 10)
            seldom(5);
    }
    for (int number = 0; number < 8; number++)
        __builtin_printf("%ld\n", seen[number]);
}
END

"$CC" -O2 -fPIC -c main.c

# The conditional jumps in each function, the range check among them.
tests_in() {
    local name
    for name in one only two range joined even scattered others seldom halves thirds; do
        echo -n "$name $(count_in "$1" "$name" '\tj[^m]') "
    done
}

expected='one 2 only 2 two 3 range 2 joined 2 even 1 scattered 1 others 1 seldom 1 '
expected+='halves 3 thirds 4 '
flags=(-O2 -fno-ipa-icf "$ARG-cold=off" -fno-reorder-blocks-and-partition)
train_exactly truth.afdo "$CC" "${flags[@]}" tags.c main.o
cp truth.afdo 0.afdo
for generation in 1 2; do
    train "$generation.afdo" "$CC" "${flags[@]}" "$ARG-profile=$((generation - 1)).afdo" \
        tags.c main.o
    expect_equal "$(tests_in sampled)" "$expected"
    expect_true "$(edge_overlap truth.afdo "$generation.afdo") > 95"
done

"$CC" "$PLUGIN" "${flags[@]}" "$ARG-profile=truth.afdo" "$ARG-dominant-case=off" tags.c main.o \
    -o off
expect_equal "$(tests_in off)" "${expected//[234]/1}"

check_under_flags truth.afdo "$CC" tags.c main.o

# The test for a range holds for no other value of an enumeration.
cat >enumeration.cc <<'END'
enum kind { A, B, C, D, E, F, G, H };
volatile unsigned sum;
__attribute__((noipa)) void pick(kind which)
{
    switch (which) {
    case A: sum = sum + 1; break;
    case B: sum = sum * 3; break;
    case C: sum = sum ^ 5; break;
    case D: sum = sum / 7; break;
    case E: sum = ~sum; break;
    case F: case G: case H: sum = sum * sum + 9;
    }
}
int main()
{
    for (int turn = 0; turn < 1000; turn++)
        pick(turn % 10 ? G : kind(turn / 10 % 8));
    __builtin_printf("%u\n", sum);
}
END
train_exactly enumeration.afdo "$CXX" -O2 enumeration.cc
"$CXX" -O2 -fstrict-enums -fchecking=2 "$PLUGIN" "$ARG-profile=enumeration.afdo" \
    -fopt-info-optimized=said enumeration.cc -o strict
expect_match said 'first tests for a case'
./strict | cmp - counting.out
