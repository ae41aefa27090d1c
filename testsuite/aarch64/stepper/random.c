/* random SEED COUNT [older]: checks COUNT random instructions, taken in turn from each encoding
 * that the emulator models, on random registers and memory.
 *
 * An instruction that the emulator runs and the processor refuses is an error, unless the
 * processor is said to be an older one.
 *
 * All happens in a signal handler, which checks the case that has just run and returns to the next.
 * Changing code is slow under qemu, so cases are written in batches and each runs several times.
 * Around them nothing is executable, so a taken branch faults at its target. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"
#include "stepper.h"

enum {
    BATCH = 1024,
    STATES_PER_CASE = 4,
    MOST_ENCODINGS = 256,
    CODE_SIZE = 1 << 16, /* whole pages of any size */
    LITERAL_REACH = (1 << 20) + CODE_SIZE,
    BRANCH_REACH = (1 << 27) + CODE_SIZE,
    HAS_BULK_BIT = 43, /* of AT_HWCAP2 */
    HAS_HINTED_BRANCH_BIT = 44
};

static const struct sp_encoding *encodings[MOST_ENCODINGS];
static bool has_agreed[MOST_ENCODINGS];
static unsigned encoding_count;

static uint64_t wanted, checked;
static bool is_older;
static uint32_t (*code)[LONGEST_CASE + 1];
static uint8_t *data;                         /* its middle */
static uint8_t expected_data[2 * DATA_REACH]; /* after all the emulator's stores */

static struct test_case batch[BATCH];
static uint64_t case_number; /* counts on through all batches */
static unsigned states_left;
static enum sp_stop prediction = SP_STOP_NOT_MODELLED;

static void list_encodings(void)
{
    static const struct sp_encoding *const tables[] = {
        sp_immediate_encodings, sp_register_encodings,       sp_branch_encodings,
        sp_control_encodings,   sp_authentication_encodings, sp_transfer_encodings,
        sp_atomic_encodings,    sp_structure_encodings,      sp_bulk_encodings,
        sp_vector_encodings,    sp_native_general_encodings, sp_native_vector_encodings,
        sp_scalable_encodings};
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) {
        for (const struct sp_encoding *encoding = tables[table]; encoding->mask; encoding++)
            encodings[encoding_count++] = encoding;
    }
}

static void check_missed_stores(void)
{
    const uint8_t *real = data - DATA_REACH;
    for (size_t offset = 0; offset < sizeof expected_data; offset += 8) {
        if (sp_word_at(expected_data + offset) != sp_word_at(real + offset))
            stepper_fail("memory, somewhere in the batch", sp_word_at(expected_data + offset),
                         sp_word_at(real + offset));
    }
}

static void note_stores(const struct sp_stores *stores)
{
    for (uint32_t line = 1; line <= stores->count; line++) {
        uint64_t offset = stores->addresses[line] - (uintptr_t)(data - DATA_REACH);
        if (offset < sizeof expected_data)
            memcpy(expected_data + offset, stores->lines[line], SP_LINE_SIZE);
    }
}

/* Also renews the data near the base addresses, which would decay to zeros. */
static void write_batch(void)
{
    check_missed_stores();
    for (size_t offset = 0; offset < 8192; offset += 8) {
        sp_word_merge(data + offset, UINT64_MAX, case_random_value());
        memcpy(expected_data + DATA_REACH + offset, data + offset, 8);
    }
    memset(code, UNDEFINED_INSTRUCTION, BATCH * sizeof *code);
    for (unsigned place = 0; place < BATCH; place++) {
        batch[place] = case_make(encodings[(case_number + place) % encoding_count]);
        memcpy(code[place], batch[place].words, batch[place].count * sizeof **code);
    }
    __builtin___clear_cache((char *)code, (char *)(code + BATCH));
}

static const struct test_case *current_case(void)
{
    return &batch[case_number % BATCH];
}

static bool is_in_code(uint64_t address)
{
    return address - (uintptr_t)code < CODE_SIZE;
}

static enum sp_stop predict(const ucontext_t *context)
{
    stepper_start(context);
    for (unsigned count = 0; count < current_case()->count; count++) {
        enum sp_stop stop = stepper_predict();
        if (stop != SP_STOP_NONE)
            return stop;
    }
    bool would_run_on = stepper_machine.has_branched && is_in_code(stepper_machine.next);
    return would_run_on ? SP_STOP_NOT_MODELLED : SP_STOP_NONE;
}

