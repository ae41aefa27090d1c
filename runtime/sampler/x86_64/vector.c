/* What the vector instructions do.  Most are run by a native stub on copies of their operands;
 * instructions that only move data about are done here.  Stubs know no masks, which are applied to
 * their results. */
#include "sampler/x86_64/decode.h"
#include "sampler/x86_64/stubs.h"
#include "sampler/x86_64/vector_operands.h"

#define ROUNDING_SHIFT 13 /* in MXCSR */

/* The registers of a stub.  Index 0 is vvvv, 1 is reg and 2 is r/m. */
struct stub_call {
    const union sp_vector *vectors[3];
    uint64_t general[3];
    uint64_t masks[3];
    union sp_vector *result;       /* gets vector register 1 */
    union sp_vector *other_result; /* gets vector register 2 */
    uint64_t flags;
};

#define RUN_STUB(call, code, move, name, leave)                                                    \
    __asm__ volatile(SP_CALL_STUB(move " (%[third]), %%" name "0\n" move " (%[reg]), %%" name      \
                                       "1\n" move " (%[rm]), %%" name "2\n",                       \
                                  "pushfq\npop %[flags]\n" move " %%" name "1, (%[result])\n" move \
                                  " %%" name "2, (%[other])\n" leave)                              \
                     : "+a"((call)->general[0]), "+c"((call)->general[1]),                         \
                       "+d"((call)->general[2]), [flags] "=&r"((call)->flags)                      \
                     : [stub] "r"(code), [third] "r"((call)->vectors[0]),                          \
                       [reg] "r"((call)->vectors[1]), [rm] "r"((call)->vectors[2]),                \
                       [result] "r"((call)->result), [other] "r"((call)->other_result)             \
                     : "xmm0", "xmm1", "xmm2", "cc", "memory")

SP_INLINE void run_stub(struct stub_call *call, uint32_t stub, unsigned width)
{
    const uint8_t *code = sp_stubs + stub;
    if (width == 16)
        RUN_STUB(call, code, "movups", "xmm", "");
    else if (width == 32)
        RUN_STUB(call, code, "vmovups", "ymm", "vzeroupper\n");
    else
        RUN_STUB(call, code, "vmovups", "zmm", "vzeroupper\n");
}

SP_INLINE void write_vector(struct sp_machine *machine,
                            const struct sp_emulated_instruction *instruction, unsigned number,
                            union sp_vector *result, unsigned width)
{
    union sp_vector *vector = vector_at(machine, number);
    if (instruction->mask)
        sp_mask_apply(machine, instruction, result, vector);
    set_vector(vector, instruction, result, width);
}

static void write_result(struct sp_machine *machine,
                         const struct sp_emulated_instruction *instruction, union sp_vector *result)
{
    write_vector(machine, instruction, instruction->destination, result, instruction->width);
}

static void write_memory(struct sp_machine *machine,
                         const struct sp_emulated_instruction *instruction, union sp_vector *result)
{
    uint64_t address = sp_machine_address(machine, instruction);
    if (instruction->mask)
        sp_mask_store(machine, instruction, chosen_elements(machine, instruction), result);
    else if (instruction->size <= 8)
        sp_memory_store(&machine->memory, address, instruction->size, result->quadwords[0]);
    else
        sp_memory_write(&machine->memory, address, result, instruction->size);
}

static void write_mask(struct sp_machine *machine,
                       const struct sp_emulated_instruction *instruction, uint64_t bits)
{
    uint64_t allowed = instruction->mask ? machine->masks[instruction->mask] : UINT64_MAX;
    machine->masks[instruction->destination] = bits & allowed;
}

