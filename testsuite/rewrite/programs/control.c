/* Every way we know for C code to name an address of code.  All that it prints must be the same
 * after rewriting. */
#include <alloca.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

int left(int value);
int right(int value);

static volatile int sink;

__attribute__((cold)) APART static int rare(int value)
{
    printf("rare %d\n", value);
    return value ^ 0x55;
}

APART static int note(int value)
{
    return sink += value;
}

APART static int table_into_cold(int which, int value)
{
    switch (which) {
    case 0:
        return note(value) + 1;
    case 1:
        return rare(value) * 3;
    case 2:
        return value * value;
    case 3:
        return note(value - 9) << 1;
    case 4:
        return rare(-value) - note(2);
    case 6:
        return value / 7;
    default:
        return -1;
    }
}

APART static int adjacent_tables(unsigned first, unsigned second, int value)
{
    switch (first) {
    case 0:
        value += note(3);
        break;
    case 1:
        value *= 5;
        break;
    case 2:
        value ^= note(value & 7);
        break;
    case 3:
        value -= 77;
        break;
    case 4:
        value >>= 1;
        break;
    }
    switch (second) {
    case 0:
        return value + 1;
    case 1:
        return note(value & 3);
    case 2:
        return value * 9;
    case 4:
        return note(1) - value;
    case 5:
        return value % 11;
    default:
        __builtin_unreachable();
    }
}

/* GCC copies the dispatch into the cases, so several jumps use the one table. */
APART static int shared_table(const unsigned char *code)
{
    for (int value = 1;;) {
        switch (*code++ & 7) {
        case 0:
            return value;
        case 1:
            value += 3;
            continue;
        case 2:
            value *= 3;
            continue;
        case 3:
            value ^= note(1);
            continue;
        case 4:
            value -= 5;
            continue;
        case 5:
            value >>= 1;
            continue;
        case 6:
            value = -value;
            continue;
        case 7:
            value |= 64;
            continue;
        }
    }
}

// clang-format off
#define OPERATIONS(NEXT) \
    NEXT; \
add: value += 3; NEXT; \
triple: value = value * 3 % 10007; NEXT; \
mix: value ^= note(1); NEXT; \
halve: if (value & 1) value = rare(value); value /= 2; NEXT; \
stop: return value

APART static int computed_goto(const unsigned char *code)
{
    static const void *const labels[] = {&&stop, &&add, &&triple, &&mix, &&halve};
    int value = 1;
    OPERATIONS(goto *labels[*code++]);
}

APART static int labels_on_stack(const unsigned char *code)
{
    const void *volatile labels[] = {&&stop, &&add, &&triple, &&mix, &&halve};
    int value = 2;
    OPERATIONS(goto *labels[*code++]);
}

APART static int label_differences(const unsigned char *code)
{
    static const int offsets[] = {&&stop - &&add, 0, &&triple - &&add, &&mix - &&add, &&halve - &&add};
    int value = 3;
    OPERATIONS(goto *(&&add + offsets[*code++]));
}

/* The sums are stored first, so the jumps themselves look innocent. */
APART static int threaded_differences(const unsigned char *code)
{
    static const int offsets[] = {&&stop - &&add, 0, &&triple - &&add, &&mix - &&add, &&halve - &&add};
    const void *volatile thread[16];
    for (int step = 0; step == 0 || code[step - 1]; step++)
        thread[step] = &&add + offsets[code[step]];
    const void *volatile *next = thread;
    int value = 4;
    OPERATIONS(goto **next++);
}
// clang-format on

int exported(int value)
{
    return value > 3 ? note(value) : value - 1;
}

__attribute__((aligned(64))) APART static int well_aligned(int value)
{
    return value & 1 ? note(value) : 7;
}

typedef int operation(int);
static operation *const constant_pointers[] = {note, exported, left, well_aligned};
static operation *volatile pointers[] = {note, exported, left, well_aligned};
static volatile struct __attribute__((packed, aligned(8))) {
    char before;
    operation *pointer;
} odd = {1, note};

APART static int tail_call(unsigned which, int value)
{
    return value > 5 ? exported(value) : constant_pointers[which % 4](value);
}

#ifdef __code_model_large__ /* which the linker does not support for ifuncs */
#define indirect well_aligned
#else
static operation *choose(void)
{
    return well_aligned;
}

static int indirect(int value) __attribute__((ifunc("choose")));
#endif

static void function_pointers(void)
{
    printf("equal: %d %d %d %d %d\n", pointers[0] == note, pointers[1] == exported,
           pointers[2] == left, odd.pointer == note, pointers[0] == pointers[1]);
    printf("aligned: %d\n", (int)((uintptr_t)pointers[3] % 64));
    for (int step = 0; step < 8; step++)
        printf("%d %d %d\n", tail_call(step, step), odd.pointer(step), indirect(step));
}

extern __thread int left_storage __attribute__((tls_model("global-dynamic")));
extern __thread int right_storage __attribute__((tls_model("initial-exec")));
static __thread volatile int local_dynamic[2] __attribute__((tls_model("local-dynamic"))) = {5, 6};
#if defined __PIC__ && !defined __PIE__
static __thread volatile int local_exec = 7;
#else
static __thread volatile int local_exec __attribute__((tls_model("local-exec"))) = 7;
#endif

APART static int thread_storage(int value)
{
    if (value & 1)
        left_storage += local_dynamic[0]++;
    else
        right_storage += local_exec++;
    return value & 2 ? left_storage + local_dynamic[1] : right_storage * local_exec;
}

static jmp_buf escape;

APART static int depth_of_stack(void)
{
    void *frames[64];
    return backtrace(frames, 64);
}

static void on_signal(int number)
{
    printf("signal %d at depth %d\n", number, depth_of_stack());
}

/* A realigned frame of variable size has unwind rules that are expressions. */
APART static int descend(int depth)
{
    _Alignas(64) volatile char fixed[64] = {1};
    volatile char *variable = alloca(depth * 8 + 1);
    variable[0] = (char)depth;
    if (depth == 2)
        rare(depth_of_stack());
    if (depth == 1)
        raise(SIGUSR1);
    if (depth == 0)
        longjmp(escape, 5);
    return depth > 0 ? descend(depth - 1) + fixed[depth] + variable[0] : 0;
}

__attribute__((constructor)) static void construct(void)
{
    if (!sink)
        puts("constructed");
}

__attribute__((destructor)) static void destruct(void)
{
    printf("destructed with %d\n", sink);
}

int run(void)
{
    static const unsigned char code[] = {1, 2, 3, 4, 2, 2, 4, 1, 3, 4, 0};
    static const unsigned char long_code[] = {1, 2, 3, 4, 5, 6, 7, 2, 1, 0};
    for (int step = 0; step < 8; step++)
        printf("%d %d\n", table_into_cold(step, 40 + step), thread_storage(step));
    for (unsigned step = 0; step < 30; step++)
        printf("%d\n", adjacent_tables(step % 6, step % 5 + (step % 5 > 2), (int)step));
    printf("%d\n", shared_table(long_code));
    printf("%d\n", computed_goto(code));
    printf("%d\n", labels_on_stack(code));
    printf("%d\n", label_differences(code));
    printf("%d\n", threaded_differences(code));
    printf("%d\n", left(60));
    printf("%d\n", right(90));
    function_pointers();
    signal(SIGUSR1, on_signal);
    if (!setjmp(escape))
        descend(4);
    puts("done");
    return 0;
}
