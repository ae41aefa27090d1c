/* Puts the fragments into the space that their functions leave.
 *
 * Functions that ran come first, in the order of CDSort, and then the rest in their old order.
 * Those did not run in training, but may for some user, so they and their loops stay as aligned as
 * the compiler made them.  New code is mostly a little larger than old, as jumps between fragments
 * are long.  What does not fit, as a rule the cold fragments, goes to a new segment. */
#include "base/hash.h"
#include "base/memory.h"
#include "layout/layout.h"
#include "rewrite/free_ranges.h"
#include "rewrite/parameters.h"
#include "rewrite/rewriter.h"

enum {
    CACHE_LINE = 64,
    /* C++ tells a pointer to a virtual member function from any other by its lowest bit. */
    LEAST_FUNCTION_ALIGNMENT = 2,
};

/* The old bytes of a part, with the padding after it. */
static struct sp_span room_of(const struct sp_rewriter *rewriter, const struct sp_part *part)
{
    const struct sp_program *program = rewriter->program;
    struct sp_span room = {part->address, part->address + part->size};
    const struct sp_section *section = sp_image_section_at(rewriter->image, part->address);
    size_t following = sp_program_part_from(program, room.end);
    uint64_t limit = sp_section_end(section);
    if (following < program->parts.count)
        limit = SP_MIN(limit, program->parts.items[following].address);
    if (limit > room.end && rewriter->arch->is_padding(part->bytes + part->size, limit - room.end))
        room.end = limit;
    return room;
}

static void vacate(struct sp_rewriter *rewriter, uint32_t number)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[number];
    for (uint32_t part = 0; part < function->part_count; part++)
        SP_ARRAY_PUSH(&rewriter->address_map.vacated, room_of(rewriter, &function->parts[part]));
}

static void add_fragment(struct sp_rewriter *rewriter, uint32_t function, unsigned number)
{
    struct sp_plan *plan = &rewriter->plans[function];
    if (plan->moves && plan->fragments[number].block_count)
        SP_ARRAY_PUSH(&rewriter->fragments, &plan->fragments[number]);
}

static bool fits_in_place(struct sp_rewriter *rewriter, uint32_t number, bool aligns_blocks)
{
    const struct sp_machine_function *function = &rewriter->program->functions.items[number];
    struct sp_plan *plan = &rewriter->plans[number];
    for (uint32_t part = 0; part < function->part_count; part++) {
        struct sp_fragment *fragment = &plan->fragments[part];
        struct sp_span room = room_of(rewriter, &function->parts[part]);
        if (aligns_blocks && plan->heats && part == SP_HOT)
            sp_fragment_pad(rewriter, fragment, room.start, CACHE_LINE);
        else
            sp_fragment_measure(rewriter, fragment,
                                aligns_blocks && room.start % FUNCTION_ALIGNMENT == 0);
        fragment->address = room.start;
        if (fragment->size > room.end - room.start ||
            sp_fragment_meets_erratum(rewriter, fragment, room.start))
            return false;
    }
    return sp_rewriter_compact_tables_fit(rewriter, number);
}

static void place_in_place(struct sp_rewriter *rewriter)
{
    sp_rewriter_choose_huge_pages(rewriter);
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        if (!rewriter->plans[function].moves)
            continue;
        if (!fits_in_place(rewriter, function, true) && !fits_in_place(rewriter, function, false)) {
            sp_rewriter_leave_alone(rewriter, function, SP_SKIP_NO_ROOM);
            continue;
        }
        vacate(rewriter, function);
        add_fragment(rewriter, function, SP_HOT);
        add_fragment(rewriter, function, SP_COLD);
    }
}

/* The offset of a call in its function's hot fragment; the middle if it is not there. */
static uint64_t call_offset(const struct sp_rewriter *rewriter, const struct sp_counted_call *call)
{
    const struct sp_plan *plan = &rewriter->plans[call->caller];
    const struct sp_plan_block *block =
        sp_plan_block_at(plan, &rewriter->program->functions.items[call->caller], call->site);
    if (!block || !block->is_live || block->fragment != SP_HOT)
        return plan->fragments[SP_HOT].size / 2;
    return block->new_address + SP_MIN(call->site - block->old_address, block->body_size);
}

