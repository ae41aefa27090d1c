#include "cases.h"

#include "../../sampler/stepper/values.h"
#include "stepper.h"

enum {
    FLOAT_MODES = 0x07c80007,      /* in FPCR: AHP, DN, FZ, rounding, FZ16, NEP, AH and FIZ */
    FLOAT_EXCEPTIONS = 0x0800009f, /* in FPSR */
    BRANCH_TYPE = 3 << 10          /* in PSTATE */
};

uint64_t case_seed;

static uint64_t below(uint64_t limit)
{
    return sp_random_next(&case_seed) % limit;
}

uint64_t case_random_value(void)
{
    return random_operand(&case_seed);
}

static bool is_register_branch(uint32_t word)
{
    return matches(word, 0xfe000000, 0xd6000000);
}

static bool is_scalable(uint32_t word)
{
    return matches(word, 0x1e000000, 0x04000000);
}

static bool is_load_or_store(uint32_t word)
{
    return matches(word, 0x0a000000, 0x08000000) || (is_scalable(word) && sp_bit(word, 31));
}

/* The instruction that signs the pointer which WORD authenticates, or 0. */
static uint32_t signing_for(uint32_t word)
{
    uint32_t pointer = sp_bits(word, 5, 5);
    if (matches(word, 0xffffff9f, 0xd503239f) || matches(word, 0xffffffbf, 0xd503219f))
        return word & ~0x80U;
    if (matches(word, 0xffffd000, 0xdac11000))
        return word & ~0x1000U;
    if (matches(word, 0xfffffbff, 0xd65f0bff))
        return 0xd503233f | sp_bit(word, 10) << 6;
    if (is_register_branch(word) && sp_bit(word, 11))
        return 0xdac10000 | !sp_bit(word, 24) << 13 | (word & 0x400) | (word & 31) << 5 | pointer;
    if (matches(word, 0xff200400, 0xf8200400))
        return 0xdac12be0 | sp_bit(word, 23) << 10 | pointer;
    return 0;
}

static uint32_t exclusive_load_for(uint32_t store)
{
    uint32_t load = store | 1U << 22 | 31U << 16 | 31;
    uint32_t status = sp_bits(store, 16, 5);
    return sp_bit(store, 21) ? (load & ~(31U << 10)) | status << 10 : load;
}

static bool is_bulk_set(uint32_t word)
{
    return sp_bits(word, 22, 2) == 3;
}

static unsigned bulk_stage_place(uint32_t word)
{
    return is_bulk_set(word) ? 14 : 22;
}

/* All three stages, or as where a burst begins, the last two. */
static struct test_case bulk_case(uint32_t word)
{
    struct test_case test = {0};
    unsigned place = bulk_stage_place(word);
    for (unsigned stage = below(2); stage < 3; stage++)
        test.words[test.count++] = (word & ~(3U << place)) | stage << place;
    return test;
}

static struct test_case case_around(uint32_t word)
{
    if (is_bulk(word))
        return bulk_case(word);
    uint32_t prelude = is_exclusive_store(word) ? exclusive_load_for(word) : signing_for(word);
    return prelude ? (struct test_case){2, {prelude, word}} : (struct test_case){1, {word}};
}

/* Unallocated forms of FABS, FSQRT and FRECPX, which fail an assertion in qemu 7.2. */
static bool aborts_qemu(uint32_t word)
{
    return matches(word, 0xdffffc00, 0x5ef8f800) || matches(word, 0xfffffc00, 0x7ef9f800) ||
           matches(word, 0xbffffc00, 0x0ef9f800);
}

/* Authentication must succeed, so signing must leave the modifier alone and keep its result. */
static bool is_checkable(const struct test_case *test)
{
    uint32_t first = test->words[0];
    if (test->count == 2 && matches(first, 0xffffc000, 0xdac10000) &&
        (sp_bits(first, 0, 5) == 31 || sp_bits(first, 0, 5) == sp_bits(first, 5, 5)))
        return false;
    return stepper_is_modelled(first) && !reads_counter(first) && !aborts_qemu(first);
}

