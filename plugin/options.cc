/* The options that a profile implies.
 *
 * -fprofile-use turns its optimisations on for the whole unit.  Here they are given to each
 * annotated function, as if by an "optimize" attribute, so that code which the profile does not
 * know is not unrolled or duplicated on a guess.  They then also follow the function through LTO.
 * An option that the command line or the source turns off stays off, wherever that code is inlined.
 */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Those that -fprofile-use implies, but for two.  -ftracer costs more than it gains; see
 * doc/levers.md.  -O2 has -ftree-loop-distribute-patterns already, unless -fno-builtin turned it
 * off, and then it would make a program's own memset call itself.
 * A plan has a bit for each row, so new rows go last. */
const struct feedback_option {
    int gcc_options::*flag;
    /* Turning this off refuses the option too, although GCC does not mark it as set. */
    opt_code family;
} feedback_options[] = {
    {&gcc_options::x_flag_branch_probabilities, N_OPTS},
    {&gcc_options::x_flag_value_profile_transformations, N_OPTS},
    {&gcc_options::x_flag_unroll_loops, N_OPTS},
    {&gcc_options::x_flag_peel_loops, OPT_funroll_loops},
    {&gcc_options::x_flag_cunroll_grow_size, OPT_funroll_loops},
    {&gcc_options::x_flag_inline_functions, N_OPTS},
    {&gcc_options::x_flag_ipa_cp, N_OPTS},
    {&gcc_options::x_flag_ipa_cp_clone, N_OPTS},
    {&gcc_options::x_flag_ipa_bit_cp, N_OPTS},
    {&gcc_options::x_flag_predictive_commoning, N_OPTS},
    {&gcc_options::x_flag_split_loops, N_OPTS},
    {&gcc_options::x_flag_unswitch_loops, N_OPTS},
    {&gcc_options::x_flag_gcse_after_reload, N_OPTS},
    {&gcc_options::x_flag_tree_loop_vectorize, OPT_ftree_vectorize},
    {&gcc_options::x_flag_tree_slp_vectorize, OPT_ftree_vectorize},
    {&gcc_options::x_flag_version_loops_for_strides, N_OPTS},
    {&gcc_options::x_flag_tree_loop_distribution, N_OPTS},
    {&gcc_options::x_flag_loop_interchange, N_OPTS},
    {&gcc_options::x_flag_unroll_jam, OPT_funroll_loops},
    {&gcc_options::x_flag_web, OPT_funroll_loops},
    {&gcc_options::x_flag_rename_registers, OPT_funroll_loops},
};

/* The passes that ask whether code is hot before they enlarge it, and what turns each on. */
const struct {
    const char *name;
    int gcc_options::*flag;
} growing_passes[] = {
    {"unswitch", &gcc_options::x_flag_unswitch_loops},
    {"lsplit", &gcc_options::x_flag_split_loops},
    {"lversion", &gcc_options::x_flag_version_loops_for_strides},
    {"unrolljam", &gcc_options::x_flag_unroll_jam},
    {"ldist", &gcc_options::x_flag_tree_loop_distribution},
    {"vect", &gcc_options::x_flag_tree_loop_vectorize},
    {"pcom", &gcc_options::x_flag_predictive_commoning},
    {"cunroll", &gcc_options::x_flag_peel_loops},
    {"loop2_unroll", &gcc_options::x_flag_unroll_loops},
    {"gcse2", &gcc_options::x_flag_gcse_after_reload},
};

/* A set of rows of the table, and more bits for the vectoriser's cost model and for new calls of
 * the C library. */
using option_set = uint64_t;
const option_set cost_model = option_set{1} << 63;
const option_set library_calls = option_set{1} << 62;
const option_set all_options = ~option_set{0};

option_set bit_of(const feedback_option &option)
{
    return option_set{1} << (&option - feedback_options);
}

option_set bit_of(int gcc_options::*flag)
{
    for (const feedback_option &option : feedback_options) {
        if (option.flag == flag)
            return bit_of(option);
    }
    gcc_unreachable();
}

/* Whether a word of an "optimize" attribute, such as "no-web" or "-fweb", is about OPTION.
 * If so, IS_OFF is set to what it says. */
