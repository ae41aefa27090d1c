/* The static library. */
__attribute__((noinline)) unsigned mix_digits(unsigned long number)
{
    unsigned mixed = 0;
    for (unsigned base = 3; base < 6; base++) {
        for (unsigned long rest = number; rest; rest /= base) {
            if (rest % 61 == 0)
                mixed = mixed * mixed % 1000;
            else
                mixed += rest % base;
        }
    }
    return mixed;
}
