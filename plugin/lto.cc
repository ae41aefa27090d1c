/* Carries tags through link-time optimisation.
 *
 * LTO writes a location as file, line and column, which loses the tag.  Borrowing the column would
 * damage debug info wherever the plugin is missing from the link.  Instead, just before a body is
 * written, its tags are listed in the order of a walk over it, and the list is hung on an unused
 * local variable, which travels with the body.  When the body is read for code generation, the
 * same walk attaches them again.  Without the plugin, GCC drops the variable like any unused one.
 */
#include "staleprof.h"

namespace staleprof
{
namespace
{

const char parcel_name[] = "staleprof tags";

/* Objects may outlive the plugin that made them; a parcel of another version is ignored. */
const uint8_t parcel_version = 1;

enum tag_flag {
    IS_INDIRECT = 1,
    IS_STORE = 2,
    IS_BRANCH = 4,
    IS_COMPOUND = 8,
    IS_CALL = 16,
    IS_COLD = 32,
    HAS_ADVICE = 64
};

/* Where a location is kept.  A statement's must be changed through relocate_statement(). */
struct slot {
    location_t *location;
    gimple *statement;
};

void list_scopes(location_t location, hash_set<tree> &seen, std::vector<slot> &slots)
{
    for (tree scope = LOCATION_BLOCK(location);
         scope && TREE_CODE(scope) == BLOCK && !seen.add(scope);
         scope = BLOCK_SUPERCONTEXT(scope)) {
        if (inlined_function_outer_scope_p(scope))
            slots.push_back({&BLOCK_SOURCE_LOCATION(scope), nullptr});
    }
}

/* Streaming drops debug statements and virtual PHIs, and reorders the edges into a block. */
std::vector<slot> list_slots()
{
    std::vector<slot> slots;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
             gsi_next_nondebug(&at))
            slots.push_back({gimple_location_ptr(gsi_stmt(at)), gsi_stmt(at)});
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            slots.push_back({&way->goto_locus, nullptr});
            for (gphi_iterator at = gsi_start_nonvirtual_phis(way->dest); !gsi_end_p(at);
                 gsi_next_nonvirtual_phi(&at))
                slots.push_back({&gimple_phi_arg(at.phi(), way->dest_idx)->locus, nullptr});
        }
    }
    hash_set<tree> seen;
    for (size_t number = 0, count = slots.size(); number < count; number++)
        list_scopes(*slots[number].location, seen, slots);
    return slots;
}

void write_tag(sp_buffer *output, const tag &carried, uint64_t &last_id)
{
    unsigned flags = (carried.is_indirect ? IS_INDIRECT : 0) | (carried.is_store ? IS_STORE : 0) |
                     (carried.is_branch ? IS_BRANCH : 0) | (carried.is_compound ? IS_COMPOUND : 0) |
                     (carried.call != SP_NONE ? IS_CALL : 0) | (carried.is_cold ? IS_COLD : 0) |
                     (carried.advice ? HAS_ADVICE : 0);
    sp_buffer_u8(output, flags);
    sp_buffer_sleb(output, carried.function_id - last_id);
    sp_buffer_uleb(output, carried.block);
    sp_buffer_uleb(output, carried.statement);
    if (flags & IS_CALL)
        sp_buffer_uleb(output, carried.call);
    if (flags & HAS_ADVICE)
        sp_buffer_u8(output, carried.advice);
    last_id = carried.function_id;
}

tag read_tag(sp_cursor *input, uint64_t &last_id)
{
    unsigned flags = sp_cursor_u8(input);
    tag carried = {};
    carried.function_id = last_id += sp_cursor_sleb(input);
    carried.block = sp_cursor_index(input, SP_NONE);
    carried.statement = sp_cursor_index(input, SP_NONE);
    carried.call = flags & IS_CALL ? sp_cursor_index(input, SP_NONE) : SP_NONE;
    carried.advice = flags & HAS_ADVICE ? sp_cursor_u8(input) : 0;
    carried.is_indirect = flags & IS_INDIRECT;
    carried.is_store = flags & IS_STORE;
    carried.is_branch = flags & IS_BRANCH;
    carried.is_compound = flags & IS_COMPOUND;
    carried.is_cold = flags & IS_COLD;
    return carried;
}

