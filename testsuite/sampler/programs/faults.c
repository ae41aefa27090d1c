/* Programs that fault on purpose, and so lead bursts into memory that cannot be read. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "processor.h"
#include "work.h"

enum {
    ROUNDS = MILLISECOND / 25 * 2
};

static sigjmp_buf resumption;
static volatile long fault_count;
static char *volatile bad_page;

static void recover(int signal, siginfo_t *details, void *context)
{
    (void)signal;
    (void)context;
    fault_count += details->si_addr == bad_page;
    siglongjmp(resumption, 1);
}

/* The handler must see each of the program's own faults, and no other. */
static void fault_again_and_again(char *page, int signal, int is_code)
{
    bad_page = page;
    sigaction(signal, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (sigsetjmp(resumption, 1))
            continue;
        work(1, 600);
        if (is_code)
            ((void (*)(void))bad_page)();
        (void)*(volatile char *)bad_page;
    }
    CHECK(fault_count == ROUNDS);
}

static char *map_page(int protection)
{
    return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void unmapped(void)
{
    fault_again_and_again((char *)PAGE, SIGSEGV, 0);
}

static void unmapped_code(void)
{
    fault_again_and_again((char *)PAGE, SIGSEGV, 1);
}

static void guard_page(void)
{
    fault_again_and_again(map_page(PROT_NONE), SIGSEGV, 0);
}

/* The frame of a burst's fault must not land on the frame of the timer's signal. */
static void on_alternate_stack(void)
{
    static char stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    guard_page();
}

static void truncated_file(void)
{
    int file = fileno(tmpfile());
    CHECK(ftruncate(file, PAGE) == 0);
    char *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
    CHECK(ftruncate(file, 0) == 0);
    fault_again_and_again(page, SIGBUS, 0);
}

/* The code changes under the same address. */
static void generated_code(void)
{
    unsigned char *code = (unsigned char *)map_page(PROT_READ | PROT_WRITE | PROT_EXEC);
    CHECK(code != MAP_FAILED);
    uint64_t sum = 0;
    for (unsigned version = 0; version < 200; version++) {
        put_function(code, (uint8_t)version);
        for (int round = 0; round < MILLISECOND / 25; round++)
            sum = work(sum + ((unsigned (*)(void))code)(), 8);
    }
    printf("%llx\n", (unsigned long long)sum);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"unmapped", unmapped},
                                                {"unmapped-code", unmapped_code},
                                                {"guard-page", guard_page},
                                                {"on-alternate-stack", on_alternate_stack},
                                                {"truncated-file", truncated_file},
                                                {"generated-code", generated_code},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
