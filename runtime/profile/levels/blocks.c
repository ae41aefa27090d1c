#include "profile/levels/blocks.h"

#include <string.h>

#include "base/names.h"
#include "profile/levels/operations.h"

/* The least that one stored item takes. */
enum {
    CODE_FUNCTION_BYTES = 14,
    CODE_BLOCK_BYTES = 15,
    SUCCESSOR_BYTES = 3,
    CODE_CALL_BYTES = 6,
};

static void destroy_function(struct sp_code_function *function)
{
    for (size_t block = 0; block < function->blocks.count; block++) {
        SP_ARRAY_DESTROY(&function->blocks.items[block].successors);
        SP_ARRAY_DESTROY(&function->blocks.items[block].calls);
    }
    SP_ARRAY_DESTROY(&function->blocks);
}

void sp_code_profile_destroy(struct sp_code_profile *profile)
{
    for (size_t function = 0; function < profile->functions.count; function++)
        destroy_function(&profile->functions.items[function]);
    SP_ARRAY_DESTROY(&profile->functions);
}

/* The stored form */

static void encode_code_block(struct sp_buffer *output, const struct sp_code_block *block,
                              uint64_t weight)
{
    sp_buffer_uleb(output, block->id);
    sp_buffer_uleb(output, block->instruction_count);
    sp_buffer_u64(output, block->hash);
    sp_buffer_uleb(output, sp_count_weigh(block->count, weight));
    sp_buffer_uleb(output, sp_count_weigh(block->sample_count, weight));
    sp_name_encode(output, block->clang_probes, NULL);
    sp_buffer_uleb(output, block->successors.count);
    for (size_t number = 0; number < block->successors.count; number++) {
        const struct sp_code_successor *successor = &block->successors.items[number];
        sp_buffer_uleb(output, successor->block);
        sp_buffer_uleb(output, sp_count_weigh(successor->count, weight));
        sp_buffer_uleb(output, sp_count_weigh(successor->mispredicted, weight));
    }
    sp_buffer_uleb(output, block->calls.count);
    for (size_t number = 0; number < block->calls.count; number++) {
        const struct sp_code_call *call = &block->calls.items[number];
        sp_buffer_uleb(output, call->offset);
        sp_name_encode(output, call->callee, NULL);
        sp_buffer_uleb(output, call->entry);
        sp_buffer_uleb(output, sp_count_weigh(call->count, weight));
        sp_buffer_uleb(output, sp_count_weigh(call->mispredicted, weight));
        sp_name_encode(output, call->clang_probes, NULL);
    }
}

static void decode_code_block(struct sp_cursor *input, struct sp_code_block *block)
{
    block->id = sp_cursor_uleb32(input);
    block->instruction_count = sp_cursor_uleb32(input);
    block->hash = sp_cursor_u64(input);
    block->count = sp_cursor_uleb(input);
    block->sample_count = sp_cursor_uleb(input);
    block->clang_probes = sp_name_decode(input, NULL);
    for (uint32_t left = sp_cursor_list(input, SUCCESSOR_BYTES); left && !input->failure; left--) {
        struct sp_code_successor *successor = SP_ARRAY_ADD(&block->successors);
        successor->block = sp_cursor_uleb32(input);
        successor->count = sp_cursor_uleb(input);
        successor->mispredicted = sp_cursor_uleb(input);
    }
    for (uint32_t left = sp_cursor_list(input, CODE_CALL_BYTES); left && !input->failure; left--) {
        struct sp_code_call *call = SP_ARRAY_ADD(&block->calls);
        call->offset = sp_cursor_uleb32(input);
        call->callee = sp_name_decode(input, NULL);
        call->entry = sp_cursor_uleb32(input);
        call->count = sp_cursor_uleb(input);
        call->mispredicted = sp_cursor_uleb(input);
        call->clang_probes = sp_name_decode(input, NULL);
    }
}

