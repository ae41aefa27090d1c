/* pebble SCRIPT NUMBER: calls the script's last function with the number. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "pebble.h"

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("pebble: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

int main(int count, char **arguments)
{
    static char source[65536];
    static struct program program;
    if (count != 3)
        fail("usage: pebble SCRIPT NUMBER");
    FILE *file = fopen(arguments[1], "r");
    if (!file)
        fail("cannot open %s", arguments[1]);
    if (fread(source, 1, sizeof source, file) == sizeof source)
        fail("%s is too long", arguments[1]);
    fclose(file);
    compile(&program, source);
    execute(&program, strtoll(arguments[2], NULL, 10));
    return 0;
}
