#include "sampler/burst.h"

#include "sampler/decode.h"
#include "sampler/writer.h"

enum {
    BLOCK_LIMIT = 64,   /* instructions */
    LONGEST_RECORD = 32 /* bytes of trace for one branch */
};

static void decode_block(struct sp_burst *burst, struct sp_block *block, uint64_t key)
{
    if (burst->decoded_count > SP_DECODED_LIMIT - BLOCK_LIMIT) {
        memset(burst->blocks, 0, sizeof burst->blocks);
        burst->decoded_count = 0;
    }
    struct sp_block decoded = {.key = key, .first = burst->decoded_count};
    struct sp_instruction *instruction;
    do {
        instruction = &burst->decoded[decoded.first + decoded.count++];
        sp_decode(burst->machine.next + decoded.size, instruction);
        decoded.size += instruction->length;
    } while (!instruction->ends_block && decoded.count < BLOCK_LIMIT);
    burst->decoded_count += decoded.count;
    *block = decoded;
}

/* Runs one block, and returns the address of its last instruction. */
static uint64_t run_block(struct sp_burst *burst)
{
    struct sp_machine *machine = &burst->machine;
    uint64_t key = machine->next ^ burst->object.identity * UINT64_C(0x9e3779b97f4a7c15);
    struct sp_block *block =
        &burst->blocks[(machine->next ^ machine->next >> 12) % SP_BLOCK_BUCKETS];
    if (block->key != key || !block->count)
        decode_block(burst, block, key);
    uint64_t end = machine->next += block->size;
    const struct sp_instruction *instruction = &burst->decoded[block->first];
    const struct sp_instruction *after = instruction + block->count;
    do {
        instruction->execute(machine, instruction);
    } while (++instruction != after);
    return end - after[-1].length;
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
        machine->has_branched = false;
        do {
            from = run_block(burst);
            if (from - first > 16 * (uint64_t)SP_BURST_LENGTH)
                sp_machine_stop(machine, SP_END_NO_ROOM);
        } while (!machine->has_branched);
        put_branch(burst, first, from);
        length += sp_range_length(first, from);
    }
}

void sp_burst_take(struct sp_burst *burst, const ucontext_t *context, unsigned parts,
                   uint32_t interval)
{
    struct sp_slot_header *header = &burst->slot.header;
    struct sp_slot *place = sp_writer_claim();
    if (!place)
        return;
    burst->objects.burst++;
    sp_machine_start(&burst->machine, context);
    *header = (struct sp_slot_header){.interval = interval / parts};
    for (;;) {
        header->size = 0;
        enum sp_burst_end end = sp_machine_try(&burst->machine, fill_slot, burst);
        header->end = end ? end : SP_END_FULL_LENGTH;
        if (place && header->size)
            sp_writer_fill(place, &burst->slot);
        if (end || ++header->part == parts)
            break;
        place = sp_writer_claim();
    }
}