static void encode_code(struct sp_buffer *output, const struct sp_object *object, uint64_t weight)
{
    const struct sp_code_profile *code = &object->code;
    sp_buffer_uleb(output, code->hashes);
    sp_buffer_u8(output, code->is_depth_first);
    sp_name_encode(output, code->clang_probes, NULL);
    sp_buffer_uleb(output, code->functions.count);
    for (size_t number = 0; number < code->functions.count; number++) {
        const struct sp_code_function *function = &code->functions.items[number];
        sp_buffer_string(output, function->name);
        sp_buffer_u64(output, function->hash);
        sp_buffer_uleb(output, sp_count_weigh(function->entry_count, weight));
        sp_buffer_uleb(output, sp_count_weigh(function->external_count, weight));
        sp_name_encode(output, function->clang_probes, NULL);
        sp_buffer_uleb(output, function->block_count);
        sp_buffer_uleb(output, function->blocks.count);
        for (size_t block = 0; block < function->blocks.count; block++)
            encode_code_block(output, &function->blocks.items[block], weight);
    }
}

static void decode_code_function(struct sp_cursor *input, struct sp_code_function *function)
{
    function->name = sp_cursor_string(input);
    function->hash = sp_cursor_u64(input);
    function->entry_count = sp_cursor_uleb(input);
    function->external_count = sp_cursor_uleb(input);
    function->clang_probes = sp_name_decode(input, NULL);
    function->block_count = sp_cursor_uleb32(input);
    for (uint32_t left = sp_cursor_list(input, CODE_BLOCK_BYTES); left && !input->failure; left--)
        decode_code_block(input, SP_ARRAY_ADD(&function->blocks));
}

static void decode_code(struct sp_cursor *input, struct sp_object *object)
{
    struct sp_code_profile *code = &object->code;
    code->hashes = (enum sp_code_hashes)sp_cursor_index(input, SP_CODE_HASHES_OPAQUE + 1);
    code->is_depth_first = sp_cursor_u8(input);
    code->clang_probes = sp_name_decode(input, NULL);
    for (uint32_t left = sp_cursor_list(input, CODE_FUNCTION_BYTES); left && !input->failure;
         left--)
        decode_code_function(input, SP_ARRAY_ADD(&code->functions));
}

/* Adding up */

static int compare_code_calls(const void *left_item, const void *right_item)
{
    const struct sp_code_call *left = left_item;
    const struct sp_code_call *right = right_item;
    int order = SP_COMPARE(left->offset, right->offset);
    if (!order)
        order = sp_compare_optional(left->callee, right->callee);
    return order ? order : SP_COMPARE(left->entry, right->entry);
}

static void add_code_call(void *sum_item, const void *item)
{
    struct sp_code_call *sum = sum_item;
    const struct sp_code_call *call = item;
    sp_count_add_to(&sum->count, call->count);
    sp_count_add_to(&sum->mispredicted, call->mispredicted);
}

static void combine_successors(struct sp_code_block *block)
{
    if (block->successors.count < 2)
        return;
    struct sp_index places = {0};
    uint32_t kept = 0;
    for (size_t number = 0; number < block->successors.count; number++) {
        struct sp_code_successor successor = block->successors.items[number];
        uint32_t place = sp_index_intern(&places, successor.block, kept);
        if (place == kept) {
            block->successors.items[kept++] = successor;
        } else {
            sp_count_add_to(&block->successors.items[place].count, successor.count);
            sp_count_add_to(&block->successors.items[place].mispredicted, successor.mispredicted);
        }
    }
    block->successors.count = kept;
    sp_index_destroy(&places);
}

static int compare_code_blocks(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_code_block *)left)->id,
                      ((const struct sp_code_block *)right)->id);
}

static void add_code_block(void *sum_item, const void *item)
{
    struct sp_code_block *sum = sum_item;
    const struct sp_code_block *block = item;
    sp_count_add_to(&sum->count, block->count);
    sp_count_add_to(&sum->sample_count, block->sample_count);
    SP_ARRAY_MOVE(&sum->successors, &block->successors);
    SP_ARRAY_MOVE(&sum->calls, &block->calls);
}

static int compare_code_functions(const void *left_item, const void *right_item)
{
    const struct sp_code_function *left = left_item;
    const struct sp_code_function *right = right_item;
    int order = strcmp(left->name, right->name);
    if (!order)
        order = SP_COMPARE(left->hash, right->hash);
    return order ? order : SP_COMPARE(left->block_count, right->block_count);
}