/* Uniform bits would seldom name the zero register, or one register twice. */
static uint32_t random_word(void)
{
    static const uint8_t fields[] = {0, 5, 10, 16};
    uint64_t bits = sp_random_next(&case_seed);
    uint32_t word = (uint32_t)bits;
    unsigned place = fields[bits >> 32 & 3];
    const uint32_t numbers[] = {0, 31, word & 31, word >> 5 & 31};
    return bits >> 34 & 1 ? word : (word & ~(31U << place)) | numbers[bits >> 35 & 3] << place;
}

struct test_case case_make(const struct sp_encoding *encoding)
{
    for (;;) {
        uint32_t word = (random_word() & ~encoding->mask) | encoding->value;
        if (!stepper_is_modelled(word) || sp_encoding_find(word) != encoding)
            continue;
        struct test_case test = case_around(word);
        if (is_checkable(&test))
            return test;
    }
}

/* The register that a field names, with 31 for the stack pointer. */
static unsigned long long *field(ucontext_t *context, uint32_t word, unsigned place)
{
    unsigned number = sp_bits(word, place, 5);
    return number == 31 ? &context->uc_mcontext.sp : &context->uc_mcontext.regs[number];
}

static uint64_t random_address(uint64_t data)
{
    uint64_t address = (data + below(8192)) & (below(2) ? UINT64_MAX : -UINT64_C(16));
    return below(8) ? address : address | below(256) << 56;
}

/* The later stages get the registers of option A, which is qemu's. */
static void prepare_bulk(uint32_t word, ucontext_t *context, uint64_t data)
{
    bool may_overlap = sp_bit(word, 26);
    uint64_t size = below(2) ? below(70) : below(6000);
    uint64_t to = data + below(8192);
    uint64_t from = may_overlap && below(2) ? to + below(200) - 100 : to - 6000 - below(8192);
    bool is_backward = may_overlap && to > from && to - from < size;
    bool is_counting_up = sp_bits(word, bulk_stage_place(word), 2) != 0 && !is_backward;
    uint64_t lead = is_counting_up ? size : 0;
    *field(context, word, 0) = to + lead;
    *field(context, word, 5) = is_counting_up ? -size : size;
    if (!is_bulk_set(word))
        *field(context, word, 16) = from + lead;
    if (sp_bits(word, bulk_stage_place(word), 2) != 0)
        context->uc_mcontext.pstate &= ~((uint64_t)SP_FLAGS << SP_FLAGS_SHIFT);
}

/* Makes the comparison succeed, or for a pair perhaps only half of it. */
static void prepare_swap(uint32_t word, ucontext_t *context, uint64_t address)
{
    bool is_pair = !sp_bit(word, 23);
    const uint8_t *bytes = (const uint8_t *)sp_untagged(address);
    *field(context, word, 16) = sp_word_at(bytes);
    if (is_pair && below(4))
        *field(context, word + (1U << 16), 16) = sp_word_at(bytes + (4U << sp_bit(word, 30)));
}

static void prepare_access(uint32_t word, ucontext_t *context, uint64_t data)
{
    uint64_t address = random_address(data);
    bool has_index = matches(word, 0x3b200c00, 0x38200800) || is_scalable(word);
    bool has_short_index = has_index && !is_scalable(word) && !sp_bit(word, 13);
    if (has_index)
        *field(context, word, 16) = (below(4000) - 1000) ^ (has_short_index ? below(99) << 32 : 0);
    if (matches(word, 0x3f200000, 0x08200000) && below(2))
        prepare_swap(word, context, address);
    *field(context, word, 5) = address;
}

