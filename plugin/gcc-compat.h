/* GCC's headers, in an order that works, and all that differs between GCC 11 and 16. */
#ifndef SP_PLUGIN_GCC_COMPAT_H
#define SP_PLUGIN_GCC_COMPAT_H

/* system.h poisons names that the C++ library uses, so it must do the including. */
#define INCLUDE_ALGORITHM
#define INCLUDE_MEMORY
#define INCLUDE_VECTOR

// clang-format off
#include "gcc-plugin.h"
#include "bversion.h"
#include "backend.h"
#include "target.h"
#include "rtl.h"
#include "tree.h"
#include "gimple.h"
#include "cfghooks.h"
#include "predict.h"
#include "tree-pass.h"
#include "memmodel.h"
#include "emit-rtl.h"
#include "ssa.h"
#include "cgraph.h"
#include "diagnostic.h"
#include "fold-const.h"
#include "attribs.h"
#include "builtins.h"
#include "calls.h"
#include "cfganal.h"
#include "cfgcleanup.h"
#include "cfgloop.h"
#include "cfgrtl.h"
#include "context.h"
#include "gimple-iterator.h"
#include "gimple-fold.h"
#include "gimple-predict.h"
#include "gimple-walk.h"
#include "ifcvt.h"
#include "internal-fn.h"
#include "ipa-utils.h"
#include "langhooks.h"
#include "opts.h"
#include "output.h"
#include "insn-config.h"
#include "recog.h"
#include "stor-layout.h"
#include "toplev.h"
#include "tree-cfg.h"
#include "tree-cfgcleanup.h"
#include "tree-dfa.h"
#include "tree-eh.h"
#include "tree-inline.h"
#include "tree-into-ssa.h"
#include "tree-iterator.h"
#include "tree-scalar-evolution.h"
#include "tree-ssa.h"
#include "value-prof.h"
// clang-format on

#include "slot_finder_aarch64.h"
#include "slot_finder_x86_64.h"

#if BUILDING_GCC_MAJOR < 11
#error "staleprof needs GCC 11 or later"
#endif

/* gcov-io.h and profile.h do not compile on their own in GCC 11.  GCC 16 added the cutoff. */
struct gcov_summary {
    uint32_t runs;
    gcov_type sum_max;
    gcov_type cutoff;
};
extern gcov_summary *profile_info;
extern void init_node_map(bool);
extern void del_node_map();

/* From headers that are not installed, or that belong to the C family.  The references are weak,
 * so their addresses are null in a compiler without a preprocessor. */
class mkdeps;
extern struct cpp_reader *parse_in __attribute__((weak));
extern mkdeps *cpp_get_deps(cpp_reader *);
extern void deps_add_dep(mkdeps *, const char *);
extern const char *remap_debug_filename(const char *);
extern bool can_conditionally_move_p(machine_mode);

/* Their headers need half a dozen others, which differ between releases. */
extern int ncalls_inlined;
extern void ipa_update_overall_fn_summary(cgraph_node *, bool reset);

