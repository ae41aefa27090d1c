/* Fingerprints of blocks and edges.  Raise SP_FINGERPRINT_VERSION with any change to their values.
 *
 * They leave out what changes for no reason: lines, local names, SSA versions, types and the
 * conversions between them.  Operations go in by name, since their numbers differ between
 * releases of GCC.  A condition and its inverse have the same fingerprint. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* How far to follow operands into operands, and values to their definitions. */
const unsigned depth_limit = 8;

uint64_t hash_name(tree identifier)
{
    return identifier ? sp_hash_string(IDENTIFIER_POINTER(identifier)) : 0;
}

uint64_t hash_code(tree_code code)
{
    static uint64_t known[MAX_TREE_CODES];
    if (!known[code])
        known[code] = sp_hash_string(get_tree_code_name(code));
    return known[code];
}

uint64_t hash_operation(tree_code code)
{
    if (TREE_CODE_CLASS(code) != tcc_comparison)
        return hash_code(code);
    tree_code inverse = invert_tree_comparison(code, false);
    return std::min(hash_code(code), hash_code(inverse));
}

uint64_t hash_operand(tree operand, unsigned depth = 0)
{
    if (!operand || depth > depth_limit)
        return 0;
    switch (TREE_CODE(operand)) {
    case INTEGER_CST:
        return sp_hash_mix(1, TREE_INT_CST_LOW(operand));
    case STRING_CST:
        return sp_hash_bytes(TREE_STRING_POINTER(operand), TREE_STRING_LENGTH(operand));
    case FUNCTION_DECL:
    case FIELD_DECL:
        return hash_name(DECL_NAME(operand));
    case VAR_DECL:
        return is_global_var(operand) && !DECL_ARTIFICIAL(operand) &&
                       !decl_function_context(operand)
                   ? hash_name(DECL_NAME(operand))
                   : 0;
    case ADDR_EXPR:
    case MEM_REF:
        return sp_hash_mix(hash_code(TREE_CODE(operand)),
                           hash_operand(TREE_OPERAND(operand, 0), depth + 1));
    case COMPONENT_REF:
    case ARRAY_REF:
        return sp_hash_mix(hash_operand(TREE_OPERAND(operand, 0), depth + 1),
                           hash_operand(TREE_OPERAND(operand, 1), depth + 1));
    default:
        return 0;
    }
}

bool is_expectation(const gimple *statement)
{
    return gimple_call_builtin_p(statement, BUILT_IN_EXPECT) ||
           gimple_call_builtin_p(statement, BUILT_IN_EXPECT_WITH_PROBABILITY) ||
           gimple_call_internal_p(statement, IFN_BUILTIN_EXPECT);
}

/* A copy, conversion or negated truth value, which says nothing of its own. */
bool is_plumbing(const gimple *statement)
{
    if (!is_gimple_assign(statement) || gimple_vdef(statement))
        return is_expectation(statement);
    tree_code code = gimple_assign_rhs_code(statement);
    return code == SSA_NAME || CONVERT_EXPR_CODE_P(code) ||
           (code == BIT_NOT_EXPR &&
            TREE_CODE(TREE_TYPE(gimple_assign_lhs(statement))) == BOOLEAN_TYPE);
}

bool is_ignored(const gimple *statement)
{
    switch (gimple_code(statement)) {
    case GIMPLE_DEBUG:
    case GIMPLE_LABEL:
    case GIMPLE_NOP:
    case GIMPLE_PREDICT:
        return true;
    default:
        return gimple_clobber_p(statement) || is_plumbing(statement);
    }
}

uint64_t hash_kind(const gimple *statement)
{
    if (const gcond *condition = dyn_cast<const gcond *>(statement))
        return sp_hash_mix(1, hash_operation(gimple_cond_code(condition)));
    if (is_gimple_call(statement) && gimple_call_internal_p(statement))
        return sp_hash_string(internal_fn_name(gimple_call_internal_fn(statement)));
    if (!is_gimple_assign(statement))
        return sp_hash_string(gimple_code_name[gimple_code(statement)]);
    if (gimple_store_p(statement))
        return sp_hash_string("store");
    if (gimple_assign_load_p(statement))
        return sp_hash_string("load");
    return hash_operation(gimple_assign_rhs_code(statement));
}

