/* Writes the jump tables whose entries are small distances from a label.
 *
 * The compiler chose the size of the entries for its own layout.  If the cases are now too far from
 * the label, another one may do.  Failing that the table is written anew in the extra segment, with
 * wider entries, and its dispatch is made to load those.  Either way no instruction is added.  A
 * table whose bytes are shared is always written anew. */
#include "base/memory.h"
#include "rewrite/free_ranges.h"
#include "rewrite/rewriter.h"

enum {
    WIDEST_ENTRY = 4
};

struct subject {
    const struct sp_rewriter *rewriter;
    const struct sp_plan *plan;
    const struct sp_machine_function *function;
    const struct sp_jump_table *table;
    bool has_offsets; /* the blocks do, and not yet addresses */
};

static uint64_t address_of(const struct subject *subject, const struct sp_plan_block *block,
                           uint64_t old)
{
    uint64_t start = subject->has_offsets ? subject->plan->fragments[block->fragment].address : 0;
    return start + sp_plan_translate(subject->plan, block, old);
}

/* Zero for an impossible case. */
static uint64_t new_target(const struct subject *subject, uint32_t entry)
{
    uint64_t old = sp_jump_table_target(subject->rewriter->image, subject->table, entry);
    const struct sp_plan_block *block = sp_plan_block_at(subject->plan, subject->function, old);
    if (!block)
        return 0;
    block = sp_plan_entered_block(subject->plan, block);
    return address_of(subject, block, block->old_address);
}

/* Moves the base as little as it takes, within ROOM.  False if none is near enough to all cases. */
static bool choose_base(const struct subject *subject, struct sp_span room,
                        struct sp_dispatch *dispatch)
{
    int64_t unit = subject->rewriter->arch->unit;
    int64_t range = INT64_C(1) << (8 * dispatch->entry_size + dispatch->shift);
    int64_t backward = dispatch->is_signed ? range / 2 : 0;
    int64_t forward = range - backward - unit;
    int64_t lowest = (int64_t)room.start;
    int64_t highest = (int64_t)room.end;
    for (uint32_t entry = 0; entry < subject->table->entry_count; entry++) {
        int64_t target = (int64_t)new_target(subject, entry);
        if (!target)
            continue;
        lowest = SP_MAX(lowest, target - forward);
        highest = SP_MIN(highest, target + backward);
    }
    if (lowest > highest)
        return false;
    dispatch->base = (uint64_t)SP_MIN(SP_MAX((int64_t)dispatch->base, lowest), highest);
    return true;
}

/* False if the dispatch is dead. */
static bool choose_dispatch(const struct subject *subject, struct sp_dispatch *dispatch)
{
    const struct sp_dispatch *old = &subject->table->dispatch;
    const struct sp_plan_block *block =
        sp_plan_block_at(subject->plan, subject->function, old->sum);
    if (!block->is_live)
        return false;
    uint64_t shift = address_of(subject, block, old->sum) - old->sum;
    *dispatch = *old;
    dispatch->load += shift;
    dispatch->anchor += shift;
    dispatch->sum += shift;
    dispatch->base = address_of(subject, block, block->old_address + block->body_size);
    const struct sp_fragment *fragment = &subject->plan->fragments[block->fragment];
    struct sp_span room = {fragment->address, fragment->address + fragment->size};
    while (!choose_base(subject, room, dispatch) && dispatch->entry_size < WIDEST_ENTRY) {
        dispatch->entry_size *= 2;
        dispatch->is_signed = true;
    }
    return true;
}

static struct subject subject_of(const struct sp_rewriter *rewriter, uint32_t function,
                                 uint32_t table)
{
    const struct sp_plan *plan = &rewriter->plans[function];
    return (struct subject){.rewriter = rewriter,
                            .plan = plan,
                            .function = &rewriter->program->functions.items[function],
                            .table = &plan->tables[table]};
}

bool sp_rewriter_compact_tables_fit(const struct sp_rewriter *rewriter, uint32_t function)
{
    for (uint32_t number = 0; number < rewriter->plans[function].table_count; number++) {
        struct subject subject = subject_of(rewriter, function, number);
        struct sp_dispatch dispatch;
        subject.has_offsets = true;
        if (subject.table->is_compact && !subject.table->is_movable &&
            choose_dispatch(&subject, &dispatch) &&
            dispatch.entry_size != subject.table->dispatch.entry_size)
            return false;
    }
    return true;
}

static void write_entries(struct sp_new_file *output, const struct subject *subject,
                          const struct sp_dispatch *dispatch, uint64_t address)
{
    size_t size = dispatch->entry_size;
    uint8_t *bytes = sp_new_file_at(output, address, subject->table->entry_count * size);
    for (uint32_t entry = 0; entry < subject->table->entry_count; entry++) {
        uint64_t target = new_target(subject, entry);
        uint64_t value = target ? (target - dispatch->base) >> dispatch->shift : 0;
        for (size_t byte = 0; byte < size; byte++)
            *bytes++ = (uint8_t)(value >> 8 * byte);
    }
}

/* What cannot be written is left for the self-check to find. */
static void write_table(struct sp_rewriter *rewriter, uint32_t function, uint32_t number)
{
    struct sp_new_file *output = &rewriter->output;
    struct subject subject = subject_of(rewriter, function, number);
    const struct sp_jump_table *table = subject.table;
    struct sp_dispatch dispatch;
    if (!table->is_compact || !choose_dispatch(&subject, &dispatch))
        return;
    uint64_t address = table->address;
    if (dispatch.entry_size != table->dispatch.entry_size || table->is_shared) {
        if (!table->is_movable)
            return;
        address = sp_new_file_extend(output, (uint64_t)table->entry_count * dispatch.entry_size,
                                     WIDEST_ENTRY);
        SP_ARRAY_PUSH(
            &rewriter->moved_tables,
            (struct sp_moved_table){table->address, address, function, dispatch.entry_size});
    }
    write_entries(output, &subject, &dispatch, address);
    uint64_t start = sp_dispatch_start(&dispatch);
    rewriter->arch->write_dispatch(
        sp_new_file_at(output, start, dispatch.sum + rewriter->arch->unit - start), &dispatch);
}

void sp_rewriter_write_compact_tables(struct sp_rewriter *rewriter)
{
    struct sp_new_file *output = &rewriter->output;
    uint64_t start = sp_align_up(sp_new_file_extra_end(output), WIDEST_ENTRY);
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        for (uint32_t number = 0; plan->moves && number < plan->table_count; number++)
            write_table(rewriter, function, number);
    }
    if (!rewriter->moved_tables.count)
        return;
    sp_new_file_add_section(output, ".rodata.extra", SHF_ALLOC, WIDEST_ENTRY,
                            (struct sp_span){start, sp_new_file_extra_end(output)});
    SP_ARRAY_SORT(&rewriter->moved_tables, sp_addresses_compare);
}

const struct sp_moved_table *sp_rewriter_moved_table(const struct sp_rewriter *rewriter,
                                                     uint64_t user, uint64_t old)
{
    for (size_t number = SP_ARRAY_SEARCH(&rewriter->moved_tables, old);
         number < rewriter->moved_tables.count &&
         rewriter->moved_tables.items[number].old_address == old;
         number++) {
        const struct sp_moved_table *table = &rewriter->moved_tables.items[number];
        if (table->function == sp_program_function_at(rewriter->program, user))
            return table;
    }
    return NULL;
}