static void add_hot_functions(struct sp_rewriter *rewriter)
{
    const struct sp_counts *counts = rewriter->counts;
    size_t function_count = rewriter->program->functions.count;
    uint32_t *node_of = SP_ALLOCATE(uint32_t, function_count);
    uint32_t *function_of = SP_ALLOCATE(uint32_t, function_count);
    SP_ARRAY(struct sp_layout_node) nodes = {0};
    for (uint32_t function = 0; function < function_count; function++) {
        struct sp_plan *plan = &rewriter->plans[function];
        node_of[function] = plan->moves && plan->is_hot ? (uint32_t)nodes.count : SP_NONE;
        if (node_of[function] == SP_NONE)
            continue;
        function_of[nodes.count] = function;
        sp_fragment_measure(rewriter, &plan->fragments[SP_HOT], true);
        uint64_t count = SP_MAX(counts->functions[function].entry_count,
                                counts->functions[function].work / FUNCTION_ALIGNMENT);
        SP_ARRAY_PUSH(&nodes, (struct sp_layout_node){plan->fragments[SP_HOT].size, count});
    }
    SP_ARRAY(struct sp_layout_edge) edges = {0};
    for (size_t number = 0; number < counts->calls.count; number++) {
        const struct sp_counted_call *call = &counts->calls.items[number];
        if (node_of[call->caller] != SP_NONE && node_of[call->callee] != SP_NONE)
            SP_ARRAY_PUSH(&edges,
                          (struct sp_layout_edge){node_of[call->caller], node_of[call->callee],
                                                  call->count, call_offset(rewriter, call)});
    }
    struct sp_layout_graph graph = {nodes.items, edges.items, (uint32_t)nodes.count,
                                    (uint32_t)edges.count};
    uint32_t *order = node_of;
    sp_layout_order_functions(&graph, order);
    for (size_t position = 0; position < nodes.count; position++)
        add_fragment(rewriter, function_of[order[position]], SP_HOT);
    SP_ARRAY_DESTROY(&nodes);
    SP_ARRAY_DESTROY(&edges);
    free(node_of);
    free(function_of);
}

static void shuffle_fragments(struct sp_rewriter *rewriter)
{
    struct sp_fragment **fragments = rewriter->fragments.items;
    for (size_t position = 1; position < rewriter->fragments.count; position++) {
        size_t other = sp_random_next(&rewriter->random_state) % (position + 1);
        struct sp_fragment *fragment = fragments[position];
        fragments[position] = fragments[other];
        fragments[other] = fragment;
    }
}

/* Moves the entries of the functions that the user has ordered to the front. */
static void impose_order(struct sp_rewriter *rewriter)
{
    size_t count = rewriter->fragments.count;
    struct sp_fragment **others = rewriter->fragments.items;
    bool *is_listed = SP_ALLOCATE(bool, rewriter->program->functions.count);
    rewriter->fragments.items = NULL;
    SP_ARRAY_DESTROY(&rewriter->fragments);
    for (size_t number = 0; number < rewriter->options.order_count; number++) {
        is_listed[rewriter->options.order[number]] = true;
        add_fragment(rewriter, rewriter->options.order[number], SP_HOT);
    }
    for (size_t number = 0; number < count; number++) {
        uint32_t function = others[number]->function;
        if (!is_listed[function] || others[number] != &rewriter->plans[function].fragments[SP_HOT])
            SP_ARRAY_PUSH(&rewriter->fragments, others[number]);
    }
    free((void *)others);
    free(is_listed);
}

/* Where conditional jumps reach less far than calls, the cold fragments of hot functions follow
 * those at once.  From further away they would be entered through stubs. */
static void order_fragments(struct sp_rewriter *rewriter)
{
    bool sorts = rewriter->counts && rewriter->options.orders_functions;
    bool keeps_cold_near = sorts && rewriter->arch->jump_reach;
    if (sorts)
        add_hot_functions(rewriter);
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        if (keeps_cold_near && rewriter->plans[function].is_hot)
            add_fragment(rewriter, function, SP_COLD);
    }
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        if (!sorts || !rewriter->plans[function].is_hot)
            add_fragment(rewriter, function, SP_HOT);
    }
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        if (!keeps_cold_near || !rewriter->plans[function].is_hot)
            add_fragment(rewriter, function, SP_COLD);
    }
    if (rewriter->options.is_random)
        shuffle_fragments(rewriter);
    if (rewriter->options.order_count)
        impose_order(rewriter);
}