static void finish_native(struct sp_machine *machine,
                          const struct sp_emulated_instruction *instruction,
                          const struct stub_call *call, union sp_vector *buffer)
{
    unsigned traits = traits_of(instruction);
    if (traits & SP_SETS_FLAGS)
        machine->flags = call->flags & SP_FLAGS;
    if (traits & SP_TO_NOTHING)
        return;
    if (traits & SP_TO_RM && instruction->source == SP_MEMORY)
        write_memory(machine, instruction, buffer);
    else if (traits & SP_TO_RM && traits & SP_RM_GENERAL)
        sp_machine_set(machine, instruction->source, 8, call->general[2]);
    else if (traits & SP_TO_RM)
        write_vector(machine, instruction, instruction->source, call->other_result,
                     instruction->width);
    else if (traits & SP_REG_GENERAL)
        sp_machine_set(machine, instruction->destination, 8, call->general[1]);
    else if (traits & SP_REG_MASK)
        write_mask(machine, instruction, call->masks[1]);
    else
        write_result(machine, instruction, call->result);
}

/* Any instruction that has a stub of its own.  The compiler never uses mask registers here. */
SP_EXECUTE(run_native)
{
    unsigned traits = traits_of(instruction);
    _Alignas(64) union sp_vector buffer, result, other_result;
    struct stub_call call;
    call.vectors[0] = vector_at(machine, instruction->third);
    call.vectors[1] = vector_at(machine, instruction->destination);
    call.vectors[2] = vector_at(machine, instruction->source);
    call.result = &result;
    call.other_result = &other_result;
    call.general[0] = call.general[1] = call.masks[1] = 0;
    call.general[2] = (uintptr_t)&buffer;
    if (instruction->source != SP_MEMORY && traits & SP_RM_GENERAL)
        call.general[2] = sp_machine_get(machine, instruction->source);
    else if (instruction->source == SP_MEMORY && !(traits & SP_TO_RM))
        read_source(machine, instruction, &buffer);
    bool uses_masks = traits & (SP_REG_MASK | SP_RM_MASK);
    if (uses_masks)
        __asm__ volatile("kmovq %0, %%k0\nkmovq %1, %%k1\nkmovq %2, %%k2"
                         :
                         : "r"(machine->masks[instruction->third % 8]),
                           "r"(machine->masks[instruction->destination % 8]),
                           "r"(machine->masks[instruction->source % 8]));
    run_stub(&call, instruction->stub, instruction->width);
    if (uses_masks)
        __asm__ volatile("kmovq %%k1, %0" : "=r"(call.masks[1]));
    finish_native(machine, instruction, &call, &buffer);
}

/* The commonest of them, from SSE registers or memory to an SSE register. */
SP_EXECUTE(run_plain)
{
    _Alignas(64) union sp_vector buffer;
    union sp_vector *destination = vector_at(machine, instruction->destination);
    const union sp_vector *source = read_source(machine, instruction, &buffer);
    __asm__ volatile(SP_CALL_STUB("movups (%[first]), %%xmm0\nmovups (%[reg]), %%xmm1\n"
                                  "movups (%%rdx), %%xmm2\n",
                                  "movups %%xmm1, (%[reg])\n")
                     :
                     : [stub] "r"(sp_stubs + instruction->stub), [first] "r"(machine->vectors),
                       [reg] "r"(destination), "d"(source)
                     : "xmm0", "xmm1", "xmm2", "cc", "memory");
}

SP_EXECUTE(run_general)
{
    uint64_t value =
        sp_machine_operand(machine, instruction, instruction->source, instruction->size);
    uint64_t rm = instruction->source == SP_MEMORY ? (uintptr_t)&value : value;
    uint64_t reg = sp_machine_get(machine, instruction->destination);
    uint64_t flags;
    __asm__ volatile(SP_CALL_STUB("", "pushfq\npop %[flags]\n")
                     : "+c"(reg), [flags] "=r"(flags)
                     : [stub] "r"(sp_stubs + instruction->stub),
                       "a"(sp_machine_get(machine, instruction->third)), "d"(rm), "r"(&value)
                     : "cc", "memory");
    sp_machine_set(machine, instruction->destination, 8, reg);
    if (traits_of(instruction) & SP_SETS_FLAGS)
        machine->flags = flags & SP_FLAGS;
}

SP_EXECUTE(move_to_register)
{
    union sp_vector value;
    const union sp_vector *source = read_source(machine, instruction, &value);
    if (source != &value)
        value = *source;
    write_vector(machine, instruction, instruction->destination, &value, instruction->width);
}

