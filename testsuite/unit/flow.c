/* The flow solver: against brute force, on random graphs, and on the cases that callers count on.
 */
#include "unit.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/memory.h"
#include "infer/flow.h"

#define FIRM(value)                                                                                \
    {                                                                                              \
        .count = (value), .evidence = SP_CONFIDENCE_FIRM                                           \
    }
#define WEAK(value)                                                                                \
    {                                                                                              \
        .count = (value), .evidence = SP_CONFIDENCE_WEAK                                           \
    }
#define UNKNOWN                                                                                    \
    {                                                                                              \
        .count = 12345                                                                             \
    }
#define EDGE(from, to, weight)                                                                     \
    {                                                                                              \
        .source = (from), .target = (to), .probability = (weight)                                  \
    }
#define GRAPH(calls, evidence)                                                                     \
    {                                                                                              \
        blocks, edges, SP_COUNT_OF(blocks), SP_COUNT_OF(edges), (calls), SP_CONFIDENCE_##evidence  \
    }

static struct sp_flow_graph make_graph(uint32_t block_count, uint32_t edge_limit)
{
    return (struct sp_flow_graph){.blocks = SP_ALLOCATE(struct sp_flow_block, block_count),
                                  .edges = SP_ALLOCATE(struct sp_flow_edge, edge_limit),
                                  .block_count = block_count};
}

static struct sp_flow_edge *add_edge(struct sp_flow_graph *graph, uint32_t source, uint32_t target)
{
    graph->edges[graph->edge_count] = (struct sp_flow_edge)EDGE(source, target, 0);
    return &graph->edges[graph->edge_count++];
}

static void free_graph(struct sp_flow_graph *graph)
{
    free(graph->blocks);
    free(graph->edges);
}

/* Marks whatever the marked blocks lead to along edges with counts, or is led to by any edge. */
static void close_marks(const struct sp_flow_graph *graph, bool *marked, bool is_forward)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < graph->edge_count; i++) {
            const struct sp_flow_edge *edge =
                &graph->edges[is_forward ? i : graph->edge_count - 1 - i];
            uint32_t from = is_forward ? edge->source : edge->target;
            uint32_t to = is_forward ? edge->target : edge->source;
            if (marked[from] && !marked[to] && (edge->count || !is_forward))
                changed = marked[to] = true;
        }
    }
}

static void assert_consistent(const struct sp_flow_graph *graph)
{
    __uint128_t *inflow = SP_ALLOCATE(__uint128_t, graph->block_count);
    __uint128_t *outflow = SP_ALLOCATE(__uint128_t, graph->block_count);
    bool *reached = SP_ALLOCATE(bool, graph->block_count);
    bool *has_edge = SP_ALLOCATE(bool, graph->block_count);
    bool *can_leave = SP_ALLOCATE(bool, graph->block_count);
    inflow[0] = graph->entry_count;
    reached[0] = graph->entry_count;
    for (uint32_t i = 0; i < graph->edge_count; i++) {
        inflow[graph->edges[i].target] += graph->edges[i].count;
        outflow[graph->edges[i].source] += graph->edges[i].count;
        has_edge[graph->edges[i].source] = true;
    }
    for (uint32_t i = 0; i < graph->block_count; i++)
        can_leave[i] = !has_edge[i] || graph->blocks[i].may_exit;
    close_marks(graph, reached, true);
    close_marks(graph, can_leave, false);
    for (uint32_t i = 0; i < graph->block_count; i++) {
        uint64_t count = graph->blocks[i].count;
        assert_true(inflow[i] == count && outflow[i] <= count);
        assert_true(outflow[i] == count || !has_edge[i] || graph->blocks[i].may_exit ||
                    !can_leave[i]);
        assert_true(reached[i] || !count);
    }
    free(inflow);
    free(outflow);
    free(reached);
    free(has_edge);
    free(can_leave);
}

static void infer(struct sp_flow_graph *graph)
{
    sp_flow_infer(graph);
    assert_consistent(graph);
}

SP_TEST(unknown_arms_share_by_the_static_estimate)
{
    struct sp_flow_block blocks[] = {FIRM(1000), UNKNOWN, UNKNOWN, FIRM(1000)};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 7), EDGE(0, 2, 3), EDGE(1, 3, 0), EDGE(2, 3, 0)};
    struct sp_flow_graph graph = GRAPH(0, NONE);
    infer(&graph);
    assert_int_equal(graph.entry_count, 1000);
    assert_int_equal(blocks[1].count, 700);
    assert_int_equal(blocks[2].count, 300);
}

