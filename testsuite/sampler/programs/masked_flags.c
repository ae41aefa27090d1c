/* Divides by zero only in elements that a mask leaves out, and then looks for the exception. */
#include <immintrin.h>

static volatile unsigned long counts[2];

__attribute__((noipa)) static void quiet(void)
{
    counts[0]++;
}

__attribute__((noipa)) static void raised(void)
{
    counts[1]++;
}

int main(void)
{
    __m512 divisors = _mm512_maskz_mov_ps(1, _mm512_set1_ps(1));
    for (long round = 0; round < 5000000; round++) {
        __m512 values = _mm512_set1_ps(1);
        __asm__ volatile("vdivps %1, %0, %0%{%2%}"
                         : "+v"(values)
                         : "v"(divisors), "Yk"((__mmask16)1));
        if (_mm_getcsr() & _MM_EXCEPT_DIV_ZERO)
            raised();
        else
            quiet();
    }
    return counts[1] != 0;
}
