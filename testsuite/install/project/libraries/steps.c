/* The shared library. */
unsigned count_steps(unsigned long number)
{
    unsigned steps = 0;
    for (; number != 1; steps++) {
        if (number % 8 == 0)
            number /= 8;
        else
            number = number % 2 ? 3 * number + 1 : number / 2;
    }
    return steps;
}