SP_TEST(an_unknown_loop_gets_iterations)
{
    struct sp_flow_block blocks[] = {FIRM(50), UNKNOWN, UNKNOWN, FIRM(50)};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 0), EDGE(1, 2, 9), EDGE(1, 3, 1), EDGE(2, 1, 0)};
    struct sp_flow_graph graph = GRAPH(50, FIRM);
    infer(&graph);
    assert_int_equal(blocks[2].count, 450);
}

SP_TEST(a_hot_loop_that_was_never_seen_entered_is_joined)
{
    struct sp_flow_block blocks[] = {FIRM(0), FIRM(900), FIRM(0), FIRM(800), FIRM(0)};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 0), EDGE(1, 1, 0), EDGE(1, 2, 0),
                                   EDGE(2, 3, 0), EDGE(3, 3, 0), EDGE(3, 4, 0)};
    struct sp_flow_graph graph = GRAPH(0, FIRM);
    infer(&graph);
    assert_int_equal(graph.entry_count, 1);
    assert_int_equal(blocks[1].count, 901);
    assert_int_equal(blocks[3].count, 801);
}

SP_TEST(firm_evidence_beats_weak)
{
    struct sp_flow_block blocks[] = {WEAK(5000), FIRM(100), WEAK(0)};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 0), EDGE(1, 2, 0)};
    struct sp_flow_graph graph = GRAPH(0, NONE);
    infer(&graph);
    assert_int_equal(graph.entry_count, 100);
}

SP_TEST(noise_does_not_drain_into_rare_code)
{
    struct sp_flow_block blocks[] = {FIRM(1000), FIRM(900), {.is_dead_end = true}, UNKNOWN};
    struct sp_flow_edge edges[] = {
        EDGE(0, 1, 0), EDGE(0, 2, 0), {.source = 0, .target = 3, .is_unlikely = true}};
    struct sp_flow_graph graph = GRAPH(0, NONE);
    infer(&graph);
    assert_int_equal(blocks[2].count + blocks[3].count, 0);

    blocks[0] = (struct sp_flow_block)FIRM(1000);
    blocks[1] = (struct sp_flow_block)FIRM(900);
    blocks[3] = (struct sp_flow_block)WEAK(100);
    infer(&graph);
    assert_int_equal(blocks[3].count, 100);
}

SP_TEST(a_function_that_only_aborts_keeps_its_counts)
{
    struct sp_flow_block blocks[] = {FIRM(70), {.is_dead_end = true}};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 0)};
    struct sp_flow_graph graph = GRAPH(0, NONE);
    infer(&graph);
    assert_int_equal(blocks[1].count, 70);
}

SP_TEST(an_endless_loop_keeps_its_counts)
{
    struct sp_flow_block blocks[] = {FIRM(1), FIRM(501), FIRM(500), FIRM(77)};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 0), EDGE(1, 2, 0), EDGE(2, 1, 0), EDGE(3, 1, 0)};
    struct sp_flow_graph graph = GRAPH(1, FIRM);
    infer(&graph);
    assert_int_equal(blocks[1].count, 501);
    assert_int_equal(blocks[2].count, 500);
    assert_int_equal(blocks[3].count, 0);
}