SP_EXECUTE(load_with_mask)
{
    union sp_vector value;
    vector_at(machine, 0);
    sp_mask_load(machine, instruction, chosen_elements(machine, instruction), &value);
    write_result(machine, instruction, &value);
}

SP_EXECUTE(move_from_register)
{
    union sp_vector value = *vector_at(machine, instruction->destination);
    if (instruction->source == SP_MEMORY)
        write_memory(machine, instruction, &value);
    else
        write_vector(machine, instruction, instruction->source, &value, instruction->width);
}

/* The long form, VZEROALL, clears the low lane as well. */
SP_EXECUTE(zero_upper)
{
    for (unsigned number = 0; number < 16; number++) {
        union sp_vector *vector = vector_at(machine, number);
        memset(vector->bytes + LANE, 0, 64 - LANE);
        if (instruction->width > LANE)
            memset(vector, 0, LANE);
    }
}

/* The processor holds the program's MXCSR during a burst, but with every exception masked. */
SP_EXECUTE(move_control)
{
    uint64_t address = sp_machine_address(machine, instruction);
    vector_at(machine, 0);
    if (instruction->condition & 1) {
        if (machine->unknown_exceptions)
            sp_machine_stop(machine, SP_STOP_NOT_MODELLED);
        sp_memory_store(&machine->memory, address, 4,
                        __builtin_ia32_stmxcsr() & (machine->vector_control | ~SP_EXCEPTION_MASKS));
    } else {
        machine->vector_control = (uint32_t)sp_memory_load(&machine->memory, address, 4);
        machine->unknown_exceptions = 0;
        __builtin_ia32_ldmxcsr(machine->vector_control | SP_EXCEPTION_MASKS);
    }
}

SP_EXECUTE(run_lanes)
{
    const struct sp_vector_form *form = &sp_vector_forms[instruction->form];
    union sp_vector buffer, result, unused;
    const union sp_vector *source = read_source(machine, instruction, &buffer);
    const union sp_vector *first =
        form->traits & SP_ONE_SOURCE ? source : vector_at(machine, instruction->third);
    struct stub_call call = {.vectors[0] = vector_at(machine, 0), .other_result = &unused};
    unsigned selector = instruction->selector;
    for (unsigned offset = 0; offset < instruction->width; offset += LANE) {
        call.vectors[1] = (const union sp_vector *)(first->bytes + offset);
        call.vectors[2] = (const union sp_vector *)(source->bytes + offset);
        call.result = (union sp_vector *)(result.bytes + offset);
        run_stub(&call, instruction->stub + selector * SP_STUB_SIZE, LANE);
        selector >>= form->lane_shift;
    }
    if (form->traits & SP_SETS_FLAGS)
        machine->flags = call.flags & SP_FLAGS;
    if (form->traits & SP_TO_COUNTER)
        sp_machine_set(machine, SP_RCX, 4, call.general[1]);
    else if (form->traits & SP_REG_MASK)
        write_mask(machine, instruction, sign_bits(&result, instruction));
    else
        write_result(machine, instruction, &result);
}

SP_EXECUTE(run_evex_lanes)
{
    union sp_vector buffer, result, unused;
    const union sp_vector *operands[] = {vector_at(machine, instruction->third),
                                         vector_at(machine, instruction->destination),
                                         read_source(machine, instruction, &buffer)};
    struct stub_call call = {.other_result = &unused};
    bool gives_mask = traits_of(instruction) & SP_REG_MASK;
    uint64_t bits = 0;
    for (unsigned offset = 0; offset < instruction->width; offset += LANE) {
        for (unsigned number = 0; number < 3; number++)
            call.vectors[number] = (const union sp_vector *)(operands[number]->bytes + offset);
        call.result = (union sp_vector *)(result.bytes + offset);
        run_stub(&call, instruction->stub + instruction->selector * SP_STUB_SIZE, LANE);
        if (gives_mask) {
            __asm__ volatile("kmovq %%k1, %0" : "=r"(call.masks[1]));
            bits |= call.masks[1] << offset / instruction->element_size;
        }
    }
    if (gives_mask)
        write_mask(machine, instruction, bits);
    else
        write_result(machine, instruction, &result);
}

