#!/usr/bin/env bash
# Code that runs all the time stays out of the cold section, whatever GCC's passes do to its counts.
. "$ROOT/testsuite/plugin/plugin.bash"

# Three edges bring the same value to "found", so dead-code elimination joins them in a new block,
# with the count of one.  In each of the functions another edge is the one that is taken.
cat >lookup.cc <<'END'
struct node { int kind; struct node *next; };
__attribute__((noipa)) int is_last(struct node *node) { return !node->next; }
#define LOOKUP(name, first_kind, second_kind)                                                     \
    __attribute__((noipa)) struct node *name(struct node *start)                                  \
    {                                                                                             \
        if (start && start->kind == 1) {                                                          \
            struct node *found = start->next;                                                     \
            if (found->kind == first_kind && found->next->kind == second_kind && is_last(found))  \
                found = found->next->next;                                                        \
            if (found->kind == 2)                                                                 \
                return found;                                                                     \
        }                                                                                         \
        return 0;                                                                                 \
    }
LOOKUP(first_fails, 7, 3)
LOOKUP(second_fails, 2, 7)
LOOKUP(third_fails, 2, 3)
int main(void)
{
    struct node third = {3, 0}, second = {2, &third}, first = {1, &second};
    int missed = 0;
    for (int turn = 0; turn < 1000000; turn++)
        missed += !first_fails(&first) + !second_fails(&first) + !third_fails(&first);
    return missed;
}
END
train_exactly p.afdo "$CXX" -O2 lookup.cc
"$CXX" -O2 -c lookup.cc "$PLUGIN" "$ARG-profile=p.afdo"

# The program must still run when all its cold code is made of traps.
objcopy --dump-section .text.unlikely=cold.bin lookup.o
[ -s cold.bin ]
tr '\000-\377' '\314' <cold.bin >traps.bin
objcopy --update-section .text.unlikely=traps.bin lookup.o
"$CXX" lookup.o -o trapped
./trapped
