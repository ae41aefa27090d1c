/* Writes a perf.data with branch stacks to standard output, as a machine with LBR would have.
 *
 *     make_perf_data file|pipe SAMPLES PROFILE PATH BASE OFFSET SIZE
 *
 * The stacks are random walks over the ranges and branches of PROFILE, which has file offsets.
 * SIZE bytes from OFFSET in the file at PATH are mapped at BASE + OFFSET. */
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/index.h"
#include "formats/io.h"
#include "perf_builder.h"

enum {
    STACK_DEPTH = 32,
    SAMPLES_PER_ROUND = 512,
    PID = 4242,
};

struct walk {
    const struct sp_address_profile *addresses;
    struct sp_index first_range;  /* by its first address */
    struct sp_index first_branch; /* by its source */
    uint64_t base;
    uint64_t random;
};

/* Of the items that share a key, each is picked with a chance that follows its count. */
static bool picks(struct walk *walk, uint64_t count, uint64_t *sum)
{
    *sum += count;
    return *sum && sp_random_next(&walk->random) % *sum < count;
}

/* The branch that ends a range from ADDRESS, or any branch at a dead end. */
static const struct sp_branch *next_branch(struct walk *walk, uint64_t address)
{
    const struct sp_address_profile *addresses = walk->addresses;
    uint64_t last = 0;
    uint64_t sum = 0;
    for (size_t number = sp_index_find(&walk->first_range, address);
         number < addresses->ranges.count && addresses->ranges.items[number].first == address;
         number++) {
        if (picks(walk, addresses->ranges.items[number].count, &sum))
            last = addresses->ranges.items[number].last;
    }
    const struct sp_branch *branch =
        &addresses->branches.items[sp_random_next(&walk->random) % addresses->branches.count];
    sum = 0;
    for (size_t number = sp_index_find(&walk->first_branch, last);
         number < addresses->branches.count && addresses->branches.items[number].from == last;
         number++) {
        if (picks(walk, addresses->branches.items[number].count, &sum))
            branch = &addresses->branches.items[number];
    }
    return branch;
}

static void add_sample(struct walk *walk, struct sp_buffer *bytes, uint64_t time, uint64_t *address)
{
    uint64_t stack[STACK_DEPTH][3];
    for (size_t entry = STACK_DEPTH; entry--;) {
        const struct sp_branch *branch = next_branch(walk, *address);
        stack[entry][0] = walk->base + branch->from;
        stack[entry][1] = walk->base + branch->to;
        stack[entry][2] = 2; /* predicted */
        *address = branch->to;
    }
    perf_sample(bytes, PID, time, stack[0][1], (const uint64_t *)stack, STACK_DEPTH);
}

static void flush(struct sp_buffer *bytes)
{
    if (fwrite(bytes->bytes, 1, bytes->size, stdout) != bytes->size)
        exit(1);
    bytes->size = 0;
}

static void write_samples(struct walk *walk, bool is_pipe, uint64_t count,
                          struct sp_buffer *preamble)
{
    struct sp_buffer bytes = {0};
    uint64_t address = 0;
    add_sample(walk, &bytes, 0, &address);
    uint64_t data_size = preamble->size + count * bytes.size +
                         count / SAMPLES_PER_ROUND * sizeof(struct perf_event_header);
    bytes.size = 0;
    if (is_pipe)
        perf_pipe_header(&bytes);
    else
        perf_file_header(&bytes, data_size);
    flush(&bytes);
    flush(preamble);
    for (uint64_t number = 1; number <= count; number++) {
        add_sample(walk, &bytes, 1000 * number, &address);
        if (number % SAMPLES_PER_ROUND == 0)
            perf_round(&bytes);
        flush(&bytes);
    }
    sp_buffer_destroy(&bytes);
}

int main(int count, char **arguments)
{
    struct sp_error error = {
        "usage: make_perf_data file|pipe SAMPLES PROFILE PATH BASE OFFSET SIZE"};
    struct sp_profile *profile = count == 8 ? sp_profile_read(arguments[3], NULL, &error) : NULL;
    if (!profile) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const struct sp_address_profile *addresses =
        &profile->recordings.items[0].objects.items[0].addresses;
    struct walk walk = {.addresses = addresses, .base = strtoull(arguments[5], NULL, 0)};
    for (uint32_t number = 0; number < addresses->ranges.count; number++)
        sp_index_intern(&walk.first_range, addresses->ranges.items[number].first, number);
    for (uint32_t number = 0; number < addresses->branches.count; number++)
        sp_index_intern(&walk.first_branch, addresses->branches.items[number].from, number);

    struct sp_buffer preamble = {0};
    uint64_t offset = strtoull(arguments[6], NULL, 0);
    perf_exec(&preamble, PID, 1, "app");
    perf_mapping(&preamble, PID, 2, arguments[4], walk.base + offset,
                 strtoull(arguments[7], NULL, 0), offset);
    write_samples(&walk, strcmp(arguments[1], "pipe") == 0, strtoull(arguments[2], NULL, 0),
                  &preamble);
    sp_buffer_destroy(&preamble);
    sp_index_destroy(&walk.first_range);
    sp_index_destroy(&walk.first_branch);
    sp_profile_free(profile);
    return fflush(stdout) != 0;
}
