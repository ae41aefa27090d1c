/* What the sources of counts share. */
#include "apply/machine/sources.h"

#include "base/count.h"
#include "base/memory.h"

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
