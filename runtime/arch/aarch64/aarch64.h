/* The operations of AArch64's table; arch/arch.h describes each.  Encodings are those of the Arm
 * Architecture Reference Manual for A-profile, chapter C4. */
#ifndef SP_ARCH_AARCH64_AARCH64_H
#define SP_ARCH_AARCH64_AARCH64_H

#include "arch/arch.h"
#include "base/bytes.h"

enum {
    WORD_SIZE = 4,
    SLOT_CALL_SIZE = 4 * WORD_SIZE,
    HUGE_PAGE_SIZE = 2 << 20, /* with pages of 4 KiB */
    REGISTER_LINK = 30,
    REGISTER_ZERO_OR_STACK = 31,
};

#define WORD_NOP UINT32_C(0xd503201f)
#define WORD_BREAKPOINT UINT32_C(0xd4200000) /* brk #0 */

/* The form of a field. */
enum sp_a64_form {
    FORM_JUMP26,
    FORM_IMM19, /* b.cond, cbz, and loads of literals */
    FORM_IMM14, /* tbz */
    FORM_IMM9,  /* the branches that compare two values */
    FORM_ADR,
    FORM_ADRP,
    FORM_LOW12, /* plus the log of the size that the offset counts in */
};

/* A condition.  Above the bit that negates it comes what is tested: the rest of a condition code,
 * with 8 for bc.cond; 1 for a cbz of 64 bits; or the number of a bit. */
enum {
    CONDITION_TEST_SHIFT = 1,
    CONDITION_FAMILY_SHIFT = 7,
    CONDITION_REGISTER_SHIFT = SP_CONDITION_REGISTER_SHIFT,
};

enum sp_a64_family {
    FAMILY_FLAGS,
    FAMILY_ZERO,
    FAMILY_BIT,
};

/* CODE has at least WORD_SIZE bytes. */
static inline uint32_t sp_a64_word(struct sp_code code)
{
    return (uint32_t)sp_load_signed(code.bytes, WORD_SIZE);
}

static inline uint32_t sp_a64_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((UINT32_C(1) << count) - 1);
}

static inline int64_t sp_a64_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return (sp_a64_bits(word, lowest, count) ^ sign) - sign;
}

/* decode.c */
bool sp_a64_decode(struct sp_decoder **cache, struct sp_code code, struct sp_decoded *decoded);
void sp_a64_free_decoder(struct sp_decoder *cache);
/* The log of the size that a load or store of one register moves. */
unsigned sp_a64_access_scale(uint32_t word);

/* effects.c */
void sp_a64_read_effect(struct sp_code code, struct sp_effect *effect);

/* emit.c */
bool sp_a64_write_field(uint8_t *instruction, uint64_t address, struct sp_address_field field,
                        uint64_t target);
bool sp_a64_widen_field(uint8_t *nop, uint64_t address, uint64_t target);
bool sp_a64_write_dispatch(uint8_t *bytes, const struct sp_dispatch *dispatch);
uint8_t sp_a64_branch_size(uint16_t condition, int64_t distance);
bool sp_a64_emit_branch(uint8_t *bytes, uint8_t size, uint16_t condition, int64_t distance);
bool sp_a64_emit_slot_call(uint8_t *bytes, uint64_t address, uint64_t slot);
void sp_a64_emit_nops(uint8_t *bytes, size_t size);
void sp_a64_emit_breakpoints(uint8_t *bytes, size_t size);

/* erratum.c */
bool sp_a64_has_erratum(struct sp_code code);
bool sp_a64_needs_spacer(struct sp_code first, struct sp_code second);

/* hugify.c */
void sp_a64_write_hugifier(struct sp_assembler *assembler, const struct sp_hugifier *hugifier);

/* llvm_names.c */
bool sp_a64_spell(struct sp_code code, const struct sp_instruction *instruction, bool is_tail_call,
                  struct sp_llvm_form *form);

/* patterns.c */
bool sp_a64_is_padding(const uint8_t *bytes, size_t size);
uint64_t sp_a64_plt_slot(struct sp_code code);
uint64_t sp_a64_bare_plt_slot(struct sp_code code);
struct sp_guess sp_a64_guess_target(struct sp_code code, size_t offset);
void sp_a64_scan_taken_addresses(struct sp_code code, struct sp_addresses *addresses);
uint8_t sp_a64_size_loaded_through(struct sp_code code);
enum sp_exclusive sp_a64_exclusive_kind(struct sp_code code);
bool sp_a64_read_dispatch(struct sp_code code, size_t jump, struct sp_dispatch *dispatch);

/* relocations.c */
struct sp_relocation_type sp_a64_classify_relocation(uint32_t type);

#endif
