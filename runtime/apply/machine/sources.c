/* What the sources of counts share. */
#include "apply/machine/sources.h"

#include <string.h>

#include "base/count.h"
#include "base/memory.h"
#include "io/file.h"

enum {
    PROBABILITY_ONE = 1 << 20
};

uint64_t sp_counter_find(const struct sp_counter *counter, const char *name)
{
    static const char *const suffixes[] = {"", "/1"};
    const struct sp_elf_function *symbol = sp_unique_names_find(&counter->names, name);
    for (size_t number = 0; !symbol && number < SP_COUNT_OF(suffixes); number++) {
        char *spelling = sp_memory_format("%.*s%s", (int)sp_unique_name_symbol_length(name), name,
                                          suffixes[number]);
        symbol = sp_unique_names_find(&counter->names, spelling);
        free(spelling);
    }
    return symbol ? symbol->address : SP_ADDRESS_OUTSIDE;
}

uint64_t sp_counter_work(const struct sp_counter *counter)
{
    const struct sp_graph *graph = &counter->graph;
    uint64_t work = 0;
    for (uint32_t block = 0; block < graph->flow.block_count; block++)
        work =
            sp_count_add(work, sp_count_multiply(graph->flow.blocks[block].count,
                                                 graph->cfg.blocks.items[block].instruction_count));
    return work;
}

void sp_counter_keep_as_estimate(struct sp_counter *counter)
{
    struct sp_flow_graph *flow = &counter->graph.flow;
    sp_flow_infer_with_hub(flow);
    for (uint32_t number = 0; number < flow->edge_count; number++) {
        struct sp_flow_edge *edge = &flow->edges[number];
        uint64_t total = flow->blocks[edge->source].count;
        if (total)
            edge->probability = 1 + (uint32_t)sp_count_scale(edge->count, PROBABILITY_ONE, total);
    }
}

void sp_counter_credit(struct sp_counter *counter, enum sp_count_method method, uint64_t work)
{
    counter->work = sp_count_add(counter->work, work);
    counter->matched[method] = sp_count_add(counter->matched[method], work);
}

/* Whether the names are equal up to a version: "libz.so.1.2" and "libz.so.1.3". */
static bool have_same_stem(const char *left_path, const char *right_path)
{
    const char *left = sp_file_base_name(left_path);
    const char *right = sp_file_base_name(right_path);
    size_t length = strcspn(left, ".-0123456789");
    return length && length == strcspn(right, ".-0123456789") && !strncmp(left, right, length);
}

/* Files are renamed between releases, libraries with every version, so an object is known by the
 * functions that it shares with the binary.  The name of the file only settles close cases. */
static double similarity(const struct sp_counter *counter, const struct sp_object *object)
{
    size_t shared = 0;
    for (size_t number = 0; number < object->code.functions.count; number++)
        shared += sp_counter_find(counter, object->code.functions.items[number].name) !=
                  SP_ADDRESS_OUTSIDE;
    double share = (double)shared / (double)SP_MAX(object->code.functions.count, 1);
    bool has_same_stem = have_same_stem(object->name, sp_elf_path(counter->program->elf));
    return ((double)shared + has_same_stem) * (share + has_same_stem);
}

const struct sp_object *sp_counts_choose_object(const struct sp_counter *counter,
                                                const struct sp_recording *recording)
{
    const struct sp_object *best = NULL;
    double best_similarity = 0;
    for (size_t number = 0; number < recording->objects.count; number++) {
        const struct sp_object *object = &recording->objects.items[number];
        if (!(sp_object_levels(object) & (SP_LEVEL_CODE | SP_LEVEL_OFFSETS)))
            continue;
        if (recording->objects.count == 1)
            return object;
        double object_similarity = similarity(counter, object);
        if (object_similarity > best_similarity) {
            best = object;
            best_similarity = object_similarity;
        }
    }
    return best;
}
