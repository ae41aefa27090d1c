/* Numbers the blocks and calls of a function: describes them as a shape, and tags their statements.
 * Both walks go in the order of GCC's block chain, with the entry block as number 0. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

#define FOR_EACH_NUMBERED_BLOCK(block)                                                             \
    FOR_BB_BETWEEN(block, ENTRY_BLOCK_PTR_FOR_FN(cfun), EXIT_BLOCK_PTR_FOR_FN(cfun), next_bb)

/* A few are enough to find a block that serves many cases. */
const size_t names_per_block = 3;

bool has_location(const gimple *statement)
{
    return !is_gimple_debug(statement) && gimple_code(statement) != GIMPLE_LABEL &&
           LOCATION_LOCUS(gimple_location(statement)) >= RESERVED_LOCATION_COUNT;
}

sp_source_position position_of(const gimple *statement, uint32_t declaration_line)
{
    if (!has_location(statement))
        return {0, 0};
    int32_t line = LOCATION_LINE(gimple_location(statement));
    return {line - static_cast<int32_t>(declaration_line), discriminator_of(statement)};
}

sp_edge_kind kind_of(edge way)
{
    gimple *last =
        way->src->index == ENTRY_BLOCK ? nullptr : gsi_stmt(gsi_last_nondebug_bb(way->src));
    if (last && gimple_code(last) == GIMPLE_GOTO)
        return SP_EDGE_COMPUTED;
    if (way->flags & EDGE_COMPLEX)
        return SP_EDGE_EXCEPTION;
    if (last && gimple_code(last) == GIMPLE_COND)
        return SP_EDGE_CONDITION;
    if (last && gimple_code(last) == GIMPLE_SWITCH)
        return SP_EDGE_CASE;
    return SP_EDGE_PLAIN;
}

uint32_t flags_of(tree declaration)
{
    const char *file = DECL_SOURCE_FILE(declaration);
    uint32_t flags = 0;
    if (!TREE_PUBLIC(declaration))
        flags |= SP_SHAPE_LOCAL;
    else if (DECL_COMDAT(declaration) || DECL_EXTERNAL(declaration))
        flags |= SP_SHAPE_SHARED;
    if (file && main_input_filename && strcmp(file, main_input_filename) != 0)
        flags |= SP_SHAPE_IN_HEADER;
    return flags;
}

/* The name under which the callee has its shape: C++ calls constructors through aliases. */
const char *callee_name(tree callee)
{
    cgraph_node *node = cgraph_node::get(callee);
    return symbol_name(node ? node->ultimate_alias_target()->decl : callee);
}

class shape_builder
{
public:
    shape_builder(source_function &described, sp_arena *owner)
        : source(described), arena(owner), numbers(last_basic_block_for_fn(cfun))
    {
    }

    sp_shape build()
    {
        tree declaration = source.node->decl;
        shape.name = sp_arena_string(arena, symbol_name(declaration));
        shape.file = reproducible_path(DECL_SOURCE_FILE(declaration), arena);
        shape.line = DECL_SOURCE_LINE(declaration);
        shape.flags = flags_of(declaration);
        basic_block block;
        FOR_EACH_NUMBERED_BLOCK (block)
            numbers[block->index] = shape.block_count++;
        shape.blocks = SP_ARENA_NEW(arena, sp_shape_block, shape.block_count);
        FOR_EACH_NUMBERED_BLOCK (block) {
            if (block->index != ENTRY_BLOCK)
                add_statements(block);
            add_edges(block);
        }
        shape.edges = SP_ARENA_COPY(arena, sp_shape_edge, edges.data(), edges.size());
        shape.edge_count = edges.size();
        shape.calls = SP_ARENA_COPY(arena, sp_shape_call, calls.data(), calls.size());
        shape.call_count = calls.size();
        shape.lines = SP_ARENA_COPY(arena, sp_shape_line, lines.data(), lines.size());
        shape.line_count = lines.size();
        if (has_dispatch())
            add_names();
        shape.checksum = sp_shape_checksum(&shape);
        return shape;
    }

private:
    void add_statements(basic_block block)
    {
        sp_shape_block &described = shape.blocks[numbers[block->index]];
        fingerprint_block(block, described);
        const gimple *last_located = nullptr;
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            const gimple *statement = gsi_stmt(at);
            if (has_location(statement) && !gimple_clobber_p(statement)) {
                last_located = statement;
                add_line(statement, numbers[block->index]);
            }
            if (!is_real_call(statement))
                continue;
            tree callee = gimple_call_fndecl(statement);
            calls.push_back({numbers[block->index],
                             callee ? sp_arena_string(arena, callee_name(callee)) : nullptr,
                             position_of(statement, shape.line)});
        }
        if (last_located) {
            described.flags |= SP_BLOCK_HAS_POSITION;
            described.position = position_of(last_located, shape.line);
        }
    }

    void add_line(const gimple *statement, uint32_t block)
    {
        if (!settings.profile_path || gimple_code(statement) == GIMPLE_PREDICT)
            return;
        sp_source_position position = position_of(statement, shape.line);
        if (lines.empty() || lines.back().block != block ||
            lines.back().position.line_offset != position.line_offset)
            lines.push_back({block, position, false});
        lines.back().has_effect |= is_real_call(statement) || gimple_store_p(statement) ||
                                   gimple_code(statement) == GIMPLE_COND ||
                                   gimple_code(statement) == GIMPLE_SWITCH;
    }

    void add_names()
    {
        std::vector<sp_shape_name> names;
        basic_block block;
        FOR_EACH_BB_FN (block, cfun)
            list_block_names(block, names, arena);
        for (sp_shape_name &name : names)
            name.block = numbers[name.block];
        std::sort(names.begin(), names.end(),
                  [](const sp_shape_name &left, const sp_shape_name &right) {
                      return left.block != right.block ? left.block < right.block
                                                       : strcmp(left.text, right.text) < 0;
                  });
        shape.names = SP_ARENA_NEW(arena, sp_shape_name, names.size());
        for (size_t place = 0; place < names.size(); place++) {
            if (place < names_per_block ||
                names[place - names_per_block].block != names[place].block)
                shape.names[shape.name_count++] = names[place];
        }
    }

    void add_edges(basic_block block)
    {
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            if (way->dest->index == EXIT_BLOCK) {
                shape.blocks[numbers[block->index]].flags |= SP_BLOCK_RETURNS;
                continue;
            }
            sp_edge_kind kind = kind_of(way);
            uint32_t label = kind == SP_EDGE_PLAIN ? 0 : fingerprint_edge(way, kind);
            edges.push_back({numbers[block->index], numbers[way->dest->index], label, kind});
            source.edges.push_back(way);
        }
    }

    source_function &source;
    sp_arena *arena;
    std::vector<uint32_t> numbers; /* by GCC's block index */
    std::vector<sp_shape_edge> edges;
    std::vector<sp_shape_call> calls;
    std::vector<sp_shape_line> lines;
    sp_shape shape = {};
};

