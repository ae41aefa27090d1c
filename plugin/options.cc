/* The options that a profile implies.
 *
 * -fprofile-use turns its optimisations on for the whole unit.  Here they are given to each
 * annotated function, as if by an "optimize" attribute, so that code which the profile does not
 * know is not unrolled or duplicated on a guess.  They then also follow the function through LTO.
 */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Blocks that together do this share of the work, in millionths, are optimised for speed. */
const uint32_t hot_share = 999900;

/* So are those that run this fraction as often as the hottest, as under -fprofile-use. */
const uint64_t hot_ratio = 10000;

/* The tracer takes quadratic time, and over a second for this many blocks. */
const int tracer_block_limit = 4000;

/* Those that -fprofile-use implies, but for -ftree-loop-distribute-patterns.  -O2 has it already,
 * unless -fno-builtin turned it off, and then it would make a program's own memset call itself. */
int gcc_options::*const feedback_options[] = {
    &gcc_options::x_flag_branch_probabilities,
    &gcc_options::x_flag_value_profile_transformations,
    &gcc_options::x_flag_unroll_loops,
    &gcc_options::x_flag_peel_loops,
    &gcc_options::x_flag_tracer,
    &gcc_options::x_flag_inline_functions,
    &gcc_options::x_flag_ipa_cp,
    &gcc_options::x_flag_ipa_cp_clone,
    &gcc_options::x_flag_ipa_bit_cp,
    &gcc_options::x_flag_predictive_commoning,
    &gcc_options::x_flag_split_loops,
    &gcc_options::x_flag_unswitch_loops,
    &gcc_options::x_flag_gcse_after_reload,
    &gcc_options::x_flag_tree_loop_vectorize,
    &gcc_options::x_flag_tree_slp_vectorize,
    &gcc_options::x_flag_version_loops_for_strides,
    &gcc_options::x_flag_tree_loop_distribution,
    &gcc_options::x_flag_loop_interchange,
    &gcc_options::x_flag_unroll_jam,
};

/* Warnings that come and go with inlining, unrolling and threading.  A new profile must not break
 * a build that has -Werror, and no one can mend a warning that only some profiles raise. */
const char *const unstable_warnings[] = {
    "Waggressive-loop-optimizations",
    "Walloc-size-larger-than=",
    "Walloc-zero",
    "Warray-bounds",
    "Warray-bounds=",
    "Wdangling-pointer=",
    "Wdisabled-optimization",
    "Wformat-overflow=",
    "Wformat-truncation=",
    "Wfree-nonheap-object",
    "Winline",
    "Wmaybe-uninitialized",
    "Wmismatched-dealloc",
    "Wmismatched-new-delete",
    "Wnonnull",
    "Wnull-dereference",
    "Wrestrict",
    "Wreturn-local-addr",
    "Wstrict-overflow=",
    "Wstringop-overflow=",
    "Wstringop-overread",
    "Wstringop-truncation",
    "Wsuggest-attribute=cold",
    "Wuninitialized",
    "Wuse-after-free=",
};

tree with_feedback_options(tree original, bool is_huge)
{
    gcc_options options = global_options;
    gcc_options set = global_options_set;
    cl_optimization_restore(&options, &set, TREE_OPTIMIZATION(original));
    const cl_decoded_option *vectorize = last_option(OPT_ftree_vectorize);
    bool refuses_vectors = vectorize && !vectorize->value;
    for (int gcc_options::*option : feedback_options) {
        bool is_vector_option = option == &gcc_options::x_flag_tree_loop_vectorize ||
                                option == &gcc_options::x_flag_tree_slp_vectorize;
        bool is_too_slow = is_huge && option == &gcc_options::x_flag_tracer;
        if (!(set.*option) && !(refuses_vectors && is_vector_option) && !is_too_slow)
            options.*option = 1;
    }
    if (!set.x_flag_vect_cost_model)
        options.x_flag_vect_cost_model = VECT_COST_MODEL_DYNAMIC;
    imply_unrolling_options(&options, &set);
    widen_inlining_limits(&options, &set);
    return build_optimization_node(&options, &set);
}

/* Where a few loops do all the work, the share alone would put the threshold right at their count,
 * and they would fall below it as soon as they were unrolled or inlined twice. */
uint64_t hot_threshold(const sp_fit *fit)
{
    return std::min(sp_fit_hot_count(fit, hot_share),
                    sp_fit_summary(fit)->maximum_count / hot_ratio);
}

} // namespace

/* For an option that only stands for others, which it changes without marking them as set. */
const cl_decoded_option *last_option(opt_code option)
{
    for (unsigned number = save_decoded_options_count; number-- > 0;) {
        if (save_decoded_options[number].opt_index == option)
            return &save_decoded_options[number];
    }
    return nullptr;
}

/* At link time GCC picks a threshold of its own, at 99% of the work.  That suits counts of
 * everything that ran, but what a sampler saw at all is hot already. */
void widen_link_time_threshold()
{
    if (!global_options_set.x_param_hot_bb_count_ws_permille)
        param_hot_bb_count_ws_permille = 1000;
}

void start_using_counts(const sp_fit *fit)
{
    static gcov_summary summary;
    summary.runs = 1;
    summary.sum_max = sp_fit_summary(fit)->maximum_count;
    profile_info = &summary;
    set_hot_bb_threshold(settings.allow_cold ? hot_threshold(fit) : least_warm_count);
    choose_inlining_threshold(fit);
    silence_unstable_warnings();
}

void enable_feedback_options(cgraph_node *node)
{
    tree &options = DECL_FUNCTION_SPECIFIC_OPTIMIZATION(node->decl);
    function *body = DECL_STRUCT_FUNCTION(node->decl);
    bool is_huge = body && body->cfg && n_basic_blocks_for_fn(body) > tracer_block_limit;
    if (!opt_for_fn(node->decl, optimize_debug))
        options = with_feedback_options(options ? options : optimization_default_node, is_huge);
}

/* The inliner insists on this flag for the whole unit once any function has counts. */
void require_branch_probabilities()
{
    set_cfun(nullptr);
    flag_branch_probabilities = 1;
    optimization_default_node = build_optimization_node(&global_options, &global_options_set);
    optimization_current_node = optimization_default_node;
}

void silence_unstable_warnings()
{
    for (const char *name : unstable_warnings) {
        size_t option = find_opt(name, CL_COMMON | CL_LANG_ALL);
        if (option >= cl_options_count || strcmp(cl_options[option].opt_text + 1, name) != 0)
            continue;
        void *value = option_flag_var(option, &global_options);
        if (value && cl_options[option].cl_byte_size)
            *static_cast<HOST_WIDE_INT *>(value) = HOST_WIDE_INT_M1; /* no limit */
        else if (value)
            *static_cast<int *>(value) = 0;
    }
}

} // namespace staleprof
