/* Inlined functions with internal linkage, many of which share their bare name. */
// clang-format off
static volatile unsigned sink;
static volatile unsigned rounds = 240;

#define INLINE __attribute__((always_inline))

namespace {
struct Meter {
    INLINE explicit Meter(unsigned round)
    {
        if (round % 2 == 0)
            sink = 1; /* constructor */
    }
    INLINE ~Meter()
    {
        if (++sink == 0)
            sink = 2; /* destructor */
    }
    INLINE void add(unsigned round)
    {
        if (round % 3 == 0)
            sink = 3; /* first overload */
    }
    INLINE void add(unsigned round, int)
    {
        if (round % 4 == 0)
            sink = 4; /* second overload */
    }
    INLINE void operator<<(unsigned round)
    {
        if (round % 5 == 0)
            sink = 5; /* operator */
    }
};
}

template <unsigned N> INLINE static inline void every(unsigned round)
{
    if (round % N == 0)
        sink = N; /* template */
}

int main()
{
    auto early = [](unsigned round) INLINE {
        if (round % 10 == 0)
            sink = 6; /* first lambda */
    };
    auto late = [](unsigned round) INLINE {
        if (round % 12 == 0)
            sink = 7; /* second lambda */
    };
    for (unsigned round = 0; round < rounds; round++) {
        Meter meter(round);
        sink = round; /* new */
        meter.add(round);
        meter.add(round, 0);
        meter << round;
        every<6>(round);
        every<8>(round);
        early(round);
        late(round);
    }
}