static void prepare_pointers(const struct test_case *test, ucontext_t *context, uint64_t data)
{
    uint32_t word = test->words[test->count - 1];
    if (is_bulk(word)) {
        prepare_bulk(test->words[0], context, data);
    } else if (is_load_or_store(word)) {
        prepare_access(word, context, data);
    } else if (matches(word, 0xffffffe0, 0xd50b7420)) { /* DC ZVA */
        *field(context, word, 0) = random_address(data);
    } else if (is_register_branch(word) || signing_for(word)) {
        uint64_t pointer = random_address(data) & -UINT64_C(4);
        context->uc_mcontext.regs[17] = context->uc_mcontext.regs[SP_LINK] = pointer;
        *field(context, word, is_register_branch(word) ? 5 : 0) = pointer;
    } else if (below(4) == 0) { /* for comparisons */
        *field(context, word, 16) = *field(context, word, 5) + below(40) - 3;
    }
}

static void fill(uint8_t *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 8)
        sp_word_merge(bytes + offset, UINT64_MAX, case_random_value());
}

/* Both records have the low part of a vector. */
static void fill_vector(struct fpsimd_context *floats, struct sve_context *scalable,
                        unsigned number)
{
    fill((uint8_t *)&floats->vregs[number], SP_VECTOR_SIZE);
    if (!scalable)
        return;
    uint8_t *whole =
        (uint8_t *)scalable + SVE_SIG_ZREG_OFFSET(scalable->vl / SP_VECTOR_SIZE, number);
    memcpy(whole, &floats->vregs[number], SP_VECTOR_SIZE);
    for (size_t offset = SP_VECTOR_SIZE; offset < scalable->vl; offset += 8)
        sp_word_merge(whole + offset, UINT64_MAX, sp_random_next(&case_seed));
}

static void fill_predicate(struct sve_context *scalable, unsigned number)
{
    uint8_t *bits =
        (uint8_t *)scalable + SVE_SIG_PREG_OFFSET(scalable->vl / SP_VECTOR_SIZE, number);
    for (size_t place = 0; place < scalable->vl / 8U; place++)
        bits[place] = below(2) ? 0xff : below(4) ? below(256) : 0;
}

/* Only the registers that the instruction may name are filled afresh. */
static void prepare_vectors(uint32_t word, ucontext_t *context)
{
    struct fpsimd_context *floats = (void *)sp_find_record(context, FPSIMD_MAGIC);
    struct sve_context *scalable = (void *)sp_find_record(context, SVE_MAGIC);
    if (scalable && scalable->head.size < SVE_SIG_CONTEXT_SIZE(scalable->vl / SP_VECTOR_SIZE))
        scalable = NULL;
    floats->fpcr = below(2) ? 0 : sp_random_next(&case_seed) & FLOAT_MODES;
    floats->fpsr = below(2) ? 0 : sp_random_next(&case_seed) & FLOAT_EXCEPTIONS;
    if (!sp_bit(word, 26))
        return;
    fill_vector(floats, scalable, sp_bits(word, 0, 5));
    fill_vector(floats, scalable, sp_bits(word, 5, 5));
    fill_vector(floats, scalable, sp_bits(word, 16, 5));
    fill_vector(floats, scalable, below(2) ? sp_bits(word, 10, 5) : below(32));
    if (scalable && is_scalable(word))
        fill_predicate(scalable, sp_bits(word, 10, 3));
}

void case_prepare(const struct test_case *test, ucontext_t *context, uint64_t data)
{
    mcontext_t *state = &context->uc_mcontext;
    uint32_t word = test->words[test->count - 1];
    for (unsigned place = 0; place <= 16; place += place == 10 ? 6 : 5)
        *field(context, word, place) = case_random_value();
    state->regs[16] = case_random_value();
    state->regs[SP_LINK] = case_random_value();
    state->sp = case_random_value();
    state->pstate &= ~((uint64_t)SP_FLAGS << SP_FLAGS_SHIFT | BRANCH_TYPE);
    state->pstate |= below(16) << SP_FLAGS_SHIFT;
    prepare_pointers(test, context, data);
    prepare_vectors(word, context);
}
