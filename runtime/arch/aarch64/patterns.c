/* What can be told from a few words, without the graph of a function. */
#include "arch/aarch64/aarch64.h"

enum {
    PAIR_DISTANCE_LIMIT = 32, /* words from an adrp to its second half */
    DISPATCH_WORDS = 3,       /* before the jump */
    EXTEND_SIGNED = 4,
};

#define WORD_LLD_FILL UINT32_C(0xd4d4d4d4)
#define WORD_BTI_C UINT32_C(0xd503245f)

bool sp_a64_is_padding(const uint8_t *bytes, size_t size)
{
    /* After data, the assembler fills up to a whole word with zeros. */
    size_t offset = 0;
    for (; offset < size % WORD_SIZE; offset++) {
        if (bytes[offset])
            return false;
    }
    for (; offset < size; offset += WORD_SIZE) {
        uint32_t word = (uint32_t)sp_load_signed(bytes + offset, WORD_SIZE);
        if (word && word != WORD_NOP && word != WORD_BREAKPOINT && word != WORD_LLD_FILL)
            return false;
    }
    return true;
}

/* Passes one word if it has VALUE under MASK, and adds what its field holds to *ADDRESS. */
static bool pass(struct sp_code *code, uint32_t mask, uint32_t value, uint64_t *address)
{
    struct sp_decoded decoded;
    if (!sp_a64_decode(NULL, *code, &decoded) || (sp_a64_word(*code) & mask) != value)
        return false;
    if (address)
        *address += decoded.targets[0];
    *code = sp_code_after(*code, WORD_SIZE);
    return true;
}

/* Every linker writes "adrp x16; ldr x17, [x16, #offset]; add x16, x16, #offset; br x17". */
static uint64_t slot_of_entry(struct sp_code code, bool may_authenticate)
{
    uint64_t slot = 0;
    pass(&code, UINT32_MAX, WORD_BTI_C, NULL);
    if (!pass(&code, 0x9f00001f, 0x90000010, &slot) || !pass(&code, 0xffc003ff, 0xf9400211, &slot))
        return 0;
    pass(&code, 0xffc003ff, 0x91000210, NULL);
    if (may_authenticate)
        pass(&code, 0xffffffbf, 0xd503219f, NULL); /* autia1716, autib1716 */
    return pass(&code, UINT32_MAX, 0xd61f0220, NULL) ? slot : 0;
}

uint64_t sp_a64_plt_slot(struct sp_code code)
{
    return slot_of_entry(code, true);
}

uint64_t sp_a64_bare_plt_slot(struct sp_code code)
{
    return slot_of_entry(code, false);
}

static bool may_branch(uint32_t word)
{
    return (word & 0x1c000000) == 0x14000000 && word != WORD_NOP;
}

/* The commonest instructions are read closely.  Any other may read what any field names. */
static bool may_read(uint32_t word, uint32_t holder)
{
    bool is_first = sp_a64_bits(word, 5, 5) == holder;
    bool is_second = sp_a64_bits(word, 16, 5) == holder;
    bool is_lowest = sp_a64_bits(word, 0, 5) == holder;
    if (word == WORD_NOP || (word & 0x1f000000) == 0x10000000 || (word & 0x3f800000) == 0x12800000)
        return false;                      /* adr, adrp, movn, movz */
    if ((word & 0x1f000000) == 0x11000000) /* add, sub with a number */
        return is_first;
    if ((word & 0x1e000000) == 0x0a000000) /* add, sub, mov and logic with registers */
        return is_first || is_second;
    if ((word & 0x3b000000) == 0x39000000) /* ldr, str with an offset */
        return is_first || (is_lowest && (word & 0x04c00000) == 0);
    return is_first || is_second || is_lowest || sp_a64_bits(word, 10, 5) == holder;
}

/* Whether the value in HOLDER is sure to be gone after the first instruction of CODE. */
static bool overwrites(struct sp_code code, uint32_t holder)
{
    if (sp_a64_bits(sp_a64_word(code), 0, 5) != holder)
        return false;
    struct sp_effect effect;
    sp_a64_read_effect(code, &effect);
    bool is_known = effect.operation == SP_OPERATION_COPY ||
                    effect.operation == SP_OPERATION_ADDRESS ||
                    (sp_a64_word(code) & 0x3f800000) == 0x12800000; /* movn, movz */
    return is_known && effect.written_count;
}

uint8_t sp_a64_size_loaded_through(struct sp_code code)
{
    uint32_t holder = sp_a64_bits(sp_a64_word(code), 0, 5);
    uint8_t size = 0;
    for (unsigned step = 0; step < PAIR_DISTANCE_LIMIT && holder != REGISTER_ZERO_OR_STACK;
         step++) {
        struct sp_decoded decoded;
        code = sp_code_after(code, WORD_SIZE);
        if (!sp_a64_decode(NULL, code, &decoded) || may_branch(sp_a64_word(code)))
            break;
        uint32_t word = sp_a64_word(code);
        if ((word & 0x3b3fffe0) == (0x39000000 | holder << 5) && decoded.fields[0].loaded_size)
            size = SP_MAX(size, decoded.fields[0].loaded_size);
        else if (may_read(word, holder))
            break;
        if (overwrites(code, holder))
            return size;
    }
    return 0;
}

