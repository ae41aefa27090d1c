/* Finds where a function's indirect jumps can go.
 *
 * Safety does not rest on matching instruction patterns.  What a jump can reach is found from the
 * other side: the labels whose address data or code holds, and the tables of distances whose
 * address the function takes.  Patterns only say which jump uses which table, and where they fail
 * a jump is linked to every target.
 *
 * What leaves no trace is the difference of two labels, as in "goto *(&&base + offsets[i])".  It
 * shows as a sum that no table explains, as arithmetic on a label, as a lone label, or as code that
 * nothing reaches.  Each of these puts the function in doubt. */
#include "binary/cfg_builder.h"

enum {
    SEARCH_LIMIT = 48, /* instructions looked at, from a jump or a label */
};

enum jump_form {
    JUMP_OPAQUE, /* to an address that was loaded whole */
    JUMP_SUM,
    JUMP_INDEXED, /* through a table at a fixed address */
};

struct jump {
    uint32_t instruction;
    enum jump_form form;
    ZydisRegister terms[2]; /* of a sum */
    uint64_t table;         /* its address; zero if not known */
};

struct resolver {
    struct sp_cfg_builder *builder;
    struct sp_cfg *cfg;
    const struct sp_pointers *pointers;
    ZydisDecoder zydis;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    SP_ARRAY(struct jump) jumps;
    SP_ARRAY(uint64_t) named;  /* sorted: the data that the function names */
    SP_ARRAY(uint32_t) labels; /* instructions whose address is held outside the tables */
};

static void decode(struct resolver *resolver, uint32_t number)
{
    const struct sp_instruction *instruction = &resolver->cfg->instructions.items[number];
    const uint8_t *bytes = sp_image_bytes_at(&resolver->builder->program->image,
                                             instruction->address, instruction->size);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&resolver->zydis, bytes, instruction->size,
                                           &resolver->decoded, resolver->operands)))
        resolver->decoded = (ZydisDecodedInstruction){0};
}

static ZydisRegister whole(ZydisRegister part)
{
    ZydisRegister enclosing = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return enclosing ? enclosing : part;
}

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole(operand->reg.value)
                                                        : ZYDIS_REGISTER_NONE;
}

static bool writes(const struct resolver *resolver, ZydisRegister wanted)
{
    for (unsigned number = 0; number < resolver->decoded.operand_count; number++) {
        const ZydisDecodedOperand *operand = &resolver->operands[number];
        if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && register_of(operand) == wanted)
            return true;
    }
    return false;
}

/* Goes back from instruction *NUMBER to the one that sets WANTED, and leaves that decoded. */
static bool find_writer(struct resolver *resolver, uint32_t *number, ZydisRegister wanted)
{
    for (unsigned step = 0; step < SEARCH_LIMIT && *number; step++) {
        const struct sp_instruction *instruction = &resolver->cfg->instructions.items[--*number];
        if (!sp_instruction_continues(instruction) || instruction->kind == SP_INSTRUCTION_CALL ||
            instruction->kind == SP_INSTRUCTION_INDIRECT_CALL)
            return false;
        decode(resolver, *number);
        if (writes(resolver, wanted))
            return true;
    }
    return false;
}

static void read_sum(const struct resolver *resolver, struct jump *jump)
{
    const ZydisDecodedOperand *source = &resolver->operands[1];
    bool is_lea = resolver->decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
    if (is_lea && source->mem.base == ZYDIS_REGISTER_RIP)
        return;
    jump->form = JUMP_SUM;
    jump->terms[0] = is_lea ? source->mem.base : register_of(source);
    jump->terms[1] = is_lea ? source->mem.index : register_of(&resolver->operands[0]);
}

static struct jump read_jump(struct resolver *resolver, uint32_t number)
{
    struct jump jump = {.instruction = number};
    decode(resolver, number);
    const ZydisDecodedOperand *source = &resolver->operands[0];
    while (source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        if (!find_writer(resolver, &number, register_of(source)))
            return jump;
        ZydisMnemonic mnemonic = resolver->decoded.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
            mnemonic == ZYDIS_MNEMONIC_LEA)
            read_sum(resolver, &jump);
        if (mnemonic != ZYDIS_MNEMONIC_MOV)
            return jump;
        source = &resolver->operands[1];
    }
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->mem.base == ZYDIS_REGISTER_NONE &&
        source->mem.scale == 8 && resolver->pointers->is_fixed) {
        jump.form = JUMP_INDEXED;
        jump.table = (uint64_t)source->mem.disp.value;
    }
    return jump;
}

/* The instruction that an entry names, or SP_NONE. */
static uint32_t entry_instruction(const struct resolver *resolver,
                                  const struct sp_jump_table *table, uint32_t entry)
{
    const struct sp_image *image = &resolver->builder->program->image;
    return sp_cfg_instruction_starting(resolver->cfg, sp_jump_table_target(image, table, entry));
}

