/* Names the usual target of an indirect call, so that GCC may call it directly.
 *
 * GCC finds the target by a number, perhaps only at link time, and compares the address before it
 * takes the direct call.  But the profile is old: the function of that name may now have another
 * type, or be one that no code may call, and even a call that never runs must compile.  So the
 * number is made from the name and the way of calling, and some functions get none. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

struct call_target {
    uint64_t function_id;
    uint32_t call;
    uint64_t name_hash;
    uint64_t count;
    uint64_t call_count;
};

std::vector<call_target> targets; /* by function and call, then hottest first */

const char *const forbidding_attributes[] = {
    /* Entered by the hardware, under the names that the targets have for that. */
    "interrupt", "interrupt_handler", "isr", "signal", "exception_handler", "naked",
    /* A direct call is diagnosed, or is if it cannot be inlined. */
    "error", "warning", "unavailable", "always_inline",
    /* Which function the name stands for is settled at load time. */
    "target_clones", "ifunc",
    /* The linker may discard the section, or forbid references to it. */
    "section"};

bool may_be_called_directly(tree declaration)
{
    for (const char *name : forbidding_attributes) {
        if (lookup_attribute(name, DECL_ATTRIBUTES(declaration)) ||
            lookup_attribute(name, TYPE_ATTRIBUTES(TREE_TYPE(declaration))))
            return false;
    }
    return !DECL_STATIC_CHAIN(declaration) && !DECL_FUNCTION_VERSIONED(declaration) &&
           !(flags_from_decl_or_type(declaration) & ECF_RETURNS_TWICE);
}

/* A function that is only ever inlined may not compile on its own, or be defined anywhere.  Nor
 * can a pointer hold it. */
bool exists_out_of_line(cgraph_node *node)
{
    if (DECL_EXTERNAL(node->decl))
        return false;
    return node->address_taken || DECL_VIRTUAL_P(node->decl) ||
           !node->can_remove_if_no_direct_calls_and_refs_p();
}

/* Programs cast freely between functions whose pointers differ, or the signs of their integers. */
uint64_t mix_type(uint64_t hash, tree type)
{
    tree_code kind = POINTER_TYPE_P(type)    ? POINTER_TYPE
                     : INTEGRAL_TYPE_P(type) ? INTEGER_TYPE
                                             : TREE_CODE(type);
    bool has_size = kind != POINTER_TYPE && COMPLETE_TYPE_P(type);
    return sp_hash_mix(sp_hash_mix(hash, kind), has_size ? int_size_in_bytes(type) : 0);
}

/* The attributes that make a calling convention, in any order. */
uint64_t convention_of(tree function_type)
{
    uint64_t sum = 0;
    for (tree attribute = TYPE_ATTRIBUTES(function_type); attribute;
         attribute = TREE_CHAIN(attribute)) {
        tree name = get_attribute_name(attribute);
        const attribute_spec *meaning = lookup_attribute_spec(name);
        if (!meaning || !meaning->affects_type_identity)
            continue;
        tree argument = TREE_VALUE(attribute) ? TREE_VALUE(TREE_VALUE(attribute)) : NULL_TREE;
        uint64_t number = argument && tree_fits_uhwi_p(argument) ? tree_to_uhwi(argument) : 0;
        sum += sp_hash_mix(sp_hash_string(IDENTIFIER_POINTER(name)), number);
    }
    return sum;
}

/* PARAMETERS serve where the type has no prototype. */
uint64_t signature_of(tree function_type, std::vector<tree> parameters)
{
    if (prototype_p(function_type)) {
        parameters.clear();
        for (tree list = TYPE_ARG_TYPES(function_type); list && !VOID_TYPE_P(TREE_VALUE(list));
             list = TREE_CHAIN(list))
            parameters.push_back(TREE_VALUE(list));
    }
    uint64_t hash = sp_hash_mix(convention_of(function_type), stdarg_p(function_type));
    for (tree type : parameters)
        hash = mix_type(hash, type);
    return mix_type(hash, TREE_TYPE(function_type));
}

uint64_t signature_of_call(const gcall *call)
{
    std::vector<tree> arguments;
    for (unsigned number = 0; number < gimple_call_num_args(call); number++)
        arguments.push_back(TREE_TYPE(gimple_call_arg(call, number)));
    return signature_of(gimple_call_fntype(call), arguments);
}

uint64_t signature_of_function(tree declaration)
{
    std::vector<tree> parameters;
    for (tree parameter = DECL_ARGUMENTS(declaration); parameter; parameter = DECL_CHAIN(parameter))
        parameters.push_back(DECL_ARG_TYPE(parameter));
    return signature_of(TREE_TYPE(declaration), parameters);
}