void read_attribute_word(const char *word, opt_code option, bool &is_off)
{
    word += strncmp(word, "-f", 2) == 0 ? 2 : 0;
    bool is_negated = strncmp(word, "no-", 3) == 0;
    word += is_negated ? 3 : 0;
    const char *name = cl_options[option].opt_text + strlen("-f");
    if (strcspn(word, ",") == strlen(name) && strncmp(word, name, strlen(name)) == 0)
        is_off = is_negated;
}

void read_attribute(tree attribute, opt_code option, bool &is_off)
{
    for (tree argument = TREE_VALUE(attribute); argument; argument = TREE_CHAIN(argument)) {
        if (TREE_CODE(TREE_VALUE(argument)) != STRING_CST)
            continue;
        const char *words = TREE_STRING_POINTER(TREE_VALUE(argument));
        read_attribute_word(words, option, is_off);
        for (const char *comma = strchr(words, ','); comma; comma = strchr(comma + 1, ','))
            read_attribute_word(comma + 1, option, is_off);
    }
}

/* By the command line and then the function's attributes, which is what pragmas become. */
bool is_turned_off(tree declaration, opt_code option)
{
    const cl_decoded_option *given = last_option(option);
    bool is_off = given && !given->value;
    for (tree attribute = lookup_attribute("optimize", DECL_ATTRIBUTES(declaration)); attribute;
         attribute = lookup_attribute("optimize", TREE_CHAIN(attribute)))
        read_attribute(attribute, option, is_off);
    return is_off;
}

/* Whether the source asks for less than the command line does, and than -O2. */
bool lowers_level(const gcc_options &own, const gcc_options &unit)
{
    return own.x_optimize < std::min(unit.x_optimize, 2) ||
           own.x_optimize_size > unit.x_optimize_size || own.x_optimize_debug;
}

option_set find_refused_options(tree declaration)
{
    function_options own(declaration);
    function_options unit(optimization_default_node);
    if (lowers_level(own.values, unit.values) || (profile_info && defines_label(declaration)))
        return all_options;
    option_set refused = own.set.x_flag_vect_cost_model ? cost_model : 0;
    for (const feedback_option &option : feedback_options) {
        bool is_refused = own.set.*option.flag || unit.values.*option.flag ||
                          (option.family != N_OPTS && is_turned_off(declaration, option.family));
        if (is_refused && !(own.values.*option.flag))
            refused |= bit_of(option);
    }
    if (refused & bit_of(&gcc_options::x_flag_peel_loops))
        refused |= bit_of(&gcc_options::x_flag_cunroll_grow_size);
    /* Where -O2 vectorises, the cost model is what makes it do more. */
    if (refused & bit_of(&gcc_options::x_flag_tree_loop_vectorize))
        refused |= cost_model;
    if (profile_info && unit_refuses_library_copies())
        refused |= library_calls;
    return refused;
}

/* What is refused by the functions that were inlined within SCOPE. */
option_set refused_within(tree scope)
{
    option_set refused = 0;
    std::vector<tree> pending = {scope};
    while (!pending.empty()) {
        scope = pending.back();
        pending.pop_back();
        refused |= plan_of_inlined(scope).refused_options;
        for (tree inner = BLOCK_SUBBLOCKS(scope); inner; inner = BLOCK_CHAIN(inner))
            pending.push_back(inner);
    }
    return refused;
}

void copy_options(gcc_options &to, const gcc_options &from, option_set chosen)
{
    for (const feedback_option &option : feedback_options) {
        if (chosen & bit_of(option))
            to.*option.flag = from.*option.flag;
    }
    if (chosen & cost_model)
        to.x_flag_vect_cost_model = from.x_flag_vect_cost_model;
}

void add_options(gcc_options &to, option_set refused)
{
    for (const feedback_option &option : feedback_options) {
        if (!(refused & bit_of(option)))
            to.*option.flag = 1;
    }
    if (!(refused & cost_model))
        to.x_flag_vect_cost_model = VECT_COST_MODEL_DYNAMIC;
}

/* GCC inlines such a function only into one with the very same options. */
bool has_optimize_attribute(tree declaration)
{
    return lookup_attribute("optimize", DECL_ATTRIBUTES(declaration));
}

/* A function's options, as nodes, before and after the profile's are added. */
struct option_change {
    const cl_optimization *source;
    option_set refused;
    tree own;
    tree added;
};

/* A node is slow to build, and most functions have the same as the last.  All are asked for in one
 * pass, during which GCC collects no garbage. */
