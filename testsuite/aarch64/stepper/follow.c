/* A library that checks stretches of any program with one thread, and ends it once $STEPS
 * instructions have been checked.
 *
 * The emulator runs ahead for a random distance, as in a burst.  A breakpoint goes to the last
 * address that it met for the first time, and the program runs there by itself. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/hash.h"
#include "stepper.h"

enum {
    LONGEST_STRETCH = 512,
    STRETCHES_IN_A_ROW = 40,
    WATCHED_STACK = 512,
    VISIT_BUCKETS = 1 << 14,
    PAUSE_MICROSECONDS = 1000
};

static uint64_t seed, wanted, checked, stretches, not_modelled;
static unsigned stretch_length;
static uint32_t *breakpoint, covered_word;

static void pause_checking(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = PAUSE_MICROSECONDS}, NULL);
}

__attribute__((destructor)) static void print_totals(void)
{
    dprintf(STDERR_FILENO,
            "%" PRIu64 " instructions agree, in %" PRIu64 " stretches; %" PRIu64
            " were not modelled\n",
            checked, stretches, not_modelled);
    if (breakpoint)
        stepper_fail("the program has missed its breakpoint", (uintptr_t)breakpoint, 0);
}

/* May mistake a new address for an old one. */
static bool is_first_visit(uint64_t address, uint32_t round)
{
    static uint32_t rounds[VISIT_BUCKETS];
    uint32_t *last_round = &rounds[address / 4 % VISIT_BUCKETS];
    bool is_first = *last_round != round;
    *last_round = round;
    return is_first;
}

/* A signal between an exclusive load and its store makes that fail, and how far one instruction
 * of MOPS gets is up to the processor. */
static unsigned choose_length(const ucontext_t *context)
{
    static uint32_t round;
    unsigned limit = 1 + sp_random_next(&seed) % LONGEST_STRETCH;
    unsigned length = 0;
    bool is_exclusive = false;
    stepper_start(context);
    is_first_visit(stepper_machine.next, ++round);
    for (unsigned count = 1; count <= limit; count++) {
        uint32_t word = word_at(stepper_machine.next);
        if (reads_counter(word) || (is_exclusive_store(word) && !is_exclusive))
            break;
        enum sp_stop stop = stepper_predict();
        not_modelled += stop == SP_STOP_NOT_MODELLED;
        if (stop != SP_STOP_NONE)
            break;
        is_exclusive = is_exclusive_load(word) || (is_exclusive && !is_exclusive_store(word));
        if (is_first_visit(stepper_machine.next, round) && !is_exclusive && !is_bulk(word))
            length = count;
    }
    return length;
}

static void patch(uint32_t *place, uint32_t word)
{
    *place = word;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

/* Once the breakpoint is set, the C library must not be called: it may be there. */
static bool begin_stretch(const ucontext_t *context)
{
    stretch_length = choose_length(context);
    if (!stretch_length)
        return false;
    stepper_start(context);
    for (size_t offset = 0; offset < WATCHED_STACK; offset += SP_LINE_SIZE)
        sp_memory_own_line(&stepper_machine.memory,
                           context->uc_mcontext.sp - WATCHED_STACK / 2 + offset);
    for (unsigned count = 0; count < stretch_length; count++) {
        if (stepper_predict() != SP_STOP_NONE)
            return false;
    }
    uint64_t page = stepper_machine.next & -(uint64_t)getpagesize();
    if (mprotect((void *)page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    breakpoint = (uint32_t *)stepper_machine.next;
    covered_word = *breakpoint;
    patch(breakpoint, UNDEFINED_INSTRUCTION);
    return true;
}

static void resume_checking(int signal, siginfo_t *details, void *context)
{
    (void)signal;
    (void)details;
    if (!begin_stretch(context))
        pause_checking();
}

static void end_stretch(int signal, siginfo_t *details, void *context)
{
    stepper_pass_on_fault();
    if (!breakpoint)
        stepper_fail("the program has a signal", 0, (uint64_t)signal);
    patch(breakpoint, covered_word);
    breakpoint = NULL;
    stepper_check(context);
    checked += stretch_length;
    stretches++;
    if (checked >= wanted) {
        print_totals();
        _exit(0);
    }
    if (stretches % STRETCHES_IN_A_ROW == 0)
        pause_checking();
    else
        resume_checking(signal, details, context);
}

__attribute__((constructor)) static void start(void)
{
    const char *steps = getenv("STEPS");
    wanted = steps ? strtoull(steps, NULL, 10) : UINT64_MAX;
    stepper_catch(SIGILL, end_stretch);
    stepper_catch(SIGSEGV, end_stretch);
    stepper_catch(SIGPROF, resume_checking);
    pause_checking();
}
