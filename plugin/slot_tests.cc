/* Makes the test before an inlined exported function one that binds no name.
 *
 * GCC's test takes the function's address from the GOT, which the dynamic linker must then fill on
 * loading.  A call through the PLT is bound when it first runs, and a program can tell.  So the
 * test reads the PLT's own slot instead, and fails until a real call has bound that to this body:
 *
 *     if (*(void **)((char *)&record + record.distance) == &get.localalias)
 *         ... the body of get() ...
 *     else
 *         fill_record(), get();
 *
 * No relocation names that slot, so it is looked up once at run time; see slot_finder_x86_64.h.  A
 * record starts as zeros, and so is its own slot, which fails the test.  It holds a distance and
 * not a pointer so that it is valid even before its file is relocated. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* The call graph keeps the declarations alive. */
struct watched_function {
    const char *name;
    const char *body;
    tree record;
    tree filler;
};

std::vector<watched_function> watched;

/* Other names may need quoting, or have a version. */
bool has_ordinary_name(tree declaration)
{
    const char *name = symbol_name(declaration);
    return std::all_of(name, name + strlen(name),
                       [](char letter) { return ISIDNUM(letter) || letter == '.'; });
}

/* Of something that write_slot_finders() defines. */
tree declare(tree_code kind, const char *role, tree type)
{
    char *text = sp_memory_format("__staleprof_%s_%zu", role, watched.size());
    tree name = get_identifier(text);
    free(text);
    tree declaration = build_decl(BUILTINS_LOCATION, kind, name, type);
    SET_DECL_ASSEMBLER_NAME(declaration, name);
    TREE_PUBLIC(declaration) = 1;
    TREE_ADDRESSABLE(declaration) = 1;
    DECL_EXTERNAL(declaration) = 1;
    DECL_ARTIFICIAL(declaration) = 1;
    DECL_IGNORED_P(declaration) = 1;
    DECL_VISIBILITY(declaration) = VISIBILITY_HIDDEN;
    DECL_VISIBILITY_SPECIFIED(declaration) = 1;
    return declaration;
}

watched_function watch(tree callee, tree body)
{
    for (const watched_function &known : watched) {
        if (strcmp(known.name, symbol_name(callee)) == 0 &&
            strcmp(known.body, symbol_name(body)) == 0)
            return known;
    }
    tree record = declare(VAR_DECL, "record", pointer_sized_int_node);
    tree filler = declare(FUNCTION_DECL, "fill", build_function_type_list(void_type_node, nullptr));
    TREE_NOTHROW(filler) = 1;
    DECL_ATTRIBUTES(filler) = build_tree_list(get_identifier("leaf"), NULL_TREE);
    varpool_node::get_create(record);
    cgraph_node::get_create(filler);
    watched.push_back({xstrdup(symbol_name(callee)), xstrdup(symbol_name(body)), record, filler});
    return watched.back();
}

/* The sum is one of integers, since it leads out of the record. */
tree read_slot(gimple_seq *code, tree record)
{
    tree word = TREE_TYPE(record);
    tree distance = make_ssa_name(word);
    gimple_seq_add_stmt(code, gimple_build_assign(distance, record));
    tree start = gimple_convert(code, word, build_fold_addr_expr(record));
    tree sum = gimple_build(code, PLUS_EXPR, word, start, distance);
    tree any_pointer = build_pointer_type_for_mode(ptr_type_node, ptr_mode, true);
    tree slot = build_simple_mem_ref(gimple_convert(code, any_pointer, sum));
    TREE_THIS_NOTRAP(slot) = 1;
    tree target = make_ssa_name(ptr_type_node);
    gimple_seq_add_stmt(code, gimple_build_assign(target, slot));
    return target;
}

void test_slot(gcond *test, const watched_function &callee)
{
    gimple_seq code = nullptr;
    gimple_cond_set_rhs(test, read_slot(&code, callee.record));
    gimple_stmt_iterator at = gsi_for_stmt(test);
    gsi_insert_seq_before(&at, code, GSI_SAME_STMT);
    edge hit, miss;
    extract_true_false_edges_from_block(gimple_bb(test), &hit, &miss);
    gsi_insert_on_edge(miss, gimple_build_call(callee.filler, 0));
}

bool is_copy(const gimple *statement)
{
    return gimple_assign_single_p(statement) || gimple_assign_cast_p(statement);
}

/* The defined function whose address an operand of one of GCC's tests holds, or null. */
tree function_in(tree operand)
{
    if (!is_guard_temporary(operand))
        return NULL_TREE;
    while (TREE_CODE(operand) == SSA_NAME && is_copy(SSA_NAME_DEF_STMT(operand)))
        operand = gimple_assign_rhs1(SSA_NAME_DEF_STMT(operand));
    tree object = TREE_CODE(operand) == ADDR_EXPR ? TREE_OPERAND(operand, 0) : NULL_TREE;
    cgraph_node *node =
        object && TREE_CODE(object) == FUNCTION_DECL ? cgraph_node::get(object) : nullptr;
    return node && (node->definition || node->in_other_partition) ? object : NULL_TREE;
}

/* Under LTO, the link may have other options than those that chose the call. */
bool replace_test(gcond *test)
{
    tree body = function_in(gimple_cond_lhs(test));
    tree callee = function_in(gimple_cond_rhs(test));
    if (!body || !callee || !targetm.binds_local_p(body) || is_bound_on_loading(callee))
        return false;
    if (can_test_slot(callee) && has_ordinary_name(body))
        test_slot(test, watch(callee, body));
    else
        gimple_cond_make_false(test);
    update_stmt(test);
    return true;
}

} // namespace

bool is_bound_on_loading(tree callee)
{
    bool avoids_plt = !flag_plt || lookup_attribute("noplt", DECL_ATTRIBUTES(callee));
    return targetm.binds_local_p(callee) || (flag_pic && honours_no_plt && avoids_plt);
}

/* Freestanding code may have no place for data, and gold wants a split stack's prologue in every
 * function that names another. */
bool can_test_slot(tree callee)
{
    return slot_finder() && has_c_library() && !flag_split_stack && has_ordinary_name(callee);
}

void test_slots()
{
    if (!may_have_our_guards())
        return;
    bool is_changed = false;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        gcond *test = safe_dyn_cast<gcond *>(gsi_stmt(gsi_last_bb(block)));
        if (test && gimple_cond_code(test) == EQ_EXPR)
            is_changed |= replace_test(test);
    }
    if (!is_changed)
        return;
    gsi_commit_edge_inserts();
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa_only_virtuals);
    cgraph_edge::rebuild_edges();
}

void write_slot_finders()
{
    if (watched.empty())
        return;
    if (writes_intel_syntax())
        fputs("\t.att_syntax\n", asm_out_file);
    fputs(slot_finder(), asm_out_file);
    for (const watched_function &callee : watched)
        fprintf(asm_out_file, "\tstaleprof_watch %s, %s, %s, %s\n", symbol_name(callee.record),
                symbol_name(callee.filler), callee.name, callee.body);
    if (writes_intel_syntax())
        fputs("\t.intel_syntax noprefix\n", asm_out_file);
}

} // namespace staleprof