void write_parcel(sp_buffer *parcel)
{
    std::vector<slot> slots = list_slots();
    std::vector<uint64_t> functions;
    uint64_t last_id = 0;
    sp_buffer_u8(parcel, parcel_version);
    sp_buffer_uleb(parcel, slots.size());
    for (const slot &place : slots) {
        const tag *carried = tag_of(*place.location);
        sp_buffer_u8(parcel, carried != nullptr);
        if (!carried)
            continue;
        functions.push_back(carried->function_id);
        write_tag(parcel, *carried, last_id);
    }
    std::sort(functions.begin(), functions.end());
    functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
    for (uint64_t function_id : functions)
        sp_inlining_write(&inlining_table(), function_id, parcel);
}

void read_parcel(sp_cursor *parcel)
{
    std::vector<slot> slots = list_slots();
    if (sp_cursor_u8(parcel) != parcel_version || sp_cursor_uleb(parcel) != slots.size())
        return;
    tag_attacher tags;
    uint64_t last_id = 0;
    for (const slot &place : slots) {
        if (!sp_cursor_u8(parcel))
            continue;
        tag carried = read_tag(parcel, last_id);
        if (parcel->failure)
            return;
        location_t tagged = tags.attach(*place.location, carried);
        if (place.statement)
            relocate_statement(place.statement, tagged);
        else
            *place.location = tagged;
    }
    sp_inlining_read(&inlining_table(), parcel);
}

/* Removes the variable that holds a function's parcel, and returns the parcel or null. */
tree take_parcel(function *body)
{
    if (vec_safe_is_empty(body->local_decls))
        return NULL_TREE;
    tree attribute = lookup_attribute(parcel_name, DECL_ATTRIBUTES(body->local_decls->last()));
    if (!attribute)
        return NULL_TREE;
    body->local_decls->pop();
    return TREE_VALUE(attribute);
}

function *streamed_body(cgraph_node *node)
{
    function *body = DECL_STRUCT_FUNCTION(node->decl);
    return body && body->cfg ? body : nullptr;
}

} // namespace

void pack_tags_for_streaming()
{
    if (in_lto_p)
        return;
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        if (!streamed_body(node))
            continue;
        function_scope scope(node);
        take_parcel(cfun); /* offloading streams a body twice */
        sp_buffer parcel = {};
        write_parcel(&parcel);
        tree holder = build_decl(UNKNOWN_LOCATION, VAR_DECL, NULL_TREE, char_type_node);
        DECL_CONTEXT(holder) = node->decl;
        DECL_ARTIFICIAL(holder) = 1;
        DECL_IGNORED_P(holder) = 1;
        tree bytes = build_string(parcel.size, reinterpret_cast<const char *>(parcel.bytes));
        DECL_ATTRIBUTES(holder) = build_tree_list(get_identifier(parcel_name), bytes);
        add_local_decl(cfun, holder);
        sp_buffer_destroy(&parcel);
    }
}

/* A fat object is compiled on after it has been streamed. */
void drop_packed_tags()
{
    if (in_lto_p)
        return;
    cgraph_node *node;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        if (function *body = streamed_body(node))
            take_parcel(body);
    }
}

void unpack_streamed_tags()
{
    /* These only pass the body on, parcel and all. */
    if (flag_wpa || flag_incremental_link == INCREMENTAL_LINK_LTO)
        return;
    if (tree bytes = take_parcel(cfun)) {
        sp_cursor parcel =
            sp_cursor_make(TREE_STRING_POINTER(bytes), TREE_STRING_LENGTH(bytes), parcel_name);
        read_parcel(&parcel);
    }
}

} // namespace staleprof
