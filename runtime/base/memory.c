#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void (*exhaustion_handler)(void);

void sp_memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

_Noreturn static void report_exhaustion(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *sp_memory_allocate(size_t count, size_t item_size)
{
    void *memory = calloc(count ? count : 1, item_size ? item_size : 1);
    if (!memory)
        report_exhaustion();
    return memory;
}

void *sp_memory_resize(void *memory, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        report_exhaustion();
    void *resized = realloc(memory, size ? size : 1);
    if (!resized)
        report_exhaustion();
    return resized;
}

char *sp_memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        report_exhaustion();
    return text;
}
