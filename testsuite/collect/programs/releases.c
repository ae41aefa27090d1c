/* A program in two releases.  The one made with -DNEW has a renamed function, a new one, and more
 * code in the others.  Branches go against the compiler's guesses. */
#ifdef NEW
#define checksum digest
#endif

#define KEEP __attribute__((noipa))

static volatile int sink;
static volatile int rounds = 300;

KEEP static void note(int value)
{
    sink = value;
}

KEEP static void warn(int value)
{
    sink = -value;
}

KEEP void dormant(int value)
{
    note(value * 3);
    warn(value);
}

/* Its branch goes one way in the first caller, and the other way in the second. */
static inline __attribute__((always_inline)) void report(int value)
{
    if (value & 1024)
        warn(value);
    else
        note(value);
    sink = 0;
}

KEEP static unsigned checksum(unsigned value)
{
    unsigned sum = 17;
    while (value) {
        if (value % 8 == 7)
            warn((int)sum);
        else
            sum = sum * 31 + value;
        value /= 8;
    }
    note((int)sum);
    return sum;
}

#ifdef NEW
KEEP static void novel(int value)
{
    sink = value / 7;
}
#endif

KEEP static void step(int round)
{
#ifdef NEW
    sink = round * round + 11;
    if (sink == -5)
        dormant(sink);
#endif
    switch (round % 16) {
    case 0:
        note(1);
        break;
    case 1:
        warn(2);
        sink = 4;
        break;
    case 2:
        sink = (int)checksum((unsigned)round);
        break;
    case 3:
        sink ^= 9;
        break;
    case 4:
        sink += 77;
        break;
    default:
        sink = (int)checksum((unsigned)round * 5) + 1;
#ifdef NEW
        novel(round);
#endif
    }
    if (round < 0)
        dormant(round);
    report(round);
    if (round % 3)
        report(round + 1024);
}

int main(void)
{
    for (int round = 0; round < rounds; round++)
        step(round);
    return 0;
}
