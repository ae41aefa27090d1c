// Two releases of a program, which NEW tells apart.  Between them functions are renamed, edited,
// rewritten, removed and added.
extern "C" int printf(const char *, ...);

#define KEEP __attribute__((noinline))

#ifdef NEW
#define collatz hailstones
#define digits digit_sum
typedef unsigned long number;
#else
typedef unsigned number;
#endif

static volatile unsigned sink;

static inline unsigned mix(unsigned value)
{
    if (value % 16 == 0)
        sink = value;
    return value * 2654435761U >> 7;
}

KEEP static unsigned collatz(unsigned value)
{
    unsigned steps = 0;
    for (value = value % 32 + 1; value > 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

KEEP unsigned digits(unsigned value)
{
#ifdef NEW
    value ^= 1;
#endif
    unsigned sum = 0;
    for (value %= 1000; value; value /= 10) {
        if (value % 10 > 6)
            sink = sum;
        else if (sum == 4)
            sink = value << 2;
        sum += value % 10;
    }
    return sum;
}

KEEP unsigned widened(number value)
{
    while (value % 5)
        sink = (unsigned)value++;
    return (unsigned)value;
}

KEEP unsigned edited(unsigned value)
{
    unsigned state = mix(value);
    switch (value % 8) {
#ifdef NEW
    case 5:
        state ^= widened(value) * 37;
        break;
#endif
    case 0:
    case 1:
        state += sink >> 3;
        break;
#ifndef NEW
    case 5:
        state ^= widened(value) * 31;
        break;
#endif
    default:
        sink = state;
    }
#ifdef NEW
    if (state == 0xfffffff1)
        printf("rare\n");
    if (value % 3 != 0)
        return state / 2 + sink;
    return mix(state);
#else
    if (value % 3 == 0)
        return mix(state);
    return state / 3 + sink;
#endif
}

KEEP unsigned rewritten(unsigned value)
{
#ifdef NEW
    return (unsigned)(value * 0.5);
#else
    for (unsigned bit = 0; bit < 3; bit++)
        if (value >> bit & 1)
            sink = bit;
    return value;
#endif
}

#ifdef NEW
KEEP void added()
{
    printf("added\n");
}
#endif

KEEP unsigned idle(unsigned value)
{
    return value * sink;
}

static unsigned (*volatile action)(unsigned) = collatz;

int main()
{
    unsigned sum = 0;
    for (unsigned value = 0; value < 2000000; value++)
        sum += action(value) + digits(value) + edited(value) + rewritten(value);
    printf("%u\n", sum);
}
