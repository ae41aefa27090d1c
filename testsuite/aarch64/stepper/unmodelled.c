/* unmodelled < LINES: copies the lines that begin with a hexadecimal instruction which the emulator
 * does not model.  Nothing is run, so any processor will do. */
#include <stdio.h>
#include <stdlib.h>

#include "stepper.h"

int main(void)
{
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        if (!stepper_is_modelled((uint32_t)strtoul(line, NULL, 16)))
            fputs(line, stdout);
    }
    free(line);
    return 0;
}
