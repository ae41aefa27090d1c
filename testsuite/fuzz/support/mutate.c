/* Drives a fuzz target without libFuzzer, so that every test run does a little fuzzing.
 *
 *     TARGET ROUNDS SEED-FILE...
 *
 * Each file is run as it is, and then ROUNDS times with a few changes that are the same on every
 * run.  The input that was tried last is in the file "last-input". */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../fuzz.h"
#include "base/hash.h"
#include "base/memory.h"
#include "io/file.h"

static void change(struct sp_buffer *input, uint64_t *random)
{
    static const uint8_t special[] = {0, 1, 0x7f, 0x80, 0xff, '\n', ' ', ':', '9', '[', '-'};
    size_t place = sp_random_next(random) % input->size;
    size_t source = sp_random_next(random) % input->size;
    size_t wanted = 1 + sp_random_next(random) % 24;
    size_t length = SP_MIN(wanted, input->size - SP_MAX(place, source));
    uint64_t choice = sp_random_next(random);
    uint8_t byte = special[choice / 8 % sizeof special];
    switch (choice % 8) {
    case 0:
        input->size = place;
        break;
    case 1:
        memmove(input->bytes + place, input->bytes + place + length, input->size - place - length);
        input->size -= length;
        break;
    case 2:
        memmove(input->bytes + place, input->bytes + source, length);
        break;
    case 3:
        memset(input->bytes + place, byte, length);
        break;
    case 4:
    case 5:
        input->bytes[place] = byte;
        break;
    default:
        input->bytes[place] ^= (uint8_t)(1 << choice / 8 % 8);
    }
}

static void run(const struct sp_buffer *input, int record)
{
    if (pwrite(record, input->bytes, input->size, 0) < 0 ||
        ftruncate(record, (off_t)input->size) != 0)
        abort();
    /* A block of the exact size lets the sanitizer see a read past the end. */
    uint8_t *copy = SP_ALLOCATE(uint8_t, input->size);
    if (input->size)
        memcpy(copy, input->bytes, input->size);
    LLVMFuzzerTestOneInput(copy, input->size);
    free(copy);
}

static void run_changed(const struct sp_file *seed, unsigned long rounds, int record)
{
    struct sp_buffer input = {0};
    uint64_t random = 1;
    for (unsigned long round = 0; round <= rounds; round++) {
        input.size = 0;
        sp_buffer_bytes(&input, seed->bytes, seed->size);
        for (unsigned long left = round ? 1 + round % 3 : 0; left && input.size; left--)
            change(&input, &random);
        run(&input, record);
    }
    sp_buffer_destroy(&input);
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fprintf(stderr, "usage: %s ROUNDS SEED-FILE...\n", arguments[0]);
        return 2;
    }
    int record = open("last-input", O_WRONLY | O_CREAT, 0666);
    for (int number = 2; number < count; number++) {
        struct sp_file seed;
        struct sp_error error;
        if (!sp_file_open(&seed, arguments[number], &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        run_changed(&seed, strtoul(arguments[1], NULL, 10), record);
        sp_file_close(&seed);
    }
    return 0;
}
