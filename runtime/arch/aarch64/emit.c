/* Writes the few instructions that a new layout needs. */
#include "arch/aarch64/aarch64.h"

enum {
    /* What a PLT entry loads, and what the stub that binds lazily reads. */
    REGISTER_SLOT = 16,
    REGISTER_CALLEE = 17,
    PAGE_SHIFT = 12,
    SCALE_OF_POINTER = 3,
    EXTEND_SIGNED = 4,
};

#define WORD_JUMP UINT32_C(0x14000000)
#define WORD_ADRP UINT32_C(0x90000000)
#define WORD_ADD UINT32_C(0x91000000)
#define WORD_LDR UINT32_C(0xf9400000)
#define WORD_BLR UINT32_C(0xd63f0000)

static uint32_t load_word(const uint8_t *bytes)
{
    return (uint32_t)sp_load_signed(bytes, WORD_SIZE);
}

static void store_word(uint8_t *bytes, uint32_t word)
{
    sp_store_signed(bytes, (uint64_t)(int32_t)word, WORD_SIZE);
}

static uint32_t with_bits(uint32_t word, unsigned lowest, unsigned count, uint64_t value)
{
    uint32_t mask = ((UINT32_C(1) << count) - 1) << lowest;
    return (word & ~mask) | ((uint32_t)value << lowest & mask);
}

static bool fits(int64_t value, unsigned bit_count)
{
    int64_t limit = INT64_C(1) << (bit_count - 1);
    return value >= -limit && value < limit;
}

static bool put_word_distance(uint32_t *word, unsigned lowest, unsigned count, int64_t distance)
{
    *word = with_bits(*word, lowest, count, (uint64_t)(distance / WORD_SIZE));
    return distance % WORD_SIZE == 0 && fits(distance / WORD_SIZE, count);
}

/* adr and adrp keep the two lowest bits apart. */
static bool put_split_distance(uint32_t *word, int64_t distance)
{
    *word = with_bits(with_bits(*word, 29, 2, (uint64_t)distance), 5, 19, (uint64_t)distance >> 2);
    return fits(distance, 21);
}

static bool put_page(uint32_t *word, uint64_t address, uint64_t target)
{
    *word |= WORD_ADRP;
    return put_split_distance(word,
                              (int64_t)(target >> PAGE_SHIFT) - (int64_t)(address >> PAGE_SHIFT));
}

static bool put_rest(uint32_t *word, unsigned scale, uint64_t target)
{
    *word = with_bits(*word, 10, 12, target % SP_ADDRESS_PAGE_SIZE >> scale);
    return target % (1U << scale) == 0;
}

/* An adr that the linker has put in the place of an adrp becomes that again if it has to. */
static bool put_field(uint32_t *word, uint64_t address, struct sp_address_field field,
                      uint64_t target)
{
    int64_t distance = (int64_t)(target - address);
    switch (field.form) {
    case FORM_JUMP26:
        return put_word_distance(word, 0, 26, distance);
    case FORM_IMM19:
        return put_word_distance(word, 5, 19, distance);
    case FORM_IMM14:
        return put_word_distance(word, 5, 14, distance);
    case FORM_IMM9:
        return put_word_distance(word, 5, 9, distance);
    case FORM_ADR:
        *word = with_bits(*word, 31, 1, 0);
        if (field.share == SP_WHOLE_ADDRESS)
            return put_split_distance(word, distance);
        return put_split_distance(word, (int64_t)(sp_page_of(target) - address)) ||
               put_page(word, address, target);
    case FORM_ADRP:
        return put_page(word, address, target);
    default:
        return put_rest(word, field.form - FORM_LOW12, target);
    }
}

bool sp_a64_write_field(uint8_t *instruction, uint64_t address, struct sp_address_field field,
                        uint64_t target)
{
    uint32_t word = load_word(instruction);
    if (!put_field(&word, address, field, target))
        return false;
    store_word(instruction, word);
    return true;
}

bool sp_a64_widen_field(uint8_t *nop, uint64_t address, uint64_t target)
{
    uint32_t adr = load_word(nop + WORD_SIZE);
    uint32_t holder = sp_a64_bits(adr, 0, 5);
    uint32_t page = holder;
    uint32_t sum = WORD_ADD | holder << 5 | holder;
    if (load_word(nop) != WORD_NOP || (adr & 0x9f000000) != 0x10000000 ||
        holder == REGISTER_ZERO_OR_STACK || !put_page(&page, address, target))
        return false;
    put_rest(&sum, 0, target);
    store_word(nop, page);
    store_word(nop + WORD_SIZE, sum);
    return true;
}

static enum sp_a64_family family_of(uint16_t condition)
{
    return sp_a64_bits(condition, CONDITION_FAMILY_SHIFT, 2);
}

