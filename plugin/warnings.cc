/* Keeps a profile from breaking a build that has -Werror.
 *
 * What the optimisers warn of depends on what was inlined, unrolled and threaded, and so on the
 * profile.  From the moment that a unit has counts, no warning is an error. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* These are not given at all: no one can mend a warning that only some profiles raise. */
const char *const unstable_warnings[] = {
    "Waggressive-loop-optimizations",
    "Walloc-size-larger-than=",
    "Walloc-zero",
    "Warray-bounds",
    "Warray-bounds=",
    "Wdangling-pointer=",
    "Wdisabled-optimization",
    "Wformat-truncation=",
    "Wfree-nonheap-object",
    "Winline",
    "Wmaybe-uninitialized",
    "Wmismatched-dealloc",
    "Wmismatched-new-delete",
    "Wnonnull",
    "Wnull-dereference",
    "Wopenmp-simd",
    "Wrestrict",
    "Wreturn-local-addr",
    "Wstrict-overflow=",
    "Wstringop-truncation",
    "Wsuggest-attribute=cold",
    "Wuninitialized",
    "Wuse-after-free=",
};

/* Nor are these, unless the program asks to hear of overflows by _FORTIFY_SOURCE. */
const char *const overflow_warnings[] = {
    "Wformat-overflow=",
    "Wstringop-overflow=",
    "Wstringop-overread",
};

void silence(const char *name)
{
    size_t option = find_opt(name, CL_COMMON | CL_LANG_ALL);
    if (option >= cl_options_count || strcmp(cl_options[option].opt_text + 1, name) != 0)
        return;
    void *value = option_flag_var(option, &global_options);
    if (value && cl_options[option].cl_byte_size)
        *static_cast<HOST_WIDE_INT *>(value) = HOST_WIDE_INT_M1; /* no limit */
    else if (value)
        *static_cast<int *>(value) = 0;
}

/* By the calls of checking functions, since the macro is gone at link time. */
bool is_fortified()
{
    cgraph_node *node;
    FOR_EACH_FUNCTION (node) {
        const char *name = DECL_NAME(node->decl) ? IDENTIFIER_POINTER(DECL_NAME(node->decl)) : "";
        if (strncmp(name, "__", 2) == 0 && strstr(name, "_chk"))
            return true;
    }
    return false;
}

} // namespace

void soften_warnings()
{
    stop_treating_warnings_as_errors();
    for (const char *name : unstable_warnings)
        silence(name);
    if (is_fortified())
        return;
    for (const char *name : overflow_warnings)
        silence(name);
}

} // namespace staleprof
