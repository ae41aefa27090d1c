/* Keeps "rep movs" and "rep stos" out of hot functions.
 *
 * With generic tuning GCC copies and clears by those from about a hundred bytes up to 8 KiB.  They
 * take dozens of cycles to start, and a load cannot take its value from what they are storing.
 * Here a block of a small known size gets plain moves, and any other goes to the C library, which
 * has chosen its method for the processor that it runs on.
 *
 * A call is not always as good as the instructions, so most of this file looks for code that could
 * tell them apart. */
#include "staleprof.h"

namespace staleprof
{

namespace
{

bool defines_function(const char *name)
{
    symtab_node *node = symtab_node::get_for_asmname(get_identifier(name));
    return node && node->definition && !DECL_EXTERNAL(node->decl);
}

/* The C library does not know that it must keep them. */
bool reserves_registers()
{
    return std::count(global_regs, global_regs + FIRST_PSEUDO_REGISTER, 1) ||
           last_option(OPT_ffixed_) || last_option(OPT_fcall_saved_);
}

} // namespace

/* A program's own memcpy() would come to call itself, and a sanitiser's would check what the source
 * has exempted. */
bool unit_refuses_library_copies()
{
    static const bool refuses =
        defines_function("memcpy") || defines_function("memset") || reserves_registers() ||
        (flag_sanitize & (SANITIZE_ADDRESS | SANITIZE_HWADDRESS | SANITIZE_THREAD));
    return refuses;
}

#ifdef TARGET_80387
namespace
{

bool (*target_goes_by_pieces)(unsigned HOST_WIDE_INT, unsigned, by_pieces_operation, bool);

bool goes_by_pieces(unsigned HOST_WIDE_INT size, unsigned alignment, by_pieces_operation operation,
                    bool is_for_speed)
{
    bool is_copy_or_fill =
        operation == MOVE_BY_PIECES || operation == CLEAR_BY_PIECES || operation == SET_BY_PIECES;
    if (target_goes_by_pieces(size, alignment, operation, is_for_speed))
        return true;
    if (!is_for_speed || !is_copy_or_fill)
        return false;
    explain_change(input_location, "this block is copied or filled without rep");
    return size <= most_pieces * STORE_MAX_PIECES;
}

bool has_user_chosen()
{
    return ix86_stringop_alg != no_stringop || ix86_tune_memcpy_strategy ||
           ix86_tune_memset_strategy || TARGET_INLINE_ALL_STRINGOPS ||
           TARGET_INLINE_STRINGOPS_DYNAMICALLY || inlines_string_operations() ||
           ix86_tune != PROCESSOR_GENERIC;
}

/* Such a variable is set some statements before the "asm" that reads it. */
bool has_register_variable()
{
    unsigned number;
    tree variable;
    FOR_EACH_LOCAL_DECL (cfun, number, variable) {
        if (VAR_P(variable) && DECL_HARD_REGISTER(variable))
            return true;
    }
    return false;
}

bool is_in_other_address_space(gimple *, tree base, tree, void *)
{
    return !ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(TREE_TYPE(base)));
}

/* The C library cannot reach those, and GCC crashes where it has no other way. */
bool uses_address_spaces()
{
    basic_block block;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            if (gimple_vuse(gsi_stmt(at)) &&
                walk_stmt_load_store_ops(gsi_stmt(at), nullptr, is_in_other_address_space,
                                         is_in_other_address_space))
                return true;
        }
    }
    return false;
}

/* Code that may not touch vector registers, such as a kernel's, must not gain a call that does.
 * And no handler would catch what a fault within memcpy() throws. */
bool wants_library_copies()
{
    return settings.choose_block_copies && is_hot_for_speed() && TARGET_64BIT && TARGET_SSE2 &&
           has_c_library() && !has_user_chosen() && !cfun->can_throw_non_call_exceptions &&
           !has_register_variable() && !uses_address_spaces();
}

} // namespace

void start_choosing_block_copies()
{
    if (!wants_library_copies())
        return;
    ix86_stringop_alg = libcall;
    target_goes_by_pieces = targetm.use_by_pieces_infrastructure_p;
    targetm.use_by_pieces_infrastructure_p = goes_by_pieces;
}

void stop_choosing_block_copies()
{
    if (!target_goes_by_pieces)
        return;
    ix86_stringop_alg = no_stringop;
    targetm.use_by_pieces_infrastructure_p = target_goes_by_pieces;
    target_goes_by_pieces = nullptr;
}
#else
void start_choosing_block_copies()
{
}

void stop_choosing_block_copies()
{
}
#endif

} // namespace staleprof
