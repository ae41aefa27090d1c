/* Sums up several runs of "staleprof compare --times", one for each link order.
 *
 * Reads their output, with an empty line after each.  Prints the speed-up and its 95% interval, in
 * percent. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/compare/speedup.h"

enum {
    MAX_GROUPS = 32,
    CONFIDENCE_PERCENT = 95
};

static _Noreturn void fail(const char *problem)
{
    fprintf(stderr, "summarize: standard input: %s\n", problem);
    exit(1);
}

static void add_round(struct sp_rounds *group, const char *line)
{
    if (group->count == SP_MAX_ROUNDS)
        fail("more than 1000 rounds in one group");
    double *seconds = group->seconds[group->count++];
    char *rest = NULL;
    seconds[SP_BASE] = strtod(line, &rest);
    seconds[SP_OTHER] = strtod(rest, NULL);
    if (!(seconds[SP_BASE] > 0 && seconds[SP_OTHER] > 0))
        fail("expected two positive times on each line");
}

static size_t read_groups(struct sp_rounds *groups)
{
    char line[256];
    size_t count = 0;
    bool is_open = false;
    while (fgets(line, sizeof line, stdin)) {
        if (line[strspn(line, " \r\n")] == '\0') {
            is_open = false;
            continue;
        }
        count += !is_open;
        is_open = true;
        if (count > MAX_GROUPS)
            fail("more than 32 groups");
        add_round(&groups[count - 1], line);
    }
    return count;
}

int main(void)
{
    static struct sp_rounds groups[MAX_GROUPS];
    size_t count = read_groups(groups);
    if (count == 0)
        fail("no rounds");
    struct sp_speedup speedup = sp_speedup_make(groups, count, CONFIDENCE_PERCENT);
    printf("%.2f %.2f %.2f\n", speedup.gain, speedup.low, speedup.high);
    return 0;
}
