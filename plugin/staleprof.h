/* What the files of the plugin share.  main.cc tells the story. */
#ifndef SP_PLUGIN_STALEPROF_H
#define SP_PLUGIN_STALEPROF_H

#include "gcc-compat.h"

#include "core.h"
#include "parameters.h"

namespace staleprof
{

/* main.cc */

enum class cold_mode {
    on,   /* cold code is moved away, and compiled like any other */
    size, /* it is moved away, and all that is not hot is optimised for size */
    off   /* nothing is cold */
};

struct plugin_settings {
    const char *profile_path;
    const char *dump_function;
    cold_mode cold;
    bool count_exactly;
    sp_padding padding;
    bool choose_moves = true;
    bool use_trip_counts = true;
    bool test_dominant_case = true;
    bool test_next_case = true;
    bool copy_dispatch = true;
    bool allow_more_targets = true;
    bool inline_exported = true;
    bool choose_block_copies = true;
};
extern plugin_settings settings;

/* dependency.cc */
void declare_profile_as_input(const char *plugin_name);

/* passes.cc */

void register_passes(const char *plugin_name);

/* tags.cc: which source statement a location stands for */

struct tag {
    uint64_t function_id;
    uint32_t block;
    uint32_t call;      /* SP_NONE unless the statement is a call with a probe */
    uint32_t statement; /* its place in the block */
    bool is_indirect;   /* a call through a pointer */
    bool is_store;
    bool is_branch;
    bool is_compound; /* one execution may take several machine branches */
    bool is_cold;     /* the profile shows that its block never runs */
    uint8_t advice;   /* for its block: enum sp_advice */
};

/* Whether GCC compares the locations in cfun.  At -O0 and -Og it keeps a jump, a no-op or a
 * temporary wherever two differ, for the debugger. */
inline bool locations_shape_code()
{
    return !optimize || optimize_debug;
}

/* Attaches the tags of one function. */
class tag_attacher
{
public:
    ~tag_attacher();

