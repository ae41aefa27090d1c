/* Keeps functions with tables of label differences in one section.
 *
 * Position-independent interpreters jump through tables of "&&label - &&base".  GCC moves a cold
 * label to another section regardless, and the assembler then cannot subtract.  Such a function is
 * never inlined, so an option of its own protects it, also through LTO. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

tree find_label(tree *expression, int *, void *)
{
    return TREE_CODE(*expression) == LABEL_DECL ? *expression : NULL_TREE;
}

tree note_difference(tree *expression, int *, void *owners)
{
    tree_code code = TREE_CODE(*expression);
    if (code != MINUS_EXPR && code != POINTER_DIFF_EXPR)
        return NULL_TREE;
    tree label = walk_tree(expression, find_label, nullptr, nullptr);
    if (label && DECL_CONTEXT(label))
        sp_index_set(static_cast<sp_index *>(owners), DECL_UID(DECL_CONTEXT(label)), 0);
    return NULL_TREE;
}

/* By DECL_UID, the functions whose labels some variable subtracts. */
sp_index find_owners()
{
    sp_index owners = {};
    varpool_node *variable;
    FOR_EACH_DEFINED_VARIABLE (variable)
        walk_tree(&DECL_INITIAL(variable->decl), note_difference, &owners, nullptr);
    return owners;
}

bool has_label_differences(cgraph_node *node)
{
    if (!DECL_STRUCT_FUNCTION(node->decl)->has_forced_label_in_static)
        return false;
    static const sp_index owners = find_owners();
    return sp_index_find(&owners, DECL_UID(node->decl)) != SP_NONE;
}

} // namespace

void keep_labels_together(cgraph_node *node)
{
    if (!has_label_differences(node))
        return;
    function_options options(node->decl);
    options.values.x_flag_reorder_blocks_and_partition = 0;
    options.give_to(node->decl);
}

} // namespace staleprof
