/* Finds the labels of a function whose address data or code holds, outside its jump tables.
 *
 * Such a label may be the target of a computed goto, which only has to be followed.  It may as well
 * mark a place: the start of a restartable sequence, a return address to be compared, a site to be
 * patched.  Then what lies around it matters too, and the function must stay as it is.  A label
 * counts as a target only if the function has a jump without a table, and if either it stands in
 * an array of labels that the function names, or no instruction runs on into it. */
#include "disasm/resolver.h"

enum {
    WORD = sizeof(uint64_t),
    ANCHOR_SEARCH_LIMIT = 256, /* for each array; a guess */
};

struct held_label {
    uint64_t slot;
    uint32_t instruction;
};

struct held_labels {
    struct held_label *items; /* by slot */
    size_t count;
    size_t capacity;
};

static bool is_in_table(const struct sp_cfg *cfg, uint64_t place)
{
    for (size_t number = 0; number < cfg->tables.count; number++) {
        const struct sp_jump_table *table = &cfg->tables.items[number];
        uint64_t offset = place - table->address;
        if (!table->is_relative && !table->is_compact && offset % WORD == 0 &&
            offset / WORD < table->entry_count)
            return true;
    }
    return false;
}

static uint32_t add_label(struct sp_resolver *resolver, uint64_t address)
{
    uint32_t instruction = sp_cfg_instruction_starting(resolver->cfg, address);
    if (instruction == SP_NONE)
        sp_cfg_skip(resolver->cfg, SP_SKIP_INNER_REFERENCE);
    else
        SP_ARRAY_PUSH(&resolver->labels, instruction);
    return instruction;
}

static bool is_run_into(const struct sp_cfg *cfg, uint32_t number)
{
    const struct sp_instruction *instructions = cfg->instructions.items;
    while (number && instructions[number - 1].kind == SP_INSTRUCTION_NOP)
        number--;
    if (number == cfg->main_instruction_count)
        return false;
    return !number || (sp_instruction_continues(&instructions[number - 1]) &&
                       !(instructions[number - 1].flags & SP_IS_BREAKPOINT));
}

static void find_held_labels(struct sp_resolver *resolver, const struct sp_part *part,
                             struct held_labels *held)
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
            sp_cfg_skip(resolver->cfg, SP_SKIP_INNER_REFERENCE);
        uint32_t instruction = add_label(resolver, pointer->target);
        if (instruction != SP_NONE)
            SP_ARRAY_PUSH(held, (struct held_label){pointer->slot, instruction});
    }
}

static bool is_zero(const struct sp_resolver *resolver, uint64_t start, uint64_t end)
{
    const uint8_t *bytes =
        sp_image_bytes_at(&resolver->builder->program->image, start, end - start);
    for (uint64_t offset = 0; bytes && offset < end - start; offset++) {
        if (bytes[offset])
            return false;
    }
    return bytes;
}

/* The number of the label after the last one of the array that starts with label FIRST.  An array
 * may have null entries. */
static size_t end_of_array(const struct sp_resolver *resolver, const struct held_labels *held,
                           size_t first)
{
    size_t end = first + 1;
    while (end < held->count &&
           is_zero(resolver, held->items[end - 1].slot + WORD, held->items[end].slot))
        end++;
    return end;
}

/* Whether OFFSET plus one of the sorted ADDRESSES starts the array with a first label in SLOT. */
static bool starts_array(const struct sp_resolver *resolver, const struct sp_addresses *addresses,
                         uint64_t offset, uint64_t slot)
{
    size_t after = SP_ARRAY_SEARCH(addresses, slot - offset + 1);
    return after && is_zero(resolver, addresses->items[after - 1] + offset, slot);
}

/* Whether PLACE, the operand of the instruction of that NUMBER, is the array or an entry of it. */
static bool reaches_array(const struct sp_resolver *resolver, uint32_t number,
                          struct sp_operand place, uint64_t slot)
{
    /* The index may have been added before the offset. */
    struct sp_effect sum;
    uint32_t writer = number;
    if (sp_trace_writer(resolver->builder, &writer, place.base, &sum) &&
        sum.operation == SP_OPERATION_ADDRESS && sum.source.index) {
        number = writer;
        place.base = sum.source.base;
    }
    struct sp_addresses anchors = {0};
    sp_trace_addresses(resolver->builder, number, place.base, &anchors);
    bool reaches = starts_array(resolver, &anchors, place.value, slot);
    SP_ARRAY_DESTROY(&anchors);
    return reaches;
}