    /* A location that reads as ORIGINAL but carries the tag.  Unknown ones stay as they are. */
    location_t attach(location_t original, const tag &carried);

private:
    sp_index earlier_numbers = {};
    std::vector<location_t> earlier;
};

/* The tag on a location, or null.  It moves when another is attached. */
const tag *tag_of(location_t location);

/* IS_COLD and ADVICE tell of each block of the function. */
void mark_tags(uint64_t function_id, const bool *is_cold, const uint8_t *advice);

/* Whether the code at LOCATION, or a call through which it was inlined, has a cold tag. */
bool is_in_cold_block(location_t location);

/* The calls through which the code at LOCATION was inlined, innermost first. */
void list_inline_frames(location_t location, std::vector<sp_frame> &frames);

/* fingerprint.cc */

void fingerprint_block(basic_block block, sp_shape_block &shape);
uint32_t fingerprint_edge(edge way, sp_edge_kind kind);

/* The name of a function or variable as the assembler sees it. */
const char *symbol_name(tree declaration);

/* Whether STATEMENT calls a function, rather than being a hint or a built-in operation. */
bool is_real_call(const gimple *statement);

/* names.cc */

/* Adds the names of BLOCK in cfun, and of the targets of its switch, under GCC's block indices. */
void list_block_names(basic_block block, std::vector<sp_shape_name> &names, sp_arena *arena);

/* Whether cfun has a switch or computed goto with at least SP_DISPATCH_TARGETS targets. */
bool has_dispatch();

/* shapes.cc */

/* A source function between its numbering and its annotation, while EDGES is still valid. */
struct source_function {
    cgraph_node *node;
    uint64_t id;
    std::vector<edge> edges; /* in the order of the shape's */
    bool is_estimated;
};

/* PATH as it may appear in the output, whatever directory the build runs in. */
const char *reproducible_path(const char *path, sp_arena *arena);

/* These work on cfun. */
sp_shape describe_function(source_function &source, sp_arena *arena);
void tag_function(const source_function &source);

/* unit.cc */

void probe_unit();

/* Whether dump= names this function. */
bool is_asked_for(tree declaration);
/* Tells dump= and -fopt-info what the profile does to the code of cfun at LOCATION. */
void explain_change(location_t location, const char *format, ...) ATTRIBUTE_PRINTF_2;

/* The id of this unit's function of that plain name, or zero. */
uint64_t function_id_by_name(const char *name);

/* annotate.cc: these work on cfun */

/* GCC's own scale for probabilities. */
const uint64_t certainty = 1 << 27;

void estimate_probabilities(source_function &source);
void annotate_function(source_function &source, const sp_shape &shape,
                       const applied_function &applied);
profile_count make_count(uint64_t count);
profile_probability make_probability(uint64_t part, uint64_t whole);

/* The value of a count, or zero if it is not on the profile's scale. */
uint64_t count_value(profile_count count);

/* callgraph.cc */

void note_applied_function(const source_function &source, const applied_function &applied);
/* NODE is neither inlined nor cloned from here on. */
void forbid_copies(cgraph_node *node);
/* Once all functions are annotated, and before any is inlined. */
void protect_unseen_calls(const source_function &source, uint64_t sample_unit);
void settle_call_graph();

/* promotion.cc */

void note_call_targets(const source_function &source, const sp_shape &shape,
                       const applied_function &applied);
void offer_as_call_target(cgraph_node *node);

struct chosen_target {
    int profile_id;
    uint64_t share; /* of certainty */
};

/* These work on cfun. */
void attach_call_target(gcall *call);
/* The profile ids of all that CALL may be promoted to. */
std::vector<int> list_possible_targets(const gcall *call);
chosen_target choose_only_target(const gcall *call, tree target);
bool is_among_hottest(const gimple *call);
/* Hottest first; none if GCC's own choice will do. */
std::vector<chosen_target> choose_more_targets(const gcall *call);

/* tail_calls.cc */

/* Whether CALL, in cfun, is one that must not be promoted or made inlinable. */
bool must_stay_tail_call(const gcall *call);
/* Before any function is inlined. */
void protect_symmetric_transfer(cgraph_node *node);

/* callbacks.cc */

/* For cfun, once every function has its id. */
void hide_interposable_callbacks(cgraph_node *node);

/* exported_calls.cc */

/* A call of an exported function that now goes through a pointer. */
struct opened_call {
    const gcall *call;
    chosen_target body;
};

/* For cfun. */
std::vector<opened_call> open_exported_calls(cgraph_node *node);

/* more_targets.cc */

/* For cfun, once its calls are final. */
void note_more_targets(cgraph_node *node, const std::vector<opened_call> &opened);
void promote_more_targets();

/* call_guards.cc */

/* Whether OPERAND is one that GCC made for the test before a promoted call. */
bool is_guard_temporary(tree operand);
/* Those that come of another tool's profile are left as they are. */
bool may_have_our_guards();
void tidy_call_guards();

/* self_calls.cc: these work on cfun */

/* While the tests before promoted calls are as GCC made them. */
void note_guarded_calls();
void disguise_self_calls();

/* slot_tests.cc: all but the last work on cfun */

/* Whether to take the address of CALLEE binds its name no sooner than to call it. */
bool is_bound_on_loading(tree callee);
bool can_test_slot(tree callee);
void test_slots();
void write_slot_finders();

/* plan.cc */

struct function_plan {
    uint64_t refused_options; /* those that a profile must not turn on; see options.cc */
    tree own_options;         /* what the function had before a profile added to them, or null */
    bool is_cold;             /* it belongs in .text.unlikely, although it has no counts */
    bool spares_rare_code;    /* it has counts, and low ones do not mean "optimise for size" */
    bool pads_jumps;          /* see enum sp_padding */
    bool is_hot;              /* it belongs in .text.hot; known once all is inlined into it */
    uint64_t hot_count;       /* the least count that makes it so */
    uint64_t growth_count;    /* the least count for the passes that the profile turned on */
};

/* All zero for a function that has none. */
function_plan plan_of(const_tree declaration);
/* That of the function whose inlined body SCOPE is, if any. */
function_plan plan_of_inlined(tree scope);
void set_plan(tree declaration, const function_plan &plan);
/* The arguments of a hidden attribute are a list of numbers. */
void add_number(tree &list, uint64_t number);
uint64_t take_number(tree &list);

/* options.cc */

/* The options of a function or of an OPTIMIZATION_NODE, unpacked. */
struct function_options {
    explicit function_options(tree source);
    void give_to(tree declaration);

