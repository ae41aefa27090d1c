/* Decoding and hashing a function costs far more than comparing its name.  So today's functions are
 * described only if a sampled function had their name; and those that the old binary did not have,
 * only if a sampled function has lost its name and may be among them. */
#include "apply/machine/functions.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "collect/blocks.h"
#include "match/functions.h"
#include "symbol/names.h"

struct pairing {
    const struct sp_counter *counter;
    const struct sp_object *object;
    struct sp_code_pairs *result;
    SP_ARRAY(struct sp_code_pair) candidates; /* today's, with only that side set */
    SP_ARRAY(uint32_t) functions;             /* their numbers in the program */
};

static uint64_t plain_hash(const char *name)
{
    char *symbol = sp_memory_format("%.*s", (int)sp_unique_name_symbol_length(name), name);
    uint64_t hash = sp_symbol_plain_hash(symbol);
    free(symbol);
    return hash;
}

/* A hash of the symbol's name before any ".cold". */
static uint64_t owner_hash(const char *name)
{
    size_t length = sp_symbol_cold_owner_length(name);
    return sp_hash_bytes(name, length ? length : sp_unique_name_symbol_length(name));
}

/* Namesakes are numbered apart from their cold parts, so a jump to one is better proof of whose it
 * is than its name. */
static void claim_cold_parts(const struct sp_code_function *function, uint32_t pair,
                             struct sp_index *owners)
{
    sp_index_intern(owners, owner_hash(function->name), pair);
    for (size_t place = 0; place < function->blocks.count; place++) {
        const struct sp_code_block *block = &function->blocks.items[place];
        for (size_t call = 0; call < block->calls.count; call++) {
            const char *callee = block->calls.items[call].callee;
            if (callee && sp_symbol_cold_owner_length(callee))
                sp_index_set(owners, ~sp_hash_string(callee), pair);
        }
    }
}

static void list_old_functions(struct pairing *pairing)
{
    const struct sp_code_profile *code = &pairing->object->code;
    struct sp_code_pairs *result = pairing->result;
    struct sp_shape_style style = {.hashes = code->hashes, .is_depth_first = code->is_depth_first};
    struct sp_index owners = {0};
    for (size_t number = 0; number < code->functions.count; number++) {
        const struct sp_code_function *function = &code->functions.items[number];
        if (sp_symbol_cold_owner_length(function->name) || strstr(function->name, "@PLT"))
            continue;
        claim_cold_parts(function, (uint32_t)result->pairs.count, &owners);
        struct sp_code_pair *pair = SP_ARRAY_ADD(&result->pairs);
        pair->old[0] = function;
        pair->old_shape = sp_machine_shape_make(pair->old, &style, &result->arena);
    }
    for (size_t number = 0; number < code->functions.count; number++) {
        const struct sp_code_function *function = &code->functions.items[number];
        if (!sp_symbol_cold_owner_length(function->name))
            continue;
        uint32_t owner = sp_index_find(&owners, ~sp_hash_string(function->name));
        if (owner == SP_NONE)
            owner = sp_index_find(&owners, owner_hash(function->name));
        if (owner != SP_NONE)
            result->pairs.items[owner].old[1] = function;
    }
    sp_index_destroy(&owners);
}

static bool has_alias_in(const struct sp_machine_function *function, const struct sp_index *names)
{
    for (uint32_t alias = 0; alias < function->alias_count; alias++) {
        if (sp_index_find(names, plain_hash(function->symbol[alias].name)) != SP_NONE)
            return true;
    }
    return false;
}

/* Returns, for each function of the binary, whether it can have a match; to be freed. */
static bool *choose_candidates(const struct pairing *pairing)
{
    const struct sp_program *program = pairing->counter->program;
    struct sp_code_pairs *result = pairing->result;
    struct sp_index sampled = {0};
    struct sp_index listed = {0};
    bool has_orphans = false;
    for (size_t number = 0; number < result->pairs.count; number++) {
        const char *name = result->pairs.items[number].old[0]->name;
        sp_index_set(&sampled, plain_hash(name), 0);
        has_orphans |= sp_counter_find(pairing->counter, name) == SP_ADDRESS_OUTSIDE;
    }
    for (size_t number = 0; number < pairing->object->symbols.count; number++)
        sp_index_set(&listed, plain_hash(pairing->object->symbols.items[number]), 0);
    bool *is_wanted = SP_ALLOCATE(bool, program->functions.count);
    for (size_t number = 0; number < program->functions.count; number++) {
        const struct sp_machine_function *function = &program->functions.items[number];
        bool is_sampled = has_alias_in(function, &sampled);
        is_wanted[number] = is_sampled || (has_orphans && !has_alias_in(function, &listed));
    }
    sp_index_destroy(&sampled);
    sp_index_destroy(&listed);
    return is_wanted;
}