/* GCC points the entries of impossible cases at the end of the function, or at an empty cold part,
 * which lies at the border of some other function. */
static bool is_border(const struct sp_program *program, uint64_t target)
{
    size_t number = sp_program_part_from(program, target - 1);
    if (number == program->parts.count)
        return false;
    const struct sp_part *part = &program->parts.items[number];
    return target == part->address + part->size || (number && target <= part->address);
}

static bool has_distance_at(const struct sp_pointers *pointers, uint64_t place)
{
    size_t number = SP_ARRAY_SEARCH(&pointers->distances, place);
    return number < pointers->distances.count && pointers->distances.items[number] == place;
}

static uint64_t next_named(const struct resolver *resolver, const struct sp_jump_table *table)
{
    const struct sp_pointers *pointers = resolver->pointers;
    size_t own = SP_ARRAY_SEARCH(&resolver->named, table->address + 1);
    size_t any = SP_ARRAY_SEARCH(&pointers->anchors, table->address + 1);
    if (table->is_relative && any < pointers->anchors.count)
        return pointers->anchors.items[any];
    return own < resolver->named.count ? resolver->named.items[own] : UINT64_MAX;
}

static const struct sp_jump_table *table_at(const struct sp_cfg *cfg, uint64_t address)
{
    for (size_t number = 0; number < cfg->tables.count; number++) {
        if (cfg->tables.items[number].address == address)
            return &cfg->tables.items[number];
    }
    return NULL;
}

/* Takes entries for as long as they lead to instructions of the function. */
static void try_table(struct resolver *resolver, uint64_t address, bool is_relative)
{
    const struct sp_program *program = resolver->builder->program;
    struct sp_jump_table table = {.address = address, .is_relative = is_relative};
    bool needs_relocation = is_relative && resolver->pointers->has_relocations;
    bool leads_inside = false;
    uint64_t limit = next_named(resolver, &table);
    for (uint64_t place = address; place < limit; place += sp_jump_table_entry_size(&table)) {
        if (needs_relocation && !has_distance_at(resolver->pointers, place))
            break;
        if (entry_instruction(resolver, &table, table.entry_count) != SP_NONE)
            leads_inside = true;
        else if (!is_border(program,
                            sp_jump_table_target(&program->image, &table, table.entry_count)))
            break;
        table.entry_count++;
    }
    if (leads_inside && !table_at(resolver->cfg, address))
        SP_ARRAY_PUSH(&resolver->cfg->tables, table);
}

/* The table whose address was last put into a term of the sum, going by the order of the code. */
static uint64_t table_of_sum(struct resolver *resolver, const struct jump *jump)
{
    const struct sp_cfg *cfg = resolver->cfg;
    uint64_t found = 0;
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (reference->use == SP_USE_TRANSFER || !table_at(cfg, reference->target))
            continue;
        uint32_t instruction = sp_cfg_instruction_at(cfg, reference->instruction);
        if (found && instruction > jump->instruction)
            break;
        decode(resolver, instruction);
        ZydisRegister destination = register_of(&resolver->operands[0]);
        if (destination && (destination == jump->terms[0] || destination == jump->terms[1]))
            found = reference->target;
    }
    return found;
}

static void find_tables(struct resolver *resolver)
{
    struct sp_cfg *cfg = resolver->cfg;
    const struct sp_program *program = resolver->builder->program;
    for (size_t number = 0; number < cfg->references.count; number++) {
        if (cfg->references.items[number].use != SP_USE_TRANSFER)
            SP_ARRAY_PUSH(&resolver->named, cfg->references.items[number].target);
    }
    for (size_t number = 0; number < resolver->jumps.count; number++)
        SP_ARRAY_PUSH(&resolver->named, resolver->jumps.items[number].table);
    SP_ARRAY_COMBINE(&resolver->named, sp_addresses_compare, NULL);
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        uint32_t instruction = sp_cfg_instruction_at(cfg, reference->instruction);
        const struct sp_section *section = sp_image_section_at(&program->image, reference->target);
        if (cfg->instructions.items[instruction].mnemonic == ZYDIS_MNEMONIC_LEA && section &&
            !(section->header.sh_flags & SHF_EXECINSTR))
            try_table(resolver, reference->target, true);
    }
    for (size_t number = 0; number < resolver->jumps.count; number++) {
        struct jump *jump = &resolver->jumps.items[number];
        if (jump->form == JUMP_INDEXED)
            try_table(resolver, jump->table, false);
        else if (jump->form == JUMP_SUM)
            jump->table = table_of_sum(resolver, jump);
    }
}

