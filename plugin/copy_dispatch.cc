/* Gives each hot handler of an interpreter its own copy of the dispatch.
 *
 *     add:      ...                             add:  ...
 *               jump next                             advance, load, check the range
 *     next:     advance                               jump through the table
 *     dispatch: load, check the range
 *               jump through the table
 *
 * That saves a jump or two for each operation, and lets the processor predict each copy apart.  GCC
 * copies only the last few bytes before a computed goto, and never a jump through a table.  This
 * runs after register allocation, so the copies cost nothing but their size.
 *
 * GCC's graph cannot express two jumps through one table.  So the jump is left in a block of its
 * own, which all copies go to, and replaces their jumps to it once the graph is no longer used. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Blocks that follow each other on the way to an indirect jump.  The first to run is the last. */
struct dispatch_tail {
    std::vector<basic_block> blocks;
    int bytes;
};

bool has_lone_jumps; /* in cfun */

bool is_table_jump(basic_block block)
{
    return block->index >= NUM_FIXED_BLOCKS && tablejump_p(BB_END(block), nullptr, nullptr);
}

bool is_computed_jump(basic_block block)
{
    return block->index >= NUM_FIXED_BLOCKS && computed_jump_p(BB_END(block));
}

bool has_assembly_text(rtx pattern)
{
    rtx operands = extract_asm_operands(pattern);
    if (operands)
        return *ASM_OPERANDS_TEMPLATE(operands);
    return GET_CODE(pattern) == ASM_INPUT || asm_noperands(pattern) >= 0;
}

/* Over the limit if the block must not be copied. */
int bytes_to_copy(basic_block block)
{
    const int too_many = dispatch_byte_limit + 1;
    int bytes = 0;
    rtx_insn *instruction;
    FOR_BB_INSNS (block, instruction) {
        if (!NONDEBUG_INSN_P(instruction))
            continue;
        if (CALL_P(instruction) || RTX_FRAME_RELATED_P(instruction) ||
            can_throw_internal(instruction) || has_assembly_text(PATTERN(instruction)) ||
            (targetm.cannot_copy_insn_p && targetm.cannot_copy_insn_p(instruction)))
            return too_many;
        bytes += get_attr_min_length(instruction);
        if (bytes >= too_many)
            return too_many;
    }
    return bytes;
}

/* Whether WAY is a fall-through or a plain jump within one section. */
bool is_ordinary(edge way)
{
    if (way->src->index == ENTRY_BLOCK || (way->flags & (EDGE_COMPLEX | EDGE_CROSSING)))
        return false;
    rtx_insn *last = BB_END(way->src);
    return !JUMP_P(last) || (onlyjump_p(last) && (simplejump_p(last) || any_condjump_p(last)));
}

class tail_copier
{
public:
    explicit tail_copier(uint64_t dispatch_count)
        : least_count(std::max(dispatch_count / copied_dispatch_ratio, least_measured_count))
    {
    }

    /* The hottest way into TAIL keeps it, and each other hot way gets a copy. */
    void separate(const dispatch_tail &tail)
    {
        std::vector<edge> ways = hot_ways_into(tail.blocks.back());
        for (size_t number = 1; number < ways.size() && copies < dispatch_copy_limit; number++)
            extend(copy_for(ways[number], tail), ways[number]->src);
        if (!ways.empty())
            extend(tail, ways[0]->src);
    }

    unsigned copies = 0;

private:
    /* Hottest first. */
    std::vector<edge> hot_ways_into(basic_block block) const
    {
        std::vector<edge> hot;
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->preds) {
            if (count_value(way->count()) >= least_count && is_ordinary(way))
                hot.push_back(way);
        }
        std::sort(hot.begin(), hot.end(), [](edge left, edge right) {
            return std::make_pair(count_value(right->count()), left->src->index) <
                   std::make_pair(count_value(left->count()), right->src->index);
        });
        return hot;
    }

    dispatch_tail copy_for(edge way, dispatch_tail tail)
    {
        for (size_t place = tail.blocks.size(); place-- > 0;) {
            tail.blocks[place] = duplicate_block(tail.blocks[place], way, way->src);
            way = place ? find_edge(tail.blocks[place], tail.blocks[place - 1]) : nullptr;
        }
        copies++;
        return tail;
    }

    /* Handlers may join earlier still, in a short block that mostly leads on to TAIL. */
    void extend(dispatch_tail tail, basic_block before)
    {
        edge way = find_edge(before, tail.blocks.back());
        if (!way || !(way->probability > profile_probability::even()) ||
            std::count(tail.blocks.begin(), tail.blocks.end(), before))
            return;
        tail.blocks.push_back(before);
        tail.bytes += bytes_to_copy(before);
        if (tail.bytes <= dispatch_byte_limit)
            separate(tail);
    }

    const uint64_t least_count;
};

