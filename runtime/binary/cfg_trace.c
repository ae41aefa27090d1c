/* The few questions about values that resolving indirect jumps has to ask.  Only these need
 * operands, so instructions are decoded in full one at a time, when they are asked about. */
#include "binary/cfg_trace.h"

#include "base/index.h"
#include "base/search.h"

enum {
    SEARCH_LIMIT = 48, /* instructions looked at in a line */
    THUNK_LIMIT = 4,   /* instructions that run in a thunk */
    /* A location is a register, or a slot: these bits, and the low ones of its offset. */
    SLOT_OF_STACK = 1 << 29,
    SLOT_OF_FRAME = 1 << 30,
};

void sp_tracer_start(struct sp_tracer *tracer, const struct sp_cfg_builder *builder)
{
    tracer->builder = builder;
    ZydisDecoderInit(&tracer->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

static void decode_bytes(struct sp_tracer *tracer, const uint8_t *bytes, size_t size)
{
    if (!bytes || ZYAN_FAILED(ZydisDecoderDecodeFull(&tracer->zydis, bytes, size, &tracer->decoded,
                                                     tracer->operands)))
        tracer->decoded = (ZydisDecodedInstruction){0};
}

void sp_tracer_decode(struct sp_tracer *tracer, uint32_t number)
{
    const struct sp_instruction *instruction = &tracer->builder->cfg->instructions.items[number];
    const struct sp_image *image = &tracer->builder->program->image;
    decode_bytes(tracer, sp_image_bytes_at(image, instruction->address, instruction->size),
                 instruction->size);
}

ZydisRegister sp_operand_register(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return ZYDIS_REGISTER_NONE;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    return whole ? whole : operand->reg.value;
}

/* Zero for an operand that is neither a register nor a slot. */
static uint32_t location_of(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return sp_operand_register(operand);
    const ZydisDecodedOperandMem *memory = &operand->mem;
    uint32_t offset = (uint32_t)memory->disp.value % SLOT_OF_STACK;
    if (memory->index || (memory->base != ZYDIS_REGISTER_RSP && memory->base != ZYDIS_REGISTER_RBP))
        return 0;
    return offset | (memory->base == ZYDIS_REGISTER_RSP ? SLOT_OF_STACK : SLOT_OF_FRAME);
}

static bool writes(const struct sp_tracer *tracer, uint32_t location)
{
    for (unsigned number = 0; number < tracer->decoded.operand_count; number++) {
        const ZydisDecodedOperand *operand = &tracer->operands[number];
        bool is_pushed = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                         operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && !is_pushed &&
            location_of(operand) == location)
            return true;
    }
    return false;
}

static bool leaves_line(const struct sp_instruction *instruction)
{
    return !sp_instruction_continues(instruction) || sp_instruction_is_call(instruction);
}

bool sp_tracer_find_writer(struct sp_tracer *tracer, uint32_t *number, ZydisRegister wanted)
{
    for (unsigned step = 0; step < SEARCH_LIMIT && *number; step++) {
        if (leaves_line(&tracer->builder->cfg->instructions.items[--*number]))
            return false;
        sp_tracer_decode(tracer, *number);
        if (writes(tracer, wanted))
            return true;
    }
    return false;
}

static bool computes_with(const struct sp_tracer *tracer, ZydisRegister holder)
{
    const ZydisDecodedOperand *operands = tracer->operands;
    switch (tracer->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        return operands[1].mem.base == holder || operands[1].mem.index == holder;
    case ZYDIS_MNEMONIC_NEG:
        return sp_operand_register(&operands[0]) == holder;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return sp_operand_register(&operands[0]) == holder ||
               sp_operand_register(&operands[1]) == holder;
    default:
        return false;
    }
}

bool sp_tracer_finds_arithmetic(struct sp_tracer *tracer, const struct sp_reference *reference,
                                bool is_straight)
{
    const struct sp_cfg *cfg = tracer->builder->cfg;
    uint32_t number = sp_cfg_instruction_at(cfg, reference->instruction);
    ZydisMnemonic mnemonic = cfg->instructions.items[number].mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
        (mnemonic == ZYDIS_MNEMONIC_LEA && !reference->is_relative))
        return true;
    if (mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_LEA)
        return !reference->is_relative && reference->use == SP_USE_ADDRESS &&
               mnemonic != ZYDIS_MNEMONIC_CMP && mnemonic != ZYDIS_MNEMONIC_PUSH;
    sp_tracer_decode(tracer, number);
    ZydisRegister holder = sp_operand_register(&tracer->operands[0]);
    size_t end = SP_MIN(cfg->instructions.count, (size_t)number + SEARCH_LIMIT);
    while (holder && ++number < end &&
           !(is_straight && leaves_line(&cfg->instructions.items[number]))) {
        sp_tracer_decode(tracer, number);
        if (computes_with(tracer, holder))
            return true;
        if (writes(tracer, holder))
            break;
    }
    return false;
}

