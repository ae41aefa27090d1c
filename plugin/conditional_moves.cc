/* Chooses between a conditional move and a branch by how well the branch is predicted.
 *
 * GCC knows only a branch's bias, so one that alternates and one that is random look alike to it.
 * A move costs a cycle or two every time and makes the result wait for the condition; a branch
 * costs nothing when it is predicted, and some fifteen cycles when it is not.
 *
 * A predictable branch is kept by telling GCC's if-conversion that no move pays.  An unpredictable
 * one is converted here, in GIMPLE: GCC's own pass comes after those that copy the block where the
 * arms join, and converts little that sets more than one value.
 *
 *     if (a < b) { low = middle + 1; }      next = middle + 1;
 *     else       { high = middle; }         low = a < b ? next : low;
 *                                           high = a < b ? high : middle;
 *
 * Only arithmetic on registers that cannot trap is made to run on both outcomes.
 *
 * The sooner that is done, the fewer passes can pull the arms apart.  But the vectoriser converts a
 * loop's branches in a way of its own, and jump threading can do away with a later test of a chosen
 * constant.  So there are three turns, each for the branches that have nothing more to wait for. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

bool has_advice(location_t location, sp_advice advice)
{
    const tag *source = tag_of(location);
    return source && source->is_branch && (source->advice & advice);
}

/* Advice is the same for all inlined copies, and says nothing of those that did not run. */
bool is_hot(basic_block block)
{
    return optimize_bb_for_speed_p(block) &&
           count_value(block->count) > plan_of(current_function_decl).hot_count;
}

/* Unpredictable branches */

/* An arm is the edge on which it reaches the join; that leaves the fork itself if it is empty. */
struct diamond {
    basic_block fork;
    edge arms[2]; /* the true one first */
};

bool fits_register(tree type)
{
    return (INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type)) && TYPE_PRECISION(type) <= BITS_PER_WORD;
}

/* The names that may hold an uninitialised value.  GCC takes those to be within their range, and so
 * may turn "known ? flag : 1" into "!known | flag". */
class undefined_names
{
public:
    bool has(tree value)
    {
        if (TREE_CODE(value) != SSA_NAME)
            return false;
        if (!is_searched)
            search();
        return names.contains(value);
    }

private:
    void search()
    {
        is_searched = true;
        std::vector<tree> pending;
        unsigned number;
        tree name;
        FOR_EACH_SSA_NAME (number, name, cfun) {
            if (!virtual_operand_p(name) && ssa_undefined_value_p(name, false) && !names.add(name))
                pending.push_back(name);
        }
        for (size_t next = 0; next < pending.size(); next++) {
            imm_use_iterator uses;
            use_operand_p use;
            FOR_EACH_IMM_USE_FAST (use, uses, pending[next]) {
                auto *phi = dyn_cast<gphi *>(USE_STMT(use));
                if (phi && !names.add(gimple_phi_result(phi)))
                    pending.push_back(gimple_phi_result(phi));
            }
        }
    }

    bool is_searched = false;
    hash_set<tree> names;
};

bool may_speculate(gimple *statement)
{
    if (!is_gimple_assign(statement) || gimple_vuse(statement) ||
        stmt_references_abnormal_ssa_name(statement) || gimple_has_side_effects(statement) ||
        gimple_could_trap_p(statement))
        return false;
    tree result = gimple_assign_lhs(statement);
    if (TREE_CODE(result) != SSA_NAME || SSA_NAME_OCCURS_IN_ABNORMAL_PHI(result) ||
        !fits_register(TREE_TYPE(result)))
        return false;
    const tree_code cheap[] = {
        SSA_NAME,     INTEGER_CST, ADDR_EXPR,    NOP_EXPR,     CONVERT_EXPR,
        NEGATE_EXPR,  PLUS_EXPR,   MINUS_EXPR,   MULT_EXPR,    POINTER_PLUS_EXPR,
        LSHIFT_EXPR,  RSHIFT_EXPR, BIT_AND_EXPR, BIT_IOR_EXPR, BIT_XOR_EXPR,
        BIT_NOT_EXPR, MIN_EXPR,    MAX_EXPR,     COND_EXPR,    EQ_EXPR,
        NE_EXPR,      LT_EXPR,     LE_EXPR,      GT_EXPR,      GE_EXPR};
    return std::count(std::begin(cheap), std::end(cheap), gimple_assign_rhs_code(statement)) &&
           !FLOAT_TYPE_P(TREE_TYPE(gimple_assign_rhs1(statement)));
}