/* Whether the range check comes just before BLOCK, and so already witnesses the switch. */
bool follows_range_check(basic_block block)
{
    if (!single_pred_p(block) || single_pred(block)->index == ENTRY_BLOCK)
        return false;
    rtx_insn *last = BB_END(single_pred(block));
    return JUMP_P(last) && INSN_LOCATION(last) == INSN_LOCATION(BB_END(block));
}

/* Leaves BLOCK with all but its jump.  The blockage is no instruction, but keeps GCC from removing
 * a copy that has nothing else, which would leave a conditional jump to the lone one. */
void split_off_jump(basic_block block)
{
    rtx_insn *jump = BB_END(block);
    if (follows_range_check(block))
        INSN_LOCATION(jump) = without_tag(INSN_LOCATION(jump));
    split_block(block, emit_insn_before_noloc(gen_blockage(), jump, block));
    has_lone_jumps = true;
}

/* The dispatches of cfun that are hot enough.  Computed jumps are one, which GCC has split up. */
struct hot_dispatches {
    hot_dispatches()
    {
        basic_block block;
        FOR_EACH_BB_FN (block, cfun) {
            if (is_table_jump(block) && can_share_jump_tables() &&
                may_grow_at(count_value(block->count)))
                blocks.push_back(block);
            if (is_computed_jump(block)) {
                blocks.push_back(block);
                computed_count = sp_count_add(computed_count, count_value(block->count));
            }
        }
        if (!may_grow_at(computed_count))
            blocks.erase(std::remove_if(blocks.begin(), blocks.end(), is_computed_jump),
                         blocks.end());
    }

    std::vector<basic_block> blocks;
    uint64_t computed_count = 0;
};

void copy_hot_dispatches()
{
    hot_dispatches dispatches;
    tail_copier computed(dispatches.computed_count);
    for (basic_block block : dispatches.blocks) {
        dispatch_tail tail = {{block}, bytes_to_copy(block)};
        if (tail.bytes > dispatch_byte_limit)
            continue;
        location_t location = INSN_LOCATION(BB_END(block));
        tail_copier own(count_value(block->count));
        tail_copier &copier = is_computed_jump(block) ? computed : own;
        if (is_table_jump(block))
            split_off_jump(block);
        unsigned before = copier.copies;
        copier.separate(tail);
        if (copier.copies > before)
            explain_change(location, "this dispatch has %u more copies", copier.copies - before);
    }
}

/* The jump through a table that JUMP leads straight to, or null. */
rtx_insn *lone_jump_after(rtx_insn *jump)
{
    if (!simplejump_p(jump) || CROSSING_JUMP_P(jump) || !JUMP_LABEL(jump) ||
        !LABEL_P(JUMP_LABEL(jump)))
        return nullptr;
    rtx_insn *next = next_nonnote_nondebug_insn(JUMP_LABEL_AS_INSN(jump));
    return next && tablejump_p(next, nullptr, nullptr) ? next : nullptr;
}

void replace_jump(rtx_insn *jump, rtx_insn *lone_jump)
{
    rtx_insn *label = JUMP_LABEL_AS_INSN(jump);
    bool is_last_use = LABEL_NUSES(label) == 1 && !LABEL_PRESERVE_P(label);
    /* The rewriter leaves alone a function with code that nothing reaches. */
    if (is_last_use && BARRIER_P(prev_nonnote_nondebug_insn(label)))
        return;
    PATTERN(jump) = copy_insn(PATTERN(lone_jump));
    INSN_CODE(jump) = INSN_CODE(lone_jump);
    INSN_LOCATION(jump) = INSN_LOCATION(lone_jump);
    JUMP_LABEL(jump) = JUMP_LABEL(lone_jump);
    LABEL_NUSES(JUMP_LABEL(jump))++;
    LABEL_NUSES(label)--;
    /* Its alignment would put no-ops in the path that falls through. */
    if (is_last_use)
        delete_insn(label);
}

} // namespace

void copy_dispatches()
{
    has_lone_jumps = false;
    if (!settings.copy_dispatch || !may_reshape_dispatch() || !flag_reorder_blocks ||
        targetm.cannot_modify_jumps_p() || hot_dispatches().blocks.empty())
        return;
    cfg_layout_initialize(0);
    copy_hot_dispatches();
    basic_block block;
    FOR_EACH_BB_FN (block, cfun)
        block->aux = block->next_bb->index == EXIT_BLOCK ? nullptr : block->next_bb;
    cfg_layout_finalize();
}

void share_jump_tables()
{
    if (!has_lone_jumps)
        return;
    has_lone_jumps = false;
    for (rtx_insn *instruction = get_insns(); instruction; instruction = NEXT_INSN(instruction)) {
        if (rtx_insn *lone_jump = lone_jump_after(instruction))
            replace_jump(instruction, lone_jump);
    }
}

} // namespace staleprof
