#include "formats/expansion_limit.h"

/* Costs are in quarters of a field, because AutoFDO pads its numbers with zeros. */
enum {
    PADDING_COST = 1,
    FIELD_COST = 4,
    RECORD_COST = 2 * FIELD_COST,
    ALLOWANCE = FIELD_COST << 20,
    COST_PER_PACKED_BYTE = 4 * FIELD_COST,
};

static unsigned cost_of(uint8_t byte, uint8_t previous)
{
    switch (byte) {
    case '\0':
        return PADDING_COST;
    case '\r':
    case ',':
    case '[':
    case '{':
        return RECORD_COST;
    case '\n':
        return previous == '\r' ? 0 : RECORD_COST;
    case ':':
        return FIELD_COST;
    default:
        return byte < ' ' ? FIELD_COST : 0;
    }
}

uint64_t sp_density_budget(uint64_t packed_size)
{
    return ALLOWANCE + COST_PER_PACKED_BYTE * packed_size;
}

bool sp_density_spend(uint64_t *budget, const uint8_t *bytes, size_t size)
{
    for (size_t place = 0; place < size; place++) {
        unsigned cost = cost_of(bytes[place], place ? bytes[place - 1] : 0);
        if (cost > *budget)
            return false;
        *budget -= cost;
    }
    return true;
}
