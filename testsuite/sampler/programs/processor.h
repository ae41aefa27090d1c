/* What the test programs must know of the processor and its kernel. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

enum {
    LARGEST_PAGE = 65536,
#ifdef __aarch64__
    LEAST_SIGNAL_STACK = 5120, /* that the kernel takes */
    USUAL_SIGNAL_FRAME = 5120
#else
    LEAST_SIGNAL_STACK = 2048,
    USUAL_SIGNAL_FRAME = 3584
#endif
};

/* Writes a function that returns VALUE. */
static inline void put_function(unsigned char *code, uint8_t value)
{
#ifdef __aarch64__
    const uint32_t instructions[] = {0x52800000 | value << 5, 0xd65f03c0}; /* mov w0, #N; ret */
#else
    const uint8_t instructions[] = {0xb8, value, 0, 0, 0, 0xc3}; /* mov $N, %eax; ret */
#endif
    memcpy(code, instructions, sizeof instructions);
    __builtin___clear_cache((char *)code, (char *)code + sizeof instructions);
}