    gcc_options values;
    gcc_options set; /* nonzero where the user gave the value */
};

void widen_link_time_threshold();
const cl_decoded_option *last_option(opt_code option);
void start_using_counts(const sp_apply *apply);
/* Before any function is inlined. */
void note_refused_options(cgraph_node *node);
bool may_promote_calls(const cgraph_node *node);
void enable_feedback_options(cgraph_node *node);
/* For cfun, once all is inlined into it. */
void settle_feedback_options();
/* Whether PASS runs on cfun only because of the profile. */
bool is_added_by_profile(const opt_pass *pass);
void require_branch_probabilities();
/* Whether cfun may lean on the C library where its source does not. */
bool has_c_library();

/* warnings.cc */

void soften_warnings();

/* thresholds.cc */

void register_thresholds(const char *plugin_name);
void choose_thresholds(const sp_apply *apply);
void plan_thresholds(cgraph_node *node);

/* Whether this unit, or at link time any, has counts and was not compiled with cold=size. */
bool spares_rare_code();

/* rare.cc: these work on cfun */

/* Again whenever a pass may have scaled or zeroed counts. */
void give_token_counts();
/* Once no pass looks at them any more, so that the probe map has only what was measured. */
void withdraw_token_counts();
void hide_cold_edges();
void reveal_cold_edges();
void zero_cold_blocks();
void restore_token_counts();

/* borrowed.cc */

void soften_inlined_branches();

/* vectoriser.cc */

void mark_ordinary_loops();
void unmark_ordinary_loops();

/* placement.cc */

void register_placement(const char *plugin_name);
void note_final_heat();
/* Whether the profile puts cfun among the hot functions, and it is compiled for speed. */
bool is_hot_for_speed();

/* block_copies.cc */

/* Not known any more at link time, so it goes into the plans. */
bool unit_refuses_library_copies();
/* These work on cfun. */
void start_choosing_block_copies();
void stop_choosing_block_copies();

/* region.cc */

class count_region
{
public:
    count_region();
    void add(basic_block block);
    bool has(basic_block block) const;
    const std::vector<basic_block> &blocks() const
    {
        return members;
    }

    /* Each edge from outside brings at least LEAST_INFLOW.  False if nothing enters. */
    bool propagate(uint64_t least_inflow);
    uint64_t count_of(basic_block block) const;

private:
    uint64_t inflow_of(basic_block block, uint64_t least_inflow) const;
    void list_edges(basic_block block, std::vector<sp_flow_edge> &edges) const;

