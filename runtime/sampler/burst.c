/* Joins the emulator to a process's memory and objects, and to the table. */
#include "sampler/burst.h"

#include "sampler/writer.h"

enum {
    LONGEST_RECORD = 32 /* bytes of trace for one branch */
};

static const uint8_t stored_ends[] = {
    [SP_STOP_NONE] = SP_END_FULL_LENGTH,          [SP_STOP_SYSTEM_CALL] = SP_END_SYSTEM_CALL,
    [SP_STOP_NOT_MODELLED] = SP_END_NOT_MODELLED, [SP_STOP_FAULT] = SP_END_FAULT,
    [SP_STOP_NO_ROOM] = SP_END_NO_ROOM,
};

static uint8_t *put_number(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* Notes where the emulator is, in full. */
static uint8_t *put_place(struct sp_burst *burst, uint8_t *to)
{
    uint64_t address = sp_emulator_place(&burst->emulator);
    burst->object = *burst->subject->objects(burst->subject->owner, address);
    sp_emulator_enter_code(&burst->emulator, burst->object.identity);
    to = put_number(to, 2U * burst->object.number + 1);
    return put_number(to, address - burst->object.bias);
}

static void put_branch(struct sp_burst *burst, uint64_t first, uint64_t from)
{
    struct sp_slot *slot = &burst->slot;
    uint64_t target = sp_emulator_place(&burst->emulator);
    uint64_t conditions = sp_emulator_conditions(&burst->emulator);
    bool has_conditions = conditions != SP_NO_CONDITIONS;
    uint8_t *to = put_number(slot->trace + slot->header.size, 2 * (from - first) + has_conditions);
    if (has_conditions)
        to = put_number(to, conditions);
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
    struct sp_emulator *emulator = &burst->emulator;
    struct sp_slot_header *header = &burst->slot.header;
    header->size = (uint16_t)(put_place(burst, burst->slot.trace) - burst->slot.trace);
    if (header->part == 0) {
        header->origin = sp_emulator_place(emulator) - burst->object.bias;
        header->origin_object = burst->object.number;
    }
    for (uint64_t length = 0; length < SP_BURST_LENGTH;) {
        if (header->size > sizeof burst->slot.trace - LONGEST_RECORD)
            sp_escape_stop(sp_emulator_escape(emulator), SP_STOP_NO_ROOM);
        uint64_t first = sp_emulator_place(emulator);
        uint64_t from = sp_emulator_run_to_branch(emulator);
        put_branch(burst, first, from);
        length += sp_range_length(first, from);
    }
}

bool sp_burst_take(struct sp_burst *burst, const struct sp_subject *subject, unsigned parts,
                   uint32_t interval)
{
    struct sp_slot_header *header = &burst->slot.header;
    uint64_t place = sp_writer_claim();
    if (!place)
        return false;
    burst->subject = subject;
    sp_emulator_start(&burst->emulator, subject->context, subject->thread_pointer, subject->pages,
                      subject->owner);
    *header = (struct sp_slot_header){.interval = interval / parts,
                                      .has_conditions = true,
                                      .lacks_jump_erratum = sp_machine_lacks_jump_erratum()};
    for (;;) {
        header->size = 0;
        enum sp_stop stop = sp_escape_try(sp_emulator_escape(&burst->emulator), fill_slot, burst);
        header->end = stored_ends[stop];
        if (place && header->size)
            sp_writer_fill(subject->window, place, &burst->slot);
        if (stop || ++header->part == parts)
            return true;
        place = sp_writer_claim();
    }
}
