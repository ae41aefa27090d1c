/* edge_overlap PROFILE ELF CALLGRIND: how well a recording of ELF matches exact counts, in percent.
 *
 * The edges are both ways out of each conditional branch, each jump and each call, by target where
 * that varies.  The overlap is the sum, over edges, of the smaller of the two shares.  The exact
 * counts are from valgrind --tool=callgrind with the options in testsuite/bench/sampler.sh. */
#include <stdio.h>
#include <string.h>

#include "elf/linked_file.h"
#include "formats/io.h"
#include "io/file.h"

enum side {
    EXACT,
    SAMPLED
};

/* In place of a target. */
enum {
    TAKEN,
    FALLS_THROUGH
};

struct edge {
    uint64_t from;
    uint64_t to;
    double counts[2];
};

static struct sp_elf *elf;
static SP_ARRAY(struct edge) edges;

static int compare_edges(const void *left_item, const void *right_item)
{
    const struct edge *left = left_item;
    const struct edge *right = right_item;
    int order = SP_COMPARE(left->from, right->from);
    return order ? order : SP_COMPARE(left->to, right->to);
}

static void add_counts(void *sum_item, const void *item)
{
    for (enum side side = EXACT; side <= SAMPLED; side++)
        ((struct edge *)sum_item)->counts[side] += ((const struct edge *)item)->counts[side];
}

static void add_edge(enum side side, uint64_t from, uint64_t to, double count)
{
    struct edge *edge = SP_ARRAY_ADD(&edges);
    *edge = (struct edge){.from = from, .to = to};
    edge->counts[side] = count;
}

/* False outside the functions of the file, as in its PLT. */
static bool decode(uint64_t address, struct sp_instruction *instruction)
{
    const struct sp_image *image = sp_elf_image(elf);
    struct sp_code code = sp_image_code_at(image, address);
    struct sp_decoded decoded;
    if (!code.size || !sp_elf_function_at(elf, address) ||
        !image->arch->decode(NULL, code, &decoded))
        return false;
    *instruction = decoded.instruction;
    return true;
}

/* Whatever reaches a conditional branch falls through, less what add_taken() takes away. */
static void add_executions(enum side side, uint64_t first, uint64_t last, double count)
{
    struct sp_instruction instruction;
    for (; first <= last && decode(first, &instruction); first += instruction.size) {
        if (instruction.kind == SP_INSTRUCTION_BRANCH)
            add_edge(side, first, FALLS_THROUGH, count);
    }
}

static void add_taken(enum side side, uint64_t from, uint64_t to, double count)
{
    struct sp_instruction instruction;
    if (!decode(from, &instruction))
        return;
    bool is_direct = instruction.kind == SP_INSTRUCTION_BRANCH ||
                     instruction.kind == SP_INSTRUCTION_JUMP ||
                     instruction.kind == SP_INSTRUCTION_CALL;
    if (!is_direct && instruction.kind != SP_INSTRUCTION_INDIRECT_JUMP &&
        instruction.kind != SP_INSTRUCTION_INDIRECT_CALL)
        return;
    if (instruction.kind == SP_INSTRUCTION_BRANCH)
        add_edge(side, from, FALLS_THROUGH, -count);
    add_edge(side, from, is_direct || !sp_elf_function_at(elf, to) ? TAKEN : to, count);
}

static bool is_our_file(const char *path)
{
    return strcmp(sp_file_base_name(path), sp_file_base_name(sp_elf_path(elf))) == 0;
}

/* A line "jump=", "jcnd=" or "calls=" gives a count and a target, and the next line the source. */
static void read_callgrind(FILE *file)
{
    bool is_inside = false;
    bool calls_inside = true;
    uint64_t taken = 0;
    uint64_t target = 0;
    for (char line[4096]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *rest;
        if (strncmp(line, "ob=", 3) == 0) {
            is_inside = is_our_file(line + 3);
        } else if (strncmp(line, "cob=", 4) == 0) {
            calls_inside = is_our_file(line + 4);
        } else if (line[0] == 'j' ? line[1] != 'f' : strncmp(line, "calls=", 6) == 0) {
            taken = strtoull(strchr(line, '=') + 1, &rest, 10);
            target = calls_inside ? strtoull(strchr(rest, ' '), NULL, 16) : SP_ADDRESS_OUTSIDE;
            calls_inside = true;
        } else if (strncmp(line, "0x", 2) == 0) {
            uint64_t address = strtoull(line, &rest, 16);
            if (is_inside && taken)
                add_taken(EXACT, address, target, (double)taken);
            else if (is_inside)
                add_executions(EXACT, address, address, strtod(rest, NULL));
            taken = 0;
        }
    }
}

static void add_object(const struct sp_address_profile *addresses)
{
    for (size_t number = 0; number < addresses->ranges.count; number++) {
        const struct sp_range *range = &addresses->ranges.items[number];
        add_executions(SAMPLED, range->first, range->last, (double)range->count);
    }
    for (size_t number = 0; number < addresses->branches.count; number++) {
        const struct sp_branch *branch = &addresses->branches.items[number];
        add_taken(SAMPLED, branch->from, branch->to, (double)branch->count);
    }
}

static double overlap(void)
{
    SP_ARRAY_COMBINE(&edges, compare_edges, add_counts);
    struct edge total = {0};
    for (size_t number = 0; number < edges.count; number++)
        add_counts(&total, &edges.items[number]);
    double sum = 0;
    for (size_t number = 0; total.counts[EXACT] && total.counts[SAMPLED] && number < edges.count;
         number++) {
        const double *counts = edges.items[number].counts;
        sum += SP_MIN(counts[EXACT] / total.counts[EXACT], counts[SAMPLED] / total.counts[SAMPLED]);
    }
    return 100 * sum;
}

int main(int count, char **arguments)
{
    struct sp_error error = {"Usage: edge_overlap PROFILE ELF CALLGRIND"};
    FILE *exact = count == 4 ? fopen(arguments[3], "r") : NULL;
    elf = exact ? sp_elf_open(arguments[2], &error) : NULL;
    struct sp_profile *profile = elf ? sp_profile_read(arguments[1], NULL, &error) : NULL;
    if (!profile) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    read_callgrind(exact);
    const struct sp_recording *recording = &profile->recordings.items[0];
    for (size_t number = 0; number < recording->objects.count; number++) {
        if (is_our_file(recording->objects.items[number].name))
            add_object(&recording->objects.items[number].addresses);
    }
    printf("%.1f\n", overlap());
    return 0;
}
