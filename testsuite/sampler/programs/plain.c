/* plain MILLISECONDS [ENDING]: works, and then ends in the way named. */
#include <signal.h>
#include <unistd.h>

#include "work.h"

int main(int count, char **arguments)
{
    const char *ending = count > 2 ? arguments[2] : "";
    print_work(strtol(arguments[1], NULL, 10));
    if (strcmp(ending, "_exit") == 0)
        _exit(7);
    if (strcmp(ending, "crash") == 0)
        *(volatile int *)(uintptr_t)count = 0;
    if (strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    /* Works again for each line, as a service would. */
    for (int letter; strcmp(ending, "serve") == 0 && (letter = getchar()) != EOF;) {
        if (letter == '\n')
            print_work(strtol(arguments[1], NULL, 10));
    }
    return 0;
}