/* VCVTPS2PH makes half a lane of each. */
SP_EXECUTE(convert_to_halves)
{
    union sp_vector halves, unused, result = {0};
    const union sp_vector *source = vector_at(machine, instruction->destination);
    struct stub_call call = {
        .vectors = {source, source, source}, .result = &unused, .other_result = &halves};
    uint32_t page = (SP_OPCODE_PAGES + SP_LANE_CVTPS2PH) * SP_STUB_PAGE;
    for (unsigned offset = 0; offset < instruction->width; offset += LANE) {
        call.vectors[1] = (const union sp_vector *)(source->bytes + offset);
        run_stub(&call, page + instruction->selector * SP_STUB_SIZE, LANE);
        result.quadwords[offset / LANE] = halves.quadwords[0];
    }
    if (instruction->source == SP_MEMORY)
        write_memory(machine, instruction, &result);
    else
        write_vector(machine, instruction, instruction->source, &result, instruction->width);
}

/* The condition is the reg field: 0 and 1 rotate; 3 and 7 shift whole bytes, right and left. */
SP_EXECUTE(shift_by_immediate)
{
    union sp_vector buffer, result, unused;
    const union sp_vector *source = read_source(machine, instruction, &buffer);
    if (instruction->condition % 4 == 3) {
        int distance = instruction->condition == 3 ? instruction->selector : -instruction->selector;
        for (int offset = 0; offset < instruction->width; offset++) {
            int from = offset % LANE + distance;
            result.bytes[offset] = from >= 0 && from < LANE ? source->bytes[offset + distance] : 0;
        }
    } else {
        union sp_vector count = {.bytes[0] = instruction->selector};
        /* A rotation has a count for each element, and looks only at its low bits. */
        if (instruction->condition < 2)
            memset(&count, instruction->selector, sizeof count);
        struct stub_call call = {
            .vectors = {source, source, &count}, .result = &result, .other_result = &unused};
        run_stub(&call, instruction->stub, instruction->width);
    }
    write_result(machine, instruction, &result);
}

/* Where in a vector the part is that the immediate chooses. */
static unsigned chosen_offset(const struct sp_emulated_instruction *instruction)
{
    return instruction->selector * instruction->size % instruction->width;
}

SP_EXECUTE(insert)
{
    union sp_vector buffer;
    union sp_vector result = *vector_at(machine, instruction->third);
    const union sp_vector *source = &buffer;
    if (traits_of(instruction) & SP_RM_GENERAL)
        buffer.quadwords[0] =
            sp_machine_operand(machine, instruction, instruction->source, instruction->size);
    else
        source = read_source(machine, instruction, &buffer);
    memcpy(result.bytes + chosen_offset(instruction), source, instruction->size);
    write_result(machine, instruction, &result);
}

SP_EXECUTE(extract)
{
    unsigned traits = traits_of(instruction);
    unsigned from = traits & SP_TO_RM ? instruction->destination : instruction->source;
    unsigned to = traits & SP_TO_RM ? instruction->source : instruction->destination;
    union sp_vector part = {0};
    memcpy(&part, vector_at(machine, from)->bytes + chosen_offset(instruction), instruction->size);
    if (to == SP_MEMORY)
        write_memory(machine, instruction, &part);
    else if (instruction->size < LANE)
        sp_machine_set(machine, to, 8, part.quadwords[0]);
    else
        write_vector(machine, instruction, to, &part, instruction->size);
}

SP_EXECUTE(permute_quadwords)
{
    union sp_vector buffer, result;
    const union sp_vector *source = read_source(machine, instruction, &buffer);
    for (unsigned place = 0; place < instruction->width / 8U; place++)
        result.quadwords[place] =
            source->quadwords[(place & 4) | (instruction->selector >> 2 * (place & 3) & 3)];
    write_result(machine, instruction, &result);
}

SP_EXECUTE(permute_lanes)
{
    union sp_vector buffer, result = {0};
    const union sp_vector *sources[] = {vector_at(machine, instruction->third),
                                        read_source(machine, instruction, &buffer)};
    for (unsigned lane = 0; lane < 2; lane++) {
        unsigned choice = instruction->selector >> 4 * lane;
        if (!(choice & 8))
            memcpy(result.bytes + lane * LANE,
                   sources[choice >> 1 & 1]->bytes + (choice & 1) * LANE, LANE);
    }
    write_result(machine, instruction, &result);
}