    std::vector<uint32_t> numbers; /* by GCC's block index; zero outside the region */
    std::vector<basic_block> members;
    std::vector<sp_flow_block> nodes; /* by number */
};

/* label_differences.cc */

/* Stops GCC from splitting a function between sections if the assembler could then refuse it. */
void keep_labels_together(cgraph_node *node);

/* assembly_labels.cc */

/* Whether the function has an "asm" that would not assemble twice. */
bool defines_label(tree declaration);
/* Stops the interprocedural passes from copying any such "asm" in NODE. */
void keep_labels_unique(cgraph_node *node);

/* contexts.cc */

sp_inlining &inlining_table();
void sign_probabilities(const source_function &source, const sp_shape &shape);
void refine_inlined_bodies();

/* inliner.cc */

void choose_inlining_threshold(const sp_apply *apply);
void widen_inlining_limits(gcc_options *options, const gcc_options *set);
void enter_inliner();
void leave_inliner();

/* repair_flow.cc */

void balance_counts();

/* case_tests.cc: these work on cfun */

/* A comparison that holds only if a switch is about to take WAY. */
struct case_test {
    edge way;
    tree index;
    tree low;
    tree high; /* null for a single value */
    location_t location;
};

/* The switch that ends BLOCK, or null. */
gswitch *switch_of(basic_block block);
bool may_reshape_dispatch();
/* Whether BLOCK is hot, and was seen often enough for its probabilities to be trusted. */
bool is_measured(basic_block block);
/* Whether code that runs COUNT times is among the hottest. */
bool may_grow_at(uint64_t count);
location_t without_tag(location_t location);

/* WAY leaves a switch.  False unless its values form one range. */
bool find_case_test(edge way, case_test &test);
/* Moves the last statement of BLOCK to a block of its own, and returns the edge to that. */
edge split_off_dispatch(basic_block block);
/* MISS is the only way out of its block, and enters the dispatch.  The test holds COUNT times. */
void insert_case_test(edge miss, const case_test &test, uint64_t count);
void test_dominant_cases();

/* next_case.cc: these work on cfun */

void note_next_cases(const source_function &source, const sp_shape &shape,
                     const applied_function &applied);
void test_next_cases();

/* copy_dispatch.cc */

void copy_dispatches();
void share_jump_tables();

/* instrument.cc */

void count_edges_exactly(std::vector<source_function> &sources, uint64_t unit_id);

/* lto.cc */

void pack_tags_for_streaming();
void drop_packed_tags();
void unpack_streamed_tags();

/* padding.cc */

void plan_padding(cgraph_node *node, bool pads_jumps);
void pad_hot_jumps();

/* conditional_moves.cc */

void steer_if_conversion();
/* The three turns at unpredictable branches. */
void convert_searching_branches();
void convert_branches_before_threading();
void convert_unpredictable_branches();
void repeat_comparisons();
void finish_if_conversion();

/* short_loops.cc */

bool is_short_loop(loop_p cycle);
void keep_short_loops_rolled();

/* machine_tests.cc */

struct machine_test {
    location_t branch; /* of its source branch, or unknown */
    /* As in sp_map_test. */
    uint32_t arm;
    bool holds_for_arm;
    bool is_move;
};

/* FORK ends in a jump that if-conversion is about to look at. */
void note_considered_branch(basic_block fork);
/* SEQUENCE is to replace the one that was considered last. */
void note_converted_branch(const noce_if_info *branch, rtx_insn *sequence);
void forget_considered_branches();

/* Is shown the instructions of a function in order. */
class test_finder
{
public:
    bool find(rtx_insn *instruction, machine_test &test);

private:
    rtx flags = NULL_RTX;
    location_t last_branch = UNKNOWN_LOCATION; /* that had a move since the flags were set */
};

/* emit_probe_map.cc */

void map_machine_function();
void write_machine_map();

/* assembly.cc */

void append_bytes_as_assembly(sp_buffer *text, const uint8_t *bytes, size_t size);
void emit_unit_chunks(const sp_buffer &unit, const sp_buffer &digest);

/* Makes a function current for as long as this lives. */
class function_scope
{
public:
    explicit function_scope(cgraph_node *node)
    {
        push_cfun(DECL_STRUCT_FUNCTION(node->decl));
    }
    ~function_scope()
    {
        pop_cfun();
    }
    function_scope(const function_scope &) = delete;
    function_scope &operator=(const function_scope &) = delete;
};

} // namespace staleprof

#endif
