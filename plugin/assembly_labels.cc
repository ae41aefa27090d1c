/* Keeps a profile from copying an "asm" that defines a label.
 *
 *     asm("patch_site: nop");
 *
 * GCC is free to copy that, and the assembler then refuses the second label.  But such code builds
 * as long as GCC sees no reason to, and a new profile must not be that reason.  So the function
 * gets none of the profile's options, and its body stays in one place. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* A name with "%=" or an operand in it may differ in each copy, so it is not taken for one. */
bool is_in_name(char letter)
{
    return ISIDNUM(letter) || letter == '.' || letter == '$';
}

bool starts_with_unique_label(const char *line)
{
    for (;;) {
        const char *name = line + strspn(line, " \t");
        const char *end = name;
        while (is_in_name(*end))
            end++;
        const char *after = end + strspn(end, " \t");
        if (*after != ':')
            return false;
        /* A number may be defined again. */
        if (name + strspn(name, "0123456789") < end)
            return true;
        line = after + 1;
    }
}

/* Text with ".ifndef", such as that of SystemTap's probes, was written to be repeated. */
bool has_unique_label(const char *text)
{
    if (strstr(text, ".ifndef"))
        return false;
    for (const char *line = text; *line; line += strspn(line, "\n;")) {
        if (starts_with_unique_label(line))
            return true;
        line += strcspn(line, "\n;");
    }
    return false;
}

/* Inlining then moves the body, and its operands may need the constants that the call brings. */
bool has_sole_caller(cgraph_node *node)
{
    return node->callers && !node->callers->next_caller && !node->has_aliases_p() &&
           node->can_remove_if_no_direct_calls_p();
}

} // namespace

bool defines_label(tree declaration)
{
    basic_block block;
    FOR_EACH_BB_FN (block, DECL_STRUCT_FUNCTION(declaration)) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            auto *assembly = dyn_cast<gasm *>(gsi_stmt(at));
            if (assembly && has_unique_label(gimple_asm_string(assembly)))
                return true;
        }
    }
    return false;
}

void keep_labels_unique(cgraph_node *node)
{
    if (!defines_label(node->decl))
        return;
    hash_set<cgraph_node *> passed;
    while (has_sole_caller(node) && !passed.add(node))
        node = node->callers->caller;
    if (!DECL_DISREGARD_INLINE_LIMITS(node->decl))
        forbid_copies(node);
}

} // namespace staleprof