/* That of -falign-functions: the largest that nearly all entries have which are aligned at all. */
static uint32_t find_usual_alignment(const struct sp_program *program)
{
    uint32_t usual = FUNCTION_ALIGNMENT;
    for (; usual < CACHE_LINE; usual *= 2) {
        size_t aligned = 0;
        size_t twice_as_aligned = 0;
        for (size_t number = 0; number < program->functions.count; number++) {
            const struct sp_machine_function *function = &program->functions.items[number];
            uint64_t entry = function->parts[0].address;
            bool counts = function->symbol->size && entry % FUNCTION_ALIGNMENT == 0;
            aligned += counts;
            twice_as_aligned += counts && entry % (UINT64_C(2) * usual) == 0;
        }
        if (twice_as_aligned < LEAST_ALIGNED_FUNCTIONS || twice_as_aligned < aligned - aligned / 4)
            break;
    }
    return usual;
}

/* The fill before an ENTRY shows an alignment above its own size. */
static uint32_t shown_alignment(const struct sp_rewriter *rewriter, uint64_t entry)
{
    size_t number = sp_program_part_from(rewriter->program, entry);
    if (!number)
        return 1;
    const struct sp_part *before = &rewriter->program->parts.items[number - 1];
    uint32_t alignment = 1;
    while (alignment < CACHE_LINE && before->address + before->size + alignment <= entry)
        alignment *= 2;
    return alignment;
}

/* A program may keep flags in the low bits of a function's address, so a function whose address is
 * taken stays as aligned as it can have asked to be. */
static uint32_t entry_alignment(const struct sp_rewriter *rewriter, uint32_t function)
{
    const struct sp_plan *plan = &rewriter->plans[function];
    uint64_t old = rewriter->program->functions.items[function].parts[0].address;
    uint64_t bits = old | sp_image_section_at(rewriter->image, old)->header.sh_addralign |
                    rewriter->arch->page_size;
    uint32_t had = (uint32_t)(bits & -bits);
    uint32_t alignment = SP_MAX(LEAST_FUNCTION_ALIGNMENT, rewriter->arch->unit);
    if (plan->is_hot || rewriter->options.is_random)
        alignment = FUNCTION_ALIGNMENT;
    if (!plan->heats && had >= FUNCTION_ALIGNMENT)
        alignment = SP_MIN(had, SP_MAX(rewriter->usual_alignment, shown_alignment(rewriter, old)));
    return plan->is_address_taken || plan->is_exported ? SP_MAX(alignment, had) : alignment;
}

/* Blocks are aligned by their offset, so the fragment must be aligned as well as any of them. */
static uint32_t alignment_for_blocks(const struct sp_fragment *fragment, const struct sp_plan *plan)
{
    uint32_t alignment = 1;
    for (uint32_t position = 0; position < fragment->block_count; position++)
        alignment = SP_MAX(alignment, plan->blocks[fragment->order[position]].alignment);
    return alignment;
}

/* A gap before some functions moves all that follow, as any change to the program would. */
static uint64_t jitter_before(const struct sp_rewriter *rewriter, uint32_t function)
{
    uint64_t draw = sp_hash_mix(rewriter->options.jitter, function);
    if (!rewriter->options.jitter || draw % JITTER_RARITY)
        return 0;
    return draw / JITTER_RARITY % JITTER_STEPS * FUNCTION_ALIGNMENT;
}

/* Hot code is padded for the very address that it gets. */
static uint64_t place_hot(struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                          struct sp_space *space)
{
    struct sp_span *hole = sp_space_find(space, fragment->size, fragment->alignment);
    if (!hole)
        return 0;
    uint64_t start = hole->start + jitter_before(rewriter, fragment->function);
    uint64_t address = sp_fragment_pad(rewriter, fragment, sp_align_up(start, fragment->alignment),
                                       fragment->alignment);
    if (address + fragment->size > hole->end)
        return 0;
    hole->start = address + fragment->size;
    return address;
}

