// Throws through a frame with a destructor, again and again.
#include "work.h"

static uint64_t total = 1;

struct working {
    ~working()
    {
        total = work(total, 2000);
    }
};

KEEP void fail(int round)
{
    working until_the_throw;
    throw round;
}

int main()
{
    for (int round = 0; round < 10000; round++) {
        try {
            fail(round);
        } catch (int thrown) {
            total += thrown;
        }
    }
    printf("%llx\n", static_cast<unsigned long long>(total));
}
