/* Decodes a vector instruction by its entry in the table. */
#include "base/memory.h"
#include "sampler/x86_64/decode.h"
#include "sampler/x86_64/stubs.h"
#include "sampler/x86_64/vector_forms.h"

static unsigned code_of(const struct sp_decoding *decoder)
{
    return (unsigned)decoder->map << 8 | decoder->opcode;
}

static const struct sp_vector_form *find_form(const struct sp_decoding *decoder)
{
    unsigned code = code_of(decoder);
    for (size_t number = 0; number < sp_vector_form_count; number++) {
        const struct sp_vector_form *form = &sp_vector_forms[number];
        if (code >= form->first && code <= form->last && form->prefixes >> decoder->prefix & 1 &&
            form->encodings >> decoder->encoding & 1)
            return form;
    }
    return NULL;
}

static unsigned size_by_rule(const struct sp_decoding *decoder, unsigned rule)
{
    unsigned width = 16U << decoder->vector_length;
    unsigned real = decoder->prefix == SP_PREFIX_66 || decoder->prefix == SP_PREFIX_F2 ? 8 : 4;
    switch (rule) {
    case FULL ... EIGHTH:
        return width >> (rule - FULL);
    case BY_W:
        return decoder->is_wide ? 8 : 4;
    case SMALL_BY_W:
        return decoder->is_wide ? 2 : 1;
    case REAL:
        return real;
    case REALS:
        return decoder->prefix >= SP_PREFIX_F3 ? real : width;
    case DUPLICATED:
        return width == 16 ? 8 : width;
    case WIDENED:
        return decoder->encoding == SP_EVEX && decoder->is_wide ? width : width / 2;
    case MASK_SIZE:
        return (decoder->is_wide ? 4 : 1) * (decoder->prefix ? 1 : 2);
    default:
        return rule;
    }
}

static bool is_scalar(const struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    return form->traits & SP_IS_SCALAR || (form->traits & SP_ODD_IS_SCALAR && decoder->opcode & 1);
}

/* Without memory, the bit for a broadcast silences exceptions, and the length gives the rounding.
 */
static void take_rounding(struct sp_decoding *decoder)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    instruction->is_broadcast = false;
    instruction->is_quiet = true;
    instruction->rounding = decoder->vector_length & 3;
    decoder->vector_length = 2;
}

static unsigned count_elements(const struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    const struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned size = instruction->element_size;
    if (!size || is_scalar(decoder, form))
        return 1;
    if (form->action == SP_ACT_GATHER || form->action == SP_ACT_SCATTER)
        return instruction->width / (decoder->opcode & 1 ? 8 : size);
    if (form->traits & SP_NARROWS)
        return instruction->width / size_by_rule(decoder, BY_W);
    return (form->traits & SP_TO_RM ? instruction->size : instruction->width) / size;
}

static void set_sizes(struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned rule = form->memory_size;
    if (instruction->is_broadcast)
        rule = form->traits & SP_FROM_HALVES ? 2 : BY_W;
    else if (form->traits & SP_ODD_IS_SCALAR && is_scalar(decoder, form))
        rule = form->element_size;
    instruction->size = (uint8_t)size_by_rule(decoder, rule);
    instruction->element_size = (uint8_t)size_by_rule(decoder, form->element_size);
    if (decoder->encoding == SP_EVEX && decoder->has_short_displacement)
        instruction->displacement *= instruction->size;
    /* A scalar instruction ignores the length, which a stub for lanes would not. */
    bool has_lanes = form->action == SP_ACT_LANES || form->action == SP_ACT_EVEX_LANES;
    bool has_one_lane = has_lanes && instruction->size < 16 && !instruction->is_broadcast;
    instruction->width = has_one_lane ? 16 : 16 << decoder->vector_length;
    instruction->element_count = (uint8_t)count_elements(decoder, form);
}

/* CODE is an opcode with its map. */
static uint32_t opcode_stub(const struct sp_decoding *decoder, unsigned code, bool has_memory)
{
    static const uint8_t first_shape[] = {[SP_LEGACY] = 0, [SP_VEX] = 1, [SP_EVEX] = 3};
    unsigned map = code >> 8;
    unsigned page = (map >= SP_MAP_5 ? 6 : first_shape[decoder->encoding]) + decoder->vector_length;
    page = page * 2 + (map == SP_MAP_0F38 || map == SP_MAP_6);
    page = ((page * 4 + decoder->prefix) * 2 + decoder->is_wide) * 2 + has_memory;
    return page * SP_STUB_PAGE + (code & 0xff) * SP_STUB_SIZE;
}

/* A shift or rotation by an immediate is run as the one by a register that does the same. */
static bool prepare_shift(struct sp_decoding *decoder)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned code = code_of(decoder);
    unsigned member = decoder->reg & 7;
    instruction->condition = (uint8_t)member;
    instruction->destination = instruction->is_legacy ? decoder->rm : decoder->vvvv;
    if (member < 2) {
        instruction->stub = opcode_stub(decoder, 0x214 + member, false);
        return decoder->encoding == SP_EVEX && code == 0x172;
    }
    if (member % 2 == 0)
        instruction->stub = opcode_stub(decoder, code + 0x50 + 8 * member, false);
    return instruction->destination != SP_MEMORY;
}

