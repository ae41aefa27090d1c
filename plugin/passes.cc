/* Where each step sits among GCC's passes, and why.
 *
 * Counts are best given early, while a function still looks like its source and so like its old
 * self.  But they are used late, and the passes in between only scale them, or lose them.  Say that
 * the profile saw check() inlined at two calls:
 *
 *     void check(int x) { if (x < 0) adjust(); }      calls    negative
 *     check(length);                                    900    never
 *     check(offset);                                    100    always
 *
 * The probe pass gives the function the sum: negative one time in ten.  GCC's inliner copies that
 * to both calls, where it is wrong, so a step after each inliner puts in what was seen at that
 * call.  Jump threading may then remove the test and leave counts that no longer add up, so a step
 * before the passes that lean on them solves the flow again.  The last step notes which
 * instructions came from which block, for the next recording.
 *
 * So the steps are of four kinds: one gives the counts, some keep them true, some steer GCC's use
 * of them, and one writes the probe map.  Each is a plain function in another file; the classes
 * here only wrap it as a pass. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

/* Of a pass that runs several times.  A plugin can name only the first, or all. */
const int every_instance = 0;

pass_data describe_pass(opt_pass_type type, const char *name)
{
    return {type, name, OPTGROUP_IPA, TV_PLUGIN_RUN, 0, 0, 0, 0, 0};
}

template <class base_pass, opt_pass_type kind> class step : public base_pass
{
public:
    step(const char *pass_name, void (*pass_action)())
        : base_pass(describe_pass(kind, pass_name), g), action(pass_action)
    {
    }

    opt_pass *clone() final
    {
        return new step(this->name, action);
    }

    unsigned int execute(function *) final
    {
        if (!seen_error())
            action();
        return 0;
    }

private:
    void (*action)();
};

/* A regular IPA pass that keeps no summary. */
struct plain_ipa_pass : ipa_opt_pass_d {
    plain_ipa_pass(const pass_data &data, gcc::context *context)
        : ipa_opt_pass_d(data, context, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, 0,
                         nullptr, nullptr)
    {
    }
};

using program_step = step<plain_ipa_pass, IPA_PASS>;
using unit_step = step<simple_ipa_opt_pass, SIMPLE_IPA_PASS>;
using gimple_step = step<gimple_opt_pass, GIMPLE_PASS>;
using rtl_step = step<rtl_opt_pass, RTL_PASS>;

void unpack_after_reading(cgraph_node *, gimple **)
{
    unpack_streamed_tags();
}

/* Only a regular IPA pass is told when bodies are about to be written and have just been read. */
class streaming_step : public ipa_opt_pass_d
{
public:
    streaming_step()
        : ipa_opt_pass_d(describe_pass(IPA_PASS, "staleprof-stream"), g, nullptr,
                         pack_tags_for_streaming, nullptr, nullptr, nullptr, unpack_after_reading,
                         0, nullptr, nullptr)
    {
    }

    unsigned int execute(function *) final
    {
        drop_packed_tags();
        return 0;
    }
};

/* The inliners scale counts, often to nothing. */
void finish_inlining()
{
    refine_inlined_bodies();
    soften_inlined_branches();
    give_token_counts();
}

void finish_late_inlining()
{
    tidy_call_guards();
    note_guarded_calls();
    test_slots();
    finish_inlining();
    note_final_heat();
    settle_feedback_options();
}

void mend_counts()
{
    balance_counts();
    give_token_counts();
}

/* At link time the counts come from the objects, whatever the arguments. */
void prepare_link_time(void *, void *)
{
    if (in_lto_p && profile_info && !flag_profile_use && !flag_auto_profile)
        soften_warnings();
}

} // namespace

