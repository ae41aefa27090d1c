/* A burst starts with cold caches, and waits for memory more than it computes.  So decoded blocks
 * lie in the order in which they first ran, and each remembers its successors. */
#include "sampler/burst.h"

#include "sampler/writer.h"
#include "sampler/x86_64/decode.h"

enum {
    BLOCK_LIMIT = 64, /* instructions */
    LONGEST_INSTRUCTION = 15,
    LONGEST_RECORD = 32 /* bytes of trace for one branch */
};

static void check_code(struct sp_machine *machine, uint64_t address)
{
    if (sp_pages_find(&machine->pages, address, false) != SP_PAGE_RESIDENT)
        sp_machine_stop(machine, SP_END_FAULT);
}

static uint16_t decode_block(struct sp_burst *burst, uint64_t key)
{
    uint32_t first = burst->cache_size + 1;
    struct sp_block block = {.key = key};
    struct sp_emulated_instruction *instruction;
    do {
        instruction = &burst->cache[first + ++block.count].instruction;
        uint64_t address = burst->machine.next + block.size;
        check_code(&burst->machine, address);
        check_code(&burst->machine, address + LONGEST_INSTRUCTION - 1);
        sp_decode(address, instruction);
        block.size += instruction->length;
    } while (!instruction->ends_block && block.count < BLOCK_LIMIT);
    burst->cache[first].block = block;
    burst->cache_size = first + block.count;
    return (uint16_t)first;
}

static void empty_cache(struct sp_burst *burst)
{
    memset(burst->buckets, 0, sizeof burst->buckets);
    burst->cache[0].block = (struct sp_block){0};
    burst->cache_size = burst->last_block = 0;
    burst->has_filled_cache = true;
}

static uint16_t find_block(struct sp_burst *burst)
{
    uint64_t address = burst->machine.next;
    uint64_t key = address ^ burst->object.identity * UINT64_C(0x9e3779b97f4a7c15);
    if (burst->cache_size >= burst->cache_capacity - BLOCK_LIMIT - 1)
        empty_cache(burst);
    uint16_t *guess =
        &burst->cache[burst->last_block].block.successors[burst->machine.has_branched];
    if (!*guess || burst->cache[*guess].block.key != key) {
        uint16_t *bucket = &burst->buckets[(address ^ address >> 14) % SP_BLOCK_BUCKETS];
        if (!*bucket || burst->cache[*bucket].block.key != key)
            *bucket = decode_block(burst, key);
        *guess = *bucket;
    }
    return *guess;
}

/* Runs one block, and returns the address of its last instruction. */
static uint64_t run_block(struct sp_burst *burst)
{
    struct sp_machine *machine = &burst->machine;
    burst->last_block = find_block(burst);
    const union sp_cache_entry *entry = &burst->cache[burst->last_block];
    const union sp_cache_entry *last = entry + entry->block.count;
    for (unsigned way = 0; way < 2; way++) {
        const char *successor = (const char *)&burst->cache[entry->block.successors[way]];
        for (unsigned line = 0; line < 3; line++)
            __builtin_prefetch(successor + line * SP_LINE_SIZE);
    }
    uint64_t end = machine->next += entry->block.size;
    machine->has_branched = false;
    do {
        entry++;
        entry->instruction.execute(machine, &entry->instruction);
    } while (entry != last);
    return end - last->instruction.length;
}

static uint8_t *put_number(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* Notes where the machine is, in full. */
static uint8_t *put_place(struct sp_burst *burst, uint8_t *to)
{
    burst->object = *sp_objects_find(&burst->objects, burst->machine.next);
    to = put_number(to, 2U * burst->object.number + 1);
    return put_number(to, burst->machine.next - burst->object.bias);
}

static void put_branch(struct sp_burst *burst, uint64_t first, uint64_t from)
{
    struct sp_slot *slot = &burst->slot;
    uint64_t target = burst->machine.next;
    uint8_t *to = put_number(slot->trace + slot->header.size, from - first);
    if (target - burst->object.start < burst->object.size) {
        uint64_t distance = target - from;
        to = put_number(to, 2 * (distance << 1 ^ (uint64_t)((int64_t)distance >> 63)));
    } else {
        to = put_place(burst, to);
    }
    slot->header.size = (uint16_t)(to - slot->trace);
}

static void fill_slot(void *argument)
{
    struct sp_burst *burst = argument;
    struct sp_machine *machine = &burst->machine;
    struct sp_slot_header *header = &burst->slot.header;
    header->size = (uint16_t)(put_place(burst, burst->slot.trace) - burst->slot.trace);
    if (header->part == 0) {
        header->origin = machine->next - burst->object.bias;
        header->origin_object = burst->object.number;
    }
    for (uint64_t length = 0; length < SP_BURST_LENGTH;) {
        if (header->size > sizeof burst->slot.trace - LONGEST_RECORD)
            sp_machine_stop(machine, SP_END_NO_ROOM);
        uint64_t first = machine->next;
        uint64_t from;
        do {
            from = run_block(burst);
            if (from - first > 16 * (uint64_t)SP_BURST_LENGTH)
                sp_machine_stop(machine, SP_END_NO_ROOM);
        } while (!machine->has_branched);
        put_branch(burst, first, from);
        length += sp_range_length(first, from);
    }
}

bool sp_burst_take(struct sp_burst *burst, const ucontext_t *context, unsigned parts,
                   uint32_t interval)
{
    struct sp_slot_header *header = &burst->slot.header;
    uint64_t place = sp_writer_claim();
    if (!place)
        return false;
    burst->objects.burst++;
    sp_machine_start(&burst->machine, context);
    sp_pages_start(&burst->machine.pages);
    *header = (struct sp_slot_header){.interval = interval / parts};
    for (;;) {
        header->size = 0;
        enum sp_burst_end end = sp_machine_try(&burst->machine, fill_slot, burst);
        header->end = end ? end : SP_END_FULL_LENGTH;
        if (place && header->size)
            sp_writer_fill(burst->objects.window, place, &burst->slot);
        if (end || ++header->part == parts)
            return true;
        place = sp_writer_claim();
    }
}
