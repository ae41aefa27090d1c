/* Finds the conditional jumps and moves of the final code, and ties each to its source branch.
 *
 * A jump keeps its branch's tag.  A move that GCC's if-conversion makes gets the location of an
 * instruction in one of the arms instead.  So each time that pass considers a branch, the locations
 * in its arms are noted, with the comparison that chooses between them.  Where the pass shows the
 * new instructions, their numbers are noted too: those are surer, but do not survive copying. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

struct considered_branch {
    location_t location; /* unknown for code that had no branch of its own */
    uint32_t arm;        /* a block that one side holds code of, or SP_NONE */
    bool is_arm_taken;
    rtx_code comparison; /* under which the jump is taken */
    bool has_constant;
};

std::vector<considered_branch> branches;
/* Both give one more than the number of a branch. */
sp_index branch_by_location;
sp_index branch_by_instruction;

uint64_t key_of(location_t location)
{
    return sp_hash_mix(sp_hash_mix(0, LOCATION_LOCUS(location)),
                       reinterpret_cast<uintptr_t>(LOCATION_BLOCK(location)));
}

rtx without_extension(rtx value)
{
    return GET_CODE(value) == ZERO_EXTEND ? XEXP(value, 0) : value;
}

bool tests_flags(rtx value)
{
    return COMPARISON_P(value) && GET_MODE_CLASS(GET_MODE(XEXP(value, 0))) == MODE_CC;
}

#ifdef GCC_AARCH64_H
/* The assembly that GCC prints for INSTRUCTION, if no code of the target's has to run for it. */
const char *fixed_template(rtx_insn *instruction)
{
    const insn_data_d &pattern = insn_data[INSN_CODE(instruction)];
    if (pattern.output_format == INSN_OUTPUT_FORMAT_SINGLE)
        return pattern.output.single;
    if (pattern.output_format != INSN_OUTPUT_FORMAT_MULTI ||
        !constrain_operands(1, ALL_ALTERNATIVES))
        return "";
    return pattern.output.multi[which_alternative];
}

/* Which operands are constants decides whether a move is printed with its condition ("%m1") or
 * the opposite ("%M1").  The aliases are encoded with the opposite of what is printed. */
rtx printed_condition(rtx_insn *instruction, bool &is_reversed)
{
    static const struct {
        const char *name;
        bool is_alias;
    } selections[] = {{"csel\t", false}, {"csinc\t", false}, {"csinv\t", false}, {"csneg\t", false},
                      {"cset\t", true},  {"csetm\t", true},  {"cinc\t", true}};
    extract_insn(instruction);
    const char *text = fixed_template(instruction);
    for (const auto &selection : selections) {
        const char *operand = strrchr(text, '%');
        if (strncmp(text, selection.name, strlen(selection.name)) != 0 || !ISDIGIT(operand[2]))
            continue;
        is_reversed = (operand[1] == 'M') != selection.is_alias;
        rtx condition = recog_data.operand[operand[2] - '0'];
        return COMPARISON_P(condition) ? condition : NULL_RTX;
    }
    return NULL_RTX;
}

/* The condition of an instruction whose outcome the sampler logs, or null.  How it will be printed
 * is known only once it has its registers. */
rtx logged_condition(rtx_insn *instruction, bool &is_reversed)
{
    rtx set = NONJUMP_INSN_P(instruction) ? single_set(instruction) : NULL_RTX;
    is_reversed = false;
    if (!set || !SCALAR_INT_MODE_P(GET_MODE(SET_DEST(set))))
        return NULL_RTX;
    if (reload_completed)
        return recog_memoized(instruction) >= 0 ? printed_condition(instruction, is_reversed)
                                                : NULL_RTX;
    rtx value = without_extension(SET_SRC(set));
    rtx condition = GET_CODE(value) == IF_THEN_ELSE ? XEXP(value, 0) : value;
    return tests_flags(condition) ? condition : NULL_RTX;
}

/* GCC may fold a move into the instruction that uses it, but the comparison keeps its number. */
uint32_t branch_by_comparison(rtx_insn *instruction, rtx flags)
{
    do
        instruction = prev_nonnote_nondebug_insn_bb(instruction);
    while (instruction && INSN_P(instruction) && !reg_set_p(flags, instruction));
    return instruction ? sp_index_find(&branch_by_instruction, INSN_UID(instruction)) : SP_NONE;
}
#else
bool is_same_register(rtx left, rtx right)
{
    return REG_P(left) && REG_P(right) && REGNO(left) == REGNO(right);
}

/* The condition of an instruction whose outcome the sampler logs, or null.  A move that already
 * holds its first value is printed with the opposite condition. */
rtx logged_condition(rtx_insn *instruction, bool &is_reversed)
{
    rtx set = NONJUMP_INSN_P(instruction) ? single_set(instruction) : NULL_RTX;
    is_reversed = false;
    if (!set)
        return NULL_RTX;
    rtx value = without_extension(SET_SRC(set));
    if (tests_flags(value))
        return value;
    if (GET_CODE(value) != IF_THEN_ELSE || !SCALAR_INT_MODE_P(GET_MODE(value)) ||
        !tests_flags(XEXP(value, 0)) || (CONSTANT_P(XEXP(value, 1)) && CONSTANT_P(XEXP(value, 2))))
        return NULL_RTX;
    is_reversed = is_same_register(SET_DEST(set), without_extension(XEXP(value, 1)));
    return XEXP(value, 0);
}

uint32_t branch_by_comparison(rtx_insn *, rtx)
{
    return SP_NONE;
}
#endif