const option_change &change_options(tree declaration, option_set refused)
{
    static option_change last;
    if (last.source == opts_for_fn(declaration) && last.refused == refused)
        return last;
    function_options options(declaration);
    tree own = build_optimization_node(&options.values, &options.set);
    add_options(options.values, refused);
    widen_inlining_limits(&options.values, &options.set);
    last = {opts_for_fn(declaration), refused, own,
            build_optimization_node(&options.values, &options.set)};
    return last;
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

void start_using_counts(const sp_apply *apply)
{
    static gcov_summary summary;
    summary.runs = 1;
    summary.sum_max = sp_apply_summary(apply)->maximum_count;
    profile_info = &summary;
    choose_thresholds(apply);
    choose_inlining_threshold(apply);
    soften_warnings();
}

function_options::function_options(tree source) : values(global_options), set(global_options_set)
{
    cl_optimization_restore(&values, &set,
                            DECL_P(source) ? opts_for_fn(source) : TREE_OPTIMIZATION(source));
}

void function_options::give_to(tree declaration)
{
    DECL_FUNCTION_SPECIFIC_OPTIMIZATION(declaration) = build_optimization_node(&values, &set);
}

void note_refused_options(cgraph_node *node)
{
    function_plan plan = plan_of(node->decl);
    plan.refused_options = find_refused_options(node->decl);
    if (plan.refused_options)
        set_plan(node->decl, plan);
    /* One that changes nothing would stop inlining as soon as the callers' options changed. */
    tree &attributes = DECL_ATTRIBUTES(node->decl);
    if (profile_info && has_optimize_attribute(node->decl) &&
        opts_for_fn(node->decl) == TREE_OPTIMIZATION(optimization_default_node))
        attributes = remove_attribute("optimize", copy_list(attributes));
}

bool may_promote_calls(const cgraph_node *node)
{
    return !(plan_of(node->decl).refused_options &
             bit_of(&gcc_options::x_flag_value_profile_transformations));
}

/* A function with an "optimize" attribute gets them only once the inliner is done. */
void enable_feedback_options(cgraph_node *node)
{
    function_plan plan = plan_of(node->decl);
    if (plan.refused_options == all_options)
        return;
    option_set refused = plan.refused_options | refused_within(DECL_INITIAL(node->decl));
    const option_change &change = change_options(node->decl, refused);
    plan.own_options = change.own;
    set_plan(node->decl, plan);
    if (!has_optimize_attribute(node->decl))
        DECL_FUNCTION_SPECIFIC_OPTIMIZATION(node->decl) = change.added;
}

/* GCC compiles an inlined body with the options of its caller.  And only now is it known whether
 * the function has any code that is worth enlarging. */
void settle_feedback_options()
{
    tree declaration = current_function_decl;
    function_plan plan = plan_of(declaration);
    if (!plan.own_options)
        return;
    bool may_grow = count_value(cfun->cfg->count_max) >= plan.growth_count;
    option_set refused = may_grow ? refused_within(DECL_INITIAL(declaration)) : all_options;
    function_options options(declaration);
    if (has_optimize_attribute(declaration))
        add_options(options.values, refused | plan.refused_options);
    else if (refused)
        copy_options(options.values, function_options(plan.own_options).values, refused);
    else
        return;
    options.give_to(declaration);
    set_cfun(cfun, true);
}

bool is_added_by_profile(const opt_pass *pass)
{
    for (const auto &growing : growing_passes) {
        /* This runs for each pass on each function, and the first letter settles most. */
        if (growing.name[0] != pass->name[0] || strcmp(growing.name, pass->name) != 0)
            continue;
        tree own = plan_of(current_function_decl).own_options;
        return own && function_options(own).values.*growing.flag != global_options.*growing.flag;
    }
    return false;
}

/* -ffreestanding and -fno-builtin turn this option off, and unlike them it reaches an LTO link. */
bool has_c_library()
{
    return flag_tree_loop_distribute_patterns &&
           !(plan_of(current_function_decl).refused_options & library_calls);
}

/* The inliner insists on this flag for the whole unit once any function has counts. */
void require_branch_probabilities()
{
    set_cfun(nullptr);
    flag_branch_probabilities = 1;
    optimization_default_node = build_optimization_node(&global_options, &global_options_set);
    optimization_current_node = optimization_default_node;
}

} // namespace staleprof
