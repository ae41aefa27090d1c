#include <stdio.h>

typedef int operation(int);
operation data_inside, runs_on, run_into, entered_inside, enters_inside, counts_down, has_dead_code,
    has_two_halves, not_a_function, stays_and_runs_on;

int run(void)
{
    static operation *const volatile all[] = {data_inside,    runs_on,        run_into,
                                              entered_inside, enters_inside,  counts_down,
                                              has_two_halves, not_a_function, stays_and_runs_on};
    for (unsigned number = 0; number < sizeof(all) / sizeof(all[0]); number++)
        printf("%d\n", all[number](4));
    char *volatile halves = (char *)all[6];
    halves += 4;
    printf("%d %d\n", has_dead_code(4), ((operation *)halves)(4));
    return 0;
}
