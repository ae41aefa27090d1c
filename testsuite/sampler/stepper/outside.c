/* outside BRANCHES PROGRAM [ARGUMENT]...: runs the emulator on another process.
 *
 * The program is stopped now and then.  The emulator predicts a burst from its registers and from
 * copies of its pages; then it is single-stepped, and must take the same branches.  This links the
 * emulator's objects and nothing else of the sampler. */
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Zydis/Zydis.h>

#include "sampler/emulator/emulator.h"

enum {
    BURST_BRANCHES = 150,
    PAGE_COPIES = 256,
    PAUSE_MICROSECONDS = 500,
    MOST_SHORT_BURSTS = 30,
    SKIP = 77
};

struct branch {
    uint64_t from, to;
};

struct tracee {
    pid_t id;
    struct sp_tracee_registers registers;
    unsigned page_count;
    uint8_t pages[PAGE_COPIES][SP_SMALLEST_PAGE];
};

struct prediction {
    struct sp_emulator *emulator;
    unsigned count;
    struct branch branches[BURST_BRANCHES];
};

static void check(bool has_worked, const char *what)
{
    if (has_worked)
        return;
    fprintf(stderr, "outside: cannot %s\n", what);
    exit(1);
}

static void wait_for_stop(pid_t id, int signal)
{
    int status;
    check(waitpid(id, &status, 0) == id, "wait for the program");
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIP)
        exit(SKIP);
    check(WIFSTOPPED(status) && WSTOPSIG(status) == signal, "stop the program");
}

static pid_t launch(char **command)
{
    pid_t id = fork();
    check(id >= 0, "fork");
    if (id == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(SKIP);
        execv(command[0], command);
        _exit(1);
    }
    wait_for_stop(id, SIGTRAP);
    check(ptrace(PTRACE_SETOPTIONS, id, NULL, (long)PTRACE_O_EXITKILL) == 0, "set options");
    return id;
}

static struct user_regs_struct registers_of(pid_t id)
{
    struct user_regs_struct registers;
    check(ptrace(PTRACE_GETREGS, id, NULL, &registers) == 0, "read the registers");
    return registers;
}

/* Returns how many bytes could be read. */
static size_t read_memory(pid_t id, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size};
    struct iovec there = {(void *)address, size};
    ssize_t done = process_vm_readv(id, &here, 1, &there, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

/* From the top down, so that reading past the end of a copy does not find the next page. */
static const uint8_t *copy_page(void *owner, uint64_t start, bool is_store)
{
    (void)is_store;
    struct tracee *tracee = owner;
    if (tracee->page_count == PAGE_COPIES)
        return NULL;
    uint8_t *copy = tracee->pages[PAGE_COPIES - ++tracee->page_count];
    return read_memory(tracee->id, start, copy, SP_SMALLEST_PAGE) ? copy : NULL;
}

static void note_branches(void *argument)
{
    struct prediction *prediction = argument;
    while (prediction->count < BURST_BRANCHES) {
        uint64_t from = sp_emulator_run_to_branch(prediction->emulator);
        prediction->branches[prediction->count++] =
            (struct branch){from, sp_emulator_place(prediction->emulator)};
    }
}

static enum sp_stop predict(struct tracee *tracee, struct prediction *prediction)
{
    if (!sp_tracee_read(tracee->id, &tracee->registers))
        return SP_STOP_SYSTEM_CALL;
    tracee->page_count = 0;
    fenv_t ours;
    fegetenv(&ours);
    sp_emulator_start(prediction->emulator, &tracee->registers.context,
                      tracee->registers.thread_pointer, copy_page, tracee);
    enum sp_stop stop =
        sp_escape_try(sp_emulator_escape(prediction->emulator), note_branches, prediction);
    fesetenv(&ours);
    return stop;
}

/* Zydis, not the emulator, says which steps were branches. */
static bool is_taken_branch(pid_t id, struct branch step)
{
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = read_memory(id, step.from, code, sizeof code);
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    check(ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)),
          "decode");
    if (instruction.meta.category == ZYDIS_CATEGORY_COND_BR)
        return step.to != step.from + instruction.length;
    return instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
}

static struct branch step_to_branch(pid_t id)
{
    struct branch step = {.to = registers_of(id).rip};
    do {
        check(ptrace(PTRACE_SINGLESTEP, id, NULL, NULL) == 0, "step");
        wait_for_stop(id, SIGTRAP);
        step = (struct branch){step.to, registers_of(id).rip};
    } while (!is_taken_branch(id, step));
    return step;
}

static void compare(pid_t id, const struct prediction *prediction)
{
    for (unsigned number = 0; number < prediction->count; number++) {
        struct branch emulated = prediction->branches[number];
        struct branch real = step_to_branch(id);
        if (emulated.from == real.from && emulated.to == real.to)
            continue;
        fprintf(stderr,
                "branch %u: emulated %#" PRIx64 " to %#" PRIx64 ", real %#" PRIx64 " to %#" PRIx64
                "\n",
                number, emulated.from, emulated.to, real.from, real.to);
        exit(1);
    }
}

static void let_run(pid_t id)
{
    check(ptrace(PTRACE_CONT, id, NULL, NULL) == 0, "continue the program");
    usleep(PAUSE_MICROSECONDS);
    kill(id, SIGSTOP);
    wait_for_stop(id, SIGSTOP);
}

static struct sp_emulator *new_emulator(void)
{
    size_t size =
        sizeof(struct sp_emulator) + SP_FIRST_CACHE_ENTRIES * sizeof(union sp_cache_entry);
    struct sp_emulator *emulator = aligned_alloc(_Alignof(struct sp_emulator), size);
    check(emulator, "allocate the emulator");
    memset(emulator, 0, size);
    emulator->cache_capacity = SP_FIRST_CACHE_ENTRIES;
    return emulator;
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fputs("Usage: outside BRANCHES PROGRAM [ARGUMENT]...\n", stderr);
        return 2;
    }
    static struct tracee tracee;
    tracee.id = launch(arguments + 2);
    struct sp_emulator *emulator = new_emulator();
    unsigned long wanted = strtoul(arguments[1], NULL, 10);
    unsigned long agreed = 0;
    /* Only whole bursts count.  On a busy machine many stops fall in system calls of the start. */
    for (unsigned cut_short = 0; agreed < wanted;) {
        let_run(tracee.id);
        struct prediction prediction = {.emulator = emulator};
        enum sp_stop stop = predict(&tracee, &prediction);
        compare(tracee.id, &prediction);
        if (stop == SP_STOP_NONE)
            agreed += prediction.count;
        else if (stop != SP_STOP_SYSTEM_CALL)
            check(++cut_short < MOST_SHORT_BURSTS, "finish enough bursts");
    }
    printf("%lu branches agree\n", agreed);
    free(emulator);
    return 0;
}
