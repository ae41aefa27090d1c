/* unmodelled < LINES: copies the lines that begin with a hexadecimal instruction which the emulator
 * does not model.  Nothing is run, so any processor will do. */
#include <stdio.h>
#include <stdlib.h>

#include "stepper.h"

int main(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        if (!stepper_is_modelled((uint32_t)strtoul(line, NULL, 16)))
            fputs(line, stdout);
    }
    return 0;
}
