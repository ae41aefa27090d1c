/* The few questions about values that resolving indirect jumps has to ask.  Only these need
 * operands, so instructions are decoded in full one at a time, when they are asked about. */
#include "disasm/resolver.h"

#include "base/index.h"
#include "base/search.h"
#include "disasm/pools.h"

enum {
    THUNK_LIMIT = 4, /* instructions that run in a thunk */
    /* A location is a register, or a slot: these bits, and the low ones of its offset. */
    SLOT_OF_STACK = 1 << 29,
    SLOT_OF_FRAME = 1 << 30,
    OFFSET_SHIFT = 16, /* or a register, below what is still to be added to it */
};

static struct sp_effect effect_at(const struct sp_program *program, uint64_t address)
{
    struct sp_effect effect;
    program->image.arch->read_effect(sp_image_code_at(&program->image, address), &effect);
    return effect;
}

struct sp_effect sp_trace_effect(const struct sp_cfg_builder *builder, uint32_t number)
{
    const struct sp_instruction *instruction = &builder->cfg->instructions.items[number];
    return effect_at(builder->program, instruction->flags & SP_IS_DISPLACED ? instruction->target
                                                                            : instruction->address);
}

uint16_t sp_operand_register(struct sp_operand operand)
{
    return operand.kind == SP_OPERAND_REGISTER ? operand.base : SP_NO_REGISTER;
}

/* Zero for an operand that is neither a register nor a slot. */
static uint32_t location_of(struct sp_operand operand)
{
    if (operand.kind != SP_OPERAND_MEMORY)
        return sp_operand_register(operand);
    if (operand.index || (operand.base != SP_STACK_POINTER && operand.base != SP_FRAME_POINTER))
        return 0;
    return (uint32_t)operand.value % SLOT_OF_STACK |
           (operand.base == SP_STACK_POINTER ? SLOT_OF_STACK : SLOT_OF_FRAME);
}

bool sp_effect_writes(const struct sp_effect *effect, uint32_t location)
{
    for (unsigned number = 0; number < effect->written_count; number++) {
        if (effect->written[number] == location)
            return true;
    }
    return effect->stores && location_of(effect->destination) == location;
}

static bool leaves_line(const struct sp_instruction *instruction)
{
    return !sp_instruction_continues(instruction) || sp_instruction_is_call(instruction);
}

bool sp_trace_writer(const struct sp_cfg_builder *builder, uint32_t *number, uint16_t wanted,
                     struct sp_effect *effect)
{
    for (unsigned step = 0; step < SP_TRACE_LIMIT && *number; step++) {
        if (leaves_line(&builder->cfg->instructions.items[--*number]))
            return false;
        *effect = sp_trace_effect(builder, *number);
        if (sp_effect_writes(effect, wanted))
            return true;
    }
    return false;
}

static bool computes_with(const struct sp_effect *effect, uint16_t holder)
{
    if (effect->operation == SP_OPERATION_ADDRESS)
        return effect->source.base == holder || effect->source.index == holder;
    return (effect->operation == SP_OPERATION_SUM || effect->operation == SP_OPERATION_NEGATE) &&
           (sp_operand_register(effect->destination) == holder ||
            sp_operand_register(effect->source) == holder);
}