static void prepare_next(ucontext_t *context)
{
    do {
        if (!states_left) {
            if (++case_number % BATCH == 0)
                write_batch();
            states_left = STATES_PER_CASE;
        }
        states_left--;
        case_prepare(current_case(), context, (uintptr_t)data);
        context->uc_mcontext.pc = (uintptr_t)code[case_number % BATCH];
        prediction = predict(context);
    } while (prediction != SP_STOP_NONE && prediction != SP_STOP_FAULT);
}

static _Noreturn void finish(void)
{
    check_missed_stores();
    unsigned agreed = 0;
    for (unsigned number = 0; number < encoding_count; number++)
        agreed += has_agreed[number];
    dprintf(STDOUT_FILENO, "%" PRIu64 " instructions agree, in %u of %u encodings\n", checked,
            agreed, encoding_count);
    for (unsigned number = 0; number < encoding_count; number++) {
        if (!has_agreed[number])
            dprintf(STDOUT_FILENO, "not checked: %08" PRIx32 "\n", encodings[number]->value);
    }
    _exit(0);
}

/* Debian 12's qemu lacks these two even as its newest processor. */
static bool may_be_refused(uint32_t word)
{
    uint64_t features = getauxval(AT_HWCAP2);
    bool is_hinted_branch = matches(word, 0xff000010, 0x54000010);
    return is_older || (is_bulk(word) && !(features >> HAS_BULK_BIT & 1)) ||
           (is_hinted_branch && !(features >> HAS_HINTED_BRANCH_BIT & 1));
}

/* The emulator need not notice bad alignment: the program would die, and its burst not matter. */
static void check_fault(int signal, uint32_t word)
{
    if (signal == SIGILL)
        states_left = 0;
    if (prediction != SP_STOP_FAULT && signal != SIGBUS &&
        !(signal == SIGILL && may_be_refused(word)))
        stepper_fail("signal", 0, (uint64_t)signal);
}

static void check_step(int signal, const ucontext_t *context)
{
    uint64_t place = context->uc_mcontext.pc;
    if (is_in_code(place) && word_at(place) != UNDEFINED_INSTRUCTION) {
        check_fault(signal, word_at(place));
        return;
    }
    if (prediction == SP_STOP_FAULT)
        stepper_fail("fault", true, false);
    stepper_check(context);
    note_stores(&stepper_machine.memory.stores);
    has_agreed[case_number % encoding_count] = true;
    if (++checked == wanted)
        finish();
}

static void step(int signal, siginfo_t *details, void *context)
{
    (void)details;
    stepper_pass_on_fault();
    if (prediction != SP_STOP_NOT_MODELLED)
        check_step(signal, context);
    prepare_next(context);
}

/* At a fixed address, so that a seed gives the same run. */
static bool map_memory(void)
{
    uint8_t *start = mmap((void *)0x1230000000, 2 * (size_t)BRANCH_REACH, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    uint8_t *middle = start + BRANCH_REACH;
    if (mprotect(middle - LITERAL_REACH, 2 * LITERAL_REACH, PROT_READ | PROT_WRITE) != 0)
        return false;
    for (uint8_t *place = middle - LITERAL_REACH; place < middle + LITERAL_REACH; place += 8)
        sp_word_merge(place, UINT64_MAX, (uintptr_t)place * UINT64_C(0x9e3779b97f4a7c15));
    code = (void *)middle;
    data = middle + CODE_SIZE + DATA_REACH;
    memcpy(expected_data, data - DATA_REACH, sizeof expected_data);
    return mprotect(code, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

int main(int count, char **arguments)
{
    if (count < 3 || count > 4 || !map_memory()) {
        fputs("Usage: random SEED COUNT [older], where memory may be both written and run\n",
              stderr);
        return 2;
    }
    case_seed = strtoull(arguments[1], NULL, 10);
    wanted = strtoull(arguments[2], NULL, 10);
    is_older = count == 4;
    list_encodings();
    write_batch();
    stepper_catch(SIGILL, step);
    stepper_catch(SIGSEGV, step);
    stepper_catch(SIGBUS, step);
    raise(SIGILL);
    return 1;
}
