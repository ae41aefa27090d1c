/* Keeps the hottest jumps off 32-byte lines.
 *
 * On Intel's cores from Skylake to Comet Lake, a jump, call or return that crosses or ends on such
 * a line keeps the code around it out of the cache of decoded instructions, and a tight loop
 * slows down.  The assembler can pad every jump in a program, which makes it 2% larger.
 * With counts it is enough to pad the few that matter.
 *
 * Only the assembler knows addresses, so each gets a directive that skips to the next line if the
 * jump would touch it.  Lengths are GCC's estimates; a wrong one costs only speed. */
#include "staleprof.h"

#include "insn-addr.h"

namespace staleprof
{
namespace
{

struct hot_jump {
    rtx_insn *first; /* the jump, or the instruction that the processor fuses with it */
    int length;
};

bool is_machine_jump(rtx_insn *instruction)
{
    return CALL_P(instruction) || (JUMP_P(instruction) && asm_noperands(PATTERN(instruction)) < 0);
}

rtx_insn *previous_in_block(rtx_insn *instruction)
{
    rtx_insn *previous = prev_nonnote_nondebug_insn_bb(instruction);
    return previous && NONJUMP_INSN_P(previous) ? previous : nullptr;
}

hot_jump measure_jump(rtx_insn *jump)
{
    hot_jump found = {jump, get_attr_length(jump)};
    rtx_insn *comparison = any_condjump_p(jump) ? previous_in_block(jump) : nullptr;
    if (comparison && recog_memoized(comparison) >= 0 &&
        targetm.sched.macro_fusion_pair_p(comparison, jump))
        found = {comparison, found.length + get_attr_length(comparison)};
    return found;
}

std::vector<hot_jump> find_hot_jumps(uint64_t least_count)
{
    std::vector<hot_jump> jumps;
    bool is_hot = false;
    for (rtx_insn *instruction = get_insns(); instruction; instruction = NEXT_INSN(instruction)) {
        if (NOTE_INSN_BASIC_BLOCK_P(instruction))
            is_hot = count_value(NOTE_BASIC_BLOCK(instruction)->count) >= least_count;
        else if (is_hot && is_machine_jump(instruction))
            jumps.push_back(measure_jump(instruction));
    }
    return jumps;
}

void pad(const hot_jump &jump)
{
    char directive[32];
    snprintf(directive, sizeof directive, ".p2align 5,,%d", jump.length);
    rtx text = gen_rtx_ASM_INPUT_loc(VOIDmode, ggc_strdup(directive), BUILTINS_LOCATION);
    rtx_insn *added = emit_insn_before_noloc(text, jump.first, nullptr);
    INSN_LOCATION(added) = UNKNOWN_LOCATION;
    /* The final pass wants an address for every instruction, but x86 makes no use of it. */
    INSN_ADDRESSES_NEW(added, INSN_ADDRESSES(INSN_UID(jump.first)));
}

/* An LTO link may have the argument of its own. */
bool is_padding_asked_for()
{
    return settings.padding == SP_PADDING_AUTO ? plan_of(current_function_decl).pads_jumps
                                               : settings.padding == SP_PADDING_ON;
}

/* Split stacks have code that the linker and __morestack expect to find at fixed distances. */
bool wants_padding()
{
    return settings.profile_path && is_padding_asked_for() && may_have_jump_erratum() &&
           profile_info && profile_status_for_fn(cfun) == PROFILE_READ && optimize &&
           !optimize_debug && !optimize_function_for_size_p(cfun) && !flag_split_stack;
}

} // namespace

void plan_padding(cgraph_node *node, bool pads_jumps)
{
    function_plan plan = plan_of(node->decl);
    plan.pads_jumps = pads_jumps;
    set_plan(node->decl, plan);
}

void pad_hot_jumps()
{
    if (!wants_padding())
        return;
    for (const hot_jump &jump : find_hot_jumps(profile_info->sum_max / padded_ratio + 1))
        pad(jump);
}

} // namespace staleprof