bool sp_trace_arithmetic(const struct sp_cfg_builder *builder, const struct sp_reference *reference,
                         bool is_straight)
{
    const struct sp_cfg *cfg = builder->cfg;
    uint32_t number = sp_cfg_instruction_at(cfg, reference->instruction);
    struct sp_effect effect = sp_trace_effect(builder, number);
    bool is_immediate = !reference->field.is_relative && reference->use == SP_USE_ADDRESS &&
                        reference->field.share == SP_WHOLE_ADDRESS;
    if (reference->field.share == SP_PAGE_OF_ADDRESS || effect.operation == SP_OPERATION_COMPARE ||
        effect.operation == SP_OPERATION_PUSH)
        return false;
    if (effect.operation == SP_OPERATION_SUM ||
        (is_immediate && effect.operation != SP_OPERATION_COPY))
        return true;
    uint16_t holder = sp_operand_register(effect.destination);
    size_t end = SP_MIN(cfg->instructions.count, (size_t)number + SP_TRACE_LIMIT);
    while (holder && ++number < end &&
           !(is_straight && leaves_line(&cfg->instructions.items[number]))) {
        effect = sp_trace_effect(builder, number);
        if (computes_with(&effect, holder))
            return true;
        if (sp_effect_writes(&effect, holder))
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

static void end_search(struct search *search)
{
    SP_ARRAY_DESTROY(&search->arrivals);
    SP_ARRAY_DESTROY(&search->jumps);
    SP_ARRAY_DESTROY(&search->open);
    sp_index_destroy(&search->seen);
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

/* Whether an instruction whose address or target is ADDRESS can have computed what is in HOLDER. */
static bool comes_from(const struct sp_cfg_builder *builder, uint32_t number, uint16_t holder,
                       uint64_t address, bool is_target)
{
    const struct sp_cfg *cfg = builder->cfg;
    struct search search = {0};
    start_search(&search, builder);
    visit_predecessors(&search, cfg, number, holder);
    bool is_found = false;
    while (search.open.count && !is_found) {
        uint64_t key = search.open.items[--search.open.count];
        uint32_t location = (uint32_t)key;
        number = (uint32_t)(key >> 32);
        struct sp_effect effect = sp_trace_effect(builder, number);
        if (sp_effect_writes(&effect, location)) {
            const struct sp_instruction *writer = &cfg->instructions.items[number];
            is_found = is_target
                           ? effect.operation == SP_OPERATION_ADDRESS && writer->target == address
                           : writer->address == address;
            location = effect.operation == SP_OPERATION_COPY ? location_of(effect.source) : 0;
        }
        if (location)
            visit_predecessors(&search, cfg, number, location);
    }
    end_search(&search);
    return is_found;
}

bool sp_trace_can_hold(const struct sp_cfg_builder *builder, uint32_t number, uint16_t holder,
                       uint64_t address)
{
    return comes_from(builder, number, holder, address, true);
}

bool sp_trace_can_feed(const struct sp_cfg_builder *builder, uint64_t writer, uint32_t number,
                       uint16_t holder)
{
    return comes_from(builder, number, holder, writer, false);
}

/* Where to look further for the value that EFFECT writes to LOCATION; zero if nowhere. */
static uint32_t origin_of(const struct sp_effect *effect, uint32_t location)
{
    uint32_t offset = location >> OFFSET_SHIFT;
    if (effect->operation == SP_OPERATION_COPY && sp_operand_register(effect->source))
        return offset << OFFSET_SHIFT | effect->source.base;
    bool adds_rest = effect->operation == SP_OPERATION_ADDRESS && !effect->source.index &&
                     effect->source.base != SP_PROGRAM_COUNTER &&
                     effect->source.value < SP_ADDRESS_PAGE_SIZE;
    return adds_rest && !offset
               ? (uint32_t)effect->source.value << OFFSET_SHIFT | effect->source.base
               : 0;
}

/* The address that the instruction of that NUMBER loads from a pool; else zero. */
static uint64_t literal_of(const struct sp_cfg_builder *builder, uint32_t number)
{
    const struct sp_cfg *cfg = builder->cfg;
    const struct sp_instruction *instruction = &cfg->instructions.items[number];
    for (size_t next = 0; builder->function->pool_alignment && next < cfg->references.count;
         next++) {
        const struct sp_reference *reference = &cfg->references.items[next];
        if (reference->instruction == instruction->address)
            return sp_reference_literal(builder->program, reference);
    }
    return 0;
}

void sp_trace_addresses(const struct sp_cfg_builder *builder, uint32_t number, uint16_t holder,
                        struct sp_addresses *values)
{
    const struct sp_cfg *cfg = builder->cfg;
    struct search search = {0};
    start_search(&search, builder);
    visit_predecessors(&search, cfg, number, holder);
    while (search.open.count) {
        uint64_t key = search.open.items[--search.open.count];
        uint32_t location = (uint32_t)key;
        number = (uint32_t)(key >> 32);
        struct sp_effect effect = sp_trace_effect(builder, number);
        uint32_t origin =
            sp_effect_writes(&effect, (uint16_t)location) ? origin_of(&effect, location) : location;
        uint64_t literal = origin ? 0 : literal_of(builder, number);
        if (literal)
            SP_ARRAY_PUSH(values, literal + (location >> OFFSET_SHIFT));
        else if (!origin && effect.operation == SP_OPERATION_ADDRESS &&
                 effect.source.base == SP_PROGRAM_COUNTER)
            SP_ARRAY_PUSH(values,
                          cfg->instructions.items[number].target + (location >> OFFSET_SHIFT));
        else if (!origin || !number)
            SP_ARRAY_PUSH(values, 0);
        if (origin)
            visit_predecessors(&search, cfg, number, origin);
    }
    end_search(&search);
    SP_ARRAY_COMBINE(values, sp_addresses_compare, NULL);
}

/* A retpoline calls ahead, and there overwrites the return address. */
uint16_t sp_trace_thunk(const struct sp_program *program, uint64_t address)
{
    bool has_called = false;
    for (unsigned step = 0; step < THUNK_LIMIT; step++) {
        struct sp_effect effect = effect_at(program, address);
        address += effect.size;
        if (effect.operation == SP_OPERATION_JUMP && !has_called)
            return sp_operand_register(effect.destination);
        if (effect.operation == SP_OPERATION_COPY && has_called &&
            location_of(effect.destination) == SLOT_OF_STACK)
            return sp_operand_register(effect.source);
        if (effect.operation == SP_OPERATION_CALL && !has_called &&
            effect.destination.kind == SP_OPERAND_IMMEDIATE) {
            has_called = true;
            address = effect.destination.value;
        } else if (effect.operation != SP_OPERATION_BARRIER) {
            break;
        }
    }
    return SP_NO_REGISTER;
}
