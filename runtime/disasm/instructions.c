/* Decodes a function from end to end, and notes each field that names an address.
 *
 * Relative fields show in the encoding.  An absolute one looks like any number, so it takes a
 * relocation to tell; without relocations, a number that lies in a function is taken for one. */
#include "disasm/builder.h"
#include "disasm/pools.h"
#include "disasm/veneers.h"

struct decoder {
    struct sp_cfg_builder *builder;
    size_t relocation; /* the first that is not before the present instruction */
};

/* The relocation of a field in the present instruction, or null. */
static const struct sp_relocation *relocation_of(const struct decoder *decoder,
                                                 const struct sp_reference *reference)
{
    const struct sp_pointers *pointers = &decoder->builder->program->pointers;
    uint64_t place = reference->instruction + reference->field.offset;
    for (size_t number = decoder->relocation; number < pointers->in_code.count; number++) {
        const struct sp_relocation *relocation = &pointers->in_code.items[number];
        if (relocation->place >= place)
            return relocation->place == place ? relocation : NULL;
    }
    return NULL;
}

/* Each read_ function sets the use of a field, and says whether it is a reference at all. */
static bool read_transfer(struct decoder *decoder, struct sp_reference *reference, bool is_call)
{
    const struct sp_machine_function *function = decoder->builder->function;
    bool is_inside = sp_function_part_at(function, reference->target) != SP_NONE;
    if (is_call && is_inside && reference->target != function->parts[0].address)
        sp_cfg_skip(decoder->builder->cfg, SP_SKIP_ODD_CONTROL_FLOW);
    reference->use = SP_USE_TRANSFER;
    return is_call || !is_inside;
}

static bool read_relative_operand(struct decoder *decoder, struct sp_reference *reference)
{
    const struct sp_relocation *relocation = relocation_of(decoder, reference);
    bool is_foreign = relocation && relocation->kind == SP_RELOCATION_FOREIGN;
    reference->use = reference->field.is_accessed || is_foreign ? SP_USE_FIXED : SP_USE_ADDRESS;
    if (sp_function_has_pool_at(decoder->builder->program, decoder->builder->function,
                                reference->target))
        reference->use = SP_USE_LITERAL;
    return true;
}

/* At the end of a page, the linker may put a near instruction in the place of one that takes a
 * page, to avoid an erratum. */
static bool holds_share(struct decoder *decoder, struct sp_reference *reference)
{
    const struct sp_relocation *relocation = relocation_of(decoder, reference);
    uint64_t after_next = reference->instruction + UINT64_C(2) * reference->field.instruction_size;
    bool may_be_replaced = relocation ? relocation->share == SP_PAGE_OF_ADDRESS
                                      : !decoder->builder->program->pointers.has_relocations &&
                                            sp_page_of(after_next) > reference->instruction;
    if (may_be_replaced && reference->field.is_near && !reference->field.is_accessed &&
        reference->target == sp_page_of(reference->target))
        reference->field.share = SP_PAGE_OF_ADDRESS;
    return reference->field.share != SP_WHOLE_ADDRESS;
}

static bool read_share(struct decoder *decoder, struct sp_reference *reference)
{
    const struct sp_relocation *relocation = relocation_of(decoder, reference);
    if (!relocation || !relocation->target) {
        reference->use = SP_USE_PAGE;
        return reference->field.share == SP_PAGE_OF_ADDRESS;
    }
    reference->target = relocation->target;
    return read_relative_operand(decoder, reference);
}

static bool read_absolute_field(struct decoder *decoder, struct sp_reference *reference)
{
    const struct sp_program *program = decoder->builder->program;
    if (!program->pointers.is_fixed)
        return false;
    const struct sp_relocation *relocation = relocation_of(decoder, reference);
    bool follows =
        relocation && !reference->field.is_accessed &&
        (relocation->kind == SP_RELOCATION_ABSOLUTE || relocation->kind == SP_RELOCATION_GOT);
    uint32_t named = program->pointers.has_relocations
                         ? SP_NONE
                         : sp_program_function_at(program, reference->target);
    if (named != SP_NONE) {
        follows = reference->target == program->functions.items[named].parts[0].address;
        if (!follows && named == decoder->builder->cfg->function)
            sp_cfg_skip(decoder->builder->cfg, SP_SKIP_INNER_REFERENCE);
    }
    reference->use = follows ? SP_USE_ADDRESS : SP_USE_FIXED;
    return relocation || named != SP_NONE;
}

/* Passes the relocations of the instruction.  A relative one in anything but a relative field
 * would go wrong if the instruction moved. */
static void pass_relocations(struct decoder *decoder, const struct sp_decoded *decoded)
{
    const struct sp_instruction *instruction = &decoded->instruction;
    bool is_relative = instruction->target || /* which for a page may be zero */
                       (decoded->field_count && decoded->fields[0].share == SP_PAGE_OF_ADDRESS);
    const struct sp_pointers *pointers = &decoder->builder->program->pointers;
    for (; decoder->relocation < pointers->in_code.count; decoder->relocation++) {
        const struct sp_relocation *relocation = &pointers->in_code.items[decoder->relocation];
        if (relocation->place >= instruction->address + instruction->size)
            return;
        if (relocation->kind == SP_RELOCATION_UNKNOWN ||
            (relocation->kind == SP_RELOCATION_RELATIVE && !is_relative))
            sp_cfg_skip(decoder->builder->cfg, SP_SKIP_RELOCATION);
    }
}