/* Adds the statements of ARM to COST.  False if they must not run on the other outcome. */
bool measure_arm(const diamond &shape, edge arm, unsigned &cost)
{
    if (arm->src == shape.fork)
        return true;
    for (gimple_stmt_iterator at = gsi_start_nondebug_bb(arm->src); !gsi_end_p(at);
         gsi_next_nondebug(&at), cost++) {
        if (!may_speculate(gsi_stmt(at)))
            return false;
    }
    return !phi_nodes(arm->src);
}

tree value_on(gphi *phi, edge arm)
{
    return PHI_ARG_DEF_FROM_EDGE(phi, arm);
}

bool needs_move(gphi *phi, const diamond &shape)
{
    return !operand_equal_p(value_on(phi, shape.arms[0]), value_on(phi, shape.arms[1]), 0);
}

bool may_move(gphi *phi)
{
    tree type = TREE_TYPE(gimple_phi_result(phi));
    return !virtual_operand_p(gimple_phi_result(phi)) && fits_register(type) &&
           !SSA_NAME_OCCURS_IN_ABNORMAL_PHI(gimple_phi_result(phi)) &&
           can_conditionally_move_p(TYPE_MODE(type));
}

bool is_worth_converting(const diamond &shape)
{
    unsigned cost = 0;
    if (!measure_arm(shape, shape.arms[0], cost) || !measure_arm(shape, shape.arms[1], cost))
        return false;
    for (gphi_iterator at = gsi_start_phis(shape.arms[0]->dest); !gsi_end_p(at); gsi_next(&at)) {
        if (!needs_move(at.phi(), shape))
            continue;
        if (!may_move(at.phi()))
            return false;
        cost++;
    }
    return cost <= most_speculated_statements;
}

bool reads_undefined(const diamond &shape, edge arm, undefined_names &undefined)
{
    for (gphi_iterator at = gsi_start_phis(arm->dest); !gsi_end_p(at); gsi_next(&at)) {
        if (needs_move(at.phi(), shape) && undefined.has(value_on(at.phi(), arm)))
            return true;
    }
    if (arm->src == shape.fork)
        return false;
    for (gimple_stmt_iterator at = gsi_start_nondebug_bb(arm->src); !gsi_end_p(at);
         gsi_next_nondebug(&at)) {
        ssa_op_iter operands;
        tree operand;
        FOR_EACH_SSA_TREE_OPERAND (operand, gsi_stmt(at), operands, SSA_OP_USE) {
            if (undefined.has(operand))
                return true;
        }
    }
    return false;
}

edge arm_from(edge way)
{
    basic_block block = way->dest;
    return single_pred_p(block) && single_succ_p(block) ? single_succ_edge(block) : way;
}

bool find_diamond(basic_block fork, diamond &shape)
{
    auto *test = safe_dyn_cast<gcond *>(gsi_stmt(gsi_last_nondebug_bb(fork)));
    if (!test || !has_advice(gimple_location(test), SP_ADVICE_MOVE) ||
        !fits_register(TREE_TYPE(gimple_cond_lhs(test))))
        return false;
    edge if_true, if_false;
    extract_true_false_edges_from_block(fork, &if_true, &if_false);
    shape = {fork, {arm_from(if_true), arm_from(if_false)}};
    if (shape.arms[0]->dest == if_false->dest)
        shape.arms[1] = if_false;
    else if (shape.arms[1]->dest == if_true->dest)
        shape.arms[0] = if_true;
    basic_block join = shape.arms[0]->dest;
    return join == shape.arms[1]->dest && join != join->loop_father->header &&
           !((shape.arms[0]->flags | shape.arms[1]->flags) & EDGE_COMPLEX);
}

bool leaves_loop(gimple *statement, loop_p cycle)
{
    return gimple_code(statement) == GIMPLE_COND &&
           loop_exits_from_bb_p(cycle, gimple_bb(statement));
}

/* Whether what the branch chooses decides when its loop ends, as in a binary search. */
bool steers_loop(const diamond &shape)
{
    loop_p cycle = shape.fork->loop_father;
    std::vector<gimple *> reached;
    for (gphi_iterator at = gsi_start_phis(shape.arms[0]->dest); !gsi_end_p(at); gsi_next(&at)) {
        if (loop_outer(cycle) && needs_move(at.phi(), shape))
            reached.push_back(at.phi());
    }
    for (size_t next = 0; next < reached.size() && next < most_followed_uses; next++) {
        if (leaves_loop(reached[next], cycle))
            return true;
        tree result = is_a<gphi *>(reached[next]) ? gimple_phi_result(reached[next])
                                                  : gimple_get_lhs(reached[next]);
        if (!result || TREE_CODE(result) != SSA_NAME)
            continue;
        imm_use_iterator uses;
        use_operand_p use;
        FOR_EACH_IMM_USE_FAST (use, uses, result) {
            gimple *user = USE_STMT(use);
            if (!is_gimple_debug(user) && flow_bb_inside_loop_p(cycle, gimple_bb(user)) &&
                !std::count(reached.begin(), reached.end(), user))
                reached.push_back(user);
        }
    }
    return false;
}

