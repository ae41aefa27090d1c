#include "collect/probes/order.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/search.h"
#include "collect/probes/probes.h"

struct sp_placed_block {
    uint64_t address;
    uint64_t end;
    uint32_t code;
    uint32_t block;
};

struct replay {
    struct sp_order *order;
    SP_ARRAY(struct sp_visit) visits;
};

static int compare_blocks(const void *left_item, const void *right_item)
{
    const struct sp_placed_block *left = left_item;
    const struct sp_placed_block *right = right_item;
    int order = SP_COMPARE(left->address, right->address);
    order = order ? order : SP_COMPARE(left->end, right->end);
    order = order ? order : SP_COMPARE(left->code, right->code);
    return order ? order : SP_COMPARE(left->block, right->block);
}

static void list_blocks(struct sp_order *order, const struct sp_elf *elf)
{
    for (uint32_t number = 0; number < order->map->code.count; number++) {
        const struct sp_map_code *code = &order->map->code.items[number];
        if (sp_code_is_displaced(elf, code))
            continue;
        for (uint32_t block = 0; block < code->block_count; block++) {
            uint64_t address = code->blocks[block].address;
            SP_ARRAY_PUSH(&order->blocks,
                          (struct sp_placed_block){address, address + code->blocks[block].size,
                                                   number, block});
        }
    }
    SP_ARRAY_SORT(&order->blocks, compare_blocks);
}

/* The first block that starts at ADDRESS, or holds it, or else lies after it. */
static size_t first_block_from(const struct sp_order *order, uint64_t address)
{
    size_t first = SP_ARRAY_SEARCH(&order->blocks, address);
    return first && order->blocks.items[first - 1].end > address ? first - 1 : first;
}

static void visit_blocks(struct replay *replay, uint32_t place)
{
    struct sp_order *order = replay->order;
    const struct sp_bursts *bursts = order->bursts->all;
    uint32_t number = bursts->path.items[place];
    const struct sp_step *step = &bursts->steps.items[number];
    if (order->bursts->places[step->object] != order->bursts->place)
        return;
    if (!order->first_blocks[number])
        order->first_blocks[number] = (uint32_t)first_block_from(order, step->first) + 1;
    for (size_t next = order->first_blocks[number] - 1;
         next < order->blocks.count && order->blocks.items[next].address <= step->last; next++) {
        const struct sp_placed_block *block = &order->blocks.items[next];
        *SP_ARRAY_ADD(&replay->visits) = (struct sp_visit){
            .code = block->code,
            .block = block->block,
            .place = place,
            .is_entered = block->address >= step->first,
            .ends_step = block->end > step->last,
        };
    }
}

static void visit_step(struct replay *replay, uint32_t place)
{
    size_t count = replay->visits.count;
    visit_blocks(replay, place);
    if (replay->visits.count == count)
        SP_ARRAY_PUSH(&replay->visits,
                      (struct sp_visit){.code = SP_NONE, .place = place, .ends_step = true});
}

void sp_order_replay(struct sp_order *order, sp_burst_reader *read, void *reader)
{
    struct replay replay = {.order = order};
    for (size_t number = 0; number < order->bursts->numbers.count; number++) {
        const struct sp_traced_burst *burst =
            &order->bursts->all->list.items[order->bursts->numbers.items[number]];
        replay.visits.count = 0;
        /* The timer struck inside the first step, so it is not a whole one. */
        for (size_t step = burst->part == 0; step < burst->count; step++)
            visit_step(&replay, (uint32_t)(burst->first + step));
        read(reader, &(struct sp_visited_burst){burst, replay.visits.items, replay.visits.count});
    }
    SP_ARRAY_DESTROY(&replay.visits);
}

void sp_order_note(struct sp_order *order, struct sp_code_site site, enum sp_value_kind kind,
                   uint64_t number, double weight)
{
    uint64_t key = sp_hash_mix(sp_hash_mix(0, (uint64_t)site.code << 32 | site.context),
                               (uint64_t)kind << 32 | site.site);
    uint32_t row = sp_index_intern(&order->value_numbers, sp_hash_mix(key, number),
                                   (uint32_t)order->values.count);
    if (row == order->values.count)
        SP_ARRAY_PUSH(&order->values, (struct sp_seen_value){site, kind, number, 0});
    order->values.items[row].weight += weight;
}

struct sp_site_value sp_seen_value_round(const struct sp_seen_value *seen)
{
    return (struct sp_site_value){.kind = seen->kind,
                                  .site = seen->site.site,
                                  .number = seen->number,
                                  .count = (uint64_t)(seen->weight + 0.5)};
}

struct sp_order sp_order_read(const struct sp_object_bursts *bursts, const struct sp_probe_map *map,
                              const struct sp_elf *elf)
{
    struct sp_order order = {.map = map, .bursts = bursts};
    if (!bursts || !bursts->numbers.count)
        return order;
    order.first_blocks = SP_ALLOCATE(uint32_t, bursts->all->steps.count);
    list_blocks(&order, elf);
    sp_order_read_predictability(&order);
    sp_order_read_trip_counts(&order);
    sp_order_read_next_cases(&order);
    return order;
}

void sp_order_destroy(struct sp_order *order)
{
    SP_ARRAY_DESTROY(&order->values);
    sp_index_destroy(&order->value_numbers);
    SP_ARRAY_DESTROY(&order->blocks);
    SP_ARRAY_DESTROY(&order->choices);
    sp_index_destroy(&order->choice_numbers);
    free(order->first_blocks);
}
