/* Counts that are known by line offset; NAME() lets several copies be linked together. */
// clang-format off
#ifndef NAME
#define NAME(name) name
#endif

static volatile int sink;
static volatile int rounds = 200;

static inline __attribute__((always_inline)) void leaf(int value)
{
    sink = value;
}

static inline __attribute__((always_inline)) void middle(int value)
{
    leaf(value);
    if (value % 4 == 0)
        leaf(value + 7);
}

__attribute__((noinline, used)) void NAME(rare)(int value)
{
    if (value + sink < 0)
        sink = 1;
    sink = value;
}

__attribute__((noinline, used)) void NAME(never)(void)
{
    sink = 5;
}

__attribute__((noinline, used)) void NAME(loop)(void)
{
    for (int round = 0; round < rounds; round++) {
        middle(round);
        if (round % 10 == 0)
            NAME(rare)(round);
    }
}

#ifndef WITHOUT_MAIN
int main(void)
{
    NAME(loop)();
    return 0;
}
#endif
