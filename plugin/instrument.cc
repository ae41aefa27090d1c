/* The argument "exact": counts every edge of the shapes, to give the truth that sampling and
 * matching are scored against.  probemap/counters.h says where the counts go. */
#include "staleprof.h"

#include <sys/mman.h>

namespace staleprof
{
namespace
{

/* A program may run with larger pages than the compiler does. */
size_t largest_page_size()
{
#ifdef GCC_AARCH64_H
    return 64 << 10;
#else
    return getpagesize();
#endif
}

tree make_counters(size_t size)
{
    tree element = build_qualified_type(uint64_type_node, TYPE_QUAL_VOLATILE);
    tree type = build_array_type_nelts(element, size / sizeof(uint64_t));
    tree counters =
        build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier("staleprof.counters"), type);
    TREE_STATIC(counters) = 1;
    TREE_ADDRESSABLE(counters) = 1;
    TREE_THIS_VOLATILE(counters) = 1;
    DECL_ARTIFICIAL(counters) = 1;
    DECL_IGNORED_P(counters) = 1;
    DECL_USER_ALIGN(counters) = 1;
    SET_DECL_ALIGN(counters, largest_page_size() * BITS_PER_UNIT);
    varpool_node::finalize_decl(counters);
    return counters;
}

tree counter_at(tree counters, size_t number)
{
    tree counter = build4(ARRAY_REF, TREE_TYPE(TREE_TYPE(counters)), counters, size_int(number),
                          NULL_TREE, NULL_TREE);
    TREE_THIS_VOLATILE(counter) = 1;
    return counter;
}

void count_edge(edge way, tree counters, size_t number)
{
    tree one = build_one_cst(uint64_type_node);
    if (flag_profile_update != PROFILE_UPDATE_SINGLE) {
        tree add = builtin_decl_explicit(BUILT_IN_ATOMIC_FETCH_ADD_8);
        tree order = build_int_cst(integer_type_node, MEMMODEL_RELAXED);
        tree address = build_fold_addr_expr(counter_at(counters, number));
        gsi_insert_on_edge(way, gimple_build_call(add, 3, address, one, order));
        return;
    }
    tree before = make_ssa_name(uint64_type_node);
    tree after = make_ssa_name(uint64_type_node);
    gsi_insert_on_edge(way, gimple_build_assign(before, counter_at(counters, number)));
    gsi_insert_on_edge(way, gimple_build_assign(after, PLUS_EXPR, before, one));
    gsi_insert_on_edge(way, gimple_build_assign(counter_at(counters, number), after));
}

void count_function(const source_function &source, tree counters, size_t first)
{
    function_scope scope(source.node);
    for (size_t number = 0; number < source.edges.size(); number++) {
        if (!(source.edges[number]->flags & EDGE_COMPLEX))
            count_edge(source.edges[number], counters, first + number);
    }
    gsi_commit_edge_inserts();
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa_only_virtuals);
    free_dominance_info(CDI_DOMINATORS);
    cgraph_edge::rebuild_edges();
}

tree call_library(const char *name, tree result, std::vector<tree> arguments)
{
    std::vector<tree> types;
    types.reserve(arguments.size());
    for (tree argument : arguments)
        types.push_back(TREE_TYPE(argument));
    tree callee =
        build_fn_decl(name, build_function_type_array(result, types.size(), types.data()));
    return build_call_expr_loc_array(BUILTINS_LOCATION, callee, arguments.size(), arguments.data());
}

tree text(const char *value)
{
    return build_string_literal(strlen(value) + 1, value);
}

tree number(int value)
{
    return build_int_cst(integer_type_node, value);
}

tree compare(tree_code code, tree value, long constant)
{
    return build2(code, boolean_type_node, value, build_int_cst(TREE_TYPE(value), constant));
}

tree either(tree first, tree second)
{
    return build2(TRUTH_ORIF_EXPR, boolean_type_node, first, second);
}

tree complaint()
{
    const char line[] = "staleprof: exact counts are lost; set " SP_COUNTERS_DIRECTORY_VARIABLE
                        " to a directory that can be written, or whose parent can\n";
    return call_library("write", long_integer_type_node,
                        {number(STDERR_FILENO), text(line), size_int(strlen(line))});
}

/* Like the sampler, this makes the directory if its parent exists.  It leaves errno as it was. */
tree map_counters(tree path, const char *name, tree counters, size_t size)
{
    tree error_place =
        save_expr(call_library("__errno_location", build_pointer_type(integer_type_node), {}));
    tree earlier_error = save_expr(build_simple_mem_ref(error_place));
    tree directory = save_expr(call_library("open", integer_type_node, {path, number(O_RDONLY)}));
    tree file =
        save_expr(call_library("openat", integer_type_node,
                               {directory, text(name), number(O_RDWR | O_CREAT), number(0666)}));
    tree length = build_int_cst(long_integer_type_node, size);
    tree resizing = call_library("ftruncate", integer_type_node, {file, length});
    tree address = fold_convert(ptr_type_node, build_fold_addr_expr(counters));
    tree mapping = call_library("mmap", ptr_type_node,
                                {address, length, number(PROT_READ | PROT_WRITE),
                                 number(MAP_SHARED | MAP_FIXED), file,
                                 build_zero_cst(long_integer_type_node)});
    tree has_failed = either(compare(NE_EXPR, resizing, 0), compare(EQ_EXPR, mapping, -1));
    tree steps = NULL_TREE;
    for (tree step :
         {earlier_error, call_library("mkdir", integer_type_node, {path, number(0700)}), file,
          build3(COND_EXPR, void_type_node, has_failed, complaint(), NULL_TREE),
          call_library("close", integer_type_node, {file}),
          call_library("close", integer_type_node, {directory}),
          build2(MODIFY_EXPR, integer_type_node, build_simple_mem_ref(error_place), earlier_error)})
        append_to_statement_list(step, &steps);
    return steps;
}

/* Outside a recording the variable is not set, or empty, and the counts are not kept. */
void map_counters_at_start(tree counters, size_t size, uint64_t unit_id)
{
    char *name = sp_memory_format(SP_COUNTERS_FILE_NAME, static_cast<unsigned long long>(unit_id));
    tree path = save_expr(call_library("getenv", build_pointer_type(char_type_node),
                                       {text(SP_COUNTERS_DIRECTORY_VARIABLE)}));
    tree is_idle =
        either(compare(EQ_EXPR, path, 0), compare(EQ_EXPR, build_simple_mem_ref(path), 0));
    tree body = build3(COND_EXPR, void_type_node, is_idle, NULL_TREE,
                       map_counters(path, name, counters, size));
    cgraph_build_static_cdtor('I', body, MAX_RESERVED_INIT_PRIORITY - 1);
    free(name);
}

} // namespace

void count_edges_exactly(std::vector<source_function> &sources, uint64_t unit_id)
{
    size_t edge_count = 0;
    for (const source_function &source : sources)
        edge_count += source.edges.size();
    if (!edge_count)
        return;
    size_t size = ROUND_UP(edge_count * sizeof(uint64_t), largest_page_size());
    tree counters = make_counters(size);
    size_t first = 0;
    for (const source_function &source : sources) {
        count_function(source, counters, first);
        first += source.edges.size();
    }
    map_counters_at_start(counters, size, unit_id);
}

} // namespace staleprof