static bool is_in_table(const struct sp_cfg *cfg, uint64_t place)
{
    for (size_t number = 0; number < cfg->tables.count; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        uint64_t offset = place - table->address;
        if (!table->is_relative && offset % 8 == 0 && offset / 8 < table->entry_count)
            return true;
    }
    return false;
}

static void add_label(struct resolver *resolver, uint64_t address)
{
    uint32_t instruction = sp_cfg_instruction_starting(resolver->cfg, address);
    if (instruction == SP_NONE)
        sp_cfg_doubt(resolver->cfg, SP_DOUBT_INNER_REFERENCE);
    else
        SP_ARRAY_PUSH(&resolver->labels, instruction);
}

static void find_labels_in_data(struct resolver *resolver, const struct sp_part *part)
{
    const struct sp_pointers *pointers = resolver->pointers;
    for (size_t number = SP_ARRAY_SEARCH(&pointers->in_data, part->address);
         number < pointers->in_data.count; number++) {
        const struct sp_pointer *pointer = &pointers->in_data.items[number];
        if (pointer->target - part->address >= part->size)
            break;
        if (pointer->target == resolver->builder->function->parts[0].address ||
            is_in_table(resolver->cfg, pointer->place))
            continue;
        if (pointer->kind == SP_POINTER_GUESSED || pointer->kind == SP_POINTER_FIXED)
            sp_cfg_doubt(resolver->cfg, SP_DOUBT_INNER_REFERENCE);
        add_label(resolver, pointer->target);
    }
}

static bool computes_with(const struct resolver *resolver, ZydisRegister label)
{
    const ZydisDecodedOperand *operands = resolver->operands;
    if (resolver->decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
        return operands[1].mem.base == label || operands[1].mem.index == label;
    return (resolver->decoded.mnemonic == ZYDIS_MNEMONIC_ADD ||
            resolver->decoded.mnemonic == ZYDIS_MNEMONIC_SUB) &&
           (register_of(&operands[0]) == label || register_of(&operands[1]) == label);
}

/* Whether the address that an instruction takes is soon added to, or is itself an addend. */
static bool is_computed_with(struct resolver *resolver, const struct sp_reference *reference)
{
    uint32_t number = sp_cfg_instruction_at(resolver->cfg, reference->instruction);
    decode(resolver, number);
    if (resolver->decoded.mnemonic == ZYDIS_MNEMONIC_CMP ||
        resolver->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH)
        return false;
    if (!reference->is_relative && resolver->decoded.mnemonic != ZYDIS_MNEMONIC_MOV)
        return true;
    ZydisRegister label = register_of(&resolver->operands[0]);
    size_t end = SP_MIN(resolver->cfg->instructions.count, (size_t)number + SEARCH_LIMIT);
    while (label && ++number < end) {
        decode(resolver, number);
        if (computes_with(resolver, label))
            return true;
        if (writes(resolver, label))
            break;
    }
    return false;
}

static void find_labels_in_code(struct resolver *resolver)
{
    struct sp_cfg *cfg = resolver->cfg;
    const struct sp_machine_function *function = resolver->builder->function;
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (reference->use == SP_USE_TRANSFER ||
            sp_function_part_at(function, reference->target) == SP_NONE)
            continue;
        if (reference->use == SP_USE_FIXED)
            sp_cfg_doubt(cfg, SP_DOUBT_DATA_IN_CODE);
        else if (resolver->jumps.count && is_computed_with(resolver, reference))
            sp_cfg_doubt(cfg, SP_DOUBT_LABEL_ARITHMETIC);
        if (reference->target != function->parts[0].address)
            add_label(resolver, reference->target);
    }
}