SP_TEST(propagation_solves_irreducible_loops)
{
    struct sp_flow_block blocks[] = {FIRM(1), UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    struct sp_flow_edge edges[] = {EDGE(0, 1, 1), EDGE(0, 2, 1),     EDGE(0, 4, 0),
                                   EDGE(1, 2, 1), EDGE(2, 1, 65535), EDGE(2, 3, 1)};
    struct sp_flow_graph graph = GRAPH(1000, NONE);
    sp_flow_propagate(&graph);
    assert_consistent(&graph);
    assert_int_equal(graph.entry_count, 1000);
    assert_int_equal(blocks[2].count, 65536000);
    assert_int_equal(blocks[4].count, 0);
}

/* Every block is reached and can reach the last, which is the only exit. */
static struct sp_flow_graph random_function(uint64_t *seed, uint32_t block_count, uint32_t extra)
{
    struct sp_flow_graph graph = make_graph(block_count, block_count + extra);
    for (uint32_t block = 0; block + 1 < block_count; block++)
        add_edge(&graph, block, block + 1);
    while (extra--)
        add_edge(&graph, sp_random_next(seed) % (block_count - 1),
                 sp_random_next(seed) % block_count);
    return graph;
}

/* The solver's tariff for counts below 8. */
static uint64_t cost_of(uint64_t count, uint64_t wanted, enum sp_confidence evidence)
{
    uint64_t unit = evidence == SP_CONFIDENCE_FIRM ? 8 : evidence == SP_CONFIDENCE_WEAK;
    return unit * (count > wanted ? count - wanted : 2 * (wanted - count));
}

enum {
    SMALL_BLOCKS = 4,
    SMALL_EXTRA = 3,
    SMALL_RANGE = 5
};

/* The cost of the flow that has the given counts on the entry and the edges beside the spine. */
static uint64_t cost_of_choice(const struct sp_flow_graph *wanted, const uint64_t *choice)
{
    int64_t inflow[SMALL_BLOCKS] = {(int64_t)choice[SMALL_EXTRA]};
    int64_t outflow[SMALL_BLOCKS] = {0};
    uint64_t cost = cost_of(choice[SMALL_EXTRA], wanted->entry_count, wanted->entry_evidence);
    for (uint32_t i = 0; i < SMALL_EXTRA; i++) {
        const struct sp_flow_edge *edge = &wanted->edges[SMALL_BLOCKS - 1 + i];
        inflow[edge->target] += (int64_t)choice[i];
        outflow[edge->source] += (int64_t)choice[i];
        cost += cost_of(choice[i], edge->count, edge->evidence);
    }
    for (uint32_t i = 0; i < SMALL_BLOCKS; i++) {
        int64_t onward = inflow[i] - outflow[i];
        if (onward < 0)
            return UINT64_MAX;
        cost += cost_of(inflow[i], wanted->blocks[i].count, wanted->blocks[i].evidence);
        if (i + 1 < SMALL_BLOCKS) {
            inflow[i + 1] += onward;
            cost += cost_of(onward, wanted->edges[i].count, wanted->edges[i].evidence);
        }
    }
    return cost;
}

/* The spine is firm and hot, so that the cheapest flow has no islands to be joined. */
static struct sp_flow_graph small_problem(uint64_t seed)
{
    struct sp_flow_graph graph = random_function(&seed, SMALL_BLOCKS, SMALL_EXTRA);
    for (uint32_t i = 0; i < graph.block_count; i++) {
        graph.blocks[i].count = 1 + sp_random_next(&seed) % (SMALL_RANGE - 1);
        graph.blocks[i].evidence = sp_random_next(&seed) % 3;
    }
    for (uint32_t i = 0; i < graph.edge_count; i++) {
        bool is_spine = i + 1 < SMALL_BLOCKS;
        graph.edges[i].count = is_spine + sp_random_next(&seed) % (SMALL_RANGE - 1);
        graph.edges[i].evidence = is_spine ? SP_CONFIDENCE_FIRM : sp_random_next(&seed) % 3;
    }
    graph.entry_count = 1 + sp_random_next(&seed) % (SMALL_RANGE - 1);
    graph.entry_evidence = SP_CONFIDENCE_FIRM;
    return graph;
}

SP_TEST(small_graphs_agree_with_brute_force)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct sp_flow_graph wanted = small_problem(seed);
        struct sp_flow_graph graph = small_problem(seed);
        uint64_t best = UINT64_MAX;
        for (uint64_t code = 0; code < 10000; code++) {
            uint64_t choice[] = {code % 10, code / 10 % 10, code / 100 % 10, code / 1000};
            uint64_t cost = cost_of_choice(&wanted, choice);
            best = SP_MIN(best, cost);
        }
        infer(&graph);
        const struct sp_flow_edge *extra = graph.edges + SMALL_BLOCKS - 1;
        uint64_t found[] = {extra[0].count, extra[1].count, extra[2].count, graph.entry_count};
        assert_int_equal(cost_of_choice(&wanted, found), best);
        free_graph(&wanted);
        free_graph(&graph);
    }
}

