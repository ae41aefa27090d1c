/* Orders of blocks and functions: against brute force, on known cases, and at scale. */
#include "unit.h"

#include <stdbool.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/memory.h"
#include "layout/layout.h"

#define GRAPH                                                                                      \
    {                                                                                              \
        nodes, edges, SP_COUNT_OF(nodes), SP_COUNT_OF(edges)                                       \
    }
#define EDGE(from, to, times)                                                                      \
    {                                                                                              \
        .source = (from), .target = (to), .count = (times)                                         \
    }

static struct sp_arena arena;

static uint32_t *arrange(void (*method)(const struct sp_layout_graph *, uint32_t *),
                         const struct sp_layout_graph *graph)
{
    uint32_t *order = SP_ARENA_NEW(&arena, uint32_t, graph->node_count);
    bool *is_placed = SP_ARENA_NEW(&arena, bool, graph->node_count);
    method(graph, order);
    for (uint32_t rank = 0; rank < graph->node_count; rank++) {
        assert_true(order[rank] < graph->node_count && !is_placed[order[rank]]);
        is_placed[order[rank]] = true;
    }
    assert_true(method != sp_layout_order_blocks || !graph->node_count || order[0] == 0);
    return order;
}

SP_TEST(the_score_rewards_falling_through_and_short_jumps)
{
    const struct sp_layout_node nodes[] = {{64, 0}, {512, 0}, {64, 0}};
    const struct sp_layout_edge edges[] = {EDGE(0, 1, 100), EDGE(0, 2, 100), EDGE(1, 2, 100),
                                           EDGE(2, 2, 100), EDGE(2, 0, 100)};
    const struct sp_layout_graph graph = GRAPH;
    const uint32_t order[] = {0, 1, 2};
    assert_float_equal(sp_layout_score(&graph, order), 100 + 5 + 105 + 9 + 0, 1e-4);
}

SP_TEST(the_hot_path_falls_through_and_cold_blocks_keep_their_order)
{
    const struct sp_layout_node nodes[] = {{8, 100}, {8, 0}, {8, 0}, {8, 10}, {8, 90}, {8, 100}};
    const struct sp_layout_edge edges[] = {EDGE(0, 1, 0),  EDGE(1, 2, 0),  EDGE(0, 3, 10),
                                           EDGE(0, 4, 90), EDGE(3, 5, 10), EDGE(4, 5, 90)};
    const struct sp_layout_graph graph = GRAPH;
    const uint32_t expected[] = {0, 4, 5, 3, 1, 2};
    assert_memory_equal(arrange(sp_layout_order_blocks, &graph), expected, sizeof expected);
}

SP_TEST(callees_follow_their_callers_and_cold_functions_come_last)
{
    const struct sp_layout_node nodes[] = {
        {900, 0}, {100, 50}, {100, 9000}, {100, 50}, {100, 9000}};
    const struct sp_layout_edge edges[] = {{4, 2, 9000, 90}, {3, 1, 50, 90}};
    const struct sp_layout_graph graph = GRAPH;
    const uint32_t expected[] = {4, 2, 3, 1, 0};
    assert_memory_equal(arrange(sp_layout_order_functions, &graph), expected, sizeof expected);
}

/* Each node has two edges, which reach no further than REACH. */
static struct sp_layout_graph random_graph(uint64_t seed, uint32_t count, uint32_t reach)
{
    struct sp_layout_node *nodes = SP_ARENA_NEW(&arena, struct sp_layout_node, count);
    struct sp_layout_edge *edges = SP_ARENA_NEW(&arena, struct sp_layout_edge, 2 * (size_t)count);
    for (uint32_t index = 0; index < 2 * count; index++) {
        uint32_t source = index / 2;
        uint32_t target = (source + sp_random_next(&seed) % reach) % count;
        edges[index] = (struct sp_layout_edge)EDGE(source, target, sp_random_next(&seed) % 1000);
        nodes[source].size = sp_random_next(&seed) % 100;
        nodes[source].count += edges[index].count;
    }
    return (struct sp_layout_graph){nodes, edges, count, 2 * count};
}

static double best_score(const struct sp_layout_graph *graph, uint32_t *order, uint32_t settled)
{
    double best = settled == graph->node_count ? sp_layout_score(graph, order) : 0;
    for (uint32_t choice = settled; choice < graph->node_count; choice++) {
        uint32_t displaced = order[settled];
        order[settled] = order[choice];
        order[choice] = displaced;
        double score = best_score(graph, order, settled + 1);
        best = SP_MAX(best, score);
        order[choice] = order[settled];
        order[settled] = displaced;
    }
    return best;
}

SP_TEST(small_functions_come_close_to_brute_force)
{
    double found_sum = 0;
    double best_sum = 0;
    for (uint32_t seed = 0; seed < 300; seed++) {
        struct sp_layout_graph graph = random_graph(seed, seed % 9, 8);
        uint32_t *order = arrange(sp_layout_order_blocks, &graph);
        double found = sp_layout_score(&graph, order);
        double best = best_score(&graph, order, SP_MIN(1, graph.node_count));
        assert_true(found >= 0.85 * best);
        found_sum += found;
        best_sum += best;
    }
    print_message("%.2f%% of the best score\n", 100 * found_sum / best_sum);
    assert_true(found_sum >= 0.995 * best_sum);
}

SP_TEST(fifty_thousand_nodes_are_ordered)
{
    struct sp_layout_graph graph = random_graph(1, 50000, 40);
    double total = 0;
    for (uint32_t index = 0; index < graph.edge_count; index++)
        total += (double)graph.edges[index].count;
    assert_true(sp_layout_score(&graph, arrange(sp_layout_order_blocks, &graph)) > total / 2);
    arrange(sp_layout_order_functions, &graph);
}

SP_TEST(a_switch_of_five_thousand_cases_falls_into_its_hottest)
{
    enum {
        CASES = 5000
    };
    struct sp_layout_node *nodes = SP_ARENA_NEW(&arena, struct sp_layout_node, CASES + 1);
    struct sp_layout_edge *edges = SP_ARENA_NEW(&arena, struct sp_layout_edge, 2 * (size_t)CASES);
    for (uint32_t node = 1; node <= CASES; node++) {
        uint64_t count = node == 1234 ? UINT64_MAX : node;
        nodes[node] = (struct sp_layout_node){20, count};
        edges[node - 1] = (struct sp_layout_edge)EDGE(0, node, count);
        edges[CASES + node - 1] = (struct sp_layout_edge)EDGE(node, 0, count);
    }
    struct sp_layout_graph graph = {nodes, edges, CASES + 1, 2 * CASES};
    assert_int_equal(arrange(sp_layout_order_blocks, &graph)[1], 1234);
    arrange(sp_layout_order_functions, &graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_score_rewards_falling_through_and_short_jumps),
        cmocka_unit_test(the_hot_path_falls_through_and_cold_blocks_keep_their_order),
        cmocka_unit_test(callees_follow_their_callers_and_cold_functions_come_last),
        cmocka_unit_test(small_functions_come_close_to_brute_force),
        cmocka_unit_test(fifty_thousand_nodes_are_ordered),
        cmocka_unit_test(a_switch_of_five_thousand_cases_falls_into_its_hottest),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sp_arena_destroy(&arena);
    return failures;
}