/* The cases of a switch label its edges instead, so that a new case changes no fingerprint. */
uint64_t hash_statement(const gimple *statement)
{
    uint64_t hash = hash_kind(statement);
    if (gimple_code(statement) == GIMPLE_SWITCH || gimple_code(statement) == GIMPLE_ASM)
        return hash;
    for (unsigned number = 0; number < gimple_num_ops(statement); number++)
        hash = sp_hash_mix(hash, hash_operand(gimple_op(statement, number)));
    return hash;
}

/* How large and how deeply nested a function may be that stands in for a macro. */
const int helper_block_limit = 12;
const unsigned helper_statement_limit = 40;
const unsigned helper_depth_limit = 3;

uint64_t word_bit(uint64_t hash)
{
    return hash ? UINT64_C(1) << hash % SP_VOCABULARY_BITS : 0;
}

uint64_t words_of_operand(tree operand, unsigned depth = 0)
{
    if (!operand || depth > depth_limit || TREE_CODE(operand) == INTEGER_CST)
        return 0;
    if (!EXPR_P(operand))
        return word_bit(hash_operand(operand));
    uint64_t words = 0;
    for (int number = 0; number < std::min(TREE_OPERAND_LENGTH(operand), 2); number++)
        words |= words_of_operand(TREE_OPERAND(operand, number), depth + 1);
    return words;
}

/* The body of CALLEE if it is small, and inline or static; else null. */
function *helper_body(tree callee)
{
    function *body = callee ? DECL_STRUCT_FUNCTION(callee) : nullptr;
    if (!body || !body->cfg || n_basic_blocks_for_fn(body) > helper_block_limit ||
        (TREE_PUBLIC(callee) && !DECL_DECLARED_INLINE_P(callee)))
        return nullptr;
    return body;
}

uint64_t words_of_statement(const gimple *statement, unsigned helper_depth);

uint64_t words_of_helper(function *body, unsigned helper_depth)
{
    uint64_t words = 0;
    unsigned size = 0;
    basic_block block;
    FOR_EACH_BB_FN (block, body) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            if (is_ignored(gsi_stmt(at)))
                continue;
            if (++size > helper_statement_limit)
                return word_bit(hash_operand(body->decl));
            words |= words_of_statement(gsi_stmt(at), helper_depth);
        }
    }
    return words;
}

uint64_t words_of_callee(tree callee, unsigned helper_depth)
{
    function *body = helper_depth < helper_depth_limit ? helper_body(callee) : nullptr;
    if (!body)
        return word_bit(hash_operand(callee));
    static sp_index places;
    static std::vector<uint64_t> known;
    uint64_t key = uint64_t{DECL_UID(callee)} * helper_depth_limit + helper_depth;
    if (sp_index_find(&places, key) == SP_NONE) {
        uint64_t words = words_of_helper(body, helper_depth + 1);
        sp_index_set(&places, key, known.size());
        known.push_back(words);
    }
    return known[sp_index_find(&places, key)];
}

uint64_t words_of_statement(const gimple *statement, unsigned helper_depth)
{
    if (!is_gimple_assign(statement) && !is_gimple_call(statement) &&
        gimple_code(statement) != GIMPLE_COND)
        return 0;
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    uint64_t words = words_of_callee(callee, helper_depth);
    for (unsigned number = 0; number < gimple_num_ops(statement); number++) {
        if (!callee || gimple_op(statement, number) != gimple_call_fn(statement))
            words |= words_of_operand(gimple_op(statement, number));
    }
    return words;
}

tree first_input(const gimple *statement)
{
    return is_gimple_call(statement) ? gimple_call_arg(statement, 0)
                                     : gimple_assign_rhs1(statement);
}