/* The address that the adrp at CODE makes with the first add to its register; zero if none.  After
 * a branch, the order of the words no longer shows that the page is overwritten. */
static uint64_t complete_page(struct sp_code code, uint64_t page)
{
    uint32_t holder = sp_a64_bits(sp_a64_word(code), 0, 5);
    bool is_straight = true;
    for (unsigned step = 0; step < PAIR_DISTANCE_LIMIT && code.size >= WORD_SIZE; step++) {
        if (pass(&code, 0xffc003e0, 0x91000000 | holder << 5, &page))
            return page;
        is_straight &= !may_branch(sp_a64_word(code));
        if (step && is_straight && overwrites(code, holder))
            break;
        code = sp_code_after(code, WORD_SIZE);
    }
    return 0;
}

struct sp_guess sp_a64_guess_target(struct sp_code code, size_t offset)
{
    struct sp_decoded decoded;
    code = sp_code_after(code, offset);
    if (!sp_a64_decode(NULL, code, &decoded) || !decoded.field_count ||
        !decoded.fields[0].is_relative)
        return (struct sp_guess){0};
    uint64_t target = decoded.instruction.target;
    bool is_page = decoded.fields[0].share == SP_PAGE_OF_ADDRESS;
    return (struct sp_guess){.target = is_page ? complete_page(code, target) : target,
                             .is_operand = !decoded.fields[0].is_transfer};
}

void sp_a64_scan_taken_addresses(struct sp_code code, struct sp_addresses *addresses)
{
    for (size_t offset = 0; offset + WORD_SIZE <= code.size; offset += WORD_SIZE) {
        if ((sp_a64_word(sp_code_after(code, offset)) & 0x1f000000) != 0x10000000) /* adr, adrp */
            continue;
        uint64_t target = sp_a64_guess_target(code, offset).target;
        if (target)
            SP_ARRAY_PUSH(addresses, target);
    }
}

enum sp_exclusive sp_a64_exclusive_kind(struct sp_code code)
{
    uint32_t word = code.size < WORD_SIZE ? 0 : sp_a64_word(code);
    bool is_casp = (word & 0x80200000) == 0x00200000;
    if ((word & 0x3f800000) != 0x08000000 || is_casp)
        return SP_NOT_EXCLUSIVE;
    return sp_a64_bits(word, 22, 1) ? SP_EXCLUSIVE_LOAD : SP_EXCLUSIVE_STORE;
}

/* "ldrb w1, [x2, w3, uxtw]", or a wider one whose index is scaled to match. */
static bool read_entry_load(uint32_t word, struct sp_dispatch *dispatch)
{
    unsigned scale = sp_a64_bits(word, 30, 2);
    unsigned operation = sp_a64_bits(word, 22, 2);
    if ((word & 0x3f204c00) != 0x38204800 || scale == 3 || (operation != 1 && operation != 2) ||
        (scale && !sp_a64_bits(word, 12, 1)))
        return false;
    dispatch->entry_size = 1 << scale;
    dispatch->is_signed = operation == 2;
    return true;
}

/* GCC's "add x1, x4, w1, sxtb #2", or clang's "add x4, x4, x1, lsl #2". */
static bool read_entry_sum(uint32_t word, struct sp_dispatch *dispatch)
{
    if ((word & 0xffe0f400) == 0x8b000000) {
        dispatch->shift = sp_a64_bits(word, 10, 2);
        return true;
    }
    unsigned extension = sp_a64_bits(word, 13, 3);
    dispatch->shift = sp_a64_bits(word, 10, 3);
    dispatch->is_signed = extension & EXTEND_SIGNED;
    return (word & 0xffe00000) == 0x8b200000 && dispatch->shift <= 2 &&
           1 << extension % EXTEND_SIGNED == dispatch->entry_size;
}

bool sp_a64_read_dispatch(struct sp_code code, size_t jump, struct sp_dispatch *dispatch)
{
    size_t length = (size_t)DISPATCH_WORDS * WORD_SIZE;
    if (jump < length || jump + WORD_SIZE > code.size)
        return false;
    struct sp_code load = sp_code_after(code, jump - length);
    struct sp_code anchor = sp_code_after(load, WORD_SIZE);
    struct sp_code sum = sp_code_after(anchor, WORD_SIZE);
    if ((sp_a64_word(load) & 0x9f000000) == 0x10000000) {
        struct sp_code first = load;
        load = anchor;
        anchor = first;
    }
    *dispatch =
        (struct sp_dispatch){.load = load.address, .anchor = anchor.address, .sum = sum.address};
    uint32_t entry = sp_a64_bits(sp_a64_word(load), 0, 5);
    uint32_t base = sp_a64_bits(sp_a64_word(anchor), 0, 5);
    uint32_t result = sp_a64_bits(sp_a64_word(sum), 0, 5);
    return sp_a64_word(sp_code_after(code, jump)) == (0xd61f0000 | result << 5) && entry != base &&
           (sp_a64_word(sum) & 0x001f03e0) == (entry << 16 | base << 5) &&
           read_entry_load(sp_a64_word(load), dispatch) &&
           read_entry_sum(sp_a64_word(sum), dispatch) &&
           pass(&anchor, 0x9f000000, 0x10000000, &dispatch->base);
}