static void add_code_function(void *sum_item, const void *item)
{
    struct sp_code_function *sum = sum_item;
    const struct sp_code_function *function = item;
    sp_count_add_to(&sum->entry_count, function->entry_count);
    sp_count_add_to(&sum->external_count, function->external_count);
    SP_ARRAY_MOVE(&sum->blocks, &function->blocks);
}

/* Sorts functions by name, hash and size, blocks by id and calls by offset.  Successors keep their
 * order, which tells the taken branch from the other. */
static void normalise_code(struct sp_object *object, struct sp_arena *arena)
{
    (void)arena;
    SP_ARRAY_COMBINE(&object->code.functions, compare_code_functions, add_code_function);
    for (size_t number = 0; number < object->code.functions.count; number++) {
        struct sp_code_function *function = &object->code.functions.items[number];
        SP_ARRAY_COMBINE(&function->blocks, compare_code_blocks, add_code_block);
        for (size_t place = 0; place < function->blocks.count; place++) {
            struct sp_code_block *block = &function->blocks.items[place];
            combine_successors(block);
            SP_ARRAY_COMBINE(&block->calls, compare_code_calls, add_code_call);
        }
    }
}

/* Figures */

uint64_t sp_code_block_count(const struct sp_code_block *block)
{
    uint64_t outflow = 0;
    for (size_t successor = 0; successor < block->successors.count; successor++)
        outflow = sp_count_add(outflow, block->successors.items[successor].count);
    return SP_MAX(SP_MAX(block->count, block->sample_count), outflow);
}

uint64_t sp_code_function_work(const struct sp_code_function *function)
{
    uint64_t work = 0;
    for (size_t number = 0; number < function->blocks.count; number++) {
        const struct sp_code_block *block = &function->blocks.items[number];
        work = sp_count_add(work, sp_count_multiply(sp_code_block_count(block),
                                                    SP_MAX(block->instruction_count, 1)));
    }
    return work;
}

static void list_functions(struct sp_work_list *list, const struct sp_object *object)
{
    for (size_t number = 0; number < object->code.functions.count; number++) {
        const struct sp_code_function *function = &object->code.functions.items[number];
        sp_work_list_add_named(list, function->name, "", sp_code_function_work(function),
                               function->entry_count);
    }
}

static struct sp_totals code_totals(const struct sp_object *object)
{
    uint64_t work = 0;
    struct sp_sum entries = {0};
    struct sp_sum blocks = {0};
    struct sp_sum edges = {0};
    for (size_t number = 0; number < object->code.functions.count; number++) {
        const struct sp_code_function *function = &object->code.functions.items[number];
        sp_count_add_to(&work, sp_code_function_work(function));
        sp_sum_add(&entries, function->entry_count);
        for (size_t place = 0; place < function->blocks.count; place++) {
            const struct sp_code_block *block = &function->blocks.items[place];
            sp_sum_add(&blocks, sp_code_block_count(block));
            for (size_t edge = 0; edge < block->successors.count; edge++)
                sp_sum_add(&edges, block->successors.items[edge].count);
        }
    }
    return (struct sp_totals){{{"functions", entries.items},
                               {"entry_count", entries.count},
                               {"blocks", blocks.items},
                               {"block_count", blocks.count},
                               {"edges", edges.items},
                               {"edge_count", edges.count}},
                              work};
}

static bool has_counts(const struct sp_object *object)
{
    return object->code.functions.count;
}

static void destroy_code(struct sp_object *object)
{
    sp_code_profile_destroy(&object->code);
    object->code = (struct sp_code_profile){0};
}

static const char *conflict(const struct sp_object *left, const struct sp_object *right)
{
    if (left->code.hashes != right->code.hashes ||
        left->code.is_depth_first != right->code.is_depth_first)
        return "their blocks are hashed or numbered in different ways; use staleprof's own format";
    return NULL;
}

const struct sp_level_operations sp_level_code = {
    .name = "code",
    .has_counts = has_counts,
    .destroy = destroy_code,
    .conflict = conflict,
    .normalise = normalise_code,
    .encode = encode_code,
    .decode = decode_code,
    .totals = code_totals,
    .list_functions = list_functions,
};
