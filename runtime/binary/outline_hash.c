/* Hashes the blocks of an outline, and the whole of it, so that BOLT and we can use each other's
 * profiles.  doc/without-the-plugin.md defines the fields.
 *
 * BOLT's strict field takes in LLVM's register numbers and the addresses of data, which move in
 * every release.  Ours has operations, constants and field offsets, and no addresses. */
#include "binary/outline.h"

#include <string.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"
#include "binary/spelling.h"

enum {
    LONG_BRANCH_SIZE = 6
};

struct hasher {
    const struct sp_program *program;
    const struct sp_cfg *cfg;
    const struct sp_part *part;
    ZydisDecoder decoder;
    struct sp_buffer opcodes;               /* of the whole part */
    SP_ARRAY(struct sp_spelling) mnemonics; /* of one block */
    bool is_negated;                        /* the condition of its branch */
    struct sp_buffer text;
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
    size_t available;
    bool is_address = hasher->program->pointers.is_fixed &&
                      value >= sp_elf_facts(hasher->program->elf)->text_page &&
                      sp_elf_bytes_at(hasher->program->elf, value, &available);
    return is_address ? 0 : value;
}

static uint64_t hash_operands(const struct hasher *hasher, const struct sp_decoded *decoded)
{
    uint64_t hash = 0;
    for (unsigned number = 0; number < decoded->instruction.operand_count_visible; number++) {
        const ZydisDecodedOperand *operand = &decoded->operands[number];
        uint64_t value = 0;
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
            value = operand->imm.value.u;
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 operand->mem.base != ZYDIS_REGISTER_RIP && operand->mem.base != ZYDIS_REGISTER_RSP)
            value = (uint64_t)operand->mem.disp.value;
        hash = sp_hash_mix(sp_hash_mix(hash, operand->type), constant_or_zero(hasher, value));
    }
    return hash;
}

static void add_names(struct hasher *hasher, const char *mnemonic, const char *opcode)
{
    sp_buffer_bytes(&hasher->opcodes, opcode, strlen(opcode));
    if (*mnemonic)
        memcpy(SP_ARRAY_ADD(&hasher->mnemonics)->text, mnemonic, strlen(mnemonic));
}

/* BOLT takes all but a switch for a tail call, and gives that the names of the 32-bit form. */
static void add_indirect_jump(struct hasher *hasher, const struct sp_decoded *decoded,
                              bool is_tail_call)
{
    bool is_memory = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (is_tail_call)
        add_names(hasher, "jmpl*", is_memory ? "JMP32m" : "JMP32r");
    else
        add_names(hasher, "jmpq*", is_memory ? "JMP64m" : "JMP64r");
}

/* Conditions come in pairs, which differ in the lowest bit. */
static unsigned condition_of(const struct sp_part *part, const struct sp_instruction *branch)
{
    const uint8_t *end = part->bytes + (branch->address - part->address) + branch->size;
    return end[branch->size >= LONG_BRANCH_SIZE ? -5 : -2] & 15;
}

/* Returns the instruction's share of the strict hash; zero for one that layout may add. */
static uint64_t add_instruction(struct hasher *hasher, const struct sp_outline_block *block,
                                const struct sp_instruction *instruction)
{
    const struct sp_part *part = hasher->part;
    if (instruction->kind == SP_INSTRUCTION_BRANCH) {
        add_names(hasher, "JMP", "JCC_1");
        unsigned condition = condition_of(part, instruction);
        hasher->is_negated = condition & 1;
        return sp_hash_mix(instruction->kind, condition >> 1);
    }
    if (instruction->kind == SP_INSTRUCTION_JUMP) {
        if (instruction->target - part->address < part->size)
            return 0;
        add_names(hasher, "jmp", "JMP_4");
        return instruction->kind;
    }
    struct sp_decoded decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(
            &hasher->decoder, part->bytes + (instruction->address - part->address),
            instruction->size, &decoded.instruction, decoded.operands)))
        return 0;
    if (instruction->kind == SP_INSTRUCTION_NOP) {
        add_names(hasher, "", sp_spell_opcode(&decoded).text);
        return 0;
    }
    if (decoded.instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK)
        add_names(hasher, "lock", "LOCK_PREFIX");
    if (instruction->kind == SP_INSTRUCTION_INDIRECT_JUMP)
        add_indirect_jump(hasher, &decoded, !block->successor_count);
    else
        add_names(hasher, sp_spell_mnemonic(&decoded).text, sp_spell_opcode(&decoded).text);
    const char *mnemonic = hasher->mnemonics.items[hasher->mnemonics.count - 1].text;
    return sp_hash_mix(sp_hash_string(mnemonic), hash_operands(hasher, &decoded));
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
    ZydisDecoderInit(&hasher.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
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
    sp_buffer_release(&hasher.opcodes);
    sp_buffer_release(&hasher.text);
    SP_ARRAY_RELEASE(&hasher.mnemonics);
}