SP_TEST(consistent_evidence_comes_back_unchanged)
{
    for (uint64_t round = 0; round < 500; round++) {
        uint64_t seed = round;
        struct sp_flow_graph graph = random_function(&seed, 2 + round % 30, round % 25);
        for (uint32_t i = 0; i < graph.edge_count; i++)
            graph.edges[i].probability = 1 + sp_random_next(&seed) % 9;
        graph.entry_count = UINT64_C(1000000) << (round % 20);
        sp_flow_propagate(&graph);
        assert_consistent(&graph);

        uint64_t truth[32];
        for (uint32_t i = 0; i < graph.block_count; i++) {
            truth[i] = graph.blocks[i].count;
            graph.blocks[i].evidence = sp_random_next(&seed) % 3;
        }
        for (uint32_t i = 0; i < graph.edge_count; i++) {
            graph.edges[i].evidence = sp_random_next(&seed) % 4 ? 0 : SP_CONFIDENCE_FIRM;
            graph.edges[i].probability = 1 + sp_random_next(&seed) % 9;
        }
        infer(&graph);
        for (uint32_t i = 0; i < graph.block_count; i++)
            if (graph.blocks[i].evidence != SP_CONFIDENCE_NONE)
                assert_int_equal(graph.blocks[i].count, truth[i]);
        free_graph(&graph);
    }
}

static uint64_t wild_count(uint64_t *seed, uint64_t round)
{
    uint64_t value = sp_random_next(seed);
    const uint64_t kinds[] = {0, value % 4, value % 1000, value >> value % 64, UINT64_MAX};
    return kinds[sp_random_next(seed) % (1 + round % SP_COUNT_OF(kinds))];
}

SP_TEST(any_graph_with_any_counts_becomes_consistent)
{
    for (uint64_t round = 0; round < 5000; round++) {
        uint64_t seed = round;
        uint32_t block_count = 1 + sp_random_next(&seed) % 24;
        uint32_t edge_count = sp_random_next(&seed) % (3 * (uint64_t)block_count);
        struct sp_flow_graph graph = make_graph(block_count, edge_count);
        for (uint32_t i = 0; i < block_count; i++) {
            uint64_t bits = sp_random_next(&seed);
            graph.blocks[i] =
                (struct sp_flow_block){wild_count(&seed, round), bits % 3, bits % 5 == 0,
                                       bits % 11 == 0, (enum sp_bias)(bits / 13 % 4)};
        }
        while (graph.edge_count < edge_count) {
            uint64_t bits = sp_random_next(&seed);
            struct sp_flow_edge *edge =
                add_edge(&graph, (bits >> 20) % block_count, (bits >> 40) % block_count);
            edge->count = wild_count(&seed, round);
            edge->evidence = bits % 2 ? SP_CONFIDENCE_NONE : bits % 3;
            edge->probability = (uint32_t)wild_count(&seed, round / 5);
            edge->is_unlikely = bits % 7 == 0;
        }
        graph.entry_count = wild_count(&seed, round);
        graph.entry_evidence = sp_random_next(&seed) % 3;
        infer(&graph);
        free_graph(&graph);
    }
}

/* Noise along a path this long exceeds the budget of the exact method. */
SP_TEST(fifty_thousand_noisy_blocks_keep_their_probabilities)
{
    uint64_t seed = 1;
    struct sp_flow_graph graph = make_graph(50001, 75000);
    for (uint32_t block = 0; block < graph.block_count; block++) {
        uint64_t count = (block % 2 ? 20000 : 100000) + sp_random_next(&seed) % 2000;
        graph.blocks[block] = (struct sp_flow_block)FIRM(count);
        if (block + 1 < graph.block_count)
            add_edge(&graph, block, block + 1);
        if (block % 2)
            add_edge(&graph, block - 1, block + 1);
    }
    infer(&graph);
    assert_in_range(graph.entry_count, 99000, 103000);
    for (uint32_t block = 1; block < graph.block_count; block += 2)
        assert_in_range(graph.blocks[block].count, 19000, 23000);
    free_graph(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_arms_share_by_the_static_estimate),
        cmocka_unit_test(an_unknown_loop_gets_iterations),
        cmocka_unit_test(a_hot_loop_that_was_never_seen_entered_is_joined),
        cmocka_unit_test(firm_evidence_beats_weak),
        cmocka_unit_test(noise_does_not_drain_into_rare_code),
        cmocka_unit_test(a_function_that_only_aborts_keeps_its_counts),
        cmocka_unit_test(an_endless_loop_keeps_its_counts),
        cmocka_unit_test(propagation_solves_irreducible_loops),
        cmocka_unit_test(small_graphs_agree_with_brute_force),
        cmocka_unit_test(consistent_evidence_comes_back_unchanged),
        cmocka_unit_test(any_graph_with_any_counts_becomes_consistent),
        cmocka_unit_test(fifty_thousand_noisy_blocks_keep_their_probabilities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