/* Tells the two sides of a comparison apart. */
uint64_t hash_origin(tree value)
{
    for (unsigned depth = 0; depth < depth_limit && TREE_CODE(value) == SSA_NAME; depth++) {
        const gimple *definition = SSA_NAME_DEF_STMT(value);
        if (SSA_NAME_IS_DEFAULT_DEF(value)) {
            uint64_t position = 1;
            for (tree later = SSA_NAME_VAR(value); later && TREE_CODE(later) == PARM_DECL;
                 later = DECL_CHAIN(later))
                position++;
            return position;
        }
        if (gimple_code(definition) == GIMPLE_PHI)
            return 0;
        if (!is_plumbing(definition))
            return hash_statement(definition);
        value = first_input(definition);
    }
    return 0;
}

struct relation {
    tree_code code;
    tree left;
    tree right;
};

/* Looks through "t = a < b; if (expect(!t) != 0)" to the comparison that decides. */
relation find_relation(const gcond *condition)
{
    relation found = {gimple_cond_code(condition), gimple_cond_lhs(condition),
                      gimple_cond_rhs(condition)};
    for (unsigned depth = 0; depth < depth_limit; depth++) {
        bool tests_truth =
            (found.code == NE_EXPR || found.code == EQ_EXPR) && integer_zerop(found.right);
        if (!tests_truth || TREE_CODE(found.left) != SSA_NAME)
            break;
        const gimple *definition = SSA_NAME_DEF_STMT(found.left);
        tree_code code =
            is_gimple_assign(definition) ? gimple_assign_rhs_code(definition) : ERROR_MARK;
        if (TREE_CODE_CLASS(code) == tcc_comparison)
            found = {found.code == NE_EXPR ? code : invert_tree_comparison(code, false),
                     gimple_assign_rhs1(definition), gimple_assign_rhs2(definition)};
        else if (is_plumbing(definition))
            found = {code == BIT_NOT_EXPR ? invert_tree_comparison(found.code, false) : found.code,
                     first_input(definition), found.right};
        else
            break;
    }
    return found;
}

/* How VALUE is computed, back to the loads and calls that it comes from.  Sets IS_NAMED if a field,
 * global or callee is among them. */
uint64_t hash_derivation(tree value, bool &is_named, unsigned depth = 0)
{
    /* A field may move into a union or an inner structure. */
    if (TREE_CODE(value) == COMPONENT_REF)
        value = TREE_OPERAND(value, 1);
    if (TREE_CODE(value) != SSA_NAME) {
        is_named |= words_of_operand(value) != 0;
        return hash_operand(value);
    }
    const gimple *definition = SSA_NAME_DEF_STMT(value);
    if (depth > depth_limit || (!is_gimple_assign(definition) && !is_gimple_call(definition)))
        return 0;
    if (is_plumbing(definition))
        return hash_derivation(first_input(definition), is_named, depth + 1);
    if (is_gimple_call(definition)) {
        is_named |= gimple_call_fndecl(definition) != NULL_TREE;
        return hash_operand(gimple_call_fndecl(definition));
    }
    /* Operations count threefold, so that a tree of them stays small. */
    uint64_t hash = hash_kind(definition);
    for (unsigned number = 1; number < gimple_num_ops(definition); number++)
        hash += hash_derivation(gimple_op(definition, number), is_named, depth + 3);
    return sp_hash_mix(0, hash);
}

uint16_t hash_test(const gcond *condition)
{
    relation test = find_relation(condition);
    bool is_named = false;
    uint64_t sides = hash_derivation(test.left, is_named) + hash_derivation(test.right, is_named);
    return is_named
               ? sp_hash_mix(sides, test.code == EQ_EXPR || test.code == NE_EXPR) % UINT16_MAX + 1
               : 0;
}

