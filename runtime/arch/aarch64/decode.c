/* Tells an instruction's kind and its address from a table of masks.
 *
 * Only branches and a few other forms depend on where they lie.  Everything else in the groups
 * that compute, load and store is plain, also what a later extension adds there.  In the group of
 * branches, what the table lacks is no instruction. */
#include "arch/aarch64/aarch64.h"
#include "base/memory.h"

enum {
    NO_FIELD = UINT8_MAX,
    CODE_HIGHER = 8,
    CODE_LOWER_OR_SAME = 9,
    CODE_ALWAYS = 14,
};

struct row {
    uint32_t mask;
    uint32_t value;
    uint8_t kind;
    uint8_t flags;
    uint8_t form;
};

/* The first row that fits decides. */
static const struct row branch_rows[] = {
    {0xfc000000, 0x14000000, SP_INSTRUCTION_JUMP, 0, FORM_JUMP26},
    {0xfc000000, 0x94000000, SP_INSTRUCTION_CALL, 0, FORM_JUMP26},
    {0xff000000, 0x54000000, SP_INSTRUCTION_BRANCH, 0, FORM_IMM19}, /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, SP_INSTRUCTION_BRANCH, 0, FORM_IMM19}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, SP_INSTRUCTION_BRANCH, 0, FORM_IMM14}, /* tbz, tbnz */
    {0x7e000000, 0x74000000, SP_INSTRUCTION_BRANCH, SP_IS_ODD_BRANCH, FORM_IMM9}, /* cbgt... */
    {0xfffffc1f, 0xd65f0000, SP_INSTRUCTION_RETURN, 0, NO_FIELD},
    {0xfffffbff, 0xd65f0bff, SP_INSTRUCTION_RETURN, 0, NO_FIELD}, /* retaa, retab */
    {0xfffffc1f, 0xd61f0000, SP_INSTRUCTION_INDIRECT_JUMP, 0, NO_FIELD},
    {0xfffff81f, 0xd61f081f, SP_INSTRUCTION_INDIRECT_JUMP, 0, NO_FIELD}, /* braaz, brabz */
    {0xfffff800, 0xd71f0800, SP_INSTRUCTION_INDIRECT_JUMP, 0, NO_FIELD}, /* braa, brab */
    {0xfffffc1f, 0xd63f0000, SP_INSTRUCTION_INDIRECT_CALL, 0, NO_FIELD},
    {0xfffff81f, 0xd63f081f, SP_INSTRUCTION_INDIRECT_CALL, 0, NO_FIELD},
    {0xfffff800, 0xd73f0800, SP_INSTRUCTION_INDIRECT_CALL, 0, NO_FIELD},
    {0xffffffff, WORD_NOP, SP_INSTRUCTION_NOP, 0, NO_FIELD},
    {0xffffffff, 0xd503241f, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* a bti that admits nothing */
    {0xffffff3f, 0xd503241f, SP_INSTRUCTION_PLAIN, SP_IS_LANDING, NO_FIELD}, /* bti c, j, jc */
    {0xffffffbf, 0xd503233f, SP_INSTRUCTION_PLAIN, SP_IS_LANDING, NO_FIELD}, /* paciasp, pacibsp */
    {0xffffffff, 0xd50324ff, SP_INSTRUCTION_PLAIN, SP_IS_ODD_BRANCH, NO_FIELD}, /* pacm signs pc */
    /* dsb sy, isb and sb stand after a jump or a return to stop speculation. */
    {0xffffffbf, 0xd5033f9f, SP_INSTRUCTION_PLAIN, SP_IS_BREAKPOINT, NO_FIELD},
    {0xffffffff, 0xd50330ff, SP_INSTRUCTION_PLAIN, SP_IS_BREAKPOINT, NO_FIELD},
    {0xff800000, 0xd5000000, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* hints, barriers, msr, mrs */
    {0xffffffff, 0xd4207d00, SP_INSTRUCTION_TRAP, 0, NO_FIELD},  /* GCC's __builtin_trap() */
    {0xffffffff, 0xd4200020, SP_INSTRUCTION_TRAP, 0, NO_FIELD},  /* clang's */
    {0xffe0001f, WORD_BREAKPOINT, SP_INSTRUCTION_PLAIN, SP_IS_BREAKPOINT, NO_FIELD},
    {0xffe0001f, 0xd4400000, SP_INSTRUCTION_TRAP, 0, NO_FIELD},  /* hlt */
    {0xffe0001f, 0xd4600000, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* tcancel */
    {0xffe0001f, 0xd4000001, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* svc */
    {0xffe0001e, 0xd4000002, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* hvc, smc */
};

static const struct row other_rows[] = {
    {0x3b000000, 0x39000000, SP_INSTRUCTION_PLAIN, 0, FORM_LOW12}, /* ldr, str with an offset */
    {0xffc00000, 0x91000000, SP_INSTRUCTION_PLAIN, SP_IS_ADDRESSING, FORM_LOW12}, /* add */
    {0x9f000000, 0x90000000, SP_INSTRUCTION_PLAIN, SP_IS_ADDRESSING, FORM_ADRP},
    {0x9f000000, 0x10000000, SP_INSTRUCTION_PLAIN, SP_IS_ADDRESSING, FORM_ADR},
    {0x3b000000, 0x18000000, SP_INSTRUCTION_PLAIN, 0, FORM_IMM19}, /* ldr, prfm of a literal */
    {0x3f800000, 0x31000000, SP_INSTRUCTION_PLAIN, SP_IS_FUSING, NO_FIELD}, /* cmp, cmn, subs */
    {0x3f000000, 0x2b000000, SP_INSTRUCTION_PLAIN, SP_IS_FUSING, NO_FIELD},
    /* autiasppc and its kin count back to the instruction that signed. */
    {0xffc0001f, 0xf380001f, SP_INSTRUCTION_PLAIN, SP_IS_ODD_BRANCH, NO_FIELD},
    {0xffffe3ff, 0xdac1a3fe, SP_INSTRUCTION_PLAIN, SP_IS_ODD_BRANCH, NO_FIELD}, /* paciasppc */
    {0x08000000, 0x08000000, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* memory, registers, SIMD */
    {0x1c000000, 0x10000000, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* immediates */
    {0x1e000000, 0x04000000, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* SVE */
    {0x9e000000, 0x80000000, SP_INSTRUCTION_PLAIN, 0, NO_FIELD}, /* SME */
    {0xffff0000, 0x00000000, SP_INSTRUCTION_TRAP, 0, NO_FIELD},  /* udf */
};

static const struct row *find_row(uint32_t word)
{
    bool is_in_branch_group = (word & 0x1c000000) == 0x14000000;
    const struct row *rows = is_in_branch_group ? branch_rows : other_rows;
    size_t count = is_in_branch_group ? SP_COUNT_OF(branch_rows) : SP_COUNT_OF(other_rows);
    for (size_t number = 0; number < count; number++) {
        if ((word & rows[number].mask) == rows[number].value)
            return &rows[number];
    }
    return NULL;
}

unsigned sp_a64_access_scale(uint32_t word)
{
    bool is_quad = sp_a64_bits(word, 26, 1) && sp_a64_bits(word, 23, 1);
    return is_quad ? 4 : sp_a64_bits(word, 30, 2);
}

static uint64_t target_of(uint32_t word, uint64_t address, unsigned form)
{
    int64_t split = sp_a64_signed_bits(word, 5, 19) * 4 + sp_a64_bits(word, 29, 2);
    switch (form) {
    case FORM_JUMP26:
        return address + (uint64_t)sp_a64_signed_bits(word, 0, 26) * WORD_SIZE;
    case FORM_IMM19:
        return address + (uint64_t)sp_a64_signed_bits(word, 5, 19) * WORD_SIZE;
    case FORM_IMM14:
        return address + (uint64_t)sp_a64_signed_bits(word, 5, 14) * WORD_SIZE;
    case FORM_IMM9:
        return address + (uint64_t)sp_a64_signed_bits(word, 5, 9) * WORD_SIZE;
    case FORM_ADR:
        return address + (uint64_t)split;
    case FORM_ADRP:
        return sp_page_of(address) + (uint64_t)split * SP_ADDRESS_PAGE_SIZE;
    default:
        return (uint64_t)sp_a64_bits(word, 10, 12) << (form - FORM_LOW12);
    }
}

/* Zero for a store or a prefetch. */
static uint8_t loaded_size_of(uint32_t word, unsigned form)
{
    bool is_vector = sp_a64_bits(word, 26, 1);
    unsigned size = sp_a64_bits(word, 30, 2);
    if (form == FORM_IMM19) {
        static const uint8_t sizes[2][4] = {{4, 8, 4, 0}, {4, 8, 16, 0}};
        return sizes[is_vector][size];
    }
    unsigned operation = sp_a64_bits(word, 22, is_vector ? 1 : 2);
    bool prefetches = size == 3 && operation > 1;
    return operation && !prefetches ? 1 << sp_a64_access_scale(word) : 0;
}

static void read_field(uint32_t word, const struct row *row, struct sp_decoded *decoded)
{
    struct sp_address_field field = {.form = row->form, .instruction_size = WORD_SIZE};
    field.is_transfer = row->kind != SP_INSTRUCTION_PLAIN;
    field.is_accessed = !field.is_transfer && !(row->flags & SP_IS_ADDRESSING);
    field.is_relative = row->form != FORM_LOW12;
    field.is_near = field.is_relative && row->form != FORM_JUMP26 && row->form != FORM_ADRP;
    field.loaded_size = field.is_accessed ? loaded_size_of(word, row->form) : 0;
    if (row->form == FORM_ADRP)
        field.share = SP_PAGE_OF_ADDRESS;
    if (row->form == FORM_LOW12) {
        field.share = SP_REST_OF_ADDRESS;
        field.form += field.is_accessed ? sp_a64_access_scale(word) : 0;
    }
    decoded->field_count = 1;
    decoded->fields[0] = field;
    decoded->targets[0] = target_of(word, decoded->instruction.address, field.form);
    if (field.is_relative)
        decoded->instruction.target = decoded->targets[0];
}

static void read_condition(uint32_t word, struct sp_instruction *branch)
{
    if (sp_a64_bits(word, 30, 1)) {
        unsigned code = sp_a64_bits(word, 0, 4);
        branch->condition = sp_a64_bits(word, 0, 5);
        branch->flags |= code == CODE_HIGHER ? SP_IS_IF_ABOVE : 0;
        branch->flags |= code == CODE_LOWER_OR_SAME ? SP_IS_IF_NOT_ABOVE : 0;
        branch->flags |= code >= CODE_ALWAYS ? SP_IS_ODD_BRANCH : 0;
        return;
    }
    enum sp_a64_family family = sp_a64_bits(word, 25, 1) ? FAMILY_BIT : FAMILY_ZERO;
    unsigned test = sp_a64_bits(word, 31, 1);
    if (family == FAMILY_BIT)
        test = test << 5 | sp_a64_bits(word, 19, 5);
    branch->condition = sp_a64_bits(word, 24, 1) | test << CONDITION_TEST_SHIFT |
                        family << CONDITION_FAMILY_SHIFT |
                        sp_a64_bits(word, 0, 5) << CONDITION_REGISTER_SHIFT;
}

bool sp_a64_decode(struct sp_decoder **cache, struct sp_code code, struct sp_decoded *decoded)
{
    (void)cache;
    if (code.size < WORD_SIZE || code.address % WORD_SIZE)
        return false;
    uint32_t word = sp_a64_word(code);
    const struct row *row = find_row(word);
    if (!row)
        return false;
    decoded->instruction = (struct sp_instruction){
        .address = code.address, .size = WORD_SIZE, .kind = row->kind, .flags = row->flags};
    decoded->field_count = 0;
    if (row->form != NO_FIELD)
        read_field(word, row, decoded);
    if (row->kind == SP_INSTRUCTION_BRANCH && !(row->flags & SP_IS_ODD_BRANCH))
        read_condition(word, &decoded->instruction);
    return true;
}

void sp_a64_free_decoder(struct sp_decoder *cache)
{
    (void)cache;
}