/* The same in the caller's unit and the callee's.  GCC drops an id that two functions share. */
int profile_id_of(uint64_t name_hash, uint64_t signature)
{
    return static_cast<int>(sp_hash_mix(name_hash, signature) % INT_MAX) + 1;
}

/* Hottest first.  Some releases of GCC crash when they promote a call that cannot write to memory,
 * as one through a pointer to a const function cannot. */
std::vector<call_target> targets_of(const gcall *call)
{
    const tag *site = tag_of(gimple_location(call));
    if (!site || !site->is_indirect || gimple_call_fndecl(call) || gimple_call_internal_p(call) ||
        must_stay_tail_call(call) || !gimple_vdef(call))
        return {};
    auto range = std::equal_range(targets.begin(), targets.end(),
                                  call_target{site->function_id, site->call, 0, 0, 0},
                                  [](const call_target &left, const call_target &right) {
                                      return std::make_pair(left.function_id, left.call) <
                                             std::make_pair(right.function_id, right.call);
                                  });
    return {range.first, range.second};
}

void attach_histogram(gcall *call, uint64_t name_hash, uint64_t count, uint64_t call_count)
{
    histogram_value histogram =
        gimple_alloc_histogram_value(cfun, HIST_TYPE_INDIR_CALL, call, gimple_call_fn(call));
    int id = profile_id_of(name_hash, signature_of_call(call));
    const gcov_type counters[] = {static_cast<gcov_type>(call_count), 1, id,
                                  static_cast<gcov_type>(count)};
    histogram->n_counters = SP_COUNT_OF(counters);
    histogram->hvalue.counters = XDUPVEC(gcov_type, counters, SP_COUNT_OF(counters));
    gimple_add_histogram_value(cfun, call, histogram);
}

} // namespace

void note_call_targets(const source_function &source, const sp_shape &shape,
                       const applied_function &applied)
{
    for (uint32_t number = 0; number < applied.values.count; number++) {
        const sp_site_value &target = applied.values.items[number];
        uint64_t call_count = applied.block_counts[sp_site_block(&shape, &target)];
        if (target.kind == SP_VALUE_CALL_TARGET && target.count && call_count)
            targets.push_back({source.id, target.site, sp_symbol_plain_hash(target.name),
                               target.count, call_count});
    }
}

void offer_as_call_target(cgraph_node *node)
{
    if (may_be_called_directly(node->decl) && exists_out_of_line(node))
        node->profile_id = profile_id_of(sp_symbol_plain_hash(symbol_name(node->decl)),
                                         signature_of_function(node->decl));
}

/* GCC promotes only a target that takes half of the calls, so the hottest is enough. */
void attach_call_target(gcall *call)
{
    std::vector<call_target> seen = targets_of(call);
    if (!seen.empty())
        attach_histogram(call, seen[0].name_hash, seen[0].count, seen[0].call_count);
}

std::vector<int> list_possible_targets(const gcall *call)
{
    std::vector<int> ids;
    for (const call_target &target : targets_of(call)) {
        if (ids.size() < most_call_targets)
            ids.push_back(profile_id_of(target.name_hash, signature_of_call(call)));
    }
    return ids;
}

chosen_target choose_only_target(const gcall *call, tree target)
{
    uint64_t name_hash = sp_symbol_plain_hash(symbol_name(target));
    return {profile_id_of(name_hash, signature_of_call(call)), certainty};
}

bool is_among_hottest(const gimple *call)
{
    uint64_t least =
        std::max<uint64_t>(plan_of(current_function_decl).growth_count, get_hot_bb_threshold());
    return count_value(gimple_bb(call)->count) >= least;
}

std::vector<chosen_target> choose_more_targets(const gcall *call)
{
    std::vector<chosen_target> chosen;
    uint64_t left = certainty;
    std::vector<call_target> seen = targets_of(call);
    for (const call_target &target : seen) {
        uint64_t share = std::min(sp_count_scale(certainty, target.count, target.call_count), left);
        if (chosen.size() == most_call_targets || share < certainty / 100 * least_target_percent ||
            share < left / 100 * least_percent_of_rest)
            break;
        chosen.push_back({profile_id_of(target.name_hash, signature_of_call(call)), share});
        left -= share;
    }
    bool is_left_to_gcc = chosen.size() == 1 && chosen[0].share >= certainty / 2;
    if (chosen.empty() || is_left_to_gcc || !is_among_hottest(call))
        return {};
    explain_change(gimple_location(call), "this call may promote its %zu hottest of %zu targets",
                   chosen.size(), seen.size());
    return chosen;
}

} // namespace staleprof