uint64_t label_arm(const gcond *condition, bool is_true_arm)
{
    relation taken = find_relation(condition);
    if (!is_true_arm)
        taken.code = invert_tree_comparison(taken.code, false);
    if (CONSTANT_CLASS_P(taken.right) || taken.code == swap_tree_comparison(taken.code))
        return hash_code(taken.code);
    /* "a < b" and "b > a" get one label, and "b < a" another. */
    uint64_t left = hash_origin(taken.left);
    uint64_t right = hash_origin(taken.right);
    if (left > right) {
        std::swap(left, right);
        taken.code = swap_tree_comparison(taken.code);
    }
    return sp_hash_mix(sp_hash_mix(hash_code(taken.code), left), right);
}

/* The labels of all targets of one switch, by block.  Edges are asked for block after block. */
uint64_t label_case(const gswitch *choice, basic_block target)
{
    static const gswitch *cached_choice;
    static std::vector<uint64_t> labels;
    if (choice != cached_choice) {
        cached_choice = choice;
        labels.assign(last_basic_block_for_fn(cfun), 0);
        /* Backwards, so that a target keeps its lowest value, or the default. */
        for (unsigned number = gimple_switch_num_labels(choice); number-- > 0;) {
            tree label = gimple_switch_label(choice, number);
            labels[label_to_block(cfun, CASE_LABEL(label))->index] =
                sp_hash_mix(2, hash_operand(CASE_LOW(label)));
        }
    }
    return labels[target->index];
}

uint64_t label_computed_target(basic_block target)
{
    for (gimple_stmt_iterator at = gsi_start_bb(target); !gsi_end_p(at); gsi_next(&at)) {
        const glabel *label = dyn_cast<glabel *>(gsi_stmt(at));
        if (label && FORCED_LABEL(gimple_label_label(label)))
            return hash_name(DECL_NAME(gimple_label_label(label)));
    }
    return 0;
}

} // namespace

const char *symbol_name(tree declaration)
{
    return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(declaration)));
}

bool is_real_call(const gimple *statement)
{
    return is_gimple_call(statement) && !gimple_call_internal_p(statement) &&
           !is_simple_builtin(gimple_call_fndecl(statement)) && !is_expectation(statement);
}

void fingerprint_block(basic_block block, sp_shape_block &shape)
{
    static std::vector<uint64_t> kinds;
    uint64_t strict = 0;
    uint64_t callees = 0;
    kinds.clear();
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        const gimple *statement = gsi_stmt(at);
        if (is_ignored(statement))
            continue;
        kinds.push_back(hash_kind(statement));
        strict = sp_hash_mix(strict, hash_statement(statement));
        shape.vocabulary |= words_of_statement(statement, 0);
        if (const gcond *condition = dyn_cast<const gcond *>(statement))
            shape.test_hash = hash_test(condition);
        if (is_real_call(statement))
            callees = sp_hash_mix(callees, hash_operand(gimple_call_fndecl(statement)));
    }
    shape.size = kinds.size();
    std::sort(kinds.begin(), kinds.end());
    kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
    uint64_t loose = 0;
    for (uint64_t kind : kinds)
        loose = sp_hash_mix(loose, kind);
    shape.strict_hash = strict;
    shape.loose_hash = loose;
    shape.callee_hash = callees;
}

uint32_t fingerprint_edge(edge way, sp_edge_kind kind)
{
    const gimple *last = gsi_stmt(gsi_last_nondebug_bb(way->src));
    uint64_t label = 0;
    if (kind == SP_EDGE_CONDITION)
        label = label_arm(as_a<const gcond *>(last), way->flags & EDGE_TRUE_VALUE);
    else if (kind == SP_EDGE_CASE)
        label = label_case(as_a<const gswitch *>(last), way->dest);
    else if (kind == SP_EDGE_COMPUTED)
        label = label_computed_target(way->dest);
    /* Three bytes in the map are plenty to tell the edges of one block apart. */
    const uint32_t label_limit = (1 << 21) - 1;
    return label ? label % label_limit + 1 : 0;
}

} // namespace staleprof