const tag *branch_tag(location_t location)
{
    const tag *source = tag_of(location);
    return source && source->is_branch && !source->is_compound ? source : nullptr;
}

/* Arms follow their branch in the source, so the nearest block after it is most likely one. */
void offer_arm(considered_branch &branch, location_t location, edge way)
{
    const tag *fork = tag_of(branch.location);
    const tag *source = tag_of(location);
    if (!source || source->function_id != fork->function_id || source->block <= fork->block ||
        source->block >= branch.arm)
        return;
    branch.arm = source->block;
    branch.is_arm_taken = !(way->flags & EDGE_FALLTHRU);
}

void note_arm(considered_branch &branch, edge way)
{
    rtx_insn *instruction;
    bool is_reversed;
    FOR_BB_INSNS (way->dest, instruction) {
        if (!NONDEBUG_INSN_P(instruction))
            continue;
        /* Only a profile may change the line table, or unroll the loop round this. */
        if (!INSN_HAS_LOCATION(instruction) && profile_status_for_fn(cfun) == PROFILE_READ)
            INSN_LOCATION(instruction) = branch.location;
        /* A move that is in the arm already is not this branch's. */
        if (logged_condition(instruction, is_reversed))
            sp_index_intern(&branch_by_location, key_of(INSN_LOCATION(instruction)), 0);
        else
            offer_arm(branch, INSN_LOCATION(instruction), way);
    }
    FOR_BB_INSNS (way->dest, instruction) {
        if (NONDEBUG_INSN_P(instruction) && tag_of(INSN_LOCATION(instruction)))
            sp_index_intern(&branch_by_location, key_of(INSN_LOCATION(instruction)),
                            branches.size() + 1);
    }
}

bool is_equality(rtx_code code)
{
    return code == EQ || code == NE;
}

bool is_order(rtx_code code)
{
    return code == LT || code == LE || code == GT || code == GE || code == LTU || code == LEU ||
           code == GTU || code == GEU;
}

/* What stays of a comparison when GCC restates it: "x < 5" may become "x <= 4", and "x < y" may
 * become "y > x".  The opposite comparison has the other value. */
bool sense_of(rtx_code code, bool has_constant)
{
    if (is_equality(code))
        return code == EQ;
    rtx_code order = unsigned_condition(code);
    return order == LTU || order == (has_constant ? LEU : GTU);
}

void find_arm(const considered_branch &branch, rtx_code code, bool is_reversed, machine_test &test)
{
    if (!(is_equality(code) && is_equality(branch.comparison)) &&
        !(is_order(code) && is_order(branch.comparison)))
        return;
    bool is_same =
        sense_of(code, branch.has_constant) == sense_of(branch.comparison, branch.has_constant);
    test.arm = branch.arm;
    test.holds_for_arm = (is_same != is_reversed) == branch.is_arm_taken;
}

} // namespace

void note_considered_branch(basic_block fork)
{
    rtx_insn *jump = BB_END(fork);
    if (!has_sampler || !branch_tag(INSN_LOCATION(jump)))
        return;
    rtx condition = get_condition(jump, nullptr, false, false);
    considered_branch branch = {INSN_LOCATION(jump), SP_NONE, false,
                                condition ? GET_CODE(condition) : UNKNOWN,
                                condition && CONSTANT_P(XEXP(condition, 1))};
    edge way;
    edge_iterator ways;
    FOR_EACH_EDGE (way, ways, fork->succs) {
        if (single_pred_p(way->dest) && single_succ_p(way->dest))
            note_arm(branch, way);
    }
    branches.push_back(branch);
}

void note_converted_branch(const noce_if_info *branch, rtx_insn *sequence)
{
    if (branches.empty() || branches.back().location != INSN_LOCATION(branch->jump))
        return;
    for (rtx_insn *instruction = sequence; instruction; instruction = NEXT_INSN(instruction))
        sp_index_set(&branch_by_instruction, INSN_UID(instruction), branches.size());
}

void forget_considered_branches()
{
    branches.clear();
    sp_index_destroy(&branch_by_location);
    sp_index_destroy(&branch_by_instruction);
}

bool test_finder::find(rtx_insn *instruction, machine_test &test)
{
    location_t location = INSN_LOCATION(instruction);
    test = {branch_tag(location) ? location : UNKNOWN_LOCATION, SP_NONE, false, false};
    if (!has_sampler)
        return false;
    if (flags && reg_set_p(flags, instruction))
        last_branch = UNKNOWN_LOCATION;
    if (JUMP_P(instruction))
        return any_condjump_p(instruction) && test.branch != UNKNOWN_LOCATION;
    bool is_reversed;
    rtx condition = logged_condition(instruction, is_reversed);
    if (!condition)
        return false;
    test.is_move = true;
    uint32_t number = sp_index_find(&branch_by_instruction, INSN_UID(instruction));
    if (number == SP_NONE)
        number = branch_by_comparison(instruction, XEXP(condition, 0));
    if (number == SP_NONE)
        number = sp_index_find(&branch_by_location, key_of(location));
    if (number && number != SP_NONE) {
        test.branch = branches[number - 1].location;
        find_arm(branches[number - 1], GET_CODE(condition), is_reversed, test);
    }
    /* Of several moves on one comparison, the first speaks for the branch. */
    flags = XEXP(condition, 0);
    if (test.branch == last_branch)
        test.branch = UNKNOWN_LOCATION;
    else if (test.branch != UNKNOWN_LOCATION)
        last_branch = test.branch;
    return true;
}

} // namespace staleprof
