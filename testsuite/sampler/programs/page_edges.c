/* Loops for ever, through a jump, a load and a store that each lie across the end of a page. */
#include <stdint.h>

static struct __attribute__((packed, aligned(4096))) {
    char before[4093];
    volatile uint64_t value;
} edge;

static volatile unsigned odd;

__attribute__((noipa)) static void cross_page(void)
{
    /* The last byte of the jump's distance is on the second page, and is not zero. */
    __asm__ volatile("jmp 2f\n"
                     "1: jmp 3f\n"
                     ".balign 4096, 0xcc\n"
                     ".skip 4092, 0xcc\n"
                     "2: jmp 1b\n"
                     "3:");
}

int main(void)
{
    for (;;) {
        edge.value = edge.value * 6364136223846793005U + 1;
        if (edge.value >> 63)
            cross_page();
        else
            odd++;
    }
}
