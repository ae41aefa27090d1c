/* Hashes the blocks of an outline, and the whole of it, so that BOLT and we can use each other's
 * profiles.  doc/without-the-plugin.md defines the fields.
 *
 * BOLT's strict field takes in LLVM's register numbers and the addresses of data, which move in
 * every release.  Ours has operations, constants and field offsets, and no addresses. */
#include "disasm/bolt_blocks.h"

#include <string.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"

struct hasher {
    const struct sp_program *program;
    const struct sp_cfg *cfg;
    const struct sp_part *part;
    struct sp_buffer opcodes;               /* of the whole part */
    SP_ARRAY(struct sp_spelling) mnemonics; /* of one block */
    bool is_negated;                        /* the condition of its branch */
    struct sp_buffer text;
    struct sp_index rests; /* instructions whose constant is the rest of an address */
};

/* What is gathered for each block before the fields are packed. */
struct digest {
    uint64_t loose;
    uint64_t strict;
    uint64_t predecessors;
    uint64_t successors;
};

/* CityHash's step, which LLVM uses to combine two hashes. */
static uint64_t combine(uint64_t low, uint64_t high)
{
    const uint64_t factor = UINT64_C(0x9ddfea08eb382d69);
    uint64_t first = (low ^ high) * factor;
    first ^= first >> 47;
    uint64_t second = (high ^ first) * factor;
    second ^= second >> 47;
    return second * factor;
}

/* An address, in a program that is not position-independent, says nothing about the code. */
static uint64_t constant_or_zero(const struct hasher *hasher, uint64_t value)
{
    bool is_address = hasher->program->pointers.is_fixed &&
                      value >= sp_elf_facts(hasher->program->elf)->text_page &&
                      sp_image_bytes_at(&hasher->program->image, value, 1);
    return is_address ? 0 : value;
}

static uint64_t hash_operands(const struct hasher *hasher, const struct sp_llvm_form *form)
{
    uint64_t hash = 0;
    for (unsigned number = 0; number < form->operand_count; number++)
        hash = sp_hash_mix(sp_hash_mix(hash, form->operands[number].kind),
                           constant_or_zero(hasher, form->operands[number].constant));
    return hash;
}

static void add_names(struct hasher *hasher, const struct sp_llvm_form *form)
{
    for (unsigned number = 0; number < form->name_count; number++) {
        const char *opcode = form->opcodes[number].text;
        sp_buffer_bytes(&hasher->opcodes, opcode, strlen(opcode));
        if (form->mnemonics[number].text[0])
            SP_ARRAY_PUSH(&hasher->mnemonics, form->mnemonics[number]);
    }
}

/* Returns the instruction's share of the strict hash; zero for one that layout may add.  BOLT takes
 * every indirect jump but a switch for a tail call. */
static uint64_t add_instruction(struct hasher *hasher, const struct sp_outline_block *block,
                                const struct sp_instruction *instruction)
{
    const struct sp_part *part = hasher->part;
    struct sp_code code = sp_code_after(sp_part_code(part), instruction->address - part->address);
    struct sp_llvm_form form;
    if ((instruction->kind == SP_INSTRUCTION_JUMP &&
         instruction->target - part->address < part->size) ||
        !hasher->program->image.arch->spell(code, instruction, !block->successor_count, &form))
        return 0;
    add_names(hasher, &form);
    if (sp_index_find(&hasher->rests, instruction->address) != SP_NONE)
        form.operand_count = 0;
    switch (instruction->kind) {
    case SP_INSTRUCTION_NOP:
        return 0;
    case SP_INSTRUCTION_BRANCH:
        hasher->is_negated = instruction->condition & 1;
        return sp_hash_mix(instruction->kind,
                           (instruction->condition % (1 << SP_CONDITION_REGISTER_SHIFT)) >> 1);
    case SP_INSTRUCTION_JUMP:
        return instruction->kind;
    default:
        return sp_hash_mix(sp_hash_string(form.mnemonics[form.name_count - 1].text),
                           hash_operands(hasher, &form));
    }
}