static unsigned distance_bit_count(uint16_t condition)
{
    return family_of(condition) == FAMILY_BIT ? 14 : 19;
}

uint8_t sp_a64_branch_size(uint16_t condition, int64_t distance)
{
    bool reaches =
        condition == SP_ALWAYS || fits(distance / WORD_SIZE, distance_bit_count(condition));
    return reaches ? WORD_SIZE : 2 * WORD_SIZE;
}

/* Without its distance. */
static uint32_t word_of_branch(uint16_t condition)
{
    uint32_t test = sp_a64_bits(condition, CONDITION_TEST_SHIFT, 6);
    uint32_t operands =
        (condition & 1U) << 24 | sp_a64_bits(condition, CONDITION_REGISTER_SHIFT, 5);
    switch (family_of(condition)) {
    case FAMILY_ZERO:
        return 0x34000000 | test << 31 | operands;
    case FAMILY_BIT:
        return 0x36000000 | (test >> 5) << 31 | (test & 31) << 19 | operands;
    default:
        return 0x54000000 | sp_a64_bits(condition, 0, 5);
    }
}

/* The long form is the opposite branch around a jump, unless the target has turned out near. */
bool sp_a64_emit_branch(uint8_t *bytes, uint8_t size, uint16_t condition, int64_t distance)
{
    if (size > sp_a64_branch_size(condition, distance)) {
        store_word(bytes + WORD_SIZE, WORD_NOP);
        size = WORD_SIZE;
    }
    if (size > WORD_SIZE)
        return sp_a64_emit_branch(bytes, WORD_SIZE, condition ^ 1, size) &&
               sp_a64_emit_branch(bytes + WORD_SIZE, WORD_SIZE, SP_ALWAYS, distance - WORD_SIZE);
    uint32_t word = condition == SP_ALWAYS ? WORD_JUMP : word_of_branch(condition);
    bool reaches = condition == SP_ALWAYS
                       ? put_word_distance(&word, 0, 26, distance)
                       : put_word_distance(&word, 5, distance_bit_count(condition), distance);
    if (reaches)
        store_word(bytes, word);
    return reaches;
}

/* The entry of the PLT itself, with a call for its jump.  Any landing pad of a function admits
 * both. */
bool sp_a64_emit_slot_call(uint8_t *bytes, uint64_t address, uint64_t slot)
{
    uint32_t words[SLOT_CALL_SIZE / WORD_SIZE] = {
        REGISTER_SLOT,
        WORD_LDR | REGISTER_SLOT << 5 | REGISTER_CALLEE,
        WORD_ADD | REGISTER_SLOT << 5 | REGISTER_SLOT,
        WORD_BLR | REGISTER_CALLEE << 5,
    };
    bool reaches = put_page(&words[0], address, slot) &&
                   put_rest(&words[1], SCALE_OF_POINTER, slot) && put_rest(&words[2], 0, slot);
    for (size_t number = 0; number < SLOT_CALL_SIZE / WORD_SIZE; number++)
        store_word(bytes + number * WORD_SIZE, words[number]);
    return reaches;
}

/* Entries of another size get GCC's form: an unsigned load, and a sum that extends the sign. */
bool sp_a64_write_dispatch(uint8_t *bytes, const struct sp_dispatch *dispatch)
{
    uint64_t start = sp_dispatch_start(dispatch);
    uint8_t *load = bytes + (dispatch->load - start);
    uint8_t *sum = bytes + (dispatch->sum - start);
    unsigned scale = dispatch->entry_size / 2;
    if (scale != sp_a64_bits(load_word(load), 30, 2)) {
        uint32_t sized = with_bits(with_bits(load_word(load), 30, 2, scale), 22, 2, 1);
        uint32_t registers = load_word(sum) & 0x001f03ff;
        store_word(load, with_bits(sized, 12, 1, 1));
        store_word(sum, 0x8b200000 | registers | (EXTEND_SIGNED + scale) << 13 |
                            (uint32_t)dispatch->shift << 10);
    }
    return sp_a64_write_field(bytes + (dispatch->anchor - start), dispatch->anchor,
                              (struct sp_address_field){.form = FORM_ADR}, dispatch->base);
}

static void fill(uint8_t *bytes, size_t size, uint32_t word)
{
    for (size_t offset = 0; offset + WORD_SIZE <= size; offset += WORD_SIZE)
        store_word(bytes + offset, word);
}

void sp_a64_emit_nops(uint8_t *bytes, size_t size)
{
    fill(bytes, size, WORD_NOP);
}

void sp_a64_emit_breakpoints(uint8_t *bytes, size_t size)
{
    fill(bytes, size, WORD_BREAKPOINT);
}