/* Floating-point and double-word comparisons take two machine branches, and a switch several. */
bool is_compound_branch(const gimple *statement)
{
    if (gimple_code(statement) != GIMPLE_COND)
        return gimple_code(statement) == GIMPLE_SWITCH;
    tree type = TREE_TYPE(gimple_cond_lhs(statement));
    return !(INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type)) || TYPE_PRECISION(type) > POINTER_SIZE;
}

class tagger
{
public:
    explicit tagger(uint64_t function_id)
        : next({function_id, 0, SP_NONE, 0, false, false, false, false, false, 0})
    {
    }

    void tag_block(basic_block block)
    {
        next.block++;
        next.statement = 0;
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
             gsi_next_nondebug(&at))
            tag_statement(gsi_stmt(at));
        edge way;
        edge_iterator ways;
        FOR_EACH_EDGE (way, ways, block->succs) {
            if (locations_shape_code() || single_succ_p(block))
                tag_edge(way);
        }
    }

private:
    void tag_statement(gimple *statement)
    {
        tag carried = next;
        next.statement++;
        if (is_real_call(statement)) {
            carried.call = call_count++;
            carried.is_indirect = !gimple_call_fndecl(statement);
        }
        carried.is_store = is_gimple_assign(statement) && gimple_store_p(statement);
        carried.is_branch = is_ctrl_stmt(statement) && gimple_code(statement) != GIMPLE_RETURN;
        carried.is_compound = is_compound_branch(statement);
        if (has_location(statement) || locations_shape_code())
            relocate_statement(statement, tags.attach(gimple_location(statement), carried));
    }

    /* An arm that only chooses a value leaves nothing but a copy or a jump on its way out. */
    void tag_edge(edge way)
    {
        way->goto_locus = tags.attach(way->goto_locus, next);
        for (gphi_iterator at = gsi_start_nonvirtual_phis(way->dest); !gsi_end_p(at);
             gsi_next_nonvirtual_phi(&at)) {
            next.statement++;
            location_t location = gimple_phi_arg_location(at.phi(), way->dest_idx);
            gimple_phi_arg_set_location(at.phi(), way->dest_idx, tags.attach(location, next));
        }
    }

    tag next;
    uint32_t call_count = 0;
    tag_attacher tags;
};

} // namespace

const char *reproducible_path(const char *path, sp_arena *arena)
{
    if (!path)
        return "";
    const char *remapped = remap_debug_filename(path);
    const char *directory = get_src_pwd();
    size_t length = strlen(directory);
    if (strncmp(remapped, directory, length) == 0 && remapped[length] == '/')
        remapped += length + 1;
    while (strncmp(remapped, "./", 2) == 0)
        remapped += 2;
    return sp_arena_string(arena, remapped);
}

sp_shape describe_function(source_function &source, sp_arena *arena)
{
    return shape_builder(source, arena).build();
}

void tag_function(const source_function &source)
{
    tagger blocks(source.id);
    basic_block block;
    FOR_EACH_BB_FN (block, cfun)
        blocks.tag_block(block);
}

} // namespace staleprof