/* A branch lets the processor run ahead into the next trips, which a move would hold up. */
bool searches_better_by_branch(const diamond &shape)
{
    gimple *test = gsi_stmt(gsi_last_nondebug_bb(shape.fork));
    return !has_advice(gimple_location(test), SP_ADVICE_SEARCH) && steers_loop(shape);
}

bool chooses_constant(const diamond &shape)
{
    for (gphi_iterator at = gsi_start_phis(shape.arms[0]->dest); !gsi_end_p(at); gsi_next(&at)) {
        for (edge arm : shape.arms) {
            if (needs_move(at.phi(), shape) && is_gimple_min_invariant(value_on(at.phi(), arm)))
                return true;
        }
    }
    return false;
}

bool is_due_before_threading(const diamond &shape)
{
    loop_p cycle = shape.fork->loop_father;
    bool may_be_vectorised = loop_outer(cycle) && !cycle->inner;
    return (!may_be_vectorised && !chooses_constant(shape)) || steers_loop(shape);
}

bool is_due_at_last(const diamond &)
{
    return true;
}

/* What was known of a result or a variable, and that nothing overflows, held only within the arm.
 */
void hoist_arm(basic_block arm, gimple_stmt_iterator *test)
{
    for (gimple_stmt_iterator at = gsi_start_bb(arm); !gsi_end_p(at);) {
        gimple *statement = gsi_stmt(at);
        gsi_remove(&at, false);
        if (is_gimple_assign(statement)) {
            reset_flow_sensitive_info(gimple_assign_lhs(statement));
            gsi_insert_seq_before(test, without_undefined_overflow(statement), GSI_SAME_STMT);
        } else if (gimple_debug_bind_p(statement)) {
            gimple_debug_bind_reset_value(statement);
            gsi_insert_before(test, statement, GSI_SAME_STMT);
            update_stmt(statement);
        }
    }
    arm->count = gsi_bb(*test)->count;
}

tree insert_before(gimple_stmt_iterator *at, location_t location, gassign *statement)
{
    gimple_set_location(statement, location);
    gsi_insert_before(at, statement, GSI_SAME_STMT);
    return gimple_assign_lhs(statement);
}

/* The next recording finds the branch by its tag, which one move alone may bear: a second would
 * look predictable after the first. */
location_t without_branch(location_t location)
{
    tag plain = *tag_of(location);
    plain.is_branch = false;
    return tag_attacher().attach(location, plain);
}

/* GCC's clean-up then removes the other. */
void keep_true_arm(basic_block fork, gcond *test)
{
    edge if_true, if_false;
    extract_true_false_edges_from_block(fork, &if_true, &if_false);
    if_true->probability = profile_probability::always();
    if_false->probability = profile_probability::never();
    gimple_cond_make_true(test);
    update_stmt(test);
}

void convert(const diamond &shape)
{
    gimple_stmt_iterator at_test = gsi_last_nondebug_bb(shape.fork);
    auto *test = as_a<gcond *>(gsi_stmt(at_test));
    for (edge arm : shape.arms) {
        if (arm->src != shape.fork)
            hoist_arm(arm->src, &at_test);
    }
    location_t location = gimple_location(test);
    explain_change(location, "this branch is unpredictable, and becomes moves");
    location_t plain = without_branch(location);
    tree condition =
        insert_before(&at_test, plain,
                      gimple_build_assign(make_ssa_name(boolean_type_node), gimple_cond_code(test),
                                          gimple_cond_lhs(test), gimple_cond_rhs(test)));
    for (gphi_iterator at = gsi_start_phis(shape.arms[0]->dest); !gsi_end_p(at); gsi_next(&at)) {
        gphi *phi = at.phi();
        if (!needs_move(phi, shape))
            continue;
        tree chosen =
            insert_before(&at_test, location,
                          gimple_build_assign(make_ssa_name(TREE_TYPE(gimple_phi_result(phi))),
                                              COND_EXPR, condition, value_on(phi, shape.arms[0]),
                                              value_on(phi, shape.arms[1])));
        location = plain;
        for (edge arm : shape.arms)
            SET_PHI_ARG_DEF(phi, arm->dest_idx, chosen);
    }
    keep_true_arm(shape.fork, test);
}

