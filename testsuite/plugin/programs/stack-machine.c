/* A stack machine.  With -DRENUMBER its operations have other numbers and another order, and there
 * is one more; with -DTHREADED it uses computed gotos.  An argument runs code that is not trained.
 */
#include <stdio.h>
#include <stdlib.h>

#ifndef ROUNDS
#define ROUNDS 4000000
#endif

#ifdef RENUMBER
enum operation {
    HALT = 40,
    SQUARE,
    REPEAT,
    MIX,
    NEGATE,
    DROP,
    STORE,
    ADD,
    SKIP,
    LOAD,
    PUSH
};
#else
enum operation {
    PUSH,
    LOAD,
    ADD,
    MIX,
    STORE,
    REPEAT,
    SKIP,
    DROP,
    NEGATE,
    HALT
};
#endif

struct instruction {
    unsigned char operation;
    int operand;
};

#ifdef THREADED
#define DISPATCH goto *handlers[next->operation];
#define HANDLE(name) handle_##name:
#define NEXT goto *handlers[(++next)->operation]
#else
#define DISPATCH switch (next->operation)
#define HANDLE(name) case name:
#define NEXT break
#endif

unsigned long variables[2], stack[8];

__attribute__((noipa)) void run(const struct instruction *next, long rounds)
{
#ifdef THREADED
    static const void *const handlers[] = {
        [PUSH] = &&handle_PUSH, [LOAD] = &&handle_LOAD,   [ADD] = &&handle_ADD,
        [MIX] = &&handle_MIX,   [STORE] = &&handle_STORE, [REPEAT] = &&handle_REPEAT,
        [SKIP] = &&handle_SKIP, [DROP] = &&handle_DROP,   [NEGATE] = &&handle_NEGATE,
        [HALT] = &&handle_HALT};
#endif
    unsigned long *top = stack;
    for (;; next++) {
        DISPATCH
        {
#ifdef RENUMBER
            HANDLE(SQUARE)
            *top *= *top;
            NEXT;
#endif
            HANDLE(PUSH)
            *++top = next->operand;
            NEXT;
            HANDLE(LOAD)
            *++top = variables[next->operand] + 1;
            NEXT;
            HANDLE(ADD)
            top[-1] += top[0];
            top--;
            NEXT;
            HANDLE(MIX)
            *top = *top * 2654435761U >> 7;
            NEXT;
            HANDLE(STORE)
            variables[next->operand] = *top--;
            NEXT;
            HANDLE(REPEAT)
            if (--rounds > 0)
                next -= next->operand;
            NEXT;
            HANDLE(SKIP)
            if (*top & 1)
                next += 3;
            NEXT;
            HANDLE(DROP)
            *top-- = 0;
            NEXT;
            HANDLE(NEGATE)
            *top = -*top;
            NEXT;
            HANDLE(HALT)
            return;
#ifndef THREADED
        default:
            puts("bad operation");
#endif
        }
    }
}

/* MIX always follows ADD, and STORE follows MIX; three operations follow PUSH equally often. */
static const struct instruction usual[] = {{PUSH, 1}, {PUSH, 2},  {LOAD, 0},    {ADD, 0},
                                           {MIX, 0},  {STORE, 0}, {PUSH, 3},    {ADD, 0},
                                           {MIX, 0},  {STORE, 1}, {REPEAT, 11}, {HALT, 0}};

/* Every handler is followed by another than usual. */
static const struct instruction unusual[] = {{LOAD, 1}, {PUSH, 5}, {MIX, 0}, {ADD, 0}, {NEGATE, 0},
                                             {SKIP, 0}, {MIX, 0},  {MIX, 0}, {MIX, 0}, {STORE, 1},
                                             {LOAD, 1}, {DROP, 0}, {HALT, 0}};

int main(int count, char **arguments)
{
    run(usual, count > 1 ? atol(arguments[1]) : ROUNDS);
    for (int round = 0; count > 1 && round < 5; round++)
        run(unusual, 0);
#ifndef THREADED
    if (count > 1)
        run((struct instruction[]){{PUSH, 1}, {200, 0}, {STORE, 0}, {HALT, 0}}, 0);
#endif
    printf("%lu %lu\n", variables[0], variables[1]);
}