static int compare_spellings(const void *left, const void *right)
{
    return strcmp(((const struct sp_spelling *)left)->text,
                  ((const struct sp_spelling *)right)->text);
}

/* The strict hash is a sum, as the scheduler reorders instructions for no change in the source. */
static struct digest digest_block(struct hasher *hasher, const struct sp_outline_block *block)
{
    const struct sp_cfg *cfg = hasher->cfg;
    const struct sp_instruction *instructions =
        &cfg->instructions.items[cfg->blocks.items[block->first].first_instruction];
    struct digest digest = {0};
    hasher->mnemonics.count = 0;
    hasher->is_negated = false;
    for (uint32_t number = 0; number < block->instruction_count; number++)
        digest.strict += add_instruction(hasher, block, &instructions[number]);
    digest.strict = digest.strict << 1 | hasher->is_negated;
    SP_ARRAY_COMBINE(&hasher->mnemonics, compare_spellings, NULL);
    hasher->text.size = 0;
    for (size_t number = 0; number < hasher->mnemonics.count; number++) {
        const char *mnemonic = hasher->mnemonics.items[number].text;
        sp_buffer_bytes(&hasher->text, mnemonic, strlen(mnemonic));
    }
    digest.loose = sp_hash_string(sp_buffer_text(&hasher->text));
    return digest;
}

/* BOLT lists the predecessors that jump by address, and the one that falls through last. */
static void digest_neighbours(const struct sp_outline *outline, const struct sp_cfg *cfg,
                              struct digest *digests, bool falling_through)
{
    for (size_t source = 0; source < outline->blocks.count; source++) {
        const struct sp_outline_block *block = &outline->blocks.items[source];
        for (uint32_t number = 0; number < block->successor_count; number++) {
            const struct sp_outline_successor *successor =
                &outline->successors.items[block->first_successor + number];
            if ((cfg->edges.items[successor->edge].kind == SP_CFG_FALL_THROUGH) != falling_through)
                continue;
            struct digest *target = &digests[successor->block];
            target->predecessors = combine(target->predecessors, digests[source].loose);
            digests[source].successors = combine(digests[source].successors, target->loose);
        }
    }
}

static uint64_t pack(uint64_t offset, const struct digest *digest)
{
    uint64_t neighbours = (digest->predecessors & 0xff) | (digest->successors & 0xff) << 8;
    return (offset & 0xffff) << SP_HASH_OFFSET | (digest->loose & 0xffff) << SP_HASH_LOOSE |
           (digest->strict & 0xffff) << SP_HASH_STRICT | neighbours << SP_HASH_NEIGHBOURS;
}

void sp_outline_hash(struct sp_outline *outline, const struct sp_program *program,
                     const struct sp_cfg *cfg)
{
    struct hasher hasher = {.program = program,
                            .cfg = cfg,
                            .part = &program->functions.items[cfg->function].parts[outline->part]};
    for (size_t number = 0; number < cfg->references.count; number++) {
        if (cfg->references.items[number].field.share == SP_REST_OF_ADDRESS)
            sp_index_set(&hasher.rests, cfg->references.items[number].instruction, 0);
    }
    struct digest *digests = SP_ALLOCATE(struct digest, outline->blocks.count);
    for (size_t block = 0; block < outline->blocks.count; block++)
        digests[block] = digest_block(&hasher, &outline->blocks.items[block]);
    digest_neighbours(outline, cfg, digests, false);
    digest_neighbours(outline, cfg, digests, true);
    for (size_t number = 0; number < outline->blocks.count; number++) {
        struct sp_outline_block *block = &outline->blocks.items[number];
        block->hash =
            pack(cfg->blocks.items[block->first].address - hasher.part->address, &digests[number]);
    }
    outline->hash = sp_hash_string(sp_buffer_text(&hasher.opcodes));
    free(digests);
    sp_index_destroy(&hasher.rests);
    sp_buffer_destroy(&hasher.opcodes);
    sp_buffer_destroy(&hasher.text);
    SP_ARRAY_DESTROY(&hasher.mnemonics);
}