static uint64_t place_once(struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                           struct sp_space *space)
{
    struct sp_plan *plan = &rewriter->plans[fragment->function];
    bool is_entry = fragment == &plan->fragments[SP_HOT];
    fragment->alignment = rewriter->arch->unit;
    if (is_entry)
        fragment->alignment = SP_MAX(entry_alignment(rewriter, fragment->function),
                                     alignment_for_blocks(fragment, plan));
    sp_fragment_measure(rewriter, fragment, is_entry);
    if (is_entry && plan->heats) {
        uint64_t address = place_hot(rewriter, fragment, space);
        if (address)
            return address;
        sp_fragment_measure(rewriter, fragment, true);
    }
    return sp_space_take(space, fragment->size, fragment->alignment);
}

/* Zero if there is no room.  A place that meets an erratum is given up for the next. */
static uint64_t place(struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                      struct sp_space *space)
{
    for (unsigned tries = 1;; tries++) {
        uint64_t address = place_once(rewriter, fragment, space);
        if (!address || tries == ERRATUM_TRY_LIMIT ||
            !sp_fragment_meets_erratum(rewriter, fragment, address))
            return address;
        sp_space_give_back(
            space, (struct sp_span){address + rewriter->arch->unit, address + fragment->size});
    }
}

void sp_fragment_place_from(struct sp_rewriter *rewriter, struct sp_fragment *fragment,
                            uint64_t address)
{
    struct sp_span onwards = {address, INT64_MAX};
    struct sp_space space = {.free = {&onwards, 1, 1}};
    fragment->address = place(rewriter, fragment, &space);
}

static bool place_all(struct sp_rewriter *rewriter, struct sp_space *space)
{
    bool all_fit = true;
    for (size_t number = 0; number < rewriter->fragments.count; number++) {
        struct sp_fragment *fragment = rewriter->fragments.items[number];
        if (!fragment->address)
            fragment->address = place(rewriter, fragment, space);
        all_fit &= fragment->address != 0;
    }
    return all_fit;
}

static void place_the_rest(struct sp_rewriter *rewriter)
{
    struct sp_new_file *output = &rewriter->output;
    uint64_t start = sp_new_file_extra_end(output);
    for (size_t number = 0; number < rewriter->fragments.count; number++) {
        struct sp_fragment *fragment = rewriter->fragments.items[number];
        if (fragment->address)
            continue;
        uint64_t end = sp_new_file_extra_end(output);
        sp_fragment_place_from(rewriter, fragment, end);
        sp_new_file_extend(output, fragment->address + fragment->size - end, 1);
    }
    sp_new_file_add_section(output, ".text.extra", SHF_ALLOC | SHF_EXECINSTR, FUNCTION_ALIGNMENT,
                            (struct sp_span){start, sp_new_file_extra_end(output)});
}

/* Neighbouring sections stay apart, as no fragment may lie across their border. */
static void collect_space(struct sp_rewriter *rewriter)
{
    struct sp_spans *vacated = &rewriter->address_map.vacated;
    for (uint32_t function = 0; function < rewriter->program->functions.count; function++) {
        if (rewriter->plans[function].moves)
            vacate(rewriter, function);
    }
    SP_ARRAY_SORT(vacated, sp_addresses_compare);
    size_t kept = 0;
    for (size_t number = 0; number < vacated->count; number++) {
        struct sp_span span = vacated->items[number];
        if (kept && vacated->items[kept - 1].end == span.start &&
            sp_image_section_at(rewriter->image, span.start)->header.sh_addr != span.start)
            vacated->items[kept - 1].end = span.end;
        else
            vacated->items[kept++] = span;
    }
    vacated->count = kept;
}

static void place_freely(struct sp_rewriter *rewriter)
{
    collect_space(rewriter);
    order_fragments(rewriter);
    rewriter->usual_alignment = find_usual_alignment(rewriter->program);
    sp_rewriter_choose_huge_pages(rewriter);
    struct sp_space space = {0};
    sp_space_reset(&space, &rewriter->address_map.vacated);
    if (!place_all(rewriter, &space))
        place_the_rest(rewriter);
    sp_space_destroy(&space);
}