/* Cuts a vector out of the two sources, laid end to end. */
SP_EXECUTE(align)
{
    union sp_vector buffer, result;
    const union sp_vector *low = read_source(machine, instruction, &buffer);
    const union sp_vector *high = vector_at(machine, instruction->third);
    unsigned start = instruction->selector * instruction->element_size % instruction->width;
    memcpy(&result, low->bytes + start, instruction->width - start);
    memcpy(result.bytes + instruction->width - start, high, start);
    write_result(machine, instruction, &result);
}

/* The lower half takes lanes of the first source, and the upper half of the second. */
SP_EXECUTE(shuffle_lanes)
{
    union sp_vector buffer, result;
    const union sp_vector *first = vector_at(machine, instruction->third);
    const union sp_vector *second = read_source(machine, instruction, &buffer);
    unsigned count = instruction->width / LANE;
    unsigned choices = instruction->selector;
    for (unsigned lane = 0; lane < count; lane++, choices /= count) {
        const union sp_vector *source = lane < count / 2 ? first : second;
        memcpy(result.bytes + lane * LANE, source->bytes + choices % count * LANE, LANE);
    }
    write_result(machine, instruction, &result);
}

SP_EXECUTE(blend)
{
    union sp_vector buffer;
    union sp_vector result = *vector_at(machine, instruction->third);
    const union sp_vector *source = read_source(machine, instruction, &buffer);
    const union sp_vector *choices = vector_at(machine, instruction->selector >> 4);
    for (unsigned offset = 0; offset < instruction->width; offset++) {
        if (choices->bytes[offset | (instruction->element_size - 1U)] & 0x80)
            result.bytes[offset] = source->bytes[offset];
    }
    write_result(machine, instruction, &result);
}

/* The predicates are equal, less, less or equal, and false; then their opposites. */
SP_EXECUTE(compare)
{
    union sp_vector buffer;
    const union sp_vector *first = vector_at(machine, instruction->third);
    const union sp_vector *second = read_source(machine, instruction, &buffer);
    unsigned size = instruction->element_size;
    uint64_t flip = traits_of(instruction) & SP_IS_UNSIGNED ? 0 : UINT64_C(1) << (8 * size - 1);
    unsigned accepted = (instruction->selector + 1U) & 3;
    uint64_t bits = 0;
    for (unsigned element = 0; element * size < instruction->width; element++) {
        uint64_t left = element_at(first, element * size, size) ^ flip;
        uint64_t right = element_at(second, element * size, size) ^ flip;
        bool holds = ((unsigned)(left == right) | (unsigned)(left < right) << 1) & accepted;
        bits |= (uint64_t)(holds ^ (instruction->selector >> 2 & 1)) << element;
    }
    write_mask(machine, instruction, bits);
}

/* The immediate is the truth table of a function of three bits. */
SP_EXECUTE(combine_three)
{
    union sp_vector buffer, result = {0};
    const union sp_vector *first = vector_at(machine, instruction->destination);
    const union sp_vector *second = vector_at(machine, instruction->third);
    const union sp_vector *third = read_source(machine, instruction, &buffer);
    for (unsigned row = 0; row < 8; row++) {
        for (unsigned place = 0;
             instruction->selector >> row & 1 && place < instruction->width / 8U; place++)
            result.quadwords[place] |= (first->quadwords[place] ^ (row & 4 ? 0 : UINT64_MAX)) &
                                       (second->quadwords[place] ^ (row & 2 ? 0 : UINT64_MAX)) &
                                       (third->quadwords[place] ^ (row & 1 ? 0 : UINT64_MAX));
    }
    write_result(machine, instruction, &result);
}

/* The condition is the opcode, whose second bit means left. */
SP_EXECUTE(shift_mask)
{
    vector_at(machine, 0);
    uint64_t all = sp_size_mask(instruction->element_size);
    uint64_t bits = instruction->selector < 64 ? machine->masks[instruction->source] & all : 0;
    unsigned count = instruction->selector % 64;
    write_mask(machine, instruction,
               (instruction->condition & 2 ? bits << count : bits >> count) & all);
}

