/* Spends its time in the C library's string, number and mathematical functions, whose code
 * depends on the processor. */
#include <math.h>
#include <wchar.h>

#include "work.h"

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

int main(int count, char **arguments)
{
    static char text[2048], copy[2048], words[24][40];
    static wchar_t wide[256];
    uint64_t state = 1;
    double sum = 0;
    for (long round = count > 1 ? strtol(arguments[1], NULL, 10) : 0; round; round--) {
        state = work(state, 8);
        size_t length = (state >> 20) % (state & 64 ? 900 : 40) + 1;
        char *start = text + (state >> 40) % 64;
        memset(start, 'a' + (int)(round % 20), length);
        start[length / 2] = 'z';
        start[length] = '\0';
        memmove(strcpy(copy, start) + 3, copy, length);
        strncpy(copy, start, length / 2);
        wmemset(wide, L'w', length % 255)[length % 255] = 0;
        sum += (double)(strlen(start) + strnlen(copy, 100) + strspn(start, "abcdefgh") +
                        strcspn(start, "yz") + wcslen(wide));
        sum += !strchr(start, 'y') + !strrchr(start, 'b') + !memchr(start, 'c', length) +
               !memrchr(start, 'z', length) + !strstr(start, "bz") + !memcmp(start, copy, length) +
               !strncmp(start, copy, length) + !strcasecmp(start, copy);
        char *word = words[round % 24];
        snprintf(word, sizeof words[0], "%.9g", sin(sum) * exp((double)(round % 9)));
        sum += pow(fabs(strtod(word, NULL)), 0.3) + (double)logl((long double)length);
        if (round % 24 == 0)
            qsort(words, 24, sizeof words[0], compare);
    }
    printf("%a\n", sum);
    return 0;
}