/* Of a function's aliases, the profile may know any. */
static void prefer_known_alias(struct sp_shape *shape, const struct sp_machine_function *function,
                               const struct sp_index *old_names)
{
    for (uint32_t alias = 0; alias < function->alias_count; alias++) {
        if (sp_index_find(old_names, sp_hash_string(function->symbol[alias].name)) != SP_NONE) {
            shape->name = function->symbol[alias].name;
            return;
        }
    }
}

static void list_candidates(struct pairing *pairing)
{
    const struct sp_program *program = pairing->counter->program;
    struct sp_code_pairs *result = pairing->result;
    bool *is_wanted = choose_candidates(pairing);
    sp_collect_blank_code(program, is_wanted, &result->code, &result->arena);
    free(is_wanted);
    struct sp_index old_names = {0};
    for (size_t number = 0; number < result->pairs.count; number++)
        sp_index_set(&old_names, sp_hash_string(result->pairs.items[number].old_shape.shape.name),
                     0);
    struct sp_shape_style style = {.hashes = pairing->object->code.hashes};
    for (size_t number = 0; number < result->code.functions.count; number++) {
        const struct sp_code_function *part = &result->code.functions.items[number];
        uint64_t address = sp_counter_find(pairing->counter, part->name);
        uint32_t function = sp_program_function_at(program, address);
        size_t count = pairing->functions.count;
        if (count && pairing->functions.items[count - 1] == function) {
            pairing->candidates.items[count - 1].now[1] = part;
        } else if (function != SP_NONE &&
                   program->functions.items[function].parts[0].address == address) {
            struct sp_code_pair *candidate = SP_ARRAY_ADD(&pairing->candidates);
            candidate->now[0] = part;
            candidate->new_shape = sp_machine_shape_make(candidate->now, &style, &result->arena);
            prefer_known_alias(&candidate->new_shape.shape, &program->functions.items[function],
                               &old_names);
            SP_ARRAY_PUSH(&pairing->functions, function);
        }
    }
    sp_index_destroy(&old_names);
}

static struct sp_match_candidate as_candidate(const struct sp_code_function *function,
                                              const struct sp_shape *shape)
{
    return (struct sp_match_candidate){.shape = shape,
                                       .body_hash = sp_shape_body_hash(shape),
                                       .place = sp_hash_string(function->name),
                                       .code = function->hash};
}

static void join(struct pairing *pairing)
{
    struct sp_code_pair *pairs = pairing->result->pairs.items;
    const struct sp_code_pair *candidates = pairing->candidates.items;
    uint32_t old_count = (uint32_t)pairing->result->pairs.count;
    uint32_t new_count = (uint32_t)pairing->candidates.count;
    struct sp_arena arena = {0};
    struct sp_match_candidate *old = SP_ARENA_NEW(&arena, struct sp_match_candidate, old_count);
    struct sp_match_candidate *now = SP_ARENA_NEW(&arena, struct sp_match_candidate, new_count);
    for (uint32_t number = 0; number < old_count; number++)
        old[number] = as_candidate(pairs[number].old[0], &pairs[number].old_shape.shape);
    for (uint32_t number = 0; number < new_count; number++)
        now[number] = as_candidate(candidates[number].now[0], &candidates[number].new_shape.shape);
    const struct sp_function_match *matches =
        sp_match_functions(&sp_machine_passes, old, old_count, now, new_count, &arena);
    for (uint32_t number = 0; number < new_count; number++) {
        uint32_t match = matches[number].old_function;
        if (match == SP_NONE)
            continue;
        memcpy((void *)pairs[match].now, (const void *)candidates[number].now, sizeof pairs->now);
        pairs[match].new_shape = candidates[number].new_shape;
        pairing->result->pair_of[pairing->functions.items[number]] = match;
    }
    sp_arena_destroy(&arena);
}

void sp_code_pairs_make(struct sp_code_pairs *pairs, const struct sp_counter *counter,
                        const struct sp_object *object)
{
    size_t count = counter->program->functions.count;
    *pairs = (struct sp_code_pairs){0};
    pairs->pair_of = SP_ARENA_NEW(&pairs->arena, uint32_t, count);
    for (size_t function = 0; function < count; function++)
        pairs->pair_of[function] = SP_NONE;
    struct pairing pairing = {.counter = counter, .object = object, .result = pairs};
    list_old_functions(&pairing);
    list_candidates(&pairing);
    join(&pairing);
    SP_ARRAY_DESTROY(&pairing.candidates);
    SP_ARRAY_DESTROY(&pairing.functions);
}

void sp_code_pairs_destroy(struct sp_code_pairs *pairs)
{
    SP_ARRAY_DESTROY(&pairs->pairs);
    sp_code_profile_destroy(&pairs->code);
    sp_arena_destroy(&pairs->arena);
}