/* Where an address takes two instructions, GCC names one anchor for all the data around it, and
 * adds offsets to that. */
static bool is_anchored(const struct sp_resolver *resolver, uint64_t slot)
{
    const struct sp_cfg *cfg = resolver->cfg;
    unsigned searches = 0;
    for (uint32_t number = 0; number < cfg->instructions.count && searches < ANCHOR_SEARCH_LIMIT;
         number++) {
        struct sp_operand place = sp_trace_effect(resolver->builder, number).source;
        if (place.kind != SP_OPERAND_MEMORY || place.base < SP_FIRST_OTHER_REGISTER ||
            !starts_array(resolver, &resolver->named, place.value, slot))
            continue;
        if (reaches_array(resolver, number, place, slot))
            return true;
        searches++;
    }
    return false;
}

static bool is_named(const struct sp_resolver *resolver, uint64_t slot)
{
    return starts_array(resolver, &resolver->named, 0, slot) ||
           (resolver->cfg->arch->has_bit_fields && is_anchored(resolver, slot));
}

static bool are_all_targets(const struct sp_resolver *resolver, const struct held_labels *held)
{
    for (size_t first = 0, end; first < held->count; first = end) {
        end = end_of_array(resolver, held, first);
        if (end - first > 1 && is_named(resolver, held->items[first].slot))
            continue;
        for (size_t number = first; number < end; number++) {
            if (is_run_into(resolver->cfg, held->items[number].instruction))
                return false;
        }
    }
    return true;
}

static bool find_labels_in_data(struct sp_resolver *resolver)
{
    const struct sp_machine_function *function = resolver->builder->function;
    struct held_labels held = {0};
    for (uint32_t part = 0; part < function->part_count; part++)
        find_held_labels(resolver, &function->parts[part], &held);
    SP_ARRAY_COMBINE(&held, sp_addresses_compare, NULL);
    bool are_targets = are_all_targets(resolver, &held);
    SP_ARRAY_DESTROY(&held);
    return are_targets;
}

static bool find_labels_in_code(struct sp_resolver *resolver)
{
    struct sp_cfg *cfg = resolver->cfg;
    const struct sp_machine_function *function = resolver->builder->function;
    bool are_targets = true;
    for (size_t number = 0; number < cfg->references.count; number++) {
        const struct sp_reference *reference = &cfg->references.items[number];
        if (!sp_reference_is_operand(reference) ||
            sp_function_part_at(function, reference->target) == SP_NONE)
            continue;
        if (reference->use == SP_USE_FIXED)
            sp_cfg_skip(cfg, reference->field.is_accessed || !reference->field.share
                                 ? SP_SKIP_DATA_IN_CODE
                                 : SP_SKIP_INNER_REFERENCE);
        else if (resolver->jumps.count && sp_trace_arithmetic(resolver->builder, reference, false))
            sp_cfg_skip(cfg, SP_SKIP_LABEL_ARITHMETIC);
        if (reference->target == function->parts[0].address)
            continue;
        uint32_t instruction = add_label(resolver, reference->target);
        are_targets &= instruction != SP_NONE && !is_run_into(cfg, instruction);
    }
    return are_targets;
}

static int compare_labels(const void *left, const void *right)
{
    return SP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void sp_resolver_find_labels(struct sp_resolver *resolver)
{
    struct sp_cfg *cfg = resolver->cfg;
    bool are_targets = find_labels_in_data(resolver);
    are_targets &= find_labels_in_code(resolver);
    SP_ARRAY_COMBINE(&resolver->labels, compare_labels, NULL);
    if (resolver->labels.count == 1 && resolver->jumps.count)
        sp_cfg_skip(cfg, SP_SKIP_LABEL_ARITHMETIC);
    if (resolver->labels.count && !(are_targets && resolver->builder->has_opaque_jump))
        sp_cfg_skip(cfg, SP_SKIP_INNER_REFERENCE);
}