static sp_execute *select_action(const struct sp_emulated_instruction *instruction)
{
    static sp_execute *const code[SP_ACTIONS] = {
        [SP_ACT_NATIVE] = run_native,
        [SP_ACT_GENERAL] = run_general,
        [SP_ACT_MOVE] = move_to_register,
        [SP_ACT_ZERO_UPPER] = zero_upper,
        [SP_ACT_CONTROL] = move_control,
        [SP_ACT_MOVE_BY_SIGNS] = sp_mask_move_by_signs,
        [SP_ACT_BLEND_BY_MASK] = sp_mask_blend,
        [SP_ACT_EXPAND] = sp_mask_expand,
        [SP_ACT_COMPRESS] = sp_mask_compress,
        [SP_ACT_GATHER] = sp_mask_gather,
        [SP_ACT_SCATTER] = sp_mask_scatter,
        [SP_ACT_LANES] = run_lanes,
        [SP_ACT_EVEX_LANES] = run_evex_lanes,
        [SP_ACT_TO_HALVES] = convert_to_halves,
        [SP_ACT_SHIFT] = shift_by_immediate,
        [SP_ACT_ALIGN] = align,
        [SP_ACT_SHUFFLE_LANES] = shuffle_lanes,
        [SP_ACT_INSERT] = insert,
        [SP_ACT_EXTRACT] = extract,
        [SP_ACT_PERMUTE_QUADWORDS] = permute_quadwords,
        [SP_ACT_PERMUTE_LANES] = permute_lanes,
        [SP_ACT_BLEND] = blend,
        [SP_ACT_COMPARE] = compare,
        [SP_ACT_TERNARY] = combine_three,
        [SP_ACT_SHIFT_MASK] = shift_mask,
    };
    const struct sp_vector_form *form = &sp_vector_forms[instruction->form];
    bool is_plain = !(form->traits & ~(SP_IS_SCALAR | SP_NARROWS)); /* these concern only masks */
    if (form->action == SP_ACT_NATIVE && instruction->is_legacy && is_plain)
        return run_plain;
    if (form->action == SP_ACT_MOVE && form->traits & SP_TO_RM)
        return move_from_register;
    if (form->action == SP_ACT_MOVE && instruction->mask && instruction->source == SP_MEMORY)
        return load_with_mask;
    return code[form->action];
}

/* An instruction with an immediate byte takes its rounding from there or from MXCSR. */
SP_EXECUTE(run_quietly)
{
    vector_at(machine, 0);
    uint32_t control = __builtin_ia32_stmxcsr();
    if (sp_vector_forms[instruction->form].action == SP_ACT_NATIVE)
        __builtin_ia32_ldmxcsr((control & ~(3U << ROUNDING_SHIFT)) | (uint32_t)instruction->rounding
                                                                         << ROUNDING_SHIFT);
    select_action(instruction)(machine, instruction);
    __builtin_ia32_ldmxcsr(control);
}

/* A stub also computes the elements that the mask leaves out.  If it raises a new exception, nobody
 * knows whether the program would, and the burst ends where the program asks. */
SP_EXECUTE(run_with_mask)
{
    vector_at(machine, 0);
    bool is_partial = chosen_elements(machine, instruction) != all_elements(instruction);
    uint32_t control = __builtin_ia32_stmxcsr();
    select_action(instruction)(machine, instruction);
    if (is_partial)
        machine->unknown_exceptions |= control ^ __builtin_ia32_stmxcsr();
}

sp_execute *sp_vector_select(const struct sp_emulated_instruction *instruction)
{
    enum sp_vector_action action = sp_vector_forms[instruction->form].action;
    bool may_raise = action == SP_ACT_NATIVE || action == SP_ACT_LANES ||
                     action == SP_ACT_EVEX_LANES || action == SP_ACT_TO_HALVES;
    if (instruction->is_quiet)
        return run_quietly;
    return instruction->mask && may_raise ? run_with_mask : select_action(instruction);
}