static void read_field(struct decoder *decoder, const struct sp_decoded *decoded, unsigned number)
{
    struct sp_reference reference = {.instruction = decoded->instruction.address,
                                     .target = decoded->targets[number],
                                     .field = decoded->fields[number]};
    bool is_reference;
    if (reference.field.is_transfer)
        is_reference =
            read_transfer(decoder, &reference, decoded->instruction.kind == SP_INSTRUCTION_CALL);
    else if (holds_share(decoder, &reference))
        is_reference = read_share(decoder, &reference);
    else if (reference.field.is_relative)
        is_reference = read_relative_operand(decoder, &reference);
    else
        is_reference = read_absolute_field(decoder, &reference);
    if (is_reference)
        SP_ARRAY_PUSH(&decoder->builder->cfg->references, reference);
}

static void read_instruction(struct decoder *decoder, const struct sp_decoded *decoded)
{
    struct sp_cfg *cfg = decoder->builder->cfg;
    if (decoded->instruction.flags & SP_IS_ODD_BRANCH)
        sp_cfg_skip(cfg, SP_SKIP_ODD_CONTROL_FLOW);
    for (unsigned number = 0; number < decoded->field_count; number++)
        read_field(decoder, decoded, number);
    pass_relocations(decoder, decoded);
    SP_ARRAY_PUSH(&cfg->instructions, decoded->instruction);
}

/* A function without a size reaches to the next one, and so takes in the linker's fill. */
static bool ends_at(const struct decoder *decoder, const struct sp_part *part, size_t offset)
{
    const struct sp_cfg *cfg = decoder->builder->cfg;
    return !decoder->builder->function->symbol->size && offset &&
           !sp_instruction_continues(&cfg->instructions.items[cfg->instructions.count - 1]) &&
           cfg->arch->is_padding(part->bytes + offset, part->size - offset);
}

/* Data among the code stands in the graph as traps. */
static bool decode_at(struct decoder *decoder, struct sp_code code, struct sp_decoded *decoded)
{
    struct sp_cfg *cfg = decoder->builder->cfg;
    const struct sp_pointers *pointers = &decoder->builder->program->pointers;
    if (!pointers->data_in_code.count)
        return cfg->arch->decode(&cfg->decoder, code, decoded);
    if (!sp_function_has_pool_at(decoder->builder->program, decoder->builder->function,
                                 code.address)) {
        if (!sp_pointers_is_data(pointers, code.address))
            return cfg->arch->decode(&cfg->decoder, code, decoded);
        sp_cfg_skip(cfg, SP_SKIP_DATA_IN_CODE);
    }
    *decoded = (struct sp_decoded){.instruction = {.address = code.address,
                                                   .size = SP_MIN(cfg->arch->unit, code.size),
                                                   .kind = SP_INSTRUCTION_TRAP}};
    return true;
}

static void look_through_veneer(const struct sp_cfg_builder *builder, struct sp_decoded *decoded)
{
    struct sp_instruction *jump = &decoded->instruction;
    if (jump->kind != SP_INSTRUCTION_JUMP ||
        !sp_veneer_of(&builder->program->image, jump->address) ||
        sp_function_part_at(builder->function, jump->target) != SP_NONE ||
        sp_function_part_at(builder->function, jump->address + jump->size) == SP_NONE)
        return;
    jump->kind = SP_INSTRUCTION_PLAIN;
    jump->flags = SP_IS_DISPLACED;
    decoded->field_count = 0;
}

static bool decode_part(struct decoder *decoder, const struct sp_part *part)
{
    decoder->relocation =
        SP_ARRAY_SEARCH(&decoder->builder->program->pointers.in_code, part->address);
    struct sp_decoded decoded;
    for (size_t offset = 0; offset < part->size && !ends_at(decoder, part, offset);
         offset += decoded.instruction.size) {
        if (!decode_at(decoder, sp_code_after(sp_part_code(part), offset), &decoded))
            return false;
        look_through_veneer(decoder->builder, &decoded);
        read_instruction(decoder, &decoded);
    }
    return true;
}

void sp_cfg_decode(struct sp_cfg_builder *builder)
{
    struct decoder decoder = {.builder = builder};
    for (uint32_t part = 0; part < builder->function->part_count; part++) {
        bool is_decoded = decode_part(&decoder, &builder->function->parts[part]);
        if (part == 0)
            builder->cfg->main_instruction_count = (uint32_t)builder->cfg->instructions.count;
        if (!is_decoded) {
            builder->cfg->skip_reason = SP_SKIP_UNDECODABLE;
            return;
        }
    }
}