static bool compares_with(struct resolver *resolver, uint32_t branch, uint64_t highest)
{
    ZydisMnemonic mnemonic = resolver->cfg->instructions.items[branch].mnemonic;
    if (mnemonic != ZYDIS_MNEMONIC_JNBE && mnemonic != ZYDIS_MNEMONIC_JBE)
        return false;
    if (!find_writer(resolver, &branch, ZYDIS_REGISTER_RFLAGS) ||
        resolver->decoded.mnemonic != ZYDIS_MNEMONIC_CMP ||
        resolver->operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return false;
    uint64_t mask = UINT64_MAX >> (64 - resolver->decoded.operand_width);
    return (resolver->operands[1].imm.value.u & mask) == highest;
}

/* Without relocations, the size of a table counts as proven if the check that guards the jump
 * allows just as many cases as there are entries that lead into the function. */
static bool is_guarded(struct resolver *resolver, uint32_t jump, uint32_t entry_count)
{
    const struct sp_instruction *instructions = resolver->cfg->instructions.items;
    uint32_t first = jump;
    while (first && instructions[first - 1].kind <= SP_INSTRUCTION_NOP)
        first--;
    if (first && instructions[first - 1].mnemonic == ZYDIS_MNEMONIC_JNBE)
        return compares_with(resolver, first - 1, entry_count - 1);
    for (uint32_t number = 0; number < resolver->cfg->instructions.count; number++) {
        if (instructions[number].mnemonic == ZYDIS_MNEMONIC_JBE &&
            instructions[number].target >= instructions[first].address &&
            instructions[number].target <= instructions[jump].address)
            return compares_with(resolver, number, entry_count - 1);
    }
    return false;
}

static bool is_used(const struct resolver *resolver, const struct sp_jump_table *table)
{
    for (size_t number = 0; number < resolver->jumps.count; number++) {
        if (resolver->jumps.items[number].table == table->address)
            return true;
    }
    return false;
}

static void add_link(struct resolver *resolver, const struct jump *jump, uint32_t target)
{
    if (target != SP_NONE)
        SP_ARRAY_PUSH(&resolver->builder->links,
                      (struct sp_link){jump->instruction, target, SP_CFG_INDIRECT});
}

static void link_table(struct resolver *resolver, const struct jump *jump,
                       const struct sp_jump_table *table)
{
    for (uint32_t entry = 0; entry < table->entry_count; entry++)
        add_link(resolver, jump, entry_instruction(resolver, table, entry));
}

static void link_jump(struct resolver *resolver, const struct jump *jump, bool all_have_tables)
{
    struct sp_cfg *cfg = resolver->cfg;
    const struct sp_jump_table *own = table_at(cfg, jump->table);
    bool has_relocations = resolver->pointers->has_relocations;
    if (own && !has_relocations && !is_guarded(resolver, jump->instruction, own->entry_count))
        sp_cfg_doubt(cfg, SP_DOUBT_UNPROVEN_TABLE);
    if (jump->form == JUMP_SUM && !own &&
        (!cfg->tables.count || resolver->labels.count || !has_relocations))
        sp_cfg_doubt(cfg, SP_DOUBT_LABEL_ARITHMETIC);
    for (size_t number = 0; number < cfg->tables.count; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        bool is_spare = table != own && !is_used(resolver, table);
        if (is_spare && !has_relocations)
            sp_cfg_doubt(cfg, SP_DOUBT_UNPROVEN_TABLE);
        if (table == own || is_spare || (!own && jump->form == JUMP_SUM))
            link_table(resolver, jump, table);
    }
    for (size_t number = 0; number < resolver->labels.count && (!own || all_have_tables); number++)
        add_link(resolver, jump, resolver->labels.items[number]);
}

static int compare_labels(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void link_jumps(struct resolver *resolver)
{
    struct sp_cfg *cfg = resolver->cfg;
    SP_ARRAY_COMBINE(&resolver->labels, compare_labels, NULL);
    if (resolver->labels.count && !resolver->jumps.count)
        sp_cfg_doubt(cfg, SP_DOUBT_INNER_REFERENCE);
    if (resolver->labels.count == 1)
        sp_cfg_doubt(cfg, SP_DOUBT_LABEL_ARITHMETIC);
    for (size_t number = 0; number < resolver->jumps.count; number++)
        resolver->builder->has_opaque_jump |= !table_at(cfg, resolver->jumps.items[number].table);
    for (size_t number = 0; number < resolver->jumps.count; number++)
        link_jump(resolver, &resolver->jumps.items[number], !resolver->builder->has_opaque_jump);
}

void sp_cfg_resolve_indirect_jumps(struct sp_cfg_builder *builder)
{
    struct sp_cfg *cfg = builder->cfg;
    struct resolver resolver = {
        .builder = builder, .cfg = cfg, .pointers = &builder->program->pointers};
    ZydisDecoderInit(&resolver.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (uint32_t number = 0; number < cfg->instructions.count; number++) {
        if (cfg->instructions.items[number].kind == SP_INSTRUCTION_INDIRECT_JUMP)
            SP_ARRAY_PUSH(&resolver.jumps, read_jump(&resolver, number));
    }
    if (resolver.jumps.count)
        find_tables(&resolver);
    for (uint32_t part = 0; part < builder->function->part_count; part++)
        find_labels_in_data(&resolver, &builder->function->parts[part]);
    find_labels_in_code(&resolver);
    link_jumps(&resolver);
    SP_ARRAY_RELEASE(&resolver.jumps);
    SP_ARRAY_RELEASE(&resolver.named);
    SP_ARRAY_RELEASE(&resolver.labels);
}

uint64_t sp_jump_table_target(const struct sp_image *image, const struct sp_jump_table *table,
                              uint32_t entry)
{
    size_t size = sp_jump_table_entry_size(table);
    const uint8_t *bytes = sp_image_bytes_at(image, table->address + entry * size, size);
    if (!bytes)
        return 0;
    return (table->is_relative ? table->address : 0) + (uint64_t)sp_load_signed(bytes, size);
}