/* An outer branch may qualify once an inner one is gone. */
void convert_branches(bool (*is_due)(const diamond &))
{
    if (profile_status_for_fn(cfun) != PROFILE_READ || !flag_if_conversion)
        return;
    for (bool has_converted = true; has_converted;) {
        has_converted = false;
        undefined_names undefined;
        basic_block block;
        FOR_EACH_BB_FN (block, cfun) {
            diamond shape;
            if (find_diamond(block, shape) && is_hot(block) && is_worth_converting(shape) &&
                !searches_better_by_branch(shape) && is_due(shape) &&
                !reads_undefined(shape, shape.arms[0], undefined) &&
                !reads_undefined(shape, shape.arms[1], undefined)) {
                convert(shape);
                has_converted = true;
            }
        }
        if (has_converted)
            cleanup_tree_cfg();
    }
}

/* GCC puts a comparison that has several uses into a register, and tests that for each move. */
void repeat_comparison(gimple_stmt_iterator *at)
{
    auto *move = dyn_cast<gassign *>(gsi_stmt(*at));
    if (!move || gimple_assign_rhs_code(move) != COND_EXPR)
        return;
    const tag *source = tag_of(gimple_location(move));
    tree condition = gimple_assign_rhs1(move);
    if (!source || !(source->advice & SP_ADVICE_MOVE) || TREE_CODE(condition) != SSA_NAME)
        return;
    auto *comparison = dyn_cast<gassign *>(SSA_NAME_DEF_STMT(condition));
    if (!comparison || TREE_CODE_CLASS(gimple_assign_rhs_code(comparison)) != tcc_comparison ||
        gimple_bb(comparison) != gimple_bb(move) || !may_speculate(comparison) ||
        has_single_use(condition))
        return;
    gassign *copy =
        gimple_build_assign(copy_ssa_name(condition), gimple_assign_rhs_code(comparison),
                            gimple_assign_rhs1(comparison), gimple_assign_rhs2(comparison));
    gimple_assign_set_rhs1(move, insert_before(at, gimple_location(comparison), copy));
    update_stmt(move);
}

/* Predictable branches */

unsigned (*target_cost_limit)(edge);
bool (*target_is_profitable)(rtx_insn *, noce_if_info *);

const int not_lowered = -1;
int usual_move_limit = not_lowered;

bool stays_branch(basic_block fork)
{
    return has_advice(INSN_LOCATION(BB_END(fork)), SP_ADVICE_BRANCH) && is_hot(fork);
}

/* GCC asks this first of each branch.  Its way of making several moves at once asks nothing else,
 * but has a limit on their number. */
unsigned cost_limit(edge way)
{
    note_considered_branch(way->src);
    finish_if_conversion();
    if (stays_branch(way->src)) {
        usual_move_limit = param_max_rtl_if_conversion_insns;
        param_max_rtl_if_conversion_insns = 0;
    }
    return target_cost_limit(way);
}

bool is_profitable(rtx_insn *sequence, noce_if_info *branch)
{
    if (!target_is_profitable(sequence, branch))
        return false;
    if (stays_branch(branch->test_bb)) {
        explain_change(INSN_LOCATION(branch->jump), "this branch is predictable, and stays one");
        return false;
    }
    note_converted_branch(branch, sequence);
    return true;
}

} // namespace

void steer_if_conversion()
{
    target_cost_limit = targetm.max_noce_ifcvt_seq_cost;
    target_is_profitable = targetm.noce_conversion_profitable_p;
    targetm.max_noce_ifcvt_seq_cost = cost_limit;
    targetm.noce_conversion_profitable_p = is_profitable;
}

void finish_if_conversion()
{
    if (usual_move_limit != not_lowered)
        param_max_rtl_if_conversion_insns = usual_move_limit;
    usual_move_limit = not_lowered;
}

void repeat_comparisons()
{
    if (profile_status_for_fn(cfun) != PROFILE_READ)
        return;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            repeat_comparison(&at);
    }
}

void convert_searching_branches()
{
    convert_branches(steers_loop);
}

void convert_branches_before_threading()
{
    convert_branches(is_due_before_threading);
}

void convert_unpredictable_branches()
{
    convert_branches(is_due_at_last);
}

} // namespace staleprof
