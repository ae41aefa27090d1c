/* A library that steps through stretches of any program with one thread, and ends it once
 * $STEPS instructions have been checked.  The emulator keeps its own state through each stretch,
 * as in a burst. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "stepper.h"

enum {
    STRETCH = 2000,
    WATCHED_STACK = 512,
    PAUSE_MICROSECONDS = 1000
};

static uint64_t wanted, checked, passed_over;
static uint64_t stretch_end;
static uint64_t predicted_address;
static bool is_predicted;

static void pause_stepping(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = PAUSE_MICROSECONDS}, NULL);
}

__attribute__((destructor)) static void print_totals(void)
{
    dprintf(STDERR_FILENO, "%" PRIu64 " instructions agree, %" PRIu64 " were not emulated\n",
            checked, passed_over);
}

static void step(int signal, siginfo_t *details, void *saved)
{
    (void)signal;
    (void)details;
    ucontext_t *context = saved;
    greg_t *registers = context->uc_mcontext.gregs;
    if (is_predicted && (uint64_t)registers[REG_RIP] == predicted_address)
        return; /* each round of a REP traps */
    if (is_predicted) {
        stepper_check_registers(context);
        checked++;
    } else {
        stepper_start(context, (uint64_t)registers[REG_RSP] - WATCHED_STACK / 2, WATCHED_STACK);
    }
    if (checked == stretch_end) {
        stepper_check_memory();
        if (checked >= wanted) {
            print_totals();
            _exit(0);
        }
        registers[REG_EFL] &= ~TRAP_FLAG;
        pause_stepping();
        return;
    }
    predicted_address = (uint64_t)registers[REG_RIP];
    enum sp_stop end = stepper_predict();
    is_predicted = end == SP_STOP_NONE;
    passed_over += !is_predicted;
    if (end == SP_STOP_NO_ROOM) { /* a huge REP, whose rounds are not worth waiting for */
        registers[REG_EFL] &= ~TRAP_FLAG;
        pause_stepping();
    }
}

static void resume_stepping(int signal, siginfo_t *details, void *saved)
{
    (void)signal;
    (void)details;
    ((ucontext_t *)saved)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    stretch_end = checked + (wanted - checked < STRETCH ? wanted - checked : STRETCH);
    is_predicted = false;
}

__attribute__((constructor)) static void start(void)
{
    const char *steps = getenv("STEPS");
    wanted = steps ? strtoull(steps, NULL, 10) : UINT64_MAX;
    stepper_catch(SIGTRAP, step);
    stepper_catch(SIGPROF, resume_stepping);
    pause_stepping();
}
