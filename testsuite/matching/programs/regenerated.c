/* Two releases of an interpreter, told apart by NEW, between which little but names survives.
 *
 * The new release numbers and orders its instructions differently, and has inline functions for the
 * old one's macros.  It renames one instruction, merges two, specialises one, and adds one.  Most
 * handlers differ only in constants, which change too.  DISPATCH chooses how they are reached. */
#include <stdio.h>

#define BY_ENUMERATION 1
#define BY_BYTE 2
#define BY_ADDRESS 3

/* clang-format off */
#ifdef NEW
#define INSTRUCTIONS(X) \
    X(HALT) X(YIELD) X(SHIFT) X(JUMP_IF_ODD) X(ADD_SMALL) X(STORE_LOCAL_SLOT) X(MASK) X(NEGATE) \
    X(ADD) X(SCALE)
#else
#define INSTRUCTIONS(X) \
    X(ADD) X(SCALE) X(MASK) X(SHIFT) X(NEGATE) X(STORE_LOCAL) X(JUMP_AHEAD_IF_ODD) \
    X(JUMP_BACK_IF_ODD) X(HALT)
#endif
/* clang-format on */

#define ENUMERATOR(name) name,
enum opcode {
    INSTRUCTIONS(ENUMERATOR)
};

struct machine {
    unsigned accumulator;
    unsigned overflows;
    unsigned locals[4];
    unsigned jumps;
    unsigned fuel;
};

#ifdef NEW
static inline unsigned load(const struct machine *machine)
{
    return machine->accumulator;
}

static inline void store(struct machine *machine, unsigned value)
{
    machine->accumulator = value;
    machine->fuel--;
}
#else
#define load(machine) ((machine)->accumulator)
#define store(machine, value) ((machine)->accumulator = (value))
#endif

#if DISPATCH == BY_ADDRESS
#define ADDRESS(name) &&do_##name,
#define CHOOSE(opcode)                                                                             \
    static const void *const addresses[] = {INSTRUCTIONS(ADDRESS)};                                \
    goto *addresses[opcode];
#define HANDLER(name) do_##name:
#elif DISPATCH == BY_ENUMERATION
#define CHOOSE(byte)                                                                               \
    enum opcode opcode = (enum opcode)(byte);                                                      \
    switch (opcode)
#define HANDLER(name) case name:
#else
#define CHOOSE(byte) switch (byte)
#define HANDLER(name) case name:
#endif

/* clang-format off */
__attribute__((noinline)) static void run(struct machine *machine, const unsigned char *code)
{
    for (;;) {
    next:;
        CHOOSE(*code++) {
#ifdef NEW
        HANDLER(YIELD)
            puts("yield"); goto next; /* new YIELD */
        HANDLER(SHIFT)
            store(machine, load(machine) + 19); goto next; /* new SHIFT */
        HANDLER(JUMP_IF_ODD)
            if (machine->locals[1] & 1) /* new JUMP_IF_ODD */
                machine->jumps++; /* new jump */
            goto next;
        HANDLER(ADD_SMALL)
            store(machine, load(machine) + 1); goto next; /* new ADD_SMALL */
        HANDLER(STORE_LOCAL_SLOT)
            machine->locals[1] = load(machine); goto next; /* new STORE_LOCAL_SLOT */
#if DISPATCH == BY_BYTE
        case MASK:
#else
        HANDLER(MASK)
#endif
            store(machine, load(machine) + 17); goto next; /* new MASK */
        HANDLER(NEGATE)
            store(machine, load(machine) + 23); goto next; /* new NEGATE */
        HANDLER(HALT)
            return;
        HANDLER(ADD)
            store(machine, load(machine) + 11);
            if (machine->overflows++ % 10 == 0) /* new ADD */
                machine->locals[2]++; /* new overflow */
            goto next;
        HANDLER(SCALE)
            store(machine, load(machine) + 13); goto next; /* new SCALE */
#else
        HANDLER(ADD)
            store(machine, load(machine) + 2);
            if (machine->overflows++ % 10 == 0)
                machine->locals[2] += 2;
            goto next;
        HANDLER(SCALE)
            store(machine, load(machine) + 4); goto next;
#if DISPATCH == BY_BYTE
        case MASK:
#else
        HANDLER(MASK)
#endif
            store(machine, load(machine) + 6); goto next;
        HANDLER(SHIFT)
            store(machine, load(machine) + 8); goto next;
        HANDLER(NEGATE)
            store(machine, load(machine) + 10); goto next;
        HANDLER(STORE_LOCAL)
            machine->locals[0] = load(machine); goto next;
        HANDLER(JUMP_AHEAD_IF_ODD)
            if (machine->locals[1] & 1)
                machine->jumps++;
            goto next;
        HANDLER(JUMP_BACK_IF_ODD)
            if (machine->locals[1] & 1)
                machine->jumps--;
            goto next;
        HANDLER(HALT)
            return;
#endif
        }
    }
}
/* clang-format on */

static unsigned char *emit(unsigned char *code, enum opcode opcode, unsigned count)
{
    while (count--)
        *code++ = (unsigned char)opcode;
    return code;
}

int main(void)
{
    static unsigned char program[4000];
    unsigned char *end = emit(program, ADD, 1000);
    end = emit(end, SCALE, 300);
    end = emit(end, MASK, 70);
    end = emit(end, SHIFT, 5);
#ifdef NEW
    end = emit(end, JUMP_IF_ODD, 600);
    end = emit(end, STORE_LOCAL_SLOT, 150);
#else
    end = emit(end, JUMP_AHEAD_IF_ODD, 400);
    end = emit(end, JUMP_BACK_IF_ODD, 200);
    end = emit(end, STORE_LOCAL, 150);
#endif
    emit(end, HALT, 1);
    struct machine machine = {0};
    for (unsigned round = 0; round < 100; round++) {
        machine.locals[1] = 0;
        run(&machine, program);
    }
    printf("%u %u\n", machine.accumulator, machine.jumps);
    return 0;
}
