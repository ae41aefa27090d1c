/* Carries a tag through all of GCC's optimisations without changing any.
 *
 * Every pass takes care to keep source locations, and none decides anything by them.  So each
 * statement gets a location of its own: the only token of an imaginary macro, expanded at the
 * original location.  It has the same file, line and column, so debug info and diagnostics stay
 * the same, and a table on the side says which statement it stands for. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

std::vector<tag> tags;
sp_index tag_by_location;

location_t add_token(line_map_macro *macro, unsigned number, location_t original)
{
    macro->macro_locations[2 * number] = original;
    /* A macro that was defined here is left out of the notes under a diagnostic. */
    macro->macro_locations[2 * number + 1] = BUILTINS_LOCATION;
    return macro->start_location + number;
}

bool is_reserved(location_t location)
{
    return location < RESERVED_LOCATION_COUNT;
}

location_t make_tagged_location(location_t original, const tag &carried)
{
    location_t caret = get_pure_location(original);
    if (is_reserved(caret))
        return original;
    /* A diagnostic underlines a range only if its ends belong to the same macro as the caret. */
    enum {
        CARET,
        START,
        FINISH,
        TOKEN_COUNT
    };
    source_range range = get_range_from_loc(line_table, original);
    auto *macro =
        const_cast<line_map_macro *>(linemap_enter_macro(line_table, nullptr, caret, TOKEN_COUNT));
    if (!macro)
        return original;
    location_t fresh = add_token(macro, CARET, caret);
    location_t start = add_token(macro, START, is_reserved(range.m_start) ? caret : range.m_start);
    location_t finish =
        add_token(macro, FINISH, is_reserved(range.m_finish) ? caret : range.m_finish);
    sp_index_set(&tag_by_location, fresh, tags.size());
    tags.push_back(carried);
    if (range.m_start != caret || range.m_finish != caret)
        fresh = make_location(fresh, start, finish);
    tree scope = LOCATION_BLOCK(original);
    return copy_discriminator(scope ? set_block(fresh, scope) : fresh, original);
}

} // namespace

tag_attacher::~tag_attacher()
{
    sp_index_destroy(&earlier_numbers);
}

/* Where locations shape the code, those that were equal must stay equal, so the first tag serves
 * them all. */
location_t tag_attacher::attach(location_t original, const tag &carried)
{
    if (!locations_shape_code())
        return make_tagged_location(original, carried);
    uint32_t number = sp_index_intern(&earlier_numbers, LOCATION_LOCUS(original), earlier.size());
    if (number == earlier.size())
        earlier.push_back(make_tagged_location(original, carried));
    return copy_discriminator(set_block(earlier[number], LOCATION_BLOCK(original)), original);
}

const tag *tag_of(location_t location)
{
    uint32_t number = sp_index_find(&tag_by_location, LOCATION_LOCUS(location));
    return number == SP_NONE ? nullptr : &tags[number];
}

/* The functions of a unit are tagged in the order of their ids. */
void mark_tags(uint64_t function_id, const bool *is_cold, const uint8_t *advice)
{
    unsigned wanted =
        (settings.choose_moves ? SP_ADVICE_MOVE | SP_ADVICE_SEARCH | SP_ADVICE_BRANCH : 0) |
        (settings.use_trip_counts ? SP_ADVICE_SHORT_LOOP : 0);
    auto at = std::partition_point(tags.begin(), tags.end(), [function_id](const tag &carried) {
        return carried.function_id < function_id;
    });
    for (; at != tags.end() && at->function_id == function_id; ++at) {
        at->is_cold = is_cold[at->block];
        at->advice = advice[at->block] & wanted;
    }
}

bool is_in_cold_block(location_t location)
{
    const tag *carried = tag_of(location);
    for (tree scope = LOCATION_BLOCK(location);
         !(carried && carried->is_cold) && scope && TREE_CODE(scope) == BLOCK;
         scope = BLOCK_SUPERCONTEXT(scope))
        carried = tag_of(BLOCK_SOURCE_LOCATION(scope));
    return carried && carried->is_cold;
}

/* A scope without a call probe is passed over: it is a ".part" inlined back into its function, or
 * a wrapper of GCC's own making. */
void list_inline_frames(location_t location, std::vector<sp_frame> &frames)
{
    frames.clear();
    for (tree scope = LOCATION_BLOCK(location);
         scope && TREE_CODE(scope) == BLOCK && frames.size() < SP_MAP_DEPTH_LIMIT;
         scope = BLOCK_SUPERCONTEXT(scope)) {
        const tag *site =
            inlined_function_outer_scope_p(scope) ? tag_of(BLOCK_SOURCE_LOCATION(scope)) : nullptr;
        if (site && site->call != SP_NONE)
            frames.push_back({site->function_id, site->call});
    }
}

} // namespace staleprof
