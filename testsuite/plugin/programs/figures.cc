// Templates, inline functions, virtual calls, lambdas and exceptions.
#include <cstdio>

namespace
{

struct too_large {
    long area;
};

struct guard {
    long &count;
    ~guard()
    {
        count++;
    }
};

} // namespace

struct figure {
    virtual long area(long scale) const = 0;
    virtual ~figure() = default;
};

template <int sides> struct polygon : figure {
    long area(long scale) const override
    {
        if (scale % 50021 == 50020)
            throw too_large{scale};
        return scale * sides % 1009;
    }
};

template <class action> inline void repeat(long times, action act)
{
    for (long turn = 0; turn < times; turn++)
        act(turn);
}

const figure *figures[] = {new polygon<3>, new polygon<4>};

int main()
{
    long sum = 0;
    long calls = 0;
    repeat(20000000, [&](long turn) {
        guard counted{calls};
        try {
            sum += figures[turn % 32 == 0]->area(turn);
        } catch (const too_large &failure) {
            sum -= failure.area % 7;
        }
    });
    std::printf("%ld %ld\n", sum, calls);
}