void register_passes(const char *plugin_name)
{
    register_pass_info placements[] = {
        /* Every function is in SSA form and none is inlined, so shapes are close to the source
         * and all of them are known before any is matched. */
        {new unit_step("staleprof-probe", probe_unit), "opt_local_passes", 1,
         PASS_POS_INSERT_BEFORE},
        /* GCC only scales an inlined body's counts, so each inliner is followed by a pass that
         * gives the body the probabilities of its new context. */
        {new gimple_step("staleprof-early-contexts", finish_inlining), "einline", 1,
         PASS_POS_INSERT_AFTER},
        {new gimple_step("staleprof-late-contexts", finish_late_inlining), "ehdisp", 1,
         PASS_POS_INSERT_BEFORE},
        /* After the passes that damage counts most, and before those that lean on them: the
         * search for cold code, code motion and the loop passes, the tracer, and the back end. */
        {new gimple_step("staleprof-early-balance", mend_counts), "profile_estimate", 1,
         PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-loop-balance", mend_counts), "pre", 1, PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-tracer-balance", mend_counts), "tracer", 1,
         PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-late-balance", mend_counts), "optimized", 1,
         PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-hide-cold", hide_cold_edges), "profile_estimate", 1,
         PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-reveal-cold", reveal_cold_edges), "profile_estimate", 1,
         PASS_POS_INSERT_AFTER},
        {new gimple_step("staleprof-mark-loops", mark_ordinary_loops), "vect", 1,
         PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-unmark-loops", unmark_ordinary_loops), "vect", 1,
         PASS_POS_INSERT_AFTER},
        /* Peeling is done, which suits short loops, and unrolling is to come. */
        {new gimple_step("staleprof-short-loops", keep_short_loops_rolled), "cunroll", 1,
         PASS_POS_INSERT_AFTER},
        /* From here on GCC may merge the join of a search loop into its header. */
        {new gimple_step("staleprof-search-moves", convert_searching_branches), "mergephi", 1,
         PASS_POS_INSERT_BEFORE},
        /* All is inlined, and jump threading is about to start. */
        {new gimple_step("staleprof-early-moves", convert_branches_before_threading), "retslot", 1,
         PASS_POS_INSERT_BEFORE},
        /* Arms are as small as they get, and path splitting and the tracer have not copied joins.
         */
        {new gimple_step("staleprof-moves", convert_unpredictable_branches), "slsr", 1,
         PASS_POS_INSERT_BEFORE},
        /* No later pass would merge the copies again. */
        {new gimple_step("staleprof-comparisons", repeat_comparisons), "optimized", 1,
         PASS_POS_INSERT_BEFORE},
        {new rtl_step("staleprof-first-moves", finish_if_conversion), "ce1", 1,
         PASS_POS_INSERT_AFTER},
        {new rtl_step("staleprof-last-moves", finish_if_conversion), "ce2", 1,
         PASS_POS_INSERT_AFTER},
        /* Loops are done with, and switches still have their probabilities, which GCC drops when it
         * makes a table. */
        {new gimple_step("staleprof-dominant-case", test_dominant_cases), "switchlower", 1,
         PASS_POS_INSERT_BEFORE},
        /* Last, or the tracer and forward propagation would put moves into every dispatch. */
        {new gimple_step("staleprof-next-case", test_next_cases), "optimized", 1,
         PASS_POS_INSERT_BEFORE},
        /* Both turn tail recursion into a loop, and a call may become direct between them. */
        {new gimple_step("staleprof-early-self-calls", disguise_self_calls), "tailr",
         every_instance, PASS_POS_INSERT_BEFORE},
        {new gimple_step("staleprof-late-self-calls", disguise_self_calls), "tailc", 1,
         PASS_POS_INSERT_BEFORE},
        /* Just after the place of GCC's own profile reader, which must not see our options. */
        {new unit_step("staleprof-callgraph", settle_call_graph), "increase_alignment", 1,
         PASS_POS_INSERT_BEFORE},
        {new streaming_step, "whole-program", 1, PASS_POS_INSERT_AFTER},
        /* Just after GCC has promoted its own choice, and before cloning and inlining. */
        {new program_step("staleprof-more-targets", promote_more_targets), "profile_estimate", 1,
         PASS_POS_INSERT_AFTER},
        {new program_step("staleprof-enter-inliner", enter_inliner), "inline", 1,
         PASS_POS_INSERT_BEFORE},
        {new program_step("staleprof-leave-inliner", leave_inliner), "inline", 1,
         PASS_POS_INSERT_AFTER},
        /* Copies become instructions or calls as the function is expanded to RTL. */
        {new gimple_step("staleprof-enter-expand", start_choosing_block_copies), "optimized", 1,
         PASS_POS_INSERT_AFTER},
        {new rtl_step("staleprof-leave-expand", stop_choosing_block_copies), "vregs", 1,
         PASS_POS_INSERT_BEFORE},
        /* The division between sections needs zeros, and the passes after it must not see them. */
        {new rtl_step("staleprof-zero-cold", zero_cold_blocks), "bbpart", 1,
         PASS_POS_INSERT_BEFORE},
        {new rtl_step("staleprof-restore-counts", restore_token_counts), "bbpart", 1,
         PASS_POS_INSERT_AFTER},
        /* No pass merges equal tails any more, and blocks have yet to be ordered. */
        {new rtl_step("staleprof-copy-dispatch", copy_dispatches), "bbro", 1,
         PASS_POS_INSERT_BEFORE},
        /* No pass edits the graph any more. */
        {new rtl_step("staleprof-share-tables", share_jump_tables), "shorten", 1,
         PASS_POS_INSERT_BEFORE},
        /* Alignment is settled, and what follows wants only the counts that were measured. */
        {new rtl_step("staleprof-true-counts", withdraw_token_counts), "shorten", 1,
         PASS_POS_INSERT_BEFORE},
        /* The lengths of jumps are known from here on. */
        {new rtl_step("staleprof-padding", pad_hot_jumps), "shorten", 1, PASS_POS_INSERT_AFTER},
        /* No instruction changes any more, so labels cannot affect the code. */
        {new rtl_step("staleprof-map", map_machine_function), "final", 1, PASS_POS_INSERT_BEFORE},
    };
    for (register_pass_info &placement : placements)
        register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &placement);
    register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_START, prepare_link_time, nullptr);
    steer_if_conversion();
    register_thresholds(plugin_name);
    register_placement(plugin_name);
}

} // namespace staleprof
