/* Compiled twice, as TWIN=left and TWIN=right: two static functions of one name, in two files of
 * one name, each with a cold part. */
#include <stdio.h>

#define TEXT(name) #name
#define NAME(name) TEXT(name)

__attribute__((cold, noipa)) static void complain(int value)
{
    printf("%s: rare %d\n", NAME(TWIN), value);
}

__attribute__((noipa)) static int twin(int value)
{
    int sum = 0;
    for (int step = 0; step < value; step++) {
        if (step % 29 == 28) {
            complain(sum);
            sum /= 3;
        }
        sum += step * (int)sizeof(NAME(TWIN));
    }
    return sum;
}

int TWIN(int value)
{
    return twin(value) + 1;
}

__thread int TLS_OF_TWIN = sizeof(NAME(TWIN));