static bool prepare_evex_lanes(struct sp_decoding *decoder)
{
    static const uint16_t keys[] = {SP_EVEX_LANE_KEYS};
    unsigned key =
        (unsigned)decoder->prefix << 12 | (unsigned)decoder->is_wide << 8 | decoder->opcode;
    for (unsigned page = 0; page < SP_COUNT_OF(keys); page++) {
        if (keys[page] == key) {
            decoder->instruction->stub = (SP_EVEX_LANE_PAGE + page) * SP_STUB_PAGE;
            return true;
        }
    }
    return false;
}

/* The index of a gather or scatter is a vector register.  Its number goes into the selector. */
static bool prepare_indices(struct sp_decoding *decoder)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned number = instruction->index == SP_ZERO ? SP_RSP / 8 : instruction->index / 8U;
    instruction->selector = (uint8_t)(number | (decoder->vvvv & 16));
    instruction->index = SP_ZERO;
    instruction->source_size = decoder->opcode & 1 ? 8 : 4;
    return decoder->rm == SP_MEMORY && (decoder->modrm & 7) == 4 &&
           (decoder->encoding == SP_VEX || instruction->mask);
}

static void prepare_lanes(struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned code = code_of(decoder);
    unsigned page = form->lane_page + (code == 0x1c2 ? decoder->prefix : code - form->first);
    instruction->stub = (SP_OPCODE_PAGES + page) * SP_STUB_PAGE;
    if (form->traits & SP_TO_COUNTER)
        instruction->third = instruction->destination;
    if (form->lane_page == SP_LANE_INSERTPS && decoder->rm == SP_MEMORY)
        instruction->selector &= 0x3f;
}

static uint8_t register_number(unsigned number, bool is_general, bool is_mask)
{
    if (number == SP_MEMORY)
        return SP_MEMORY;
    return (uint8_t)(is_general ? 8 * (number & 15) : is_mask ? number & 7 : number);
}

/* Reg becomes the destination and r/m the source, whichever way the data goes. */
static void set_operands(struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    unsigned traits = form->traits;
    instruction->is_legacy = decoder->encoding == SP_LEGACY;
    instruction->destination =
        register_number(decoder->reg, traits & SP_REG_GENERAL, traits & SP_REG_MASK);
    instruction->source = register_number(decoder->rm, traits & SP_RM_GENERAL, traits & SP_RM_MASK);
    /* A legacy instruction has XMM0 there, which is what those with a hidden operand want. */
    instruction->third = register_number(decoder->vvvv, form->action == SP_ACT_GENERAL, false);
    if (instruction->is_legacy && form->action >= SP_ACT_LANES)
        instruction->third = instruction->destination;
}

static bool is_modelled(const struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    const struct sp_emulated_instruction *instruction = decoder->instruction;
    bool has_memory = decoder->rm == SP_MEMORY;
    bool needs_elements = instruction->mask || instruction->is_broadcast;
    bool is_high_byte = form->action == SP_ACT_GENERAL && instruction->size == 1 && !has_memory &&
                        !decoder->has_rex && decoder->rm >= 4;
    bool has_two_prefixes = decoder->has_size_prefix && decoder->prefix != SP_PREFIX_66;
    if (form->action == SP_ACT_CONTROL && (!has_memory || (decoder->reg & 6) != 2))
        return false;
    return !(needs_elements && !instruction->element_size) && !is_high_byte && !has_two_prefixes &&
           decoder->vector_length < 3 && instruction->size <= instruction->width &&
           (instruction->size || !has_memory);
}

/* False if the instruction turns out not to be modelled. */
static bool prepare_action(struct sp_decoding *decoder, const struct sp_vector_form *form)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    switch (form->action) {
    case SP_ACT_LANES:
        prepare_lanes(decoder, form);
        return true;
    case SP_ACT_EVEX_LANES:
        return prepare_evex_lanes(decoder);
    case SP_ACT_SHIFT:
        return prepare_shift(decoder);
    case SP_ACT_GATHER:
    case SP_ACT_SCATTER:
        return prepare_indices(decoder);
    case SP_ACT_MOVE_BY_SIGNS:
        return decoder->rm == SP_MEMORY;
    default:
        instruction->stub = opcode_stub(decoder, code_of(decoder), decoder->rm == SP_MEMORY);
        return true;
    }
}

bool sp_vector_decode(struct sp_decoding *decoder)
{
    struct sp_emulated_instruction *instruction = decoder->instruction;
    const struct sp_vector_form *form = find_form(decoder);
    if (!form)
        return false;
    if (form->action != SP_ACT_ZERO_UPPER)
        sp_decoding_read_operands(decoder);
    if (form->action >= SP_ACT_LANES)
        instruction->selector = (uint8_t)sp_decoding_read_number(decoder, 1);
    instruction->form = (uint16_t)(form - sp_vector_forms);
    instruction->condition = form->action == SP_ACT_CONTROL ? decoder->reg : decoder->opcode;
    set_operands(decoder, form);
    if (instruction->is_broadcast && decoder->rm != SP_MEMORY)
        take_rounding(decoder);
    set_sizes(decoder, form);
    if (!is_modelled(decoder, form) || !prepare_action(decoder, form))
        return false;
    instruction->execute = sp_vector_select(instruction);
    return true;
}
