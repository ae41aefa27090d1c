/* Merges profiles, lists the hottest functions of the result, and writes it.
 *
 *     cc hottest.c $(pkg-config --static --cflags --libs staleprof) -o hottest
 *     ./hottest OUTPUT INPUT... */
#include <inttypes.h>
#include <staleprof.h>
#include <stdio.h>
#include <stdlib.h>

static int print_function(void *context, const struct staleprof_function *function)
{
    int *rows_left = context;
    printf("release %zu: %12" PRIu64 " %s\n", function->object->release, function->samples,
           function->name);
    return --*rows_left == 0;
}

/* Null if an input cannot be read. */
static staleprof_profile *merge_files(char **paths, size_t count)
{
    staleprof_profile **inputs = calloc(count, sizeof *inputs);
    if (!inputs)
        abort();
    size_t opened = 0;
    while (opened < count && (inputs[opened] = staleprof_open(paths[opened])))
        opened++;
    staleprof_profile *merged = opened == count ? staleprof_merge(inputs, NULL, count, 0) : NULL;
    while (opened)
        staleprof_close(inputs[--opened]);
    free(inputs);
    return merged;
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fputs("usage: hottest OUTPUT INPUT...\n", stderr);
        return 2;
    }
    int rows_left = 10;
    staleprof_profile *merged = merge_files(arguments + 2, (size_t)count - 2);
    int has_failed = !merged || staleprof_walk_functions(merged, print_function, &rows_left) < 0 ||
                     staleprof_write(merged, arguments[1], NULL) < 0;
    if (has_failed)
        fprintf(stderr, "hottest: %s\n", staleprof_error());
    staleprof_close(merged);
    return has_failed;
}
