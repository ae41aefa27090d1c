/* Keeps "rep movs" and "rep stos" out of hot functions.
 *
 * With generic tuning GCC copies and clears by those from about a hundred bytes up to 8 KiB.  They
 * take dozens of cycles to start, and a load cannot take its value from what they are storing.
 * Here a block of a small known size gets plain moves, and any other goes to the C library, which
 * has chosen its method for the processor that it runs on. */
#include "staleprof.h"

namespace staleprof
{

#ifdef TARGET_80387
namespace
{

bool (*target_goes_by_pieces)(unsigned HOST_WIDE_INT, unsigned, by_pieces_operation, bool);

bool goes_by_pieces(unsigned HOST_WIDE_INT size, unsigned alignment, by_pieces_operation operation,
                    bool is_for_speed)
{
    bool is_copy_or_fill =
        operation == MOVE_BY_PIECES || operation == CLEAR_BY_PIECES || operation == SET_BY_PIECES;
    return (is_for_speed && is_copy_or_fill && size <= most_pieces * STORE_MAX_PIECES) ||
           target_goes_by_pieces(size, alignment, operation, is_for_speed);
}

bool has_user_chosen()
{
    return ix86_stringop_alg != no_stringop || ix86_tune_memcpy_strategy ||
           ix86_tune_memset_strategy || TARGET_INLINE_ALL_STRINGOPS ||
           TARGET_INLINE_STRINGOPS_DYNAMICALLY || ix86_tune != PROCESSOR_GENERIC;
}

/* Code that may not touch vector registers, such as a kernel's, must not gain a call that does. */
bool wants_library_copies()
{
    return settings.choose_block_copies && is_hot_for_speed() && TARGET_64BIT && TARGET_SSE2 &&
           has_c_library() && !has_user_chosen();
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
