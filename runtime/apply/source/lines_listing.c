/* Indexes one of today's functions by line. */
#include "apply/source/by_lines.h"
#include "symbol/names.h"

/* A shape out of a probe map knows the positions of its calls and of its blocks' ends only. */
static void find_spots(struct sp_listing *listing)
{
    const struct sp_shape *shape = listing->shape;
    listing->spots = shape->lines;
    listing->spot_count = shape->line_count;
    if (shape->line_count)
        return;
    struct sp_shape_line *spots = SP_ARENA_NEW(&listing->arena, struct sp_shape_line,
                                               (size_t)shape->block_count + shape->call_count);
    for (uint32_t block = 0, call = 0; block < shape->block_count; block++) {
        for (; call < shape->call_count && shape->calls[call].block == block; call++)
            spots[listing->spot_count++] =
                (struct sp_shape_line){block, shape->calls[call].position, true};
        if (shape->blocks[block].flags & SP_BLOCK_HAS_POSITION)
            spots[listing->spot_count++] =
                (struct sp_shape_line){block, shape->blocks[block].position, false};
    }
    listing->spots = spots;
}

static int compare_lines(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_listing_line *)left)->offset,
                      ((const struct sp_listing_line *)right)->offset);
}

static void share_line(void *sum_item, const void *item)
{
    struct sp_listing_line *sum = sum_item;
    const struct sp_listing_line *line = item;
    sum->spot_count++;
    sum->is_shared |= sum->first_block != line->first_block;
    sum->first_block = SP_MIN(sum->first_block, line->first_block);
}

static void count_key(struct sp_index *index, uint64_t key)
{
    sp_index_set(index, key, sp_index_intern(index, key, 0) + 1);
}

static void list_lines(struct sp_listing *listing)
{
    listing->lines = SP_ARENA_NEW(&listing->arena, struct sp_listing_line, listing->spot_count);
    for (uint32_t number = 0; number < listing->spot_count; number++) {
        const struct sp_shape_line *spot = &listing->spots[number];
        uint32_t offset = sp_line_offset(listing->forest, spot->position);
        listing->lines[number] =
            (struct sp_listing_line){.offset = offset, .first_block = spot->block, .spot_count = 1};
        count_key(&listing->positions, sp_line_key(offset, spot->position.discriminator));
    }
    listing->line_count = (uint32_t)sp_array_combine(
        listing->lines, listing->spot_count, sizeof *listing->lines, compare_lines, share_line);
    for (uint32_t number = 0; number < listing->line_count; number++)
        sp_index_set(&listing->line_numbers, listing->lines[number].offset, number);
}

static void list_calls(struct sp_listing *listing)
{
    const struct sp_shape *shape = listing->shape;
    listing->callees = SP_ARENA_NEW(&listing->arena, uint64_t, shape->call_count);
    for (uint32_t number = 0; number < shape->call_count; number++) {
        const struct sp_shape_call *call = &shape->calls[number];
        if (call->callee)
            listing->callees[number] = sp_symbol_base_hash(
                sp_forest_spelling(listing->forest, call->callee, &listing->arena));
        count_key(&listing->calls, sp_line_key(sp_line_offset(listing->forest, call->position),
                                               listing->callees[number]));
    }
}

void sp_listing_init(struct sp_listing *listing, const struct sp_shape *shape,
                     const struct sp_line_forest *forest)
{
    *listing = (struct sp_listing){.shape = shape, .forest = forest};
    find_spots(listing);
    list_lines(listing);
    list_calls(listing);
}

/* Prologue and epilogue are on lines without statements, but within the function. */
bool sp_listing_places(const struct sp_listing *listing, struct sp_source_position position)
{
    uint32_t offset = sp_index_find(&listing->alignment, sp_line_offset(listing->forest, position));
    if (offset == SP_NONE || !listing->line_count)
        return false;
    return sp_index_find(&listing->line_numbers, offset) != SP_NONE ||
           offset < listing->lines[0].offset ||
           offset == listing->lines[listing->line_count - 1].offset + 1;
}

void sp_listing_destroy(struct sp_listing *listing)
{
    sp_index_destroy(&listing->line_numbers);
    sp_index_destroy(&listing->positions);
    sp_index_destroy(&listing->calls);
    sp_index_destroy(&listing->alignment);
    sp_arena_destroy(&listing->arena);
}
