/* The sampler's table.  Checksums would keep the fuzzer out of the slots, so the input is also
 * tried as the contents of slots in a table that is otherwise sound. */
#include "base/buffer.h"
#include "collect/traces/traces.h"
#include "fuzz.h"

enum {
    OBJECTS = 4,
    SLOTS = 4
};

static void read_table(const uint8_t *bytes, size_t size)
{
    struct sp_bursts bursts;
    struct sp_error error;
    double agreement;
    if (sp_bursts_parse(&bursts, bytes, size, "input", &error)) {
        double *counts = sp_weigh_steps(&bursts, &agreement);
        for (size_t step = 0; step < bursts.steps.count; step++) {
            if (!(counts[step] >= 0 && counts[step] <= (double)bursts.path.count + 1))
                abort();
        }
        free(counts);
    }
    sp_bursts_destroy(&bursts);
}

static void start_table(struct sp_buffer *table)
{
    const struct sp_table_header header = {.magic = SP_TABLE_MAGIC,
                                           .version = SP_TABLE_VERSION,
                                           .object_capacity = OBJECTS,
                                           .slot_capacity = SLOTS,
                                           .offered = SLOTS};
    sp_buffer_bytes(table, &header, sizeof header);
    sp_buffer_extend(table, sp_table_objects_offset(OBJECTS) - table->size);
    for (size_t number = 0; number < OBJECTS; number++)
        sp_buffer_bytes(table, &(struct sp_table_object){.is_ready = true},
                        sizeof(struct sp_table_object));
    sp_buffer_extend(table, sp_table_slot_offset(OBJECTS, 0) - table->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_table(bytes, size);
    struct sp_buffer table = {0};
    start_table(&table);
    for (size_t number = 0, done = 0; number < SLOTS; number++) {
        struct sp_slot slot = {0};
        size_t piece = SP_MIN(size - done, sizeof slot);
        if (piece)
            memcpy(&slot, bytes + done, piece);
        done += piece;
        if (slot.header.size <= sizeof slot.trace)
            slot.header.checksum = sp_slot_checksum(&slot);
        sp_buffer_bytes(&table, &slot, sizeof slot);
    }
    read_table(table.bytes, table.size);
    sp_buffer_destroy(&table);
    return 0;
}