/* A block that is copied whole and needs no jump becomes one piece with its old neighbour. */
static void add_piece(struct sp_address_map *address_map, struct sp_piece piece)
{
    struct sp_piece *last = address_map->pieces.count
                                ? &address_map->pieces.items[address_map->pieces.count - 1]
                                : NULL;
    if (last && last->fragment == piece.fragment && last->old_size == last->new_size &&
        last->copied == last->old_size && last->old_address + last->old_size == piece.old_address) {
        last->copied = last->old_size + piece.copied;
        last->old_size += piece.old_size;
        last->new_size += piece.new_size;
    } else {
        SP_ARRAY_PUSH(&address_map->pieces, piece);
    }
}

/* Cuts the piece of a block after the first byte of each call that grows. */
static void add_pieces(struct sp_rewriter *rewriter, const struct sp_plan *plan,
                       struct sp_piece rest)
{
    uint64_t end = rest.old_address + rest.copied;
    for (const struct sp_slot_call *call;
         (call = sp_plan_slot_call_in(plan, (struct sp_span){rest.old_address, end}));) {
        uint32_t growth = call->growth;
        uint32_t size = (uint32_t)(call->address + 1 - rest.old_address);
        add_piece(&rewriter->address_map,
                  (struct sp_piece){rest.old_address, rest.new_address, size, size + growth, size,
                                    rest.fragment});
        rest = (struct sp_piece){rest.old_address + size, rest.new_address + size + growth,
                                 rest.old_size - size,    rest.new_size - size - growth,
                                 rest.copied - size,      rest.fragment};
    }
    add_piece(&rewriter->address_map, rest);
}

/* A stub has no old bytes, so it counts as the end of the piece before it. */
static void add_stub(struct sp_rewriter *rewriter, const struct sp_plan_block *stub, uint32_t size)
{
    struct sp_address_map *address_map = &rewriter->address_map;
    address_map->pieces.items[address_map->pieces.count - 1].new_size += size;
    SP_ARRAY_PUSH(&rewriter->stubs, (struct sp_placed_stub){stub->new_address, stub->old_address});
}

/* A block that was only padding may still need a jump, which then stands for its first nop. */
static void translate_fragment(struct sp_rewriter *rewriter, uint32_t number)
{
    const struct sp_fragment *fragment = rewriter->fragments.items[number];
    struct sp_plan *plan = &rewriter->plans[fragment->function];
    for (uint32_t position = 0; position < fragment->block_count; position++)
        plan->blocks[fragment->order[position]].new_address += fragment->address;
    for (uint32_t position = 0; position < fragment->block_count; position++) {
        const struct sp_plan_block *block = &plan->blocks[fragment->order[position]];
        uint32_t size = sp_fragment_block_size(fragment, plan, position);
        if (fragment->order[position] >= plan->block_count)
            add_stub(rewriter, block, size);
        else if (size)
            add_pieces(rewriter, plan,
                       (struct sp_piece){block->old_address, block->new_address,
                                         SP_MAX(block->old_size, 1), size, block->body_size,
                                         number});
    }
}

static int compare_fragments(const void *left, const void *right)
{
    return SP_COMPARE((*(struct sp_fragment *const *)left)->address,
                      (*(struct sp_fragment *const *)right)->address);
}

/* Where the compiler aligned loops to twice as much, half of them have the padding to show it. */
static void settle_loop_alignment(struct sp_rewriter *rewriter)
{
    uint8_t most = FUNCTION_ALIGNMENT;
    for (unsigned step = 0; step < 2; step++) {
        if (rewriter->padded_loops[step] > rewriter->aligned_loops[step] / 16)
            most = (uint8_t)(FUNCTION_ALIGNMENT << (step + 1));
    }
    for (size_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        for (uint32_t number = 0; number < plan->block_count; number++)
            plan->blocks[number].alignment = SP_MIN(plan->blocks[number].alignment, most);
    }
}

void sp_rewriter_place(struct sp_rewriter *rewriter)
{
    settle_loop_alignment(rewriter);
    if (rewriter->is_in_place)
        place_in_place(rewriter);
    else
        place_freely(rewriter);
    SP_ARRAY_SORT(&rewriter->fragments, compare_fragments);
    for (uint32_t number = 0; number < rewriter->fragments.count; number++)
        translate_fragment(rewriter, number);
    sp_address_map_finish(&rewriter->address_map);
}