/* A search backwards for the instructions that set a location. */
struct search {
    SP_ARRAY(struct sp_link) arrivals; /* direct jumps, by target */
    SP_ARRAY(uint32_t) jumps;          /* those whose targets are not known yet */
    SP_ARRAY(uint64_t) open;           /* an instruction's number, above a location after it */
    struct sp_index seen;
};

static int compare_arrivals(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_link *)left)->target,
                      ((const struct sp_link *)right)->target);
}

static void start_search(struct search *search, const struct sp_cfg_builder *builder)
{
    for (size_t number = 0; number < builder->links.count; number++)
        SP_ARRAY_PUSH(&search->arrivals, builder->links.items[number]);
    SP_ARRAY_SORT(&search->arrivals, compare_arrivals);
    for (uint32_t number = 0; number < builder->cfg->instructions.count; number++) {
        if (builder->cfg->instructions.items[number].kind == SP_INSTRUCTION_INDIRECT_JUMP)
            SP_ARRAY_PUSH(&search->jumps, number);
    }
}

static bool visit(struct search *search, uint32_t instruction, uint32_t location)
{
    uint64_t key = (uint64_t)instruction << 32 | location;
    if (sp_index_find(&search->seen, key) != SP_NONE)
        return false;
    sp_index_set(&search->seen, key, 0);
    SP_ARRAY_PUSH(&search->open, key);
    return true;
}

/* What nothing falls into may be the target of any indirect jump. */
static void visit_predecessors(struct search *search, const struct sp_cfg *cfg, uint32_t number,
                               uint32_t location)
{
    const struct sp_link *arrivals = search->arrivals.items;
    size_t count = search->arrivals.count;
    for (size_t next = SP_SEARCH_FROM(arrivals, count, target, number);
         next < count && arrivals[next].target == number; next++)
        visit(search, arrivals[next].source, location);
    if (number && sp_instruction_continues(&cfg->instructions.items[number - 1])) {
        visit(search, number - 1, location);
        return;
    }
    for (size_t jump = 0; number && jump < search->jumps.count; jump++) {
        if (!visit(search, search->jumps.items[jump], location))
            break;
    }
}

bool sp_tracer_can_hold(struct sp_tracer *tracer, uint32_t number, ZydisRegister holder,
                        uint64_t address)
{
    const struct sp_cfg *cfg = tracer->builder->cfg;
    struct search search = {0};
    start_search(&search, tracer->builder);
    visit_predecessors(&search, cfg, number, holder);
    bool is_found = false;
    while (search.open.count && !is_found) {
        uint64_t key = search.open.items[--search.open.count];
        uint32_t location = (uint32_t)key;
        number = (uint32_t)(key >> 32);
        sp_tracer_decode(tracer, number);
        if (writes(tracer, location)) {
            ZydisMnemonic mnemonic = tracer->decoded.mnemonic;
            is_found =
                mnemonic == ZYDIS_MNEMONIC_LEA && cfg->instructions.items[number].target == address;
            bool is_copy = mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVQ ||
                           mnemonic == ZYDIS_MNEMONIC_VMOVQ;
            location = is_copy ? location_of(&tracer->operands[1]) : 0;
        }
        if (location)
            visit_predecessors(&search, cfg, number, location);
    }
    SP_ARRAY_RELEASE(&search.arrivals);
    SP_ARRAY_RELEASE(&search.jumps);
    SP_ARRAY_RELEASE(&search.open);
    sp_index_release(&search.seen);
    return is_found;
}

/* A retpoline calls ahead, and there overwrites the return address. */
ZydisRegister sp_tracer_read_thunk(struct sp_tracer *tracer, uint64_t address)
{
    const ZydisDecodedOperand *operands = tracer->operands;
    bool has_called = false;
    for (unsigned step = 0; step < THUNK_LIMIT; step++) {
        struct sp_cursor code = sp_image_cursor_at(&tracer->builder->program->image, address);
        decode_bytes(tracer, code.bytes + code.position, sp_cursor_left(&code));
        address += tracer->decoded.length;
        switch (tracer->decoded.mnemonic) {
        case ZYDIS_MNEMONIC_ENDBR64:
        case ZYDIS_MNEMONIC_LFENCE:
            break;
        case ZYDIS_MNEMONIC_CALL:
            if (has_called || operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
                return ZYDIS_REGISTER_NONE;
            has_called = true;
            address += operands[0].imm.value.u;
            break;
        case ZYDIS_MNEMONIC_JMP:
            return has_called ? ZYDIS_REGISTER_NONE : sp_operand_register(&operands[0]);
        case ZYDIS_MNEMONIC_MOV:
            return has_called && location_of(&operands[0]) == SLOT_OF_STACK
                       ? sp_operand_register(&operands[1])
                       : ZYDIS_REGISTER_NONE;
        default:
            return ZYDIS_REGISTER_NONE;
        }
    }
    return ZYDIS_REGISTER_NONE;
}
