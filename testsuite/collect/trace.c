/* A preloaded library that single-steps a program and writes every branch that it takes, as the one
 * branch stack of a "perf script" file named by $TRACE.  Tests so get exact and repeatable counts
 * at real load addresses.  A step costs microseconds, so the programs must be short. */
#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TRAP_FLAG = 0x100,
    BRANCH_LIMIT = 200000,
};

static struct {
    uint64_t from;
    uint64_t to;
} branches[BRANCH_LIMIT];
static volatile size_t branch_count;
static volatile bool is_finished;
static ZydisDecoder decoder;

static void on_step(int number, siginfo_t *information, void *context)
{
    static const uint8_t *previous;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *next = information->si_addr;
    ZydisDecodedInstruction instruction;
    if (number == SIGTRAP && previous &&
        ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, previous,
                                                   ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction)) &&
        instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
        (next != previous + instruction.length ||
         instruction.meta.category != ZYDIS_CATEGORY_COND_BR)) {
        branches[branch_count].from = (uintptr_t)previous;
        branches[branch_count++].to = (uintptr_t)next;
    }
    previous = next;
    if (is_finished || branch_count == BRANCH_LIMIT)
        registers[REG_EFL] &= ~TRAP_FLAG;
}

static void on_start(int number, siginfo_t *information, void *context)
{
    (void)number;
    (void)information;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

__attribute__((constructor)) static void start(void)
{
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_start, .sa_flags = SA_SIGINFO}, NULL);
    kill(getpid(), SIGUSR1);
}

static void write_mappings(FILE *output, FILE *maps)
{
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *rest;
        uint64_t begin = strtoull(line, &rest, 16);
        uint64_t end = strtoull(rest + 1, &rest, 16);
        const char *path = strchr(rest, '/');
        if (path && rest[3] == 'x')
            fprintf(output,
                    "PERF_RECORD_MMAP2 1/1: [%#" PRIx64 "(%#" PRIx64 ") @ %#llx 0:0 0 0]: r-xp %s",
                    begin, end - begin, strtoull(rest + 6, NULL, 16), path);
    }
}

__attribute__((destructor)) static void finish(void)
{
    is_finished = true;
    const char *path = getenv("TRACE");
    FILE *output = path ? fopen(path, "w") : NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!output || !maps || !branch_count || branch_count == BRANCH_LIMIT)
        abort();
    write_mappings(output, maps);
    fprintf(output, "%16" PRIx64, branches[branch_count - 1].to);
    for (size_t number = branch_count; number-- > 0;)
        fprintf(output, " %#" PRIx64 "/%#" PRIx64 "/P/-/-/0", branches[number].from,
                branches[number].to);
    fputc('\n', output);
    if (fclose(output) != 0 || fclose(maps) != 0)
        abort();
}
