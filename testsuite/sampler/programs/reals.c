/* reals SECONDS: floating-point loops of very different speeds, each far longer than a burst.
 * They wait on division, on a chain of additions, on the library, on memory, or on nothing. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline)) static double

enum {
    ROUNDS_PER_SECOND = 50,
    BODIES = 96,
    SIDE = 128,
    GRID = 640,
    POINTS = 8192
};

static double position[BODIES][3], speed[BODIES][3];
static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
static double heat[2][GRID][GRID];
static double real[POINTS], imaginary[POINTS];

KERNEL attract(void)
{
    for (int body = 0; body < BODIES; body++) {
        for (int other = 0; other < BODIES; other++) {
            double offset[3];
            double square = 0.01;
            for (int axis = 0; axis < 3; axis++) {
                offset[axis] = position[other][axis] - position[body][axis];
                square += offset[axis] * offset[axis];
            }
            double pull = 1e-3 / (square * sqrt(square));
            for (int axis = 0; axis < 3; axis++)
                speed[body][axis] += offset[axis] * pull;
        }
        for (int axis = 0; axis < 3; axis++)
            position[body][axis] += 1e-2 * speed[body][axis];
    }
    return position[0][0];
}

KERNEL multiply(void)
{
    for (int row = 0; row < SIDE; row++) {
        for (int inner = 0; inner < SIDE; inner++) {
            for (int column = 0; column < SIDE; column++)
                product[row][column] += left[row][inner] * right[inner][column];
        }
    }
    return product[5][7] * 1e-6;
}

KERNEL diffuse(int from)
{
    double(*old)[GRID] = heat[from];
    for (int row = 1; row < GRID - 1; row++) {
        for (int column = 1; column < GRID - 1; column++)
            heat[!from][row][column] = 0.25 * (old[row - 1][column] + old[row + 1][column] +
                                               old[row][column - 1] + old[row][column + 1]);
    }
    return heat[!from][GRID / 2][GRID / 3];
}

KERNEL escape(void)
{
    int total = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double x = 0, y = 0;
            for (int step = 0; step < 100 && x * x + y * y < 4; step++, total++) {
                double next = x * x - y * y + 3.0 * column / SIDE - 2;
                y = 2 * x * y + 2.0 * row / SIDE - 1;
                x = next;
            }
        }
    }
    return total * 1e-6;
}

KERNEL transform(void)
{
    for (int point = 0; point < POINTS; point++) {
        real[point] = point % 17;
        imaginary[point] = 0;
    }
    for (int half = POINTS / 2; half; half /= 2) {
        for (int offset = 0; offset < half; offset++) {
            double cosine = cos(M_PI * offset / half), sine = -sin(M_PI * offset / half);
            for (int low = offset; low < POINTS; low += 2 * half) {
                double x = real[low] - real[low + half], y = imaginary[low] - imaginary[low + half];
                real[low] += real[low + half];
                imaginary[low] += imaginary[low + half];
                real[low + half] = x * cosine - y * sine;
                imaginary[low + half] = x * sine + y * cosine;
            }
        }
    }
    return real[0] * 1e-6;
}

KERNEL integrate(double scale)
{
    double sum = 0;
    for (int step = 1; step < 400000; step++)
        sum += scale / (1 + 1e-11 * step * step);
    return sum * 1e-6;
}

int main(int count, char **arguments)
{
    for (int number = 0; number < 3 * BODIES; number++)
        position[number / 3][number % 3] = sin(number * number);
    for (int number = 0; number < SIDE * SIDE; number++)
        left[number / SIDE][number % SIDE] = right[number % SIDE][number / SIDE] = number % 7;
    for (int number = 0; number < GRID * GRID; number++)
        heat[0][number / GRID][number % GRID] = 1 + number % 13;
    double sum = 0;
    double rounds = (count > 1 ? strtod(arguments[1], NULL) : 1) * ROUNDS_PER_SECOND;
    for (int round = 0; round < rounds; round++) {
        for (int repeat = 0; repeat < 12; repeat++)
            sum += attract();
        for (int repeat = 0; repeat < 4; repeat++)
            sum += diffuse(repeat % 2) + transform();
        sum += multiply() + escape() + integrate(round);
    }
    printf("%.6g\n", sum);
    return 0;
}