namespace staleprof
{

/* Discriminators moved from basic blocks to locations in GCC 13. */
#if BUILDING_GCC_MAJOR >= 13
inline unsigned discriminator_of(const gimple *statement)
{
    return get_discriminator_from_loc(gimple_location(statement));
}

inline location_t copy_discriminator(location_t to, location_t from)
{
    int discriminator = get_discriminator_from_loc(from);
    return discriminator == get_discriminator_from_loc(to)
               ? to
               : location_with_discriminator(to, discriminator);
}
#else
inline unsigned discriminator_of(const gimple *statement)
{
    return gimple_bb(statement)->discriminator;
}

inline location_t copy_discriminator(location_t to, location_t)
{
    return to;
}
#endif

/* Since GCC 12, the set of warnings that are off for a statement is kept under its location. */
inline void relocate_statement(gimple *statement, location_t location)
{
#if BUILDING_GCC_MAJOR >= 12
    copy_warning(location, gimple_location(statement));
#endif
    *gimple_location_ptr(statement) = location;
}

/* Undoes -Werror, -Werror=NAME and "#pragma GCC diagnostic error".  There is no interface for the
 * last, and GCC 14 made the fields private, hence -fno-access-control. */
inline void stop_treating_warnings_as_errors()
{
#if BUILDING_GCC_MAJOR >= 16
    const auto as_error = diagnostics::kind::error, as_warning = diagnostics::kind::warning;
#else
    const auto as_error = DK_ERROR, as_warning = DK_WARNING;
#endif
#if BUILDING_GCC_MAJOR >= 14
    global_dc->set_warning_as_error_requested(false);
    auto &classifier = global_dc->m_option_classifier;
    auto *kinds = classifier.m_classify_diagnostic;
    auto &pragmas = classifier.m_classification_history;
#else
    global_dc->warning_as_error_requested = false;
    auto *kinds = global_dc->classify_diagnostic;
    auto &pragmas = global_dc->classification_history;
#endif
#if BUILDING_GCC_MAJOR >= 15
    int pragma_count = pragmas.length();
#elif BUILDING_GCC_MAJOR == 14
    int pragma_count = classifier.m_n_classification_history;
#else
    int pragma_count = global_dc->n_classification_history;
#endif
    std::replace(kinds, kinds + N_OPTS, as_error, as_warning);
    for (int number = 0; number < pragma_count; number++) {
        if (pragmas[number].kind == as_error)
            pragmas[number].kind = as_warning;
    }
}

/* STATEMENT, which is in no block, with the conversions that make its arithmetic wrap. */
inline gimple_seq without_undefined_overflow(gimple *statement)
{
    tree type = TREE_TYPE(gimple_assign_lhs(statement));
    if (!TYPE_OVERFLOW_UNDEFINED(type) ||
        !arith_code_with_undefined_signed_overflow(gimple_assign_rhs_code(statement)))
        return gimple_seq_alloc_with_stmt(statement);
#if BUILDING_GCC_MAJOR >= 16
    return rewrite_to_defined_unconditional(statement);
#else
    return rewrite_to_defined_overflow(statement);
#endif
}

/* GCC 14 added -finline-stringops. */
inline bool inlines_string_operations()
{
#if BUILDING_GCC_MAJOR >= 14
    return flag_inline_stringops;
#else
    return false;
#endif
}

/* Whether the sampler runs on this target, so that the order of tests can be recorded. */
#if defined(TARGET_80387) || defined(GCC_AARCH64_H)
const bool has_sampler = true;
#else
const bool has_sampler = false;
#endif

/* Whether -fno-plt has calls read their targets from the GOT.  Other targets ignore it. */
#if defined(TARGET_80387) || defined(GCC_AARCH64_H)
const bool honours_no_plt = true;
#else
const bool honours_no_plt = false;
#endif

#ifdef TARGET_80387
/* Whether a bare "ret" would be a hole in the hardening.  GCC 11.3 added -mharden-sls. */
inline bool hardens_returns()
{
#ifdef ix86_harden_sls
    if (ix86_harden_sls & harden_sls_return)
        return true;
#endif
    return ix86_function_return != indirect_branch_keep;
}
#endif

/* The assembly that finds a slot of the PLT, or null if none suits this target and its options. */
inline const char *slot_finder()
{
#if defined(TARGET_80387)
    bool suits = TARGET_LP64 && ix86_abi == SYSV_ABI && ix86_cmodel != CM_LARGE_PIC;
    return suits && !hardens_returns() ? x86_64_slot_finder : nullptr;
#elif defined(GCC_AARCH64_H)
    return TARGET_ILP32 || BYTES_BIG_ENDIAN ? nullptr : aarch64_slot_finder;
#else
    return nullptr;
#endif
}

inline bool writes_intel_syntax()
{
#ifdef TARGET_80387
    return ix86_asm_dialect == ASM_INTEL;
#else
    return false;
#endif
}

/* On AArch64 the entries of a jump table have no relocations, so the map describes the table.  One
 * of GCC's instructions stands for the whole dispatch; this many bytes into it lies the jump. */
#ifdef GCC_AARCH64_H
const bool describes_jump_tables = true;
#else
const bool describes_jump_tables = false;
#endif
const unsigned dispatch_jump_offset = 12;

/* Whether cfun is tuned for processors that include Intel's Skylake family.  Code that is tuned
 * for an older Intel core mostly runs on these. */
inline bool may_have_jump_erratum()
{
#ifdef TARGET_80387
    const processor_type tunings[] = {
        PROCESSOR_GENERIC,        PROCESSOR_CORE2,       PROCESSOR_NEHALEM,
        PROCESSOR_SANDYBRIDGE,    PROCESSOR_HASWELL,     PROCESSOR_SKYLAKE,
        PROCESSOR_SKYLAKE_AVX512, PROCESSOR_CASCADELAKE, PROCESSOR_COOPERLAKE};
    return std::count(std::begin(tunings), std::end(tunings), ix86_tune);
#else
    return false;
#endif
}

/* Whether several jumps may go through one table.  On other targets its entries may be distances
 * from the jump, or it may have to follow the jump. */
inline bool can_share_jump_tables()
{
#ifdef TARGET_80387
    return !JUMP_TABLES_IN_TEXT_SECTION;
#else
    return false;
#endif
}

} // namespace staleprof

#endif
