/* Protocol buffers have no magic number, so a file is judged by its first few fields. */
#include "base/cursor.h"
#include "formats/pprof/pprof.h"

enum wire_type {
    WIRE_NUMBER = 0,
    WIRE_64_BITS = 1,
    WIRE_BYTES = 2,
    WIRE_32_BITS = 5,
    WIRE_TYPE_BITS = 3,
};

enum {
    LAST_TABLE_FIELD = 6, /* up to here they are the tables, from value types to strings */
    LAST_KNOWN_FIELD = 15,
    PROVING_FIELDS = 3,
};

void sp_pprof_skip_field(struct sp_cursor *input)
{
    uint64_t type = sp_cursor_uleb(input) % (1 << WIRE_TYPE_BITS);
    if (type == WIRE_NUMBER)
        sp_cursor_uleb(input);
    else if (type == WIRE_BYTES)
        sp_cursor_bytes(input, sp_cursor_uleb(input));
    else if (type == WIRE_64_BITS || type == WIRE_32_BITS)
        sp_cursor_bytes(input, type == WIRE_64_BITS ? sizeof(uint64_t) : sizeof(uint32_t));
    else
        sp_cursor_fail(input, "a field has an unknown wire type");
}

static bool is_known_tag(uint8_t tag)
{
    unsigned field = tag >> WIRE_TYPE_BITS;
    unsigned type = tag % (1 << WIRE_TYPE_BITS);
    return field && field <= LAST_KNOWN_FIELD &&
           (type == WIRE_BYTES || (type == WIRE_NUMBER && field > LAST_TABLE_FIELD));
}

/* The header is the words 0, 3 and 0: no count, its own length, and the version. */
size_t sp_gperftools_word_size(const uint8_t *bytes, size_t size)
{
    struct sp_cursor wide = sp_cursor_make(bytes, size, "");
    struct sp_cursor narrow = wide;
    if (!sp_cursor_u64(&wide) && sp_cursor_u64(&wide) == 3 && !sp_cursor_u64(&wide))
        return sizeof(uint64_t);
    if (!sp_cursor_u32(&narrow) && sp_cursor_u32(&narrow) == 3 && !sp_cursor_u32(&narrow))
        return sizeof(uint32_t);
    return 0;
}

bool sp_pprof_probe(const uint8_t *bytes, size_t size)
{
    struct sp_cursor input = sp_cursor_make(bytes, size, "");
    unsigned count = 0;
    for (; count < PROVING_FIELDS && sp_cursor_left(&input) && is_known_tag(bytes[input.position]);
         count++)
        sp_pprof_skip_field(&input);
    return count == PROVING_FIELDS || sp_gperftools_word_size(bytes, size);
}
